package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/internal/external"
	"github.com/kernelfarm/kernelfarm/internal/formats"
	"github.com/kernelfarm/kernelfarm/internal/gitinfo"
	"github.com/kernelfarm/kernelfarm/internal/job"
	"github.com/kernelfarm/kernelfarm/internal/labels"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/suites"
)

// filingFlags say where imported results belong. What a file says of its own results comes first.
type filingFlags struct {
	series       api.Import
	origin       formats.Origin
	date, prefix string
}

func (f *filingFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.series.Project, "project", suites.BuiltinProject, "project to file the results under")
	flags.StringVar(&f.series.Suite, "suite", "imported", "suite to file them under")
	flags.StringVar(&f.series.Variant, "variant", suites.DefaultCommandVariant, "variant to file them under")
	flags.StringVar(&f.series.DType, "dtype", suites.DefaultCommandDType, "data type to file them under")
	flags.StringVar(&f.series.Backend, "backend", backend.CPU, "back end that they were measured on")
	flags.StringVar(&f.prefix, "benchmark", "", "name them BENCHMARK/NAME, as that benchmark of a suite file would")
	flags.StringVar(&f.origin.Machine, "machine", "", "machine that they were measured on (default: this one)")
	flags.StringVar(&f.origin.Commit, "commit", "", "commit that they are of (default: unknown)")
	flags.StringVar(&f.origin.Branch, "branch", "", "its branch")
	flags.StringVar(&f.date, "date", "", "when they were measured, as 2030-01-31 or 2030-01-31T18:00:00Z (default: now)")
}

// A request stays far below the API's limit on a body, and its transaction short.
const (
	importBatchBytes   = 1 << 20
	importBatchResults = 2000
)

// requests checks everything before anything is sent.
func (f *filingFlags) requests(ctx context.Context, files []importedFile) ([]api.Import, error) {
	given, err := f.givenOrigin(ctx)
	if err != nil {
		return nil, err
	}
	var requests []api.Import
	var last formats.Origin
	size, count := 0, 0
	for _, file := range files {
		for i := range file.Measurements {
			m := &file.Measurements[i]
			part, origin := external.PartOf(m), overlay(*m.Origin, given)
			if f.prefix != "" {
				part.Name = f.prefix + "/" + part.Name
			}
			encoded, err := json.Marshal(part)
			if len(encoded) > 2*importBatchBytes {
				return nil, badInput("%s: the samples of %s are past the limit of %d MiB for one result", file.path, part.Name, 2*importBatchBytes>>20)
			}
			if err := cmp.Or(err, labels.CheckName(origin.Machine)); err != nil {
				return nil, badInput("%s: %w", file.path, err)
			}
			if len(requests) == 0 || size > importBatchBytes || count == importBatchResults {
				requests, size, count = append(requests, f.series), 0, 0
			}
			size, count = size+len(encoded), count+1
			addPart(&requests[len(requests)-1], origin, origin == last, part)
			last = origin
		}
	}
	return requests, nil
}

func addPart(request *api.Import, origin formats.Origin, sameAsLast bool, part job.Part) {
	if !sameAsLast || len(request.Runs) == 0 {
		run := api.ImportedRun{Machine: origin.Machine, Commit: origin.Commit, Branch: origin.Branch}
		if !origin.Date.IsZero() {
			run.Date = &origin.Date
		}
		request.Runs = append(request.Runs, run)
	}
	run := &request.Runs[len(request.Runs)-1]
	run.Results = append(run.Results, part)
}

func (f *filingFlags) givenOrigin(ctx context.Context) (formats.Origin, error) {
	given := f.origin
	given.Machine = cmp.Or(given.Machine, hostName())
	if err := backend.CheckName(f.series.Backend); err != nil {
		return given, badInput("%v", err)
	}
	if f.date != "" {
		var known bool
		if given.Date, known = parseDate(f.date, time.UTC); !known {
			return given, badInput("--date must be like 2030-01-31 or 2030-01-31T18:00:00Z, not %q", f.date)
		}
	}
	// Nothing is assumed from git: the checkout may have moved on, and importing again would then add the results twice.
	if given.Commit != "" {
		given.Commit = cmp.Or(gitinfo.Resolve(ctx, given.Commit), given.Commit)
	}
	return given, nil
}

// overlay fills in what a file leaves open.
func overlay(own, given formats.Origin) formats.Origin {
	own.Machine, own.Branch = cmp.Or(own.Machine, given.Machine), cmp.Or(own.Branch, given.Branch)
	if own.Commit = cmp.Or(own.Commit, given.Commit); own.Date.IsZero() {
		own.Date = given.Date
	}
	return own
}

// storeImports can be cut short and repeated: what was stored is then known.
func (g *globals) storeImports(ctx context.Context, requests []api.Import) (total api.Imported, err error) {
	f, err := g.connect(ctx)
	if err != nil {
		return total, err
	}
	defer f.close()
	f.describeImportedCommits(ctx, requests)
	for _, request := range requests {
		done, err := f.Import(ctx, request)
		if err != nil {
			progressf("%d results were stored before the failure; importing again adds the rest", total.Added)
			return total, err
		}
		total.Added, total.Known = total.Added+done.Added, total.Known+done.Known
	}
	return total, nil
}
