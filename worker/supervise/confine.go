package supervise

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/worker/sandbox"
)

// process is a runner that has started.
type process interface {
	Terminate()
	Kill()
	// Pause stops the runner and all that it has started, until Resume.
	Pause()
	Resume()
	// Wait returns once the runner and all that it started have been killed or have ended.
	Wait() error
	// Close tidies up after Wait. Abandon stands in for it if Wait does not return.
	Close() sandbox.Ending
	Abandon()
}

// streams are a runner's files.
type streams struct {
	requests, replies *os.File
	log               io.Writer
	// lock may be nil. An orphaned runner keeps the host locked for as long as it lives.
	lock *os.File
}

// start puts every runner that is given users' files in the sandbox. It may amend the request.
func (s *Supervisor) start(runner string, request *protocol.Request, files streams) (process, error) {
	if request.Dir == "" {
		return startOwn(runner, files)
	}
	spec := *request.Job
	cache, compiled := s.projectCache(spec), ""
	// A kernel can write to its compile cache, so it shares that with no other kernel, commit or build.
	if spec.Kind() == job.KindSource && !request.Build {
		compiled = workspace(filepath.Dir(request.Dir)).compiled(spec.Variant)
	}
	// What the worker's own kernels have compiled is not for users' code to change.
	request.Config.CacheDir = filepath.Join(cmp.Or(compiled, cache), "kfarm")
	request.Config.BytecodeDir = s.bytecodeDir()
	args := []string{"kfarm", "runner"}
	if runner != "" {
		args = []string{runner}
	}
	return s.Sandbox.Start(sandbox.Job{
		Dir: request.Dir, Build: request.Build, Cache: cache, Compiled: compiled, Read: append(s.assetDirs(spec), s.bytecodeDir()),
		Path: runner, Args: args, Env: s.variables(spec, request.Build),
		Stdin: files.requests, Stdout: files.replies, Stderr: files.log, Hold: files.lock,
	})
}

// compiled is the folder of what has been compiled for one of w's kernels.
func (w workspace) compiled(variant string) string {
	sum := sha256.Sum256([]byte(variant))
	return filepath.Join(string(w), fmt.Sprintf("compiled-%x", sum[:12]))
}

// refusal is the result of users' code on a machine that runs none.
func (s *Supervisor) refusal(spec job.Spec) (*job.Result, error) {
	if s.Sandbox == nil {
		if err := s.Confine(sandbox.Options{}); err != nil {
			return nil, err
		}
	}
	status, err := s.Sandbox.Status()
	if err != nil || status.Refusal == "" {
		return nil, err
	}
	return new(job.Failure(spec, job.Lost, "%s", status.Refusal).Vetted(spec)), nil
}

// Confinement says in a few words what holds for users' code here. It is empty if that is not known.
func (s *Supervisor) Confinement() string {
	if s.Sandbox == nil {
		return ""
	}
	status, err := s.Sandbox.Status()
	if err != nil {
		return ""
	}
	return status.String()
}

// Confine gives s its sandbox. It adds to the owner's options what s itself knows.
func (s *Supervisor) Confine(options sandbox.Options) (err error) {
	options.Dir, options.Env = s.Config.CacheDir, runnerEnvironment()
	// A back end's settings may name its SDK or compiler.
	for _, value := range s.Config.Options {
		info, err := os.Stat(value)
		if err != nil || !filepath.IsAbs(value) {
			continue
		}
		options.Read = append(slices.Clip(options.Read), value)
		if info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			// A program needs its installation, as one on the PATH does.
			options.Read = append(options.Read, sandbox.Toolchains([]string{"PATH=" + filepath.Dir(value), "HOME=" + os.Getenv("HOME")})...)
		}
	}
	s.Sandbox, err = sandbox.New(options)
	return err
}

// variables tell users' code where it runs. They do not start with KFARM_, which a kfarm among that code would take for flags.
// A build serves every job with the same files, so it gets only those that buildVariables lists.
func (s *Supervisor) variables(spec job.Spec, build bool) []string {
	variables := placeVariables(spec)
	if build {
		variables = buildVariables(spec)
	}
	return append(variables, "BENCH_MACHINE="+s.Machine)
}

func placeVariables(spec job.Spec) []string {
	return []string{"BENCH_BACKEND=" + spec.Backend, "BENCH_COMMIT=" + spec.Workspace.Commit, "BENCH_SIDE=" + cmp.Or(spec.Workspace.Side, "head")}
}

// buildVariables are those that the build's command names. Each value then has a build of its own.
func buildVariables(spec job.Spec) []string {
	return slices.DeleteFunc(placeVariables(spec), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !strings.Contains(spec.Workspace.Build, name)
	})
}

// blame amends a result by what the sandbox saw. Only the disk itself can excuse a failure, never the log.
func blame(result job.Result, spec job.Spec, seen sandbox.Ending) job.Result {
	switch {
	case seen.Excess != "":
		return job.Failure(spec, job.Crashed, "%s", seen.Excess).Because(job.CauseCode)
	case seen.DiskFull:
		excused := job.Failure(spec, job.Lost, "the machine's disk is full")
		excused.Fault = job.FaultTransient
		return excused
	case seen.MemoryShort && (result.Status == job.Crashed || result.Status == job.Incorrect):
		result.Reason, result.Cause = "the machine ran out of memory, and "+result.Reason, job.CauseKilled
	}
	return result
}

// ownRunner runs the worker's own kernels, in a process group.
type ownRunner struct{ *exec.Cmd }

func startOwn(runner string, files streams) (process, error) {
	path, args, err := commandOf(runner)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: path, Args: args, Env: runnerEnvironment(),
		Stdin: files.requests, Stdout: files.replies, Stderr: files.log,
		SysProcAttr: ownGroup(),
		WaitDelay:   100 * time.Millisecond,
	}
	if files.lock != nil {
		cmd.ExtraFiles = []*os.File{files.lock}
	}
	return ownRunner{cmd}, cmd.Start()
}

func (r ownRunner) Terminate() { _ = syscall.Kill(-r.Process.Pid, syscall.SIGTERM) }
func (r ownRunner) Kill()      { _ = syscall.Kill(-r.Process.Pid, syscall.SIGKILL) }
func (r ownRunner) Pause()     { _ = syscall.Kill(-r.Process.Pid, syscall.SIGSTOP) }
func (r ownRunner) Resume()    { _ = syscall.Kill(-r.Process.Pid, syscall.SIGCONT) }

func (r ownRunner) Wait() error {
	// Children of a crashed runner could otherwise hold the reply pipe and the host.
	defer r.Kill()
	return r.Cmd.Wait()
}

func (ownRunner) Abandon()              {}
func (ownRunner) Close() sandbox.Ending { return sandbox.Ending{} }

func runnerEnvironment() []string {
	return slices.DeleteFunc(AllowedEnvironment(os.Environ()), SecretName.MatchString)
}
