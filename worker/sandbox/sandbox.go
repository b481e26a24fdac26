// Package sandbox runs users' code so that it can harm neither the machine nor later measurements.
//
// A job may read the system and the worker's toolchains, and may write only to its files, its home,
// its temporary directory and its project's cache. It starts from the files as they were built, and
// leaves no process. Hosts differ in what they offer, so confinement is made of layers: the
// sandbox tries them once, and uses all that work. docs/farm/security.md says what each one stops.
package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Layer is one means of confinement.
type Layer string

// The layers.
const (
	// Namespaces give the job its own file system, processes and shared memory.
	Namespaces Layer = "namespaces"
	// User runs the job of a worker that is root as somebody else.
	User Layer = "user"
	// Overlay throws a job's changes away for nothing. Without it they are found and undone.
	Overlay  Layer = "overlay"
	Landlock Layer = "landlock"
	// Seccomp and Sockets stand in for the namespaces, for a job that has the worker's user.
	Seccomp Layer = "seccomp"
	Sockets Layer = "sockets"
	// Cgroup limits memory and processes.
	Cgroup   Layer = "cgroup"
	Seatbelt Layer = "seatbelt"
)

// Layers lists them all, each after those that it depends on.
var Layers = []Layer{Namespaces, User, Overlay, Landlock, Seccomp, Sockets, Cgroup, Seatbelt}

// Options are the machine owner's settings.
type Options struct {
	// Dir is a folder on the disk that holds the jobs' files. It is private.
	Dir string
	// Private paths stay out of reach even where they lie in a folder that jobs may read.
	Private []string
	// Read and Write are further paths for every job.
	Read, Write []string
	// Env is the part of the worker's environment that jobs get, and in which toolchains are found.
	Env []string
	// OwnerEnv is what the owner has allowed by name. It overrides the sandbox's own variables.
	OwnerEnv []string
	// MemoryBytes limits a job. By default it may have nearly all of the machine's.
	MemoryBytes int64
	// Without leaves out layers that the host has.
	Without []Layer
	// Off gives jobs all that the worker's user has. They still start afresh, within limits, and leave no process.
	Off bool
	// Optional does the same, but only on a host that cannot confine them.
	Optional bool
}

// Sandbox starts jobs on this machine.
type Sandbox struct {
	options Options
	// landlock is the version of Landlock to use.
	landlock   int
	toolchains func() toolchains
	tenants    tenants

	mutex  sync.Mutex
	status *Status
}

// New checks the options, and touches nothing.
func New(options Options) (*Sandbox, error) {
	options.Private = append(slices.Clone(options.Private), options.Dir)
	for _, layer := range options.Without {
		if !slices.Contains(Layers, layer) {
			return nil, fmt.Errorf("the sandbox has no layer %q; its layers are %s", layer, join(Layers))
		}
	}
	for _, path := range slices.Concat(options.Read, options.Write) {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("a path that jobs are to be allowed: %w", err)
		}
	}
	for _, path := range options.Write {
		for _, private := range options.Private {
			if within(resolve(private, nil), resolve(path, nil)) {
				return nil, fmt.Errorf("jobs cannot be allowed to write to %s, which holds %s", path, private)
			}
		}
	}
	s := &Sandbox{options: options, landlock: landlockVersion()}
	s.toolchains = sync.OnceValue(func() toolchains { return findToolchains(slices.Concat(options.Env, options.OwnerEnv)) })
	return s, nil
}

// Status is what holds for jobs on a machine.
type Status struct {
	Layers []Layer `json:"layers"`
	// Missing says why the host does not offer a layer that would be of use.
	Missing map[Layer]string `json:"missing,omitempty"`
	// Confined is whether the layers keep a job from the worker's files.
	Confined bool `json:"confined"`
	// Refusal says why users' code is not run here.
	Refusal string `json:"refusal,omitempty"`
}

func (s Status) has(layer Layer) bool { return slices.Contains(s.Layers, layer) }

// String is short enough for a table.
func (s Status) String() string {
	switch {
	case s.Refusal != "":
		return "none: refuses users' code"
	case !s.Confined:
		return "off"
	}
	return join(s.Layers)
}

func join(layers []Layer) string {
	names := make([]string, len(layers))
	for i, layer := range layers {
		names[i] = string(layer)
	}
	return strings.Join(names, ",")
}

// Status tries the layers, the first time that it is called.
func (s *Sandbox) Status() (Status, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.status != nil {
		return *s.status, nil
	}
	status, err := s.probe()
	if err != nil {
		// A full disk, for one, says nothing about the layers, so they are tried again.
		return Status{}, fmt.Errorf("setting up the sandbox: %w", err)
	}
	s.status = &status
	return status, nil
}

func (s *Sandbox) probe() (Status, error) {
	if err := os.MkdirAll(s.options.Dir, 0o700); err != nil {
		return Status{}, err
	}
	sweep(s.options.Dir)
	dir, err := os.MkdirTemp(s.options.Dir, leftoverPrefix())
	if err != nil {
		return Status{}, err
	}
	defer RemoveTree(dir) //nolint:errcheck // It is swept otherwise.

	// Most hosts have all that they seem to have, which takes one try.
	status := s.choose(func(Status) error { return nil })
	if s.try(dir, status) != nil {
		if err := s.try(dir, Status{}); err != nil {
			return Status{}, err
		}
		status = s.choose(func(candidate Status) error { return s.try(dir, candidate) })
	}
	status.Confined = (status.has(Namespaces) || status.has(Landlock) || status.has(Seatbelt)) && (os.Geteuid() != 0 || status.has(User))
	if status.Confined {
		return status, nil
	}
	status.Layers = slices.DeleteFunc(status.Layers, func(layer Layer) bool { return layer != Cgroup })
	if !s.options.Off && !s.options.Optional {
		var reasons []string
		for _, layer := range []Layer{Namespaces, User, Landlock, Seatbelt} {
			if why := status.Missing[layer]; why != "" {
				reasons = append(reasons, string(layer)+": "+why)
			}
		}
		status.Refusal = "this machine cannot confine users' code (" + strings.Join(reasons, "; ") + "); its owner can run such code anyway with --no-sandbox"
	}
	return status, nil
}

// errNoUse marks a layer that has nothing to add on this host.
var errNoUse = errors.New("of no use here")

// choose adds one layer after another, if it works with those before it.
func (s *Sandbox) choose(works func(Status) error) Status {
	status := Status{Layers: []Layer{}, Missing: map[Layer]string{}}
	for _, layer := range Layers {
		err := s.offers(layer, status)
		if errors.Is(err, errNoUse) || s.options.Off && layer != Cgroup {
			continue
		}
		with := append(slices.Clone(status.Layers), layer)
		if slices.Contains(s.options.Without, layer) {
			err = errors.New("left out by --sandbox-without")
		} else if err == nil {
			err = works(Status{Layers: with})
		}
		if err != nil {
			status.Missing[layer] = err.Error()
		} else {
			status.Layers = with
		}
	}
	return status
}

// try runs a small job, which changes a file of its build.
func (s *Sandbox) try(dir string, status Status) error {
	files := filepath.Join(dir, "workspace", "files")
	if err := errors.Join(RemoveTree(filepath.Dir(files)), os.MkdirAll(files, 0o700), os.WriteFile(filepath.Join(files, "built"), nil, 0o600)); err != nil {
		return err
	}
	var complaint strings.Builder
	p, err := s.start(Job{
		Dir: files, Cache: filepath.Join(dir, "cache"), Path: "/bin/sh", Args: []string{"sh", "-c", "echo >>built"},
		Stderr: &complaint, probe: true,
	}, status)
	if err != nil {
		return err
	}
	if err := errors.Join(p.Wait(), p.Close().Err); err != nil {
		return errors.New(strings.TrimSpace(err.Error() + " " + complaint.String()))
	}
	return nil
}

// Job is a program to run in the sandbox.
type Job struct {
	// Dir holds the user's files. The sandbox keeps the home that belongs to them beside it, in "sandbox".
	// Two jobs may use it at once, but a build may not be one of them. Without an overlay they see each other's changes.
	Dir string
	// Build keeps what the program does to the files and the home. Otherwise both are as before when it has ended.
	Build bool
	// Cache is the project's folder, which lasts. It is made if need be.
	Cache string
	// Compiled, if set, is a folder that lasts too, for the code that GPU libraries compile as they run. It is made if need be.
	Compiled string
	// Read lists further paths, such as assets.
	Read []string

	// Path is the program. If it is empty, this program is started.
	Path          string
	Args, Env     []string
	Stdin, Stdout *os.File
	Stderr        io.Writer
	// Hold stays open until the job's last process has gone, even if this one is killed. The job does not get it.
	Hold *os.File

	// probe leaves out all that the owner has allowed, and all that only a real job needs.
	probe bool
}

// Start starts a job. The caller must Wait for it, and then Close it.
func (s *Sandbox) Start(job Job) (*Process, error) {
	status, err := s.Status()
	if err != nil {
		return nil, err
	}
	if status.Refusal != "" {
		return nil, errors.New(status.Refusal)
	}
	return s.start(job, status)
}
