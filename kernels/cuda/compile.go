package cuda

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/cubin"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/nvrtc"
)

// compiler turns programs, built-in and users' alike, into machine code for one GPU.
type compiler struct {
	library      *nvrtc.Compiler
	architecture string
	// newestCUDA is the newest major version whose code the driver runs.
	newestCUDA  int
	toolkitDirs []string
	// files has the built-in sources.
	files fs.FS
	// cacheDir is temporary if the configuration names none.
	cacheDir  string
	temporary bool
	// warn is given what the compiler had to say about a program that it accepted.
	warn func(p *backend.Program, log string)
}

func newCompiler(library *nvrtc.Compiler, d *device, cacheDir string) *compiler {
	return &compiler{
		library: library, architecture: d.architecture(), newestCUDA: d.driver.Version / 1000, toolkitDirs: d.options.toolkitDirs(),
		files: embedded, cacheDir: cacheDir,
		warn: func(_ *backend.Program, log string) { fmt.Fprintln(os.Stderr, log) },
	}
}

func (c *compiler) close() error {
	if c.temporary {
		return os.RemoveAll(c.cacheDir)
	}
	return nil
}

// cached is backend.Compiled, which it repeats once for a folder that is not intact: the driver trusts what it is given.
func (c *compiler) cached(key []string, build func(dir string) error, intact func(dir string) bool) (dir string, err error) {
	if c.cacheDir == "" {
		if c.cacheDir, err = os.MkdirTemp("", "kfarm-cuda-"); err != nil {
			return "", backend.Transient("the compile cache: %w", err)
		}
		c.temporary = true
	}
	for range 2 {
		if dir, err = backend.Compiled(c.cacheDir, backend.CUDA, key, build); err != nil || intact(dir) {
			return dir, err
		}
		if os.RemoveAll(dir) != nil {
			break
		}
	}
	return "", backend.Transient("the compile cache does not keep what is written to %s", dir)
}

func writeFile(path string, content []byte) error {
	if err := os.WriteFile(path, content, 0o644); err != nil {
		return backend.Transient("the compile cache: %w", err)
	}
	return nil
}

// The files of a compiled program. Only one with host functions has a library.
const aboutFile, cubinFile, libraryFile = "about.json", "code.cubin", "host.so"

// compiled is a program's machine code.
type compiled struct {
	// Compiler is pathNVRTC or pathNVCC, and Digest that of the cubin and the library.
	Compiler, Version, Digest string
	// Symbols has the mangled name of each entry with a grid.
	Symbols map[string]string
	dir     string
	image   []byte
}

func (c *compiled) read(dir string) (digest string) {
	// A file that is missing or cannot be read gives another digest.
	c.dir = dir
	c.image, _ = os.ReadFile(filepath.Join(dir, cubinFile))
	library, _ := os.ReadFile(filepath.Join(dir, libraryFile))
	return fmt.Sprintf("%x", sha256.Sum256(slices.Concat(c.image, library)))
}

func (c *compiler) compile(p *backend.Program) (out compiled, err error) {
	u, err := newUnit(p)
	if err != nil {
		return out, err
	}
	key := slices.Concat([]string{c.library.Version, c.architecture, p.Compiler, p.Content, u.texts, u.text(""), fmt.Sprintf("%q", p.Include)}, p.Flags)
	var kit toolkit
	if p.Compiler != pathNVRTC || p.DType != "" {
		kit = findToolkit(c.toolkitDirs)
		key = append(key, kit.identity())
	}
	_, err = c.cached(key, func(dir string) error {
		made, err := c.build(u, kit, dir)
		if err != nil {
			return err
		}
		made.Digest = made.read(dir)
		about, err := json.Marshal(made)
		return cmp.Or(err, writeFile(filepath.Join(dir, aboutFile), about))
	}, func(dir string) bool {
		about, err := os.ReadFile(filepath.Join(dir, aboutFile))
		return err == nil && json.Unmarshal(about, &out) == nil && out.read(dir) == out.Digest
	})
	return out, err
}

// rejection is the log of a compiler that found fault with the source.
type rejection string

func (r rejection) Error() string { return string(r) }

// hostHeader matches NVRTC's want of a header in angle brackets, and of host code, both of which nvcc has.
var hostHeader = regexp.MustCompile(`^.*(could not open source file|cannot open source file).*\n\s*#\s*include\s*<|^.*host functions are not allowed in JIT mode`)

// build takes NVRTC, which is quick, and then nvcc for whatever NVRTC rejects: NVRTC knows no host code and no standard header.
func (c *compiler) build(u unit, kit toolkit, dir string) (made compiled, err error) {
	run := c.runNVRTC
	if u.Compiler == pathNVCC {
		run = c.runNVCC
	}
	made, err = run(u, kit, dir)
	log, rejected := errors.AsType[rejection](err)
	if rejected && u.Compiler == "" && !entryError.MatchString(string(log)) {
		var second error
		made, second = c.runNVCC(u, kit, dir)
		switch _, fault := backend.Outcome(second); {
		case fault == "":
			run, err = c.runNVCC, second
		case hostHeader.MatchString(string(log)):
			return made, backend.NoTool("%w; NVRTC alone says: %s", second, log)
		}
		log, rejected = errors.AsType[rejection](err)
	}
	if !rejected {
		return made, err
	}
	match := entryError.FindStringSubmatch(string(log))
	if match == nil {
		return made, backend.Unbuilt("%s", log)
	}

	// The sources compile, and an entry is at fault. Without the entries they show which there are.
	index, _ := strconv.Atoi(match[1])
	problem := fmt.Sprintf("%s has no entry %s (%s)", strings.Join(u.Sources, " with "), u.Launches[min(index, len(u.Launches))-1].Entry, match[2])
	bare := *u.Program
	bare.Launches, u.Program = nil, &bare
	if _, err := run(u, kit, dir); err == nil {
		made.read(dir)
		if code, err := cubin.Parse(made.image); err == nil {
			problem += "; " + u.known(code)
		}
	}
	return made, backend.Unbuilt("%s", problem)
}

// hostOptimisation is a flag that only nvcc takes, and that changes no device code.
var hostOptimisation = regexp.MustCompile(`^-O\d$`)

func (c *compiler) runNVRTC(u unit, kit toolkit, dir string) (compiled, error) {
	flags := slices.DeleteFunc(u.flags("--gpu-architecture="+c.architecture, kit.includes...), hostOptimisation.MatchString)
	out, err := c.library.Compile(unitFile, u.text(u.dir), u.files, flags, u.kernels())
	switch log := u.tidy(out.Log); {
	case errors.Is(err, nvrtc.ErrRejected):
		return compiled{}, rejection(fromFirstError(log))
	case errors.Is(err, nvrtc.ErrIncomplete):
		return compiled{}, backend.NoTool("%w: %s", err, log)
	case err != nil:
		return compiled{}, fmt.Errorf("compiling %s: %w", u.Sources[0], err)
	case log != "":
		c.warn(u.Program, log)
	}
	return compiled{Compiler: pathNVRTC, Version: c.library.Version, Symbols: out.Symbols}, writeFile(filepath.Join(dir, cubinFile), out.Cubin)
}
