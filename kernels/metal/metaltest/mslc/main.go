// Command mslc is the compiler of the Metal stand-in. It reads Metal source, and
// prints the path of a native library whose every memory access is checked.
//
// It is installed in a directory with clang (a link), include/ and cache/.
package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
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
	library := home.path(fmt.Sprintf("cache/%x.so", sha256.Sum256(source)))
	if _, err := os.Stat(library); err != nil {
		if err := home.compile(string(source), library); err != nil {
			return err
		}
	}
	_, err = fmt.Print(library)
	return err
}

type installation string

func (home installation) path(name string) string { return filepath.Join(string(home), name) }

func (home installation) compile(source, library string) error {
	language := []string{
		"-x", "clcpp", "-cl-std=clc++2021", "-cl-no-stdinc", "-nostdinc", "-I", home.path("include"),
		"-Xclang", "-cl-ext=-all,+cl_khr_fp16,+__opencl_c_generic_address_space", "-cl-single-precision-constant",
		// Metal 3 is C++14.
		"-Wpre-c++17-compat", "-Wall", "-Wextra", "-Wno-unused-const-variable", "-Werror", "-fno-color-diagnostics",
	}
	dump, err := home.clang(source, language, "-fsyntax-only", "-Xclang", "-ast-dump")
	if err != nil {
		return err
	}
	declarations, err := parseDeclarations(dump)
	if err != nil {
		return err
	}
	kernels, err := findKernels(declarations)
	if err = cmp.Or(checkRules(declarations), err); err != nil {
		return err
	}

	// Accesses are instrumented before any optimisation can merge or drop them. A
	// variable that is never set holds NaN, so that reading it spoils the output.
	ir, err := home.clang(source, language, "-S", "-emit-llvm", "-o", "-", "-fPIC", "-fno-strict-aliasing",
		"-O1", "-Xclang", "-disable-llvm-passes", "-Xclang", "-ffake-address-space-map",
		"-ftrivial-auto-var-init=pattern", "-fsanitize=array-bounds", "-fsanitize-minimal-runtime")
	if err != nil {
		return err
	}
	if ir, err = makeRunnable(ir, kernels); err != nil {
		return err
	}
	// Another process may want the same library at the same time.
	partial := fmt.Sprintf("%s.%d", library, os.Getpid())
	if _, err := home.clang(ir, []string{"-x", "ir"}, "-O1", "-fPIC", "-shared", "-Wl,-Bsymbolic", "-lm", "-o", partial); err != nil {
		return err
	}
	return os.Rename(partial, library)
}

func (home installation) clang(input string, language []string, arguments ...string) (string, error) {
	program, err := os.Readlink(home.path("clang"))
	if err != nil {
		return "", err
	}
	var messages bytes.Buffer
	command := exec.Command(program, slices.Concat(language, []string{"-"}, arguments)...)
	command.Stdin, command.Stderr = strings.NewReader(input), &messages
	output, err := command.Output()
	if err != nil {
		return "", errors.New(cmp.Or(messages.String(), err.Error()))
	}
	return string(output), nil
}
