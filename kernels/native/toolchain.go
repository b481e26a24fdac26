package native

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"

	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// The languages, by their names for the option -x. A library has none.
const (
	languageC   = "c"
	languageCXX = "c++"
)

var languages = map[string]string{
	".c": languageC, ".cpp": languageCXX, ".cc": languageCXX, ".cxx": languageCXX, ".s": "assembler", ".S": "assembler-with-cpp",
	// A header among the sources gives a library's entry its signature.
	".h": languageC, ".hpp": languageCXX,
}

func languageOf(source string) string { return languages[filepath.Ext(source)] }

func hasCXX(p *backend.Program) bool {
	return slices.ContainsFunc(p.Sources, func(source string) bool { return languageOf(source) == languageCXX })
}

// compiler is a program with the options of GCC.
type compiler struct {
	command []string
	version string
}

// toolchain is the compilers of one program. The linker compiles its C++ too.
type toolchain struct{ c, linker, harness *compiler }

func findToolchain(p *backend.Program) (*toolchain, error) {
	machine, err := findCompiler(p.Dir, "C", os.Getenv("CC"), "cc", "gcc", "clang")
	t := &toolchain{c: machine, linker: machine, harness: machine}
	switch {
	case p.Compiler != "":
		t.c, err = findCompiler(p.Dir, "C or C++", p.Compiler)
		t.linker, t.harness = t.c, cmp.Or(machine, t.c)
	case err == nil && hasCXX(p):
		t.linker, err = findCompiler(p.Dir, "C++", os.Getenv("CXX"), "c++", "g++", "clang++")
	}
	return t, err
}

// findCompiler takes the chosen command if there is one, and otherwise the first of the usual ones on the PATH.
func findCompiler(dir, language, chosen string, usual ...string) (*compiler, error) {
	c := &compiler{command: strings.Fields(chosen)}
	if len(c.command) == 0 {
		i := slices.IndexFunc(usual, func(name string) bool {
			_, err := exec.LookPath(name)
			return err == nil
		})
		if i < 0 {
			return nil, backend.NoTool("this machine has no %s compiler: none of %s is on the PATH", language, strings.Join(usual, ", "))
		}
		c.command = usual[i : i+1]
	}
	printed, err := c.run(dir, "", "--version")
	if err != nil {
		return nil, backend.NoTool("this machine cannot run the %s compiler %s: %s", language, c, FirstErrors(printed, err))
	}
	c.version, _, _ = strings.Cut(strings.TrimSpace(printed), "\n")
	return c, nil
}

func (c *compiler) String() string { return strings.Join(c.command, " ") }

func (c *compiler) run(dir, input string, args ...string) (printed string, err error) {
	cmd := exec.Command(c.command[0], slices.Concat(c.command[1:], args)...)
	// Errors are recognised by their English words.
	cmd.Dir, cmd.Stdin, cmd.Env = dir, strings.NewReader(input), append(os.Environ(), "LC_ALL=C")
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// key is what c's output depends on, beyond its arguments. Virtual machines give many models one name, hence the features.
func (c *compiler) key() []string {
	key := append(c.optimisation(), c.String(), c.version, host.Chip(), fmt.Sprint(runtime.GOARCH, cpu.X86, cpu.ARM64))
	for _, name := range []string{"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "SDKROOT"} {
		key = append(key, os.Getenv(name))
	}
	return key
}

func (c *compiler) isClang() bool { return strings.Contains(c.version, "clang") }

// optimisation is what makes code as fast as the machine allows, with the arithmetic that its source asks for.
func (c *compiler) optimisation() []string {
	// A small loop that straddles a cache line can take three times as long. Aligned, a function is not moved by edits to others.
	flags := []string{"-O3", "-march=native", "-falign-functions=64", "-fPIC", "-pthread", "-fopenmp-simd"}
	if runtime.GOARCH == "arm64" {
		flags[1] = "-mcpu=native"
	}
	if runtime.GOOS != "darwin" {
		// Otherwise a function in a shared library is not inlined into its neighbours.
		flags = append(flags, "-fno-semantic-interposition")
	}
	if c.isClang() {
		// The user's flags go to every step.
		flags = append(flags, "-Qunused-arguments")
	}
	return flags
}

// openMP gives the flags for compiling, and those that linking adds.
func (c *compiler) openMP() (compile, link []string) {
	if !strings.HasPrefix(c.version, "Apple") {
		return []string{"-fopenmp"}, nil
	}
	// Apple's clang knows OpenMP, but leaves its library to Homebrew.
	const prefix = "/opt/homebrew/opt/libomp"
	return []string{"-Xpreprocessor", "-fopenmp", "-I" + prefix + "/include"}, []string{"-L" + prefix + "/lib", "-lomp"}
}

// requireOpenMP tells a machine without OpenMP from a mistake in the source.
func (c *compiler) requireOpenMP(sourceDir, outputDir string) error {
	const probe = "#include <omp.h>\nint main(void) { return omp_get_max_threads(); }\n"
	compile, link := c.openMP()
	if printed, err := c.run(sourceDir, probe, slices.Concat(compile, []string{"-x", "c", "-", "-o", filepath.Join(outputDir, "probe")}, link)...); err != nil {
		return backend.NoTool("the source uses OpenMP, which %s lacks on this machine; install libomp (%s)", c, FirstErrors(printed, err))
	}
	return nil
}

// compiled is backend.Compiled with absolute paths, since compilers and kernels run in the folder of the sources.
func compiled(cacheDir string, key []string, build func(dir string) error) (string, error) {
	cacheDir, err := filepath.Abs(cacheDir)
	if err != nil {
		return "", backend.Transient("the compile cache: %w", err)
	}
	return backend.Compiled(cacheDir, "native", key, build)
}
