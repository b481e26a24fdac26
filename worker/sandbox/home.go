package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/worker/sandbox/keeper"
)

// A build's home holds what is installed, which belongs to one side of a comparison. Only what
// tools keep by content, and so cannot mix up, goes to the project's cache.
var (
	// cacheVariables name folders in the cache.
	cacheVariables = map[string]string{
		"XDG_CACHE_HOME": "", "GOCACHE": "go-build", "GOMODCACHE": "go-mod", "PIP_CACHE_DIR": "pip", "UV_CACHE_DIR": "uv",
		"CCACHE_DIR": "ccache", "SCCACHE_DIR": "sccache", "CONDA_PKGS_DIRS": "conda", "npm_config_cache": "npm",
	}
	// compiledVariables name folders among the job's compiled code, or in the cache if it has no such folder.
	compiledVariables = map[string]string{
		"TRITON_CACHE_DIR": "triton", "TORCHINDUCTOR_CACHE_DIR": "inductor", "CUDA_CACHE_PATH": "cuda", "CUPY_CACHE_DIR": "cupy",
	}
	// cacheLinks lead from the home into the cache, for tools that have no such variable.
	cacheLinks = map[string]string{".cache": "", "Library/Caches": "", ".cargo/registry": "cargo-registry", ".cargo/git": "cargo-git"}
	// homeVariables name folders in the home. PyTorch keeps extensions by name alone.
	homeVariables = map[string]string{
		"HOME": "", "CARGO_HOME": ".cargo", "GOPATH": "go", "TORCH_EXTENSIONS_DIR": ".torch_extensions", "PYENV_HOOK_PATH": ".pyenv.d",
	}
	// homePrograms are where pip, cargo and Go install programs. They come first on the PATH, or else
	// both sides of a comparison would run the copy that the worker's user has installed.
	homePrograms = []string{".local/bin", ".cargo/bin", "go/bin"}
	// homeScripts are in every home. After "pip install", pyenv rewrites its shims, and fails the command since they are read-only.
	homeScripts = map[string]string{
		".pyenv.d/exec/keep-shims.bash": `PATH=${BASH_SOURCE%/*}:$PATH` + "\n",
		".pyenv.d/exec/pyenv-rehash":    "#!/bin/sh\n",
	}
)

func (s *Sandbox) environment(p *Process, temp string) []string {
	variables := map[string]string{}
	set := func(env []string) {
		for _, variable := range env {
			name, value, _ := strings.Cut(variable, "=")
			variables[name] = value
		}
	}
	set(s.options.Env)
	if !p.job.probe {
		set(s.toolchains().env)
	}
	for name, folder := range cacheVariables {
		variables[name] = filepath.Join(p.job.Cache, folder)
	}
	for name, folder := range compiledVariables {
		variables[name] = filepath.Join(cmp.Or(p.job.Compiled, p.job.Cache), folder)
	}
	for name, folder := range homeVariables {
		variables[name] = filepath.Join(p.tree.home(), folder)
	}
	if p.user != nil {
		variables["USER"], variables["LOGNAME"] = p.user.Name, p.user.Name
	}
	// Jobs write no bytecode, so what a build installs must come with its own, as it does from pip.
	variables["UV_COMPILE_BYTECODE"] = "1"
	set(s.options.OwnerEnv)
	set(p.job.Env)
	variables["TMPDIR"] = temp
	variables["PATH"] = searchPath(p.tree.home(), cmp.Or(variables["PATH"], "/usr/bin:/bin"))
	if workers := variables["PYTHONPATH"]; workers != "" {
		variables["PYTHONPATH"] = strings.Join(append(installedPackages(p.tree.home()), workers), ":")
	}
	var env []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+variables[name])
	}
	return env
}

// installedPackages lists the folders where a build has installed for Python. They must come before
// the worker's PYTHONPATH, which may hold a checkout that both sides of a comparison would import.
func installedPackages(home string) (sites []string) {
	for _, pattern := range []string{".local/lib/*/site-packages", "Library/Python/*/lib/python/site-packages"} {
		found, _ := fs.Glob(os.DirFS(home), pattern) // The patterns are well formed.
		for _, site := range found {
			sites = append(sites, filepath.Join(home, site))
		}
	}
	return sites
}

// macUserPrograms finds pip's folders on macOS, which has one for each version of Python.
var macUserPrograms = regexp.MustCompile(`Library/Python/[^/:]+/bin`)

// searchPath puts what a build installs in its home before the worker's programs.
func searchPath(home, workers string) string {
	folders := slices.Concat(homePrograms, macUserPrograms.FindAllString(workers, -1))
	for i, folder := range folders {
		folders[i] = filepath.Join(home, folder)
	}
	return strings.Join(append(folders, workers), ":")
}

// makeCache also marks the cache as used.
func makeCache(cache string, user *keeper.User) error {
	if _, err := os.Stat(cache); err != nil {
		for _, folder := range cacheLinks {
			if err := os.MkdirAll(filepath.Join(cache, folder), 0o700); err != nil {
				return err
			}
		}
	}
	return cmp.Or(giveTree(cache, user), touch(cache))
}

// userSitePlace finds the part of a user site's path that lies within a home.
var userSitePlace = regexp.MustCompile(`(\.local/lib|Library/Python/[^/]+/lib)/[^/]+/site-packages$`)

// makeHome makes a build's home, unless it has one.
func (s *Sandbox) makeHome(home, cache string) error {
	if _, err := os.Lstat(home); err == nil {
		return nil
	}
	// Half a home must not be taken for a whole one.
	draft := home + ".new"
	errs := []error{RemoveTree(draft)}
	place := func(name string) string {
		path := filepath.Join(draft, name)
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o700))
		return path
	}
	// Python goes on finding the worker's own packages, after those that the build installs.
	for _, site := range s.toolchains().userSites {
		line := fmt.Sprintf("import site; site.addsitedir(%s)\n", strconv.QuoteToASCII(site))
		errs = append(errs, os.WriteFile(place(userSitePlace.FindString(site)+"/kfarm-worker.pth"), []byte(line), 0o600))
	}
	for name, script := range homeScripts {
		errs = append(errs, os.WriteFile(place(name), []byte(script), 0o700))
	}
	links := map[string]string{}
	for name, folder := range cacheLinks {
		links[name] = filepath.Join(cache, folder)
	}
	// Settings that the owner has allowed, such as ~/.config/pip, appear where their tools look for them.
	workerHome, _ := os.UserHomeDir()
	for _, path := range slices.Concat(s.options.Read, s.options.Write) {
		if name, err := filepath.Rel(workerHome, path); err == nil && filepath.IsLocal(name) && name != "." && workerHome != "/" {
			links[name] = path
		}
	}
	var made []string
	for _, name := range slices.Sorted(maps.Keys(links)) {
		// A link within a link would be made in what that leads to.
		if !slices.ContainsFunc(made, func(outer string) bool { return within(name, outer) }) {
			if err := os.Symlink(links[name], place(name)); !errors.Is(err, fs.ErrExist) {
				made, errs = append(made, name), append(errs, err)
			}
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return os.Rename(draft, home)
}
