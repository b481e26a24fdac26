package native

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/parallel"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

const (
	libraryFile, descriptionFile = "kernel.so", "kernel.json"
	// recipe changes whenever the same sources would be built or described in another way.
	recipe = "3"
)

// library is a program once it is compiled and linked.
type library struct {
	file string
	// Path is the language, and whether it uses OpenMP.
	Path string
	// Signatures has one for each launch, which is nil if the entry has no type information.
	Signatures []*signature
	CodeBytes  uint64
	Digest     string
}

func (t *toolchain) buildLibrary(cacheDir string, p *backend.Program) (*library, error) {
	b := &build{toolchain: t, Program: p}
	key := slices.Concat(t.c.key(), t.linker.key(), []string{recipe, p.Content, fmt.Sprintf("%q", [][]string{p.Sources, b.definitions(), p.Flags})})
	for _, l := range p.Launches {
		key = append(key, l.Entry)
	}
	dir, err := compiled(cacheDir, key, b.into)
	if err != nil {
		return nil, err
	}
	built := &library{file: filepath.Join(dir, libraryFile)}
	description, err := os.ReadFile(filepath.Join(dir, descriptionFile))
	if err := cmp.Or(err, json.Unmarshal(description, built)); err != nil {
		return nil, backend.Transient("the compile cache: %w", err)
	}
	return built, nil
}

// build is the making of one library.
type build struct {
	*toolchain
	*backend.Program
	out     string
	openMP  bool
	entries []*entry
}

// cTypes are the values of KFARM_DTYPE. A type that C lacks is given as its bits.
var cTypes = map[tensor.DType]string{
	tensor.F64: "double", tensor.F32: "float", tensor.F16: "_Float16", tensor.BF16: "__UINT16_TYPE__",
	tensor.I8: "__INT8_TYPE__", tensor.I16: "__INT16_TYPE__", tensor.I32: "__INT32_TYPE__", tensor.I64: "__INT64_TYPE__",
	tensor.U16: "__UINT16_TYPE__", tensor.U32: "__UINT32_TYPE__", tensor.U64: "__UINT64_TYPE__",
}

func (b *build) definitions() []string {
	flags := []string{"-DKFARM_DTYPE=" + cmp.Or(cTypes[b.DType], "__UINT8_TYPE__"), "-DKFARM_DTYPE_" + strings.ToUpper(string(b.DType)) + "=1"}
	for _, macro := range b.Macros() {
		flags = append(flags, "-D"+macro)
	}
	for _, folder := range b.Include {
		flags = append(flags, "-I"+folder)
	}
	return flags
}

func (b *build) into(dir string) error {
	b.out = dir
	texts, err := readSources(b.Program)
	if err != nil {
		return err
	}
	b.openMP, b.entries = usesOpenMP(b.Program, texts), findEntries(b.Program, texts)
	objects, err := b.compileAll()
	if err == nil {
		err = b.link(objects)
	}
	if err != nil && b.openMP {
		return cmp.Or(b.linker.requireOpenMP(b.Dir, dir), err)
	}
	if err != nil {
		return err
	}
	built := library{Path: b.path(), Signatures: readSignatures(b.typedFiles(objects), b.Launches)}
	built.CodeBytes, built.Digest = readCode(filepath.Join(dir, libraryFile))
	description, err := json.Marshal(built)
	if err := cmp.Or(err, os.WriteFile(filepath.Join(dir, descriptionFile), description, 0o600)); err != nil {
		return backend.Transient("the compile cache: %w", err)
	}
	for _, object := range objects {
		if filepath.Dir(object) == dir {
			_ = os.Remove(object) // It only takes up room.
		}
	}
	return nil
}

func (b *build) path() string {
	path := cmp.Or(strings.TrimSuffix(languageOf(b.Sources[0]), "-with-cpp"), "library")
	if b.openMP {
		path += " openmp"
	}
	return path
}

// typedFiles are those with debugging information, which Apple's linker leaves in the objects.
func (b *build) typedFiles(objects []string) []string {
	files := []string{filepath.Join(b.out, libraryFile)}
	for _, object := range objects {
		if !filepath.IsAbs(object) {
			object = filepath.Join(b.Dir, object)
		}
		files = append(files, object)
	}
	return files
}

// unit is one run of the compiler: a source, followed by the pointers to the entries that are sought in it.
type unit struct {
	source, pointers string
	printed          string
	err              error
}

// compileAll returns what is to be linked. A source is compiled again only if an entry was sought in the wrong one.
func (b *build) compileAll() (objects []string, err error) {
	// The last unit has no source, and points to the entries that only the linker can find.
	sources := append(slices.Clone(b.Sources), "")
	units := make([]*unit, len(sources))
	for moved := true; moved; {
		objects = make([]string, len(sources))
		parallel.For(len(sources), func(i int) {
			u := &unit{source: sources[i], pointers: pointersIn(sources[i], b.entries)}
			if languageOf(u.source) == "" && u.pointers == "" {
				objects[i], units[i] = u.source, u
				return
			}
			objects[i] = filepath.Join(b.out, fmt.Sprint(i, ".o"))
			if units[i] == nil || units[i].pointers != u.pointers {
				u.printed, u.err = b.compile(u, objects[i])
				units[i] = u
			}
		})
		moved = false
		for _, u := range units {
			if u.err != nil && !moveEntries(b.entries, u.printed) {
				fmt.Fprint(os.Stderr, u.printed)
				return nil, Failure(u.printed, u.err)
			}
			moved = moved || u.err != nil
		}
	}
	for _, u := range units {
		fmt.Fprint(os.Stderr, u.printed)
	}
	objects = slices.DeleteFunc(objects, func(object string) bool { return object == "" })
	for _, e := range b.entries {
		if len(e.homes) == 0 {
			return nil, b.missing(e, objects)
		}
	}
	return objects, nil
}

func (b *build) compile(u *unit, object string) (string, error) {
	c, language := b.c, cmp.Or(languageOf(u.source), languageC)
	var standard []string
	if language == languageCXX {
		c, standard = b.linker, []string{"-std=gnu++17"}
	}
	// A standard is for one of the two languages, and clang refuses the other's.
	flags := slices.DeleteFunc(slices.Clone(b.Flags), func(flag string) bool {
		return strings.HasPrefix(flag, "-std=") && strings.Contains(flag, "++") != (language == languageCXX)
	})
	args := slices.Concat(b.commonFlags(c), standard, b.definitions(), flags, []string{"-c", "-o", object, "-x", language})
	switch {
	case u.source == "":
		return c.run(b.Dir, u.pointers, "-w", "-fno-builtin", "-fPIC", "-c", "-o", object, "-x", language, "-")
	case u.pointers == "":
		return c.run(b.Dir, "", append(args, "-g1", u.source)...)
	default:
		// The signature is read from the debugging information, which changes no code. With version 5, GNU ld names the wrong file.
		return c.run(b.Dir, u.pointers, append(args, "-gdwarf-4", "-include", u.source, "-")...)
	}
}

func (b *build) commonFlags(c *compiler) []string {
	if !b.openMP {
		return c.optimisation()
	}
	flags, _ := c.openMP()
	return append(c.optimisation(), flags...)
}

func (b *build) link(objects []string) error {
	// An archive gives only what the objects before it lack.
	rank := func(object string) int { return map[string]int{".a": 1, ".so": 1, ".dylib": 1}[filepath.Ext(object)] }
	slices.SortStableFunc(objects, func(x, y string) int { return rank(x) - rank(y) })
	args := slices.Concat(b.commonFlags(b.linker), []string{"-shared", "-o", filepath.Join(b.out, libraryFile)}, objects)
	cxxLibrary := "-lc++"
	if runtime.GOOS != "darwin" {
		// The user's function is meant even where the C library has one of its name.
		args, cxxLibrary = append(args, "-Wl,-Bsymbolic", "-Wl,--no-undefined"), "-lstdc++"
	}
	args = append(append(args, b.Flags...), "-lm", "-ldl")
	if b.Compiler != "" && hasCXX(b.Program) {
		args = append(args, cxxLibrary)
	}
	if _, libraries := b.linker.openMP(); b.openMP {
		args = append(args, libraries...)
	}
	printed, err := b.linker.run(b.Dir, "", args...)
	fmt.Fprint(os.Stderr, printed)
	if err == nil {
		return nil
	}
	for _, e := range b.entries {
		if e.isUndefinedIn(printed) {
			return b.missing(e, objects)
		}
	}
	// The linker's paths are whole, and its objects' names mean nothing to the user.
	return Failure(strings.NewReplacer(b.Dir+"/./", "", b.Dir+"/", "", b.out+"/", "").Replace(printed), err)
}
