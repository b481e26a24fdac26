package ipu

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	enabledVariable = "POPLAR_SDK_ENABLED"
	// engineOptionsVariable would override the runner's options, and could turn on instrumentation that costs cycles.
	engineOptionsVariable = "POPLAR_ENGINE_OPTIONS"
	targetOptionsVariable = "POPLAR_TARGET_OPTIONS"
)

// sdk is an installed Poplar, and the compiler to use with it.
type sdk struct {
	// dir holds bin, include and lib.
	dir string
	// compiler is a program and its first arguments.
	compiler []string
}

func findSDK(s settings) (sdk, error) {
	given := cmp.Or(s.sdkDir, os.Getenv(enabledVariable))
	if given == "" {
		return sdk{}, fmt.Errorf("no Poplar SDK: source its enable script, or set the option %s to its directory", OptionSDK)
	}
	dir, err := poplarDir(given)
	if err != nil {
		return sdk{}, err
	}
	compiler, err := findCompiler(s.compiler)
	return sdk{dir, compiler}, err
}

// poplarDir accepts Poplar's own directory, or the SDK's, which holds it as poplar-OS-VERSION.
func poplarDir(given string) (string, error) {
	entries, err := os.ReadDir(given)
	if err != nil {
		return "", fmt.Errorf("no Poplar SDK: %w", err)
	}
	candidates := []string{given}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "poplar-") {
			candidates = append(candidates, filepath.Join(given, entry.Name()))
		}
	}
	const header = "include/poplar/Engine.hpp"
	for _, dir := range candidates {
		if _, err := os.Stat(filepath.Join(dir, header)); err == nil {
			return filepath.Abs(dir)
		}
	}
	return "", fmt.Errorf("no Poplar SDK in %s: it has no %s", given, header)
}

func findCompiler(option string) ([]string, error) {
	command := strings.Fields(os.Getenv("CXX"))
	if option != "" || len(command) == 0 {
		command = []string{cmp.Or(option, "c++")}
	}
	path, err := exec.LookPath(command[0])
	if err != nil {
		return nil, fmt.Errorf("no C++ compiler for the IPU runner (install g++, or set the option %s): %w", OptionCompiler, err)
	}
	command[0], err = filepath.Abs(path)
	return command, err
}

// command runs a program as if the SDK were enabled. It stays in this
// process's group, so whatever ends a job ends it too.
func (s sdk) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, engineOptionsVariable+"=")
	})
	cmd.Env = append(cmd.Env, enabledVariable+"="+s.dir, s.prepended("PATH", "bin"), s.prepended("LD_LIBRARY_PATH", "lib"))
	// A grandchild that outlives the program must not keep its output open for ever.
	cmd.WaitDelay = time.Second
	return cmd
}

func (s sdk) prepended(variable, subdir string) string {
	entry := variable + "=" + filepath.Join(s.dir, subdir)
	if rest := os.Getenv(variable); rest != "" {
		entry += string(os.PathListSeparator) + rest
	}
	return entry
}

// toolTimeout leaves room within the time that a worker allows for finding its devices.
const toolTimeout = 30 * time.Second

// runTool returns the output of one of Graphcore's command-line tools.
func (s sdk) runTool(name string, args ...string) ([]byte, error) {
	path, err := exec.LookPath(filepath.Join(s.dir, "bin", name))
	if err != nil {
		if path, err = exec.LookPath(name); err != nil {
			return nil, fmt.Errorf("%s is neither in %s nor on PATH", name, filepath.Join(s.dir, "bin"))
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), toolTimeout)
	defer cancel()
	output, err := s.command(ctx, path, args...).Output()
	if ctx.Err() != nil {
		return nil, fmt.Errorf("%s gave no answer in %s", name, toolTimeout)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%s: %w: %s", name, err, bytes.TrimSpace(slices.Concat(exit.Stderr, output)))
	}
	return output, err
}
