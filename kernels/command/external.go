// Package command runs a user's own benchmark program as a job, inside the runner. It runs the build, the check and the
// command, reads the output with package formats, and gives each row its name and rates as the suite says.
package command

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/job"
)

// Build runs a workspace's build in dir. What it prints goes to log.
func Build(spec job.Spec, dir string, log io.Writer) job.Result {
	// Builds start compiler caches and the like, and leave them running.
	if err := shell(spec.Workspace.Build, dir, spec.DefinedVariables(), log, log); err != nil && !errors.Is(err, errLeftRunning) {
		return job.Failure(spec, job.Crashed, "the build failed (%v); its output is in the job's log", err).Because(job.CauseBuild)
	}
	return job.NewResult(spec, job.OK)
}

func variablesOf(spec job.Spec) map[string]string {
	c := spec.Command
	variables := map[string]string{"BENCH_SEED": fmt.Sprint(spec.Seed)}
	maps.Copy(variables, c.Env)
	maps.Copy(variables, c.Matrix)
	maps.Copy(variables, spec.DefinedVariables())
	return variables
}

// Program is spec's command without its check, for a profiler to start.
func Program(spec job.Spec, dir string) *exec.Cmd {
	return shellCommand(spec.Command.Run, dir, variablesOf(spec))
}

// Run runs spec's command in dir. What it prints goes to log too.
func Run(spec job.Spec, dir string, log io.Writer) job.Result {
	c := spec.Command
	variables := variablesOf(spec)
	if c.Check != "" {
		var last lastLines
		both, err := newTap(log, &last)
		if err != nil {
			return notKept(spec, err)
		}
		err = shell(c.Check, dir, variables, both.File, both.File)
		both.detach()
		if err != nil {
			return job.Failure(spec, job.Incorrect, "the check failed (%v), so nothing was timed%s", err, last.quoted()).Because(job.CauseOfExit(err))
		}
	}

	out := newOutput(c, dir)
	defer out.close()
	stateBefore := host.ReadState()
	exit := out.capture(log, func(stdout, stderr io.Writer) error { return shell(c.Run, dir, variables, stdout, stderr) })
	stateAfter := host.ReadState()

	result := resultOf(spec, out, exit, log)
	result.Conditions.DescribeHost(stateBefore, stateAfter)
	if c.Check != "" {
		result.Conditions.Note("check", "passed")
	}
	return result
}

// shellCommand passes values as variables, never as text of the command.
func shellCommand(command, dir string, variables map[string]string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-ec", command)
	// Without pipefail, "./test | tee log" would pass whatever the test did.
	if bash, err := exec.LookPath("bash"); err == nil {
		cmd = exec.Command(bash, "-eo", "pipefail", "-c", command)
	}
	cmd.Dir = dir
	cmd.Env = cmd.Environ()
	for name, value := range variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

func shell(command, dir string, variables map[string]string, stdout, stderr io.Writer) error {
	cmd := shellCommand(command, dir, variables)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	// A child left in the background may keep the pipes open. It ends with the runner's group.
	cmd.WaitDelay = backgroundGrace
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return errLeftRunning
}

// backgroundGrace is how long a command's pipes may stay open after it has ended.
const backgroundGrace = time.Second

var errLeftRunning = errors.New("it left a process in the background that could still print")
