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
	quote, err := runQuoting(log, func(stdout, stderr io.Writer) error {
		return shell(spec.Workspace.Build, dir, spec.DefinedVariables(), stdout, stderr)
	})
	if errors.Is(err, errNotKept) {
		return notKept(spec, err)
	} else if err != nil {
		return job.Failure(spec, job.Crashed, "the build failed (%v)%s", err, quote).Because(job.CauseBuild)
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
		quote, err := runQuoting(log, func(stdout, stderr io.Writer) error { return shell(c.Check, dir, variables, stdout, stderr) })
		if errors.Is(err, errNotKept) {
			return notKept(spec, err)
		} else if err != nil {
			return job.Failure(spec, job.Incorrect, "the check failed (%v), so nothing was timed%s", err, quote).Because(job.CauseOfExit(err))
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
	return cmd.Run()
}

// backgroundGrace is how long a command's pipes may stay open after it has ended.
const backgroundGrace = time.Second

var errLeftRunning = errors.New("it left a process in the background that could still print")
