package runner

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/artifact"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/command"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/profile"
)

// runProfile is a profiler's pass. It opens no device, since the process under the profiler may need that to itself.
func runProfile(request protocol.Request, keeper *artifact.Keeper) job.Result {
	spec := *request.Job
	out, err := os.MkdirTemp("", "kfarm-profiles-")
	if err != nil {
		return failure(spec, err)
	}
	defer func() { _ = os.RemoveAll(out) }()
	result := job.NewResult(spec, job.OK)
	if spec.Kind() != job.KindCommand {
		result.Profile = profile.Kernel(request, out, os.Stderr)
	} else if err := exportSecrets(spec.Command.Secrets, request.Secrets); err != nil {
		return failure(spec, err)
	} else {
		result.Profile = profile.Command(spec.Backend, command.Program(spec, request.Dir), out, os.Stderr)
	}
	_ = fs.WalkDir(os.DirFS(out), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
		case len(spec.SecretNames()) > 0:
			keeper.LeaveOut(job.ProfileFolder+name, "the command has secrets, which a compressed file could hide")
			result.Profile.Files = nil
		default:
			keeper.Keep(job.ProfileFolder+name, filepath.Join(out, name))
		}
		return nil
	})
	return result
}

// exitIfWatched does all the work of a runner that a profiler has started.
func exitIfWatched(backends []backend.Backend) {
	watched, err := profile.Inner()
	if watched == nil {
		return
	}
	if err == nil {
		err = callWatched(watched, backends)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "runner:", err)
		_ = watched.Fail(err.Error())
		os.Exit(1)
	}
	os.Exit(0)
}

func callWatched(watched *profile.Watched, backends []backend.Backend) error {
	request := watched.Request
	i := slices.IndexFunc(backends, func(b backend.Backend) bool { return b.Name == request.Job.Backend })
	if i < 0 {
		return fmt.Errorf("this runner has no %s back end", request.Job.Backend)
	}
	device, err := backends[i].Open(request.Config)
	if err != nil {
		return err
	}
	defer device.Close()
	return measure.Call(*request.Job, device, measure.Options{Config: request.Config, Files: filesOf(request)}, watched.Pass, watched.Call)
}
