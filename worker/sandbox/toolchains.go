package sandbox

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// toolchains is what jobs need of the places that the worker's variables name.
type toolchains struct {
	paths []string
	// env holds the variables with which tools find themselves when HOME is another.
	env []string
	// userSites are the folders of what the worker's user has installed with "pip install --user".
	userSites []string
}

var (
	// programFolders are those whose parent is the prefix of an installation.
	programFolders = []string{"bin", "sbin", "shims", "condabin"}
	// prefixFolders is all that is read of a prefix in general, since it may be somebody's project, or ~/.cargo.
	prefixFolders = []string{"bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share", "pyvenv.cfg"}
	// installationMarks tell a prefix that holds nothing but a toolchain: conda, Go, pyenv and its like, CUDA, Homebrew, an SDK.
	installationMarks = []string{"conda-meta", "pkg/tool", "shims", "nvvm", "Cellar", "enable.sh", "lib/gcc", "lib/clang"}
	// credentialName matches what is left out even of such a prefix, beside hidden files.
	credentialName = regexp.MustCompile(`(?i)credential|secret|token|passw|^(pip\.conf|condarc.*|auth\.json)$|\.(key|pem|env)$`)
	// searchPaths hold folders to be read as they are, and installationVariables a toolchain's prefix.
	searchPaths           = []string{"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "CPLUS_INCLUDE_PATH", "PYTHONPATH"}
	installationVariables = []string{"CUDA_HOME", "CUDA_PATH", "POPLAR_SDK_ENABLED", "IPUOF_CONFIG_PATH", "SDKROOT", "DEVELOPER_DIR", "RUSTUP_HOME"}
)

// Toolchains lists the paths that jobs may read because of the variables in env.
func Toolchains(env []string) []string { return findToolchains(env).paths }

type finder struct {
	variables map[string]string
	// broad are folders that hold far more than a toolchain, as do their ancestors.
	broad   []string
	found   map[string]bool
	scanned map[string]bool
	toolchains
}

func findToolchains(env []string) toolchains {
	f := finder{variables: map[string]string{}, found: map[string]bool{}, scanned: map[string]bool{}}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		f.variables[name] = value
	}
	for _, dir := range append(glob("/home/*", "/Users/*"), f.variables["HOME"], "/root", "/var/root", "/var/lib", "/run", "/tmp", "/var/tmp", os.TempDir()) {
		if filepath.IsAbs(dir) {
			f.broad = append(f.broad, resolve(dir, nil))
		}
	}
	for _, dir := range filepath.SplitList(f.variables["PATH"]) {
		f.addPrograms(dir)
	}
	for _, name := range []string{"CC", "CXX"} {
		for _, word := range strings.Fields(f.variables[name]) {
			f.addProgram(word)
		}
	}
	if dir := f.variables["VIRTUAL_ENV"]; dir != "" {
		f.addPrograms(filepath.Join(dir, "bin"))
	}
	for _, name := range searchPaths {
		for _, dir := range filepath.SplitList(f.variables[name]) {
			f.add(dir)
		}
	}
	for _, name := range installationVariables {
		f.add(f.variables[name])
	}
	f.addUserSites(f.variables["HOME"])
	f.paths = slices.Sorted(maps.Keys(f.found))
	return f.toolchains
}

func (f *finder) isBroad(path string) bool {
	path = resolve(path, nil)
	return slices.ContainsFunc(f.broad, func(dir string) bool { return within(dir, path) })
}

func (f *finder) add(path string) bool {
	_, err := os.Stat(path)
	if err != nil || !filepath.IsAbs(path) || f.isBroad(path) {
		return false
	}
	f.found[filepath.Clean(path)] = true
	return true
}

// addPrograms adds a folder of programs, the installation around it, and those that its links lead to.
func (f *finder) addPrograms(dir string) {
	if !f.add(dir) {
		return
	}
	dir = resolve(dir, nil)
	// The system's own are readable anyway, and have thousands of links.
	if f.scanned[dir] || slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}, dir) {
		return
	}
	f.scanned[dir] = true
	if slices.Contains(programFolders, filepath.Base(dir)) {
		f.addPrefix(filepath.Dir(dir))
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 {
			f.addProgram(filepath.Join(dir, entry.Name()))
		}
	}
}

func (f *finder) addProgram(path string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 || !filepath.IsAbs(path) {
		return
	}
	dir := filepath.Dir(resolve(path, nil))
	if dir != filepath.Dir(path) || !f.found[dir] {
		f.add(path)
	}
	if slices.Contains(programFolders, filepath.Base(dir)) {
		f.addPrograms(dir)
	}
}

func (f *finder) addPrefix(prefix string) {
	if f.isBroad(prefix) {
		return
	}
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(prefix, name))
		return err == nil
	}
	parent, names := filepath.Dir(prefix), prefixFolders
	switch {
	case filepath.Base(prefix) == ".local":
		// Its share and state hold the user's data, such as keyrings.
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "share" })
		f.addUserSites(parent)
	case slices.ContainsFunc(installationMarks, has):
		entries, _ := os.ReadDir(prefix)
		names = nil
		for _, entry := range entries {
			if name := entry.Name(); !strings.HasPrefix(name, ".") && !credentialName.MatchString(name) {
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		f.add(filepath.Join(prefix, name))
	}

	if has("bin/rustup") {
		f.locate("RUSTUP_HOME", filepath.Join(parent, ".rustup"))
	}
	if variable, known := map[string]string{".pyenv": "PYENV_ROOT", ".rbenv": "RBENV_ROOT", ".asdf": "ASDF_DATA_DIR"}[filepath.Base(prefix)]; known {
		f.env = append(f.env, variable+"="+prefix)
	}
	// A virtual environment has only a link to its Python, or a copy without the library.
	settings, _ := os.ReadFile(filepath.Join(prefix, "pyvenv.cfg"))
	for line := range strings.Lines(string(settings)) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "home" {
			f.addPrograms(strings.TrimSpace(value))
		}
	}
}

// locate sets a variable that the worker has left to its default.
func (f *finder) locate(name, dir string) {
	if f.variables[name] == "" && f.add(dir) {
		f.variables[name], f.env = dir, append(f.env, name+"="+dir)
	}
}

func (f *finder) addUserSites(home string) {
	if !filepath.IsAbs(home) {
		return
	}
	for _, pattern := range []string{".local/lib/python*/site-packages", "Library/Python/*/lib/python/site-packages"} {
		names, _ := fs.Glob(os.DirFS(home), pattern)
		for _, name := range names {
			if dir := filepath.Join(home, name); !slices.Contains(f.userSites, dir) && f.add(dir) {
				f.userSites = append(f.userSites, dir)
			}
		}
	}
}
