// Package toolchain notices when the compilers and interpreters on the PATH change. It starts them only then.
package toolchain

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
)

// Toolchain is what a build or a command would find.
type Toolchain struct {
	// Stamp changes when any of the programs' files does.
	Stamp string `json:"stamp"`
	// Versions is for people, as in "cc 14.2.0-19, go 1.26.8, python3 3.13.5".
	Versions string `json:"versions"`
}

var usual = []string{"cc", "c++", "gcc", "g++", "clang", "nvcc", "popc", "swiftc", "rustc", "go", "zig", "python3", "python"}

// tool is a program, and the files that decide what it runs.
type tool struct {
	name, path string
	files      []string
}

// Find looks at this process's PATH, CC and CXX. The versions are kept in cacheFile for as long as the stamp holds.
func Find(ctx context.Context, environment []string, cacheFile string) Toolchain {
	tools := findTools()
	hash := sha256.New()
	for _, t := range tools {
		_, _ = fmt.Fprintln(hash, t.name)
		for _, file := range t.files {
			if info, err := os.Stat(file); err == nil {
				_, _ = fmt.Fprintln(hash, file, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	_, _ = fmt.Fprintln(hash, os.Getenv("CC"), os.Getenv("CXX"))
	found := Toolchain{Stamp: fmt.Sprintf("%x", hash.Sum(nil))}
	var cached Toolchain
	if atomicfile.ReadJSON(cacheFile, &cached) == nil && cached.Stamp == found.Stamp {
		return cached
	}
	var versions []string
	complete := true
	for _, t := range tools {
		version, answered := t.version(ctx, environment)
		if complete = complete && answered; version != "" {
			versions = append(versions, t.name+" "+version)
		}
	}
	found.Versions = strings.Join(versions, ", ")
	// Without the file, the next job asks again.
	if complete && os.MkdirAll(filepath.Dir(cacheFile), 0o700) == nil {
		_ = atomicfile.WriteJSON(cacheFile, found)
	}
	return found
}

func findTools() (tools []tool) {
	// A value such as "ccache clang -O2" names two programs.
	chosen := slices.DeleteFunc(strings.Fields(os.Getenv("CC")+" "+os.Getenv("CXX")), func(word string) bool { return strings.HasPrefix(word, "-") })
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool { return !filepath.IsAbs(folder) })
	for _, name := range slices.Concat(chosen, usual) {
		within := folders
		if filepath.IsAbs(name) {
			within = []string{filepath.Dir(name)}
		}
		t := locate(filepath.Base(name), within)
		// Another name for the same files, as gcc is for cc, says nothing new.
		if t.path != "" && !slices.ContainsFunc(tools, func(other tool) bool { return slices.Equal(other.files, t.files) }) {
			tools = append(tools, t)
		}
	}
	return tools
}

// locate sees through the programs that only pick another.
func locate(name string, folders []string) tool {
	t := tool{name: name}
	for _, folder := range folders {
		path := filepath.Join(folder, name)
		if _, err := exec.LookPath(path); err != nil {
			continue
		}
		target, err := filepath.EvalSymlinks(path)
		behind := filesBehind(folder, name)
		// On a Mac without developer tools, starting one of Apple's stubs opens a dialogue.
		if err != nil || isAppleStub(folder) && len(behind) == 0 {
			continue
		}
		if t.path == "" {
			t.path = path
		}
		t.files = append(append(t.files, target), behind...)
		// These can pass the call on to the next on the PATH.
		if !slices.Contains([]string{"ccache", "sccache", "distcc"}, filepath.Base(target)) && filepath.Base(folder) != "shims" {
			break
		}
	}
	return t
}

func isAppleStub(folder string) bool { return runtime.GOOS == "darwin" && folder == "/usr/bin" }

// filesBehind lists a version manager's installations of a program, and the settings that choose among them.
func filesBehind(folder, name string) (files []string) {
	home, root := os.Getenv("HOME"), filepath.Dir(folder)
	var globs []string
	switch {
	case name == "rustc":
		rustup := os.Getenv("RUSTUP_HOME")
		if rustup == "" {
			rustup = home + "/.rustup"
		}
		globs = []string{rustup + "/settings.toml", rustup + "/toolchains/*/bin/rustc"}
	case isAppleStub(folder):
		for _, developer := range []string{os.Getenv("DEVELOPER_DIR"), "/var/db/xcode_select_link", "/Applications/Xcode.app/Contents/Developer", "/Library/Developer/CommandLineTools"} {
			if developer != "" {
				globs = append(globs, developer+"/usr/bin/"+name, developer+"/Toolchains/XcodeDefault.xctoolchain/usr/bin/"+name)
			}
		}
	}
	if filepath.Base(folder) == "shims" {
		// pyenv, asdf and mise.
		globs = append(globs, root+"/version", root+"/versions/*/bin/"+name, root+"/installs/*/*/bin/"+name, home+"/.tool-versions", home+"/.config/mise/config.toml")
	}
	for _, glob := range globs {
		matches, _ := filepath.Glob(glob) // A home with odd characters only hides its files.
		files = append(files, matches...)
	}
	return files
}

// versionNumber takes the most exact form that a first line usually has, such as a distribution's 14.2.0-19.
var versionNumber = regexp.MustCompile(`\d+\.\d+\.\d+[\w.+~-]{0,24}|\d+\.\d+$`)

const versionLimit = 20 * time.Second

// version is empty for a program that fails. answered is false if it was not given the time.
func (t tool) version(ctx context.Context, environment []string) (version string, answered bool) {
	ctx, cancel := context.WithTimeout(ctx, versionLimit)
	defer cancel()
	argument := "--version"
	if t.name == "go" || t.name == "zig" {
		argument = "version"
	}
	cmd := exec.CommandContext(ctx, t.path, argument)
	// Away from any project, whose own settings would choose the version.
	cmd.Dir, cmd.Env, cmd.WaitDelay = "/", environment, time.Second
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", ctx.Err() == nil
	}
	return versionNumber.FindString(strings.TrimSpace(string(output))), true
}
