package cuda

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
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

func (c *compiler) readFiles() (map[string]string, error) {
	entries, err := fs.ReadDir(c.files, "src")
	files := map[string]string{}
	for _, entry := range entries {
		text, readErr := fs.ReadFile(c.files, "src/"+entry.Name())
		files[entry.Name()], err = string(text), cmp.Or(err, readErr)
	}
	return files, err
}

// builtIn describes a source as a user's would be. That takes files on disk, where a profiler can read them too.
func (c *compiler) builtIn(s source) (*backend.Program, error) {
	files, err := c.readFiles()
	if err != nil {
		return nil, err
	}
	// Maps print in the order of their keys.
	dir, err := c.cached([]string{fmt.Sprintf("%q", files)}, func(dir string) (err error) {
		for name, text := range files {
			err = cmp.Or(err, writeFile(filepath.Join(dir, name), []byte(text)))
		}
		return err
	}, func(dir string) bool {
		for name, text := range files {
			if found, err := os.ReadFile(filepath.Join(dir, name)); err != nil || string(found) != text {
				return false
			}
		}
		return true
	})
	return &backend.Program{
		Files: backend.Files{Dir: dir, Content: filepath.Base(dir)}, Sources: []string{s.file},
		Compiler: pathNVRTC, Flags: append(s.flags(), "--device-as-default-execution-space"),
	}, err
}
