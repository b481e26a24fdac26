package cuda

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/nvrtc"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

//go:embed src
var embedded embed.FS

// defines are the macros that specialise a source file.
type defines map[string]any

func (d defines) with(more defines) defines {
	merged := maps.Clone(d)
	maps.Copy(merged, more)
	return merged
}

// cTypes names each type as the kernels do.
var cTypes = map[tensor.DType]string{
	tensor.F32: "float", tensor.F16: "half", tensor.BF16: "bfloat", tensor.Q40: "BlockQ40", tensor.Q80: "BlockQ80", tensor.Q4K: "BlockQ4K",
}

// source is a file under src, and how to specialise it.
type source struct {
	file    string
	defines defines
}

func (s source) flags() (flags []string) {
	for _, name := range slices.Sorted(maps.Keys(s.defines)) {
		switch value := s.defines[name].(type) {
		case bool:
			flags = append(flags, fmt.Sprintf("-D%s=%d", name, oneIf(value)))
		case float64:
			flags = append(flags, fmt.Sprintf("-D%s=%.17e", name, value))
		default:
			flags = append(flags, fmt.Sprintf("-D%s=%v", name, value))
		}
	}
	return flags
}

func (s source) String() string { return fmt.Sprint(s.file, s.flags()) }

// compiler turns sources into machine code for one GPU, and keeps it on disk.
type compiler struct {
	library  *nvrtc.Compiler
	files    fs.FS
	flags    []string
	cacheDir string
	// warn is given what the compiler had to say about a file that it accepted.
	warn func(s source, log string)
}

func newCompiler(library *nvrtc.Compiler, architecture, cacheDir string) *compiler {
	return &compiler{
		library: library, files: embedded, cacheDir: cacheDir,
		flags: []string{"--gpu-architecture=" + architecture, "--std=c++17", "--device-as-default-execution-space"},
		warn:  func(s source, log string) { slog.Warn("NVRTC", "file", s.file, "log", log) },
	}
}

func (c *compiler) readFiles() (map[string]string, error) {
	entries, err := fs.ReadDir(c.files, "src")
	files := map[string]string{}
	for _, entry := range entries {
		text, readErr := fs.ReadFile(c.files, "src/"+entry.Name())
		files[entry.Name()], err = string(text), cmp.Or(err, readErr)
	}
	return files, err
}

func (c *compiler) compile(s source) ([]byte, error) {
	files, err := c.readFiles()
	if err != nil {
		return nil, err
	}
	flags := slices.Concat(c.flags, s.flags())
	// Maps print in the order of their keys.
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", c.library.Version, s.file, flags, files))
	path := filepath.Join(c.cacheDir, "cuda", fmt.Sprintf("%x.cubin", key[:16]))
	if c.cacheDir != "" {
		if cubin, ok := readCached(path); ok {
			return cubin, nil
		}
	}
	cubin, log, err := c.library.Compile(s.file, files, flags)
	if err != nil {
		return nil, err
	}
	if log != "" {
		c.warn(s, log)
	}
	if c.cacheDir != "" {
		if err := writeCached(path, cubin); err != nil {
			slog.Warn("a compiled kernel could not be cached", "error", err)
		}
	}
	return cubin, nil
}

// readCached checks the digest that ends the file, because the driver trusts what it is given.
func readCached(path string) (cubin []byte, ok bool) {
	data, err := os.ReadFile(path)
	if err != nil || len(data) <= sha256.Size {
		return nil, false
	}
	cubin = data[:len(data)-sha256.Size]
	digest := sha256.Sum256(cubin)
	return cubin, bytes.HasSuffix(data, digest[:])
}

// writeCached need not be atomic: a file that is partly written fails its digest.
func writeCached(path string, cubin []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	digest := sha256.Sum256(cubin)
	return os.WriteFile(path, slices.Concat(cubin, digest[:]), 0o644)
}
