// Command mslc is the compiler of the Metal stand-in. It reads Metal source, checks it, and prints the names of its
// kernels. With -kernel, it prints the path of a native library of that one, whose every memory access is checked.
//
// It is installed in a directory with clang (a link), include/ and cache/.
package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

var (
	version    = flag.Int("version", 300, "the value of __METAL_VERSION__")
	strict     = flag.Bool("strict", false, "refuse whatever Metal 3.0 might refuse, and every warning")
	kernelName = flag.String("kernel", "", "the kernel to compile")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	source, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	home := installation(filepath.Dir(self))
	cache := home.path("cache")
	// A job in a sandbox may only read the installation.
	if unix.Access(cache, unix.W_OK) != nil {
		cache = os.TempDir()
	}
	product := filepath.Join(cache, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(source, self, os.Args[1:]))))
	if _, err := os.Stat(product); err != nil {
		// Another process may want the same product at the same time.
		partial := fmt.Sprintf("%s.%d", product, os.Getpid())
		if err := home.make(string(source), partial); err != nil {
			return err
		}
		if err := os.Rename(partial, product); err != nil {
			return err
		}
	}
	output := []byte(product)
	if *kernelName == "" {
		output, err = os.ReadFile(product)
	}
	fmt.Print(string(output))
	return err
}

type installation string

func (home installation) path(name string) string { return filepath.Join(string(home), name) }

// libraryHeader matches the headers whose content include/standin.h has.
var libraryHeader = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*include[ \t]*<metal_(stdlib|array|atomic|common|compute|geometric|integer|limits|logging|` +
	`math|matrix|numeric|quadgroup|relational|simdgroup|simdgroup_matrix|type_traits|types|uniform)>`)

func (home installation) make(source, product string) error {
	common := []string{"-nostdinc", "-I", home.path("include"), fmt.Sprint("-D__METAL_VERSION__=", *version), "-fno-color-diagnostics"}
	preprocessed, err := home.clang(libraryHeader.ReplaceAllString(source, ""), common, "-E", "-imacros", "standin_macros.h", "-w", "-std=c++17", "-x", "c++")
	if err != nil {
		return err
	}
	u := translate(preprocessed)
	language := slices.Concat(common, []string{
		"-x", "clcpp", "-cl-std=clc++2021", "-cl-no-stdinc", "-cl-single-precision-constant", "-fdeclspec", "-include", "standin.h", u.swizzleMacro(),
		"-Xclang", "-cl-ext=-all,+cl_khr_fp16,+__opencl_c_generic_address_space,+__opencl_c_program_scope_global_variables," +
			"+__cl_clang_function_pointers,+__cl_clang_bitfields",
		"-Wno-gnu-line-marker", "-Wno-c++11-narrowing",
	})
	if *strict {
		language = append(language, "-DSTANDIN_STRICT")
	}
	if *kernelName != "" {
		return home.compile(u.String()+u.entryPoints(u.kernels[*kernelName]), language, product)
	}
	if err := home.check(u.String(), language); err != nil {
		return err
	}
	return os.WriteFile(product, []byte(strings.Join(slices.Sorted(maps.Keys(u.kernels)), "\n")), 0o644)
}

func (home installation) check(source string, language []string) error {
	if !*strict {
		_, err := home.clang(source, language, "-fsyntax-only", "-w")
		return err
	}
	// Metal 3 is C++14.
	dump, err := home.clang(source, language, "-fsyntax-only", "-Xclang", "-ast-dump",
		"-Wpre-c++17-compat", "-Wall", "-Wextra", "-Wno-unused-const-variable", "-Werror")
	if err != nil {
		return err
	}
	declarations, err := parseDeclarations(dump)
	return cmp.Or(err, checkRules(declarations))
}

func (home installation) compile(source string, language []string, library string) error {
	// A variable that is never set holds NaN, so that reading it spoils the output.
	ir, err := home.clang(source, language, "-w", "-S", "-emit-llvm", "-o", "-", "-fPIC", "-fno-strict-aliasing", "-fwrapv",
		"-O1", "-Xclang", "-disable-llvm-passes", "-Xclang", "-ffake-address-space-map",
		"-ftrivial-auto-var-init=pattern", "-fsanitize=array-bounds", "-fsanitize-minimal-runtime")
	if err == nil && *strict {
		err = checkRecursion(ir)
	}
	if err != nil {
		return err
	}
	fromIR := []string{"-x", "ir", "-O1", "-fPIC"}
	if ir, err = home.clang(beforeOptimizing(ir), fromIR, "-S", "-emit-llvm", "-o", "-"); err != nil {
		return err
	}
	_, err = home.clang(afterOptimizing(ir), fromIR, "-Xclang", "-disable-llvm-passes", "-shared", "-Wl,-Bsymbolic", "-Wl,--no-as-needed", "-lm", "-o", library)
	return err
}

func (home installation) clang(input string, language []string, arguments ...string) (string, error) {
	program, err := os.Readlink(home.path("clang"))
	if err != nil {
		return "", err
	}
	var messages bytes.Buffer
	command := exec.Command(program, slices.Concat(language, arguments, []string{"-"})...)
	command.Stdin, command.Stderr = strings.NewReader(input), &messages
	output, err := command.Output()
	if err != nil {
		return "", errors.New(cmp.Or(messages.String(), err.Error()))
	}
	return string(output), nil
}
