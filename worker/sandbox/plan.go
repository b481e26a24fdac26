package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/worker/sandbox/keeper"
)

// plan decides what a job may reach. It adds to links.
func (s *Sandbox) plan(p *Process, links map[string]string) (*keeper.Plan, error) {
	job, status := p.job, p.status
	plan := &keeper.Plan{
		Path: job.Path, Args: job.Args, Dir: job.Dir, Temp: p.temp, User: p.user,
		Seccomp: status.has(Seccomp), GuardSockets: status.has(Sockets), Seatbelt: status.has(Seatbelt),
	}
	if status.has(Landlock) {
		plan.Landlock = s.landlock
	}
	if status.has(Namespaces) {
		plan.Root, plan.Temp = p.scratch("root"), "/tmp"
	}
	plan.Env = s.environment(p, plan.Temp)

	a := access{grants: map[string]keeper.Grant{}, links: links}
	for _, path := range slices.Concat(s.options.Private, systemSecrets, inHome(credentialFolders)) {
		if _, err := os.Lstat(path); err == nil {
			a.private = append(a.private, resolve(path, nil))
		}
	}
	a.allowPublic(systemFolders...)
	a.allow(true, slices.Concat(devices(), sharedWithHost(status))...)
	if !job.probe {
		a.allowPublic(s.toolchains().paths...)
		a.allowPublic(s.options.Read...)
		a.allow(true, s.options.Write...)
		a.allow(false, job.Read...)
	}
	a.allow(true, job.Dir, p.tree.home(), job.Cache, job.Compiled)
	if !status.has(Namespaces) {
		a.allow(true, p.temp)
	}
	plan.Grants = a.outermost()
	if status.has(Namespaces) {
		plan.Links = links
		return plan, p.addMounts(plan)
	}
	if p.user == nil {
		return plan, nil
	}
	// In the host's file system, the job's user must get through folders such as /root.
	var errs []error
	for _, grant := range plan.Grants {
		_, err := LetThrough(p.user.UID, grant.Path)
		if grant.Path == job.Dir || grant.Path == job.Cache {
			errs = append(errs, err)
		}
	}
	return plan, errors.Join(errs...)
}

// addMounts adds what only a job with a file system of its own can have.
func (p *Process) addMounts(plan *keeper.Plan) error {
	maps.Copy(plan.Links, map[string]string{
		"/dev/fd": "/proc/self/fd", "/dev/stdin": "fd/0", "/dev/stdout": "fd/1", "/dev/stderr": "fd/2", "/dev/ptmx": "pts/ptmx",
	})
	for i, grant := range plan.Grants {
		if p.status.has(Overlay) && !p.job.Build && (grant.Path == p.job.Dir || grant.Path == p.tree.home()) {
			var err error
			if plan.Grants[i].Overlay, err = p.overlay(grant.Path); err != nil {
				return err
			}
		}
	}
	// The owner's grant of the same path comes later, and so lies on top.
	var own []keeper.Grant
	for _, path := range []string{"/tmp", "/var/tmp"} {
		own = append(own, keeper.Grant{Path: path, Source: p.temp, Write: true})
	}
	for _, path := range []string{"/proc", "/dev/shm", "/dev/pts"} {
		own = append(own, keeper.Grant{Path: path, Write: true})
	}
	plan.Grants = append(own, plan.Grants...)
	if u := p.user; u != nil {
		// Many programs ask for their user's name and home.
		for path, line := range map[string]string{
			"/etc/passwd": fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh\n", u.Name, u.UID, u.GID, p.tree.home()),
			"/etc/group":  fmt.Sprintf("%s:x:%d:\n", u.Name, u.GID),
		} {
			if content, err := os.ReadFile(path); err == nil {
				amended := p.scratch(filepath.Base(path))
				if err := cmp.Or(os.WriteFile(amended, append([]byte(line), content...), 0o644), os.Chmod(amended, 0o644)); err != nil {
					return err
				}
				plan.Grants = append(plan.Grants, keeper.Grant{Path: resolve(path, nil), Source: amended})
			}
		}
	}
	slices.SortStableFunc(plan.Grants, func(a, b keeper.Grant) int { return strings.Compare(a.Path, b.Path) })
	return nil
}

// credentialFolders of the worker's home stay private even if the owner allows all of it.
var credentialFolders = []string{".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config/gcloud", ".config/gh", ".config/kfarm"}

func inHome(names []string) (paths []string) {
	if home, err := os.UserHomeDir(); err == nil {
		for _, name := range names {
			paths = append(paths, filepath.Join(home, name))
		}
	}
	return paths
}

// access collects grants, with the links that lead to them.
type access struct {
	grants  map[string]keeper.Grant
	links   map[string]string
	private []string
}

// allow grants those of paths that exist.
func (a *access) allow(write bool, paths ...string) {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			path = resolve(path, a.links)
			a.grants[path] = keeper.Grant{Path: path, Write: write || a.grants[path].Write}
		}
	}
}

// allowPublic grants reading of all in paths that is not private. Landlock has no rule
// that takes away, so a folder that holds something private is granted entry by entry.
func (a *access) allowPublic(paths ...string) {
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			continue
		}
		path = resolve(path, a.links)
		switch {
		case slices.ContainsFunc(a.private, func(private string) bool { return within(path, private) }):
		case slices.ContainsFunc(a.private, func(private string) bool { return within(private, path) }):
			entries, _ := os.ReadDir(path)
			for _, entry := range entries {
				inner := filepath.Join(path, entry.Name())
				if entry.Type()&fs.ModeSymlink == 0 {
					a.allowPublic(inner)
				} else if target, err := os.Readlink(inner); err == nil {
					a.links[inner] = target
				}
			}
		default:
			a.grants[path] = keeper.Grant{Path: path, Write: a.grants[path].Write}
		}
	}
}

// outermost leaves out reading that another grant already gives.
func (a *access) outermost() []keeper.Grant {
	var grants []keeper.Grant
	for _, path := range slices.Sorted(maps.Keys(a.grants)) {
		if grant := a.grants[path]; grant.Write || !slices.ContainsFunc(grants, func(outer keeper.Grant) bool { return within(path, outer.Path) }) {
			grants = append(grants, grant)
		}
	}
	return grants
}

func within(path, dir string) bool { return keeper.Within(path, dir) }

// resolve makes path absolute and free of links, as far as it exists. It notes those that it followed in links, if that is not nil.
func resolve(path string, links map[string]string) string {
	const mostLinks = 40
	if !filepath.IsAbs(path) {
		path, _ = filepath.Abs(path)
	}
	resolved, rest := "/", strings.Split(path, "/")
	for followed := 0; len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil || followed == mostLinks {
			resolved = next
			continue
		}
		if followed++; links != nil {
			links[next] = target
		}
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved
}

func glob(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern)
		paths = append(paths, matches...)
	}
	return paths
}
