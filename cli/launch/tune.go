package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/kernelfarm/kernelfarm/analysis/tuner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
	"github.com/kernelfarm/kernelfarm/worker/local"
)

// Tune starts a tuning on the farm. Unless that is to be detached, it follows it and keeps its winners.
func (l Launcher) Tune(ctx context.Context, request api.RunRequest) error {
	files, err := l.Code.PackFor(ctx, &request)
	if err != nil {
		return err
	}
	defer files.Close()
	if request.Tune.Reaches, err = l.reaches(request.SuiteDir, files); err != nil {
		return err
	}
	return l.upload(ctx, request, files, func(f *farm.Conn) error {
		request.Attended = f.OnDemand() && !l.Detach
		run, err := f.Start(ctx, request)
		if err != nil {
			return err
		}
		if l.Detach {
			t, err := f.Tuning(ctx, run.ID)
			console.Progressf(`tuning %d started; "kfarm tune watch %d" follows it and writes the winners`, run.ID, run.ID)
			f.PrintLink("tuning", run.ID)
			return cmp.Or(err, l.Output.Print(t, fmt.Sprintln(run.ID)))
		}
		console.Progressf("tuning %d", run.ID)
		f.PrintLink("tuning", run.ID)
		t, err := f.FollowTuning(ctx, run.ID, true, TuningPrinter())
		if err != nil {
			return err
		}
		return ConcludeTuning(l.Output, t, l.Code.SuiteFile)
	})
}

// TuneHere is Tune on this machine, with no services.
func (l Launcher) TuneHere(ctx context.Context, here *local.Machine, request api.RunRequest) error {
	files, err := Provide(ctx, here, l.Code, &request)
	if err != nil {
		return err
	}
	defer files.Close()
	if request.Tune.Reaches, err = l.reaches(request.SuiteDir, files); err != nil {
		return err
	}
	request.Seed = cmp.Or(request.Seed, suite.NewSeed())
	t, err := here.Tune(ctx, request, l.Code.Suite, TuningPrinter())
	if err != nil {
		return err
	}
	return ConcludeTuning(l.Output, t, l.Code.SuiteFile)
}

// TuningPrinter returns a function that shows what has changed since it was last called.
func TuningPrinter() func(api.Tuning) {
	before := map[int]api.TuningTask{}
	var waiting []string
	return func(t api.Tuning) {
		for i, task := range t.Tasks {
			console.PrintStderr(report.TuningProgress(before[i], task))
			before[i] = task
		}
		for _, obstacle := range t.Waiting {
			if !slices.Contains(waiting, obstacle) {
				console.Progressf("waiting: %s", report.Printable(obstacle))
			}
		}
		waiting = t.Waiting
	}
}

// ConcludeTuning writes the winners beside their suite, prints the report and returns the verdict.
func ConcludeTuning(output console.Output, t api.Tuning, suiteFile string) error {
	path := suite.TunedPath(suiteFile)
	if len(t.Winners) > 0 {
		if err := keepWinners(path, t.Winners); err != nil {
			// The report still has them.
			return cmp.Or(output.Print(t, report.Tuning(t)), fmt.Errorf("the winners could not be written: %w", err))
		}
		console.Progressf("wrote %s", report.Printable(path))
	}
	return output.Conclude(t, report.Tuning(t), t.Verdict)
}

// keepWinners reads the file again, since another tuning may have added to it meanwhile.
func keepWinners(path string, winners []api.Winner) error {
	var entries, won []suite.Tuned
	mode := fs.FileMode(0o644)
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		info, statErr := file.Stat()
		target, linkErr := filepath.EvalSymlinks(path)
		if entries, err = suite.ReadTuned(path, file); errors.Join(err, statErr, linkErr) != nil {
			return cmp.Or(err, statErr, linkErr)
		}
		path, mode = target, info.Mode().Perm()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, w := range winners {
		won = append(won, suite.Tuned{ID: w.ID, Chip: w.Chip, Defines: w.Entry})
	}
	if err := atomicfile.Write(path, []byte(suite.FormatTuned(suite.MergeTuned(entries, won)))); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}

// reaches is nil for a suite that sends no files.
func (l Launcher) reaches(suiteDir string, files *bundle.Bundle) (map[string]string, error) {
	if files == nil {
		return nil, nil
	}
	code, err := files.ReadCode()
	if err != nil {
		return nil, fmt.Errorf("reading the files: %w", err)
	}
	return tuner.Reaches(l.Code.Selection, suiteDir, code.Reach), nil
}
