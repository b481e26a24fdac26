// Package runner is the process in which kernels run. A worker starts one for each job, and it serves that one request of
// the runner protocol, so that a crash or a hang costs only that job.
package runner

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/kernelfarm/kernelfarm/internal/version"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/artifact"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/command"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// Main serves the request on standard input with the given back ends, and exits.
func Main(backends []backend.Backend) {
	exitIfWatched(backends)
	startWatchdog()
	// A daemon that a compiler or a user's command starts would otherwise hold the host lock for good.
	unix.CloseOnExec(hostLockFD)
	replies, err := claimStdout()
	if err == nil {
		err = serve(os.Stdin, replies, backends)
	}
	status := 0
	if err != nil {
		fmt.Fprintln(os.Stderr, "runner:", err)
		status = 1
	}
	if errors.Is(err, errAbandoned) && unix.Getpgrp() == os.Getpid() {
		// Nobody is left to end the compilers and helpers that this process started.
		_ = unix.Kill(0, unix.SIGKILL)
	}
	os.Exit(status)
}

var errAbandoned = errors.New("the worker has gone")

// claimStdout keeps standard output for the protocol, and sends what drivers print to the log instead.
func claimStdout() (*os.File, error) {
	const firstPrivateFD = 10
	fd, err := unix.FcntlInt(os.Stdout.Fd(), unix.F_DUPFD_CLOEXEC, firstPrivateFD)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "replies"), unix.Dup2(unix.Stderr, unix.Stdout)
}

// serve may return while a kernel still runs; only exiting stops that.
func serve(in io.Reader, out io.Writer, backends []backend.Backend) error {
	encoder := json.NewEncoder(out)
	send := func(m protocol.Message) error {
		m.Protocol = protocol.Version
		return encoder.Encode(m)
	}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, protocol.MaxMessageBytes)
	request, err := readRequest(lines)
	if err != nil {
		return errors.Join(err, send(protocol.Message{Refusal: err.Error()}))
	}

	messages := make(chan protocol.Message)
	turns, abandoned := readTurns(lines)
	resumed := make(chan protocol.Turn)
	round := roundOf(request, messages, resumed)
	keeper := artifact.New(request.Keeping)
	finish := func(last protocol.Message) {
		keeper.End(func(piece protocol.Piece) { messages <- protocol.Message{Phase: protocol.PhaseKeep, Artifact: &piece} })
		messages <- last
	}
	go func() { finish(answer(request, backends, keeper, round, messages)) }()

	// timedOut stands, whatever the job does while its files are sent.
	var timedOut *job.Result
	deadline := protocol.NewDeadline(request)
	for {
		select {
		case m := <-messages:
			if timedOut != nil && m.Phase == "" {
				m.Result = timedOut
			} else if timedOut != nil && m.Artifact == nil {
				continue
			}
			if m.Report != nil {
				// The worker stops this process as soon as it has read the report.
				deadline.Excluding(func() { err = awaitTurn(send(m), turns, abandoned, resumed) })
				if err != nil {
					return err
				}
				continue
			}
			if err := send(m); err != nil || m.Phase == "" {
				return err
			}
			deadline.Enter(m.Phase)
		case <-deadline.Expired():
			if request.Job == nil {
				return errors.New("looking for devices: " + deadline.Reason())
			}
			if timedOut != nil {
				return send(protocol.Message{Result: timedOut})
			}
			timedOut = new(job.Failure(*request.Job, job.Timeout, "%s", deadline.Reason()).Because(deadline.Cause()))
			if keeper == nil {
				return send(protocol.Message{Result: timedOut})
			}
			if err := send(protocol.Message{Phase: protocol.PhaseKeep}); err != nil {
				return err
			}
			deadline.Enter(protocol.PhaseKeep)
			go finish(protocol.Message{})
		case <-abandoned:
			return errAbandoned
		}
	}
}

func readRequest(lines *bufio.Scanner) (protocol.Request, error) {
	var request protocol.Request
	if !lines.Scan() {
		return request, errors.Join(errors.New("no request on standard input"), lines.Err())
	}
	// The version is read alone first, since another version may have another shape.
	var header struct{ Protocol int }
	if err := json.Unmarshal(lines.Bytes(), &header); err != nil {
		return request, fmt.Errorf("the request is not JSON: %w", err)
	}
	if header.Protocol != protocol.Version {
		return request, fmt.Errorf("the request is in protocol %d, and this runner speaks %d", header.Protocol, protocol.Version)
	}
	return request, json.Unmarshal(lines.Bytes(), &request)
}

func answer(request protocol.Request, backends []backend.Backend, keeper *artifact.Keeper, round *measure.Round, messages chan<- protocol.Message) protocol.Message {
	if request.Job == nil {
		return protocol.Message{Devices: discover(backends, request.Config)}
	}
	result := runJob(request, backends, keeper, round, func(started bool) {
		phase := protocol.PhaseRun
		if started {
			phase = protocol.PhaseBuild
		}
		messages <- protocol.Message{Phase: phase}
	})
	if round != nil {
		return protocol.Message{Result: &result, Known: &round.Known}
	}
	return protocol.Message{Result: &result}
}

func runJob(request protocol.Request, backends []backend.Backend, keeper *artifact.Keeper, round *measure.Round, building func(bool)) job.Result {
	spec := *request.Job
	if request.Build {
		return command.Build(spec, request.Dir, os.Stderr)
	}
	if err := requireSameDefinition(spec); err != nil {
		return job.Failure(spec, job.Lost, "this machine's kernels are of another release than the job: %v", err)
	}
	if spec.Profile == job.ProfileNow {
		return runProfile(request, keeper)
	}
	i := slices.IndexFunc(backends, func(b backend.Backend) bool { return b.Name == spec.Backend })
	if i < 0 {
		return failure(spec, backend.NoDevice("this runner has no %s back end", spec.Backend))
	}
	device, err := backends[i].Open(request.Config)
	if err != nil {
		return failure(spec, err)
	}
	if spec.Kind() == job.KindCommand {
		if err := exportSecrets(spec.Command.Secrets, request.Secrets); err != nil {
			return job.Failure(spec, job.Lost, "%v", err)
		}
		ended := command.KeepArtifacts(spec.Command, request.Dir, keeper)
		result := runCommand(spec, request.Dir, device)
		ended(result)
		return result
	}
	if w := spec.Workspace; w != nil && w.SuiteDir != "" && !filepath.IsLocal(w.SuiteDir) {
		return job.Failure(spec, job.Crashed, "the suite's folder %q is not among its files", w.SuiteDir)
	}
	if w := spec.Workspace; w != nil && w.SuiteDir != "" && spec.Kind() == job.KindSource {
		// An old commit can lack it, and a compiler that cannot start there would seem to be the machine's fault.
		if _, err := os.Stat(filepath.Join(request.Dir, w.SuiteDir)); err != nil {
			return job.Failure(spec, job.Crashed, "the build failed: the files have no folder %s", w.SuiteDir).Because(job.CauseBuild)
		}
	}
	result := measure.Run(spec, device, measure.Options{Config: request.Config, Files: filesOf(request), Building: building, Keeper: keeper, Round: round})
	if spec.Kind() == job.KindBuiltin {
		result.Conditions.Version = version.String()
	}
	if err := device.Close(); err != nil && result.Status == job.OK {
		return failure(spec, fmt.Errorf("closing the device: %w", err))
	}
	return result
}

func filesOf(request protocol.Request) backend.Files {
	w := request.Job.Workspace
	if w == nil {
		return backend.Files{}
	}
	// A build may make other files each time, so one that is made anew is not trusted to match the last.
	content := fmt.Sprintf("%q", []string{w.Bundle, w.SuiteDir, w.Build, w.Copy})
	if w.Build != "" || w.Rebuild {
		content += fmt.Sprint(w.Run, w.Side, w.Commit)
	}
	return backend.Files{Dir: filepath.Join(request.Dir, w.SuiteDir), Content: content}
}

// requireSameDefinition keeps a runner of another release from skipping a job, or measuring something else under its name.
func requireSameDefinition(spec job.Spec) error {
	if spec.Kind() == job.KindCommand {
		return nil
	}
	asked := spec.Definition
	if err := op.Define(&spec); err != nil || spec.Definition == asked {
		return err
	}
	return fmt.Errorf("they define %s differently", spec.Op)
}

// runCommand only describes the device, and lets go of it before the user's program needs it.
func runCommand(spec job.Spec, dir string, device backend.Device) job.Result {
	info := device.Info()
	if err := device.Close(); err != nil {
		return failure(spec, err)
	}
	result := command.Run(spec, dir, os.Stderr)
	result.Conditions.Device, result.Conditions.Driver, result.Conditions.Emulated = info.Chip, info.Driver, info.Emulated
	return result
}

func failure(spec job.Spec, err error) job.Result {
	status, fault := backend.Outcome(err)
	result := job.Failure(spec, status, "%v", err)
	result.Fault, result.Cause = fault, backend.CauseOf(err)
	return result
}

func discover(backends []backend.Backend, config protocol.Config) []protocol.Device {
	devices := make([]protocol.Device, len(backends))
	for i, b := range backends {
		devices[i].Backend = b.Name
		device, err := b.Open(config)
		if err == nil {
			devices[i].Info = device.Info()
			err = device.Close()
		}
		if err != nil {
			status, _ := backend.Outcome(err)
			devices[i].Absent, devices[i].Failing = err.Error(), status == job.Lost
		}
	}
	return devices
}
