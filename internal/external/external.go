// Package external runs a user's own program as a job, inside the runner, and reads its results.
package external

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/formats"
	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/internal/job"
)

// Build runs a workspace's build in dir. What it prints goes to log.
func Build(spec job.Spec, dir string, log io.Writer) job.Result {
	// Builds start compiler caches and the like, and leave them running.
	if err := shell(spec.Workspace.Build, dir, nil, log, log); err != nil && !errors.Is(err, errLeftRunning) {
		return job.Failure(spec, job.Crashed, "the build failed (%v); its output is in the job's log", err)
	}
	return job.NewResult(spec, job.OK)
}

// Run runs spec's command in dir. What it prints goes to log too.
func Run(spec job.Spec, dir string, log io.Writer) job.Result {
	c := spec.Command
	variables := map[string]string{"BENCH_SEED": fmt.Sprint(spec.Seed)}
	maps.Copy(variables, c.Env)
	maps.Copy(variables, c.Matrix)
	if c.Check != "" {
		if err := shell(c.Check, dir, variables, log, log); err != nil {
			return job.Failure(spec, job.Incorrect, "the check failed (%v), so nothing was timed", err)
		}
	}

	var stdout boundedBuffer
	filesBefore, stateBefore := matchFiles(dir, c.Results), host.ReadState()
	exit := shell(c.Run, dir, variables, io.MultiWriter(&stdout, log), log)
	stateAfter := host.ReadState()
	parts, err := readParts(spec, dir, stdout.content, filesBefore)

	result := job.NewResult(spec, job.OK)
	var tally job.Tally
	for _, part := range parts {
		tally.Count(part.Status, "")
	}
	switch {
	// A test program exits with an error when one of its rows has failed, and the row says more.
	case exit != nil && tally.Wrong == 0:
		result = job.Failure(spec, job.Crashed, "the command failed (%v); its output is in the job's log", exit)
	case err != nil:
		result = job.Failure(spec, job.Crashed, "reading the command's output: %v", err)
	default:
		if result.Parts = parts; len(parts) < c.Expect {
			reason := fmt.Sprintf("it gave %d results, and %d are expected", len(parts), c.Expect)
			result.Parts = append(result.Parts, job.Part{Name: spec.Name, Status: job.Lost, Reason: reason})
		}
	}
	host.Describe(&result.Conditions, stateBefore, stateAfter)
	if c.Check != "" {
		result.Conditions.Note("check", "passed")
	}
	if thinned, err := fit(result.Parts); err != nil {
		return job.Failure(spec, job.Crashed, "%v", err)
	} else if thinned {
		result.Conditions.Note("samples", "thinned")
	}
	return result
}

// shell passes values as variables, never as text of the command.
func shell(command, dir string, variables map[string]string, stdout, stderr io.Writer) error {
	cmd := exec.Command("/bin/sh", "-ec", command)
	// Without pipefail, "./test | tee log" would pass whatever the test did.
	if bash, err := exec.LookPath("bash"); err == nil {
		cmd = exec.Command(bash, "-eo", "pipefail", "-c", command)
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, stdout, stderr
	cmd.Env = cmd.Environ()
	for name, value := range variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	// A child left in the background may keep the pipes open. It ends with the runner's group.
	cmd.WaitDelay = time.Second
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return errLeftRunning
}

var errLeftRunning = errors.New("it left a process in the background that could still print")

// boundedBuffer keeps one byte more than the parsers accept, so that they refuse it.
type boundedBuffer struct{ content []byte }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	b.content = append(b.content, p[:min(len(p), formats.MaxBytes+1-len(b.content))]...)
	return len(p), nil
}

// matchFiles gives the time of the last change to each file that a glob matches.
func matchFiles(dir string, globs []string) map[string]time.Time {
	files := map[string]time.Time{}
	for _, glob := range globs {
		// The suite's reader has refused malformed globs.
		names, _ := fs.Glob(os.DirFS(dir), filepath.Clean(glob))
		for _, name := range names {
			if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
				files[name] = info.ModTime()
			}
		}
	}
	return files
}

func readReports(c *job.Command, dir string, stdout []byte, before map[string]time.Time) ([]formats.Report, error) {
	options := optionsOf(c)
	if len(c.Results) == 0 {
		report, err := formats.Parse(stdout, options)
		return []formats.Report{report}, err
	}
	// A workspace is used again, so a file that the command did not write is an earlier job's.
	written := map[string]time.Time{}
	for _, glob := range c.Results {
		matched := matchFiles(dir, []string{glob})
		maps.DeleteFunc(matched, func(name string, changed time.Time) bool { return changed.Equal(before[name]) })
		if len(matched) == 0 {
			return nil, fmt.Errorf("it wrote no file that matches %q", glob)
		}
		maps.Copy(written, matched)
	}
	var reports []formats.Report
	for _, name := range slices.Sorted(maps.Keys(written)) {
		report, err := formats.ReadFile(filepath.Join(dir, name), options)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		reports = append(reports, report)
	}
	return reports, nil
}

func readParts(spec job.Spec, dir string, stdout []byte, filesBefore map[string]time.Time) ([]job.Part, error) {
	d, err := newDescriber(spec.Name, spec.Command)
	reports, readErr := readReports(spec.Command, dir, stdout, filesBefore)
	if err := cmp.Or(err, readErr); err != nil {
		return nil, err
	}
	var parts []job.Part
	taken := map[string]bool{}
	for _, report := range reports {
		for i := range report.Measurements {
			part, err := d.describe(PartOf(&report.Measurements[i]))
			if err != nil {
				return nil, err
			}
			if taken[part.Name] {
				return nil, fmt.Errorf("two results are named %s", part.Name)
			}
			taken[part.Name], parts = true, append(parts, part)
		}
	}
	return parts, nil
}
