package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/kernelfarm/kernelfarm/worker/sandbox/keeper"
)

// Process is a job that has started.
type Process struct {
	job    Job
	status Status
	user   *keeper.User
	tree   tree
	// number tells it from the other tenants.
	number  int
	tenants *tenants
	census  census
	// temp is the job's temporary directory, as the worker sees it.
	temp   string
	group  *cgroup
	watch  *watch
	keeper *exec.Cmd
	// Closing control has the keeper kill the job.
	control, reportPipe *os.File
	reports             *json.Decoder
}

// Ending is what the sandbox saw of a job, beyond its exit.
type Ending struct {
	// Excess says what the job took too much of. It was stopped for that.
	Excess string
	// MemoryShort is set if the kernel killed a process for memory meanwhile, and no cgroup tells whose it was.
	MemoryShort bool
	// DiskFull is set if the disk ran out, and not through the job.
	DiskFull bool
	// Err is a failure to tidy up. The next job tries again, and does not start unless that succeeds.
	Err error
}

// newProcess notes in links those on the way to the job's folders.
func newProcess(job Job, status Status, links map[string]string) *Process {
	job.Dir, job.Cache = resolve(job.Dir, links), resolve(job.Cache, links)
	if job.Compiled != "" {
		job.Compiled = resolve(job.Compiled, links)
	}
	p := &Process{job: job, status: status, tree: tree(filepath.Dir(job.Dir))}
	if status.has(User) {
		p.user = jobUser()
	}
	return p
}

func (s *Sandbox) start(job Job, status Status) (_ *Process, err error) {
	links := map[string]string{}
	p := newProcess(job, status, links)
	defer func() {
		if err != nil {
			p.Close()
		}
	}()
	var alone bool
	p.tenants = &s.tenants
	p.number, alone = s.tenants.enter(p.tree)
	if err := s.prepare(p, alone); err != nil {
		return nil, fmt.Errorf("preparing the job's files: %w", err)
	}
	plan, err := s.plan(p, links)
	if err != nil {
		return nil, err
	}
	limits := s.limits()
	plan.Processes = limits.processes
	if status.has(Cgroup) {
		if p.group, err = newCgroup(limits, plan); err != nil {
			return nil, err
		}
	}
	w := newWatch(p, limits, s.options.Write)
	if err := p.startKeeper(plan); err != nil {
		return nil, err
	}
	if !job.probe {
		p.watch = w
		go w.run()
	}
	return p, nil
}

// Ready does at once what the first job on a build would otherwise do as it starts. That may be to copy
// the whole build, which is better done before the machine has settled for a measurement.
func (s *Sandbox) Ready(dir, cache string) error {
	status, err := s.Status()
	if err != nil {
		return err
	}
	return s.readyTree(newProcess(Job{Dir: dir, Cache: cache}, status, nil))
}

// readyTree brings the files, the home and the cache into the state that a job starts from, and gives them to its user.
func (s *Sandbox) readyTree(p *Process) error {
	t := p.tree
	if err := errors.Join(RemoveTree(t.scratch()), t.restore(p.job.Dir, p.user)); err != nil {
		return err
	}
	if err := errors.Join(makeCache(p.job.Cache, p.user), s.makeHome(t.home(), p.job.Cache)); err != nil {
		return err
	}
	switch err := errors.Join(giveTree(p.job.Dir, p.user), giveTree(t.home(), p.user)); {
	case err != nil:
		return err
	case p.job.Build:
		return RemoveTree(t.pristine())
	case p.status.has(Overlay):
		return nil
	}
	return t.keepCopy(p.job.Dir)
}

// prepare makes what lasts for one job.
func (s *Sandbox) prepare(p *Process, alone bool) (err error) {
	t := p.tree
	if alone {
		err = s.readyTree(p)
	}
	if err := cmp.Or(err, os.MkdirAll(p.scratch("root"), 0o700)); err != nil {
		return err
	}
	if compiled := p.job.Compiled; compiled != "" {
		if err := cmp.Or(os.MkdirAll(compiled, 0o700), giveTree(compiled, p.user)); err != nil {
			return err
		}
	}
	if p.status.has(Namespaces) {
		p.temp = p.scratch("tmp")
		err = os.Mkdir(p.temp, 0o700)
	} else {
		// Beside the files, its path would leave no room for a Unix socket's name.
		p.temp, err = os.MkdirTemp(resolve(os.TempDir(), nil), leftoverPrefix())
	}
	if err := cmp.Or(err, giveTree(p.temp, p.user)); err != nil || p.job.Build || p.status.has(Overlay) {
		return err
	}
	return os.WriteFile(t.dirty(), nil, 0o600)
}

func (p *Process) startKeeper(plan *keeper.Plan) error {
	program, err := ownProgram()
	if err != nil {
		return err
	}
	planPipe, control, err := os.Pipe()
	if err != nil {
		return err
	}
	defer planPipe.Close()
	p.control = control
	reportPipe, reportWriter, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reportWriter.Close()
	p.reportPipe, p.reports = reportPipe, json.NewDecoder(reportPipe)
	p.keeper = &exec.Cmd{
		Path: program, Args: []string{keeper.Name}, Env: []string{}, Dir: string(p.tree),
		Stderr: p.job.Stderr, ExtraFiles: []*os.File{planPipe, reportWriter},
		SysProcAttr: keeperAttributes(p.status), WaitDelay: 100 * time.Millisecond,
	}
	if p.job.Stdin != nil {
		p.keeper.Stdin = p.job.Stdin
	}
	if p.job.Stdout != nil {
		p.keeper.Stdout = p.job.Stdout
	}
	if p.job.Hold != nil {
		p.keeper.ExtraFiles = append(p.keeper.ExtraFiles, p.job.Hold)
	}
	if err := p.keeper.Start(); err != nil {
		return fmt.Errorf("starting the job's keeper: %w", err)
	}
	// With these closed, a keeper that dies is noticed.
	_, _ = planPipe.Close(), reportWriter.Close()
	err = json.NewEncoder(control).Encode(plan)
	if _, reportErr := p.readReport(); cmp.Or(reportErr, err) != nil {
		p.Kill()
		_ = p.keeper.Wait()
		return cmp.Or(reportErr, err)
	}
	return nil
}

func (p *Process) readReport() (syscall.WaitStatus, error) {
	var report keeper.Report
	if err := p.reports.Decode(&report); err != nil {
		return 0, errors.New("the job's keeper ended without a report")
	}
	if report.Error != "" {
		return 0, errors.New(report.Error)
	}
	return report.Status, nil
}

// Terminate sends SIGTERM to the job's process group.
func (p *Process) Terminate() { _ = p.keeper.Process.Signal(syscall.SIGTERM) }

// Kill kills every process of the job.
func (p *Process) Kill() {
	_ = p.control.Close()
	_ = p.keeper.Process.Signal(syscall.SIGCONT)
}

// Wait returns how the program ended, once no process of the job is left.
func (p *Process) Wait() error {
	status, err := p.readReport()
	if err != nil {
		p.group.kill()
	}
	_ = p.keeper.Wait() // The report says more.
	switch {
	case err != nil:
		return err
	case status.Signaled():
		return fmt.Errorf("signal: %s", status.Signal())
	case status.ExitStatus() != 0:
		return fmt.Errorf("exit status %d", status.ExitStatus())
	}
	return nil
}

// Abandon stands in for Close if the job is beyond even SIGKILL. The next one in its folder removes what it has left.
func (p *Process) Abandon() {
	p.tenants.leave(p.tree)
	if p.watch != nil {
		close(p.watch.stop)
	}
}

// Close removes what the job has left.
func (p *Process) Close() Ending {
	var ending Ending
	var errs []error
	if p.watch != nil {
		var filled bool
		// A job that filled the disk gives back even what is otherwise kept.
		if ending, filled = p.watch.end(); filled {
			errs = append(errs, RemoveTree(p.job.Cache), RemoveTree(p.job.Compiled))
			if p.job.Build {
				errs = append(errs, RemoveTree(p.job.Dir), RemoveTree(p.tree.home()))
			}
		}
	}
	_, _ = p.control.Close(), p.reportPipe.Close()
	errs = append(errs, p.group.remove(), RemoveTree(p.temp), RemoveTree(p.scratch()))
	if last := p.tenants.leave(p.tree); last {
		errs = append(errs, RemoveTree(p.tree.scratch()), p.tree.restore(p.job.Dir, p.user))
	}
	ending.Err = errors.Join(errs...)
	return ending
}
