package supervise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
)

// workspace is a directory in the cache: the user's files, and beside them marks of how the build went.
type workspace string

func (w workspace) files() string     { return filepath.Join(string(w), "files") }
func (w workspace) builtMark() string { return filepath.Join(string(w), "built") }

// failedMark has the reason, and holds for one run. The next run tries again, in case the machine was to blame.
func (w workspace) failedMark(run int64) string {
	return filepath.Join(string(w), fmt.Sprint("failed-", run))
}

// provide returns the directory of a job's files, built. If the job cannot go on, it has its result instead.
// The caller holds the host lock, so neither unpacking nor building disturbs a measurement.
func (s *Supervisor) provide(ctx context.Context, spec job.Spec, w workspace, lock *os.File) (dir string, failure *job.Result, log string, err error) {
	if w.reuse(spec) {
		return w.files(), nil, "", nil
	}
	if reason, err := os.ReadFile(w.failedMark(spec.Workspace.Run)); err == nil {
		return "", new(job.Failure(spec, job.Crashed, "%s", cmp.Or(string(reason), "the build failed")).Because(job.CauseBuild)), "", nil
	}

	s.makeRoom()
	// Half a build is no base for another.
	if err := errors.Join(removeTree(string(w)), os.MkdirAll(w.files(), 0o700)); err != nil {
		return "", nil, "", err
	}
	if failure, err := s.unpack(ctx, spec, w); failure != nil || err != nil {
		return "", failure, "", err
	}
	if spec.Workspace.Build != "" {
		end, err := s.callRunner(ctx, "", protocol.Request{Protocol: protocol.Version, Config: s.Config, Job: &spec, Dir: w.files(), Build: true}, lock)
		if log = end.log; err != nil {
			return "", nil, log, err
		}
		switch result := end.result(spec); {
		case result.Fault == job.FaultTransient:
			return "", &result, log, nil
		case result.Status != job.OK:
			// One that the sandbox stopped, or whose runner died, must not pass for a benchmark that crashed.
			if !result.Unbuilt() {
				result.Reason, result.Cause = job.CleanReason("the build failed: "+result.Reason), job.CauseBuild
			}
			return "", &result, log, os.WriteFile(w.failedMark(spec.Workspace.Run), []byte(result.Reason), 0o600)
		}
	}
	return w.files(), nil, log, w.markBuilt(spec)
}
