package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/labels"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/command"
	"github.com/kernelfarm/kernelfarm/suite"
)

// filingFlags say where imported results belong.
type filingFlags struct {
	series       api.Import
	origin       formats.Origin
	date, prefix string
}

func (f *filingFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.series.Project, "project", suite.BuiltinProject, "project to file the results under")
	flags.StringVar(&f.series.Suite, "suite", "imported", "suite to file them under")
	flags.StringVar(&f.series.Variant, "variant", suite.DefaultCommandVariant, "variant to file them under")
	flags.StringVar(&f.series.DType, "dtype", suite.DefaultCommandDType, "data type to file them under")
	flags.StringVar(&f.series.Backend, "backend", backend.CPU, "back end that they were measured on")
	flags.StringVar(&f.prefix, "benchmark", "", "name them BENCHMARK/NAME, as that benchmark of a suite file would")
	flags.StringVar(&f.origin.Machine, "machine", "", "machine that they were measured on (default: the harness's host, or this one)")
	flags.StringVar(&f.origin.Commit, "commit", "", "commit that they are of (default: the harness's, or unknown)")
	flags.StringVar(&f.origin.Branch, "branch", "", "its branch")
	flags.StringVar(&f.date, "date", "", "when they were measured, as 2024-01-31 or 2024-01-31T18:00:00Z (default: the harness's, or now)")
}

// A request stays below the API's limit on a body, and its transaction takes seconds.
const (
	importBatchBytes   = api.MaxImportBytes / 4
	importBatchResults = 100_000
)

// requests checks everything before anything is sent.
func (f *filingFlags) requests(ctx context.Context, files []importedFile) ([]api.Import, error) {
	given, err := f.givenOrigin(ctx)
	if err != nil {
		return nil, err
	}
	batches := importBatches{series: f.series, digest: sha256.New()}
	for _, file := range files {
		if given != (formats.Origin{}) && slices.ContainsFunc(file.Measurements, func(m formats.Measurement) bool { return m.Harness }) {
			file.Refile(func(own formats.Origin) formats.Origin {
				if own.Harness {
					own = overlay(given, own)
					own.Harness = true
				}
				return own
			})
		}
		var own *formats.Origin
		var run api.ImportedRun
		for i := range file.Measurements {
			m := &file.Measurements[i]
			if m.Origin != own {
				if run, err = runOf(*m.Origin, given); err != nil {
					return nil, badInput("%s: %w", file.path, err)
				}
			}
			part := command.PartOf(m, file.clockMHz)
			if f.prefix != "" {
				part.Name = f.prefix + "/" + part.Name
			}
			if err := batches.add(run, m.Origin != own, part); err != nil {
				return nil, badInput("%s: %w", file.path, err)
			}
			own = m.Origin
		}
	}
	return batches.finish(), nil
}

// importBatches divides results among requests.
type importBatches struct {
	series   api.Import
	requests []api.Import
	// size and count are those of the last request, and digest is of them all.
	size, count int
	digest      hash.Hash
}

func (b *importBatches) add(run api.ImportedRun, startsRun bool, part job.Part) error {
	encoded, err := json.Marshal(part)
	if len(encoded) > importBatchBytes {
		return fmt.Errorf("the samples of %s are past the limit of %d MiB for one result", part.Name, importBatchBytes>>20)
	}
	if len(b.requests) == 0 || b.size > importBatchBytes || b.count == importBatchResults {
		b.requests, b.size, b.count, startsRun = append(b.requests, b.series), 0, 0, true
	}
	request := &b.requests[len(b.requests)-1]
	if startsRun {
		head, headErr := json.Marshal(run)
		encoded, err, request.Runs = append(head, encoded...), cmp.Or(err, headErr), append(request.Runs, run)
	}
	b.size, b.count = b.size+len(encoded), b.count+1
	b.digest.Write(encoded)
	last := &request.Runs[len(request.Runs)-1]
	last.Results = append(last.Results, part)
	return err
}

func (b *importBatches) finish() []api.Import {
	series, _ := json.Marshal(b.series) // It holds only texts.
	b.digest.Write(series)
	for i := range b.requests {
		b.requests[i].ID, b.requests[i].More = fmt.Sprintf("%x", b.digest.Sum(nil)), i < len(b.requests)-1
	}
	return b.requests
}

// runOf files what a file says of a run. A history's rows come before the flags, which have already overridden a harness's header.
func runOf(own, given formats.Origin) (api.ImportedRun, error) {
	fromFlags := overlay(given, formats.Origin{Machine: hostName()})
	if !own.Harness {
		run := importedRun(overlay(own, fromFlags))
		return run, labels.CheckName(run.Machine)
	}
	// A worker's name is likewise its host's first label.
	host, _, _ := strings.Cut(own.Machine, ".")
	own.Machine = cmp.Or(given.Machine, host)
	run := importedRun(overlay(own, fromFlags))
	if err := labels.CheckName(run.Machine); err != nil {
		return run, fmt.Errorf("%w; --machine gives another", err)
	}
	former := importedRun(fromFlags)
	run.WithoutHeader = &api.ImportOrigin{Machine: former.Machine, Commit: former.Commit, Branch: former.Branch, Date: former.Date}
	return run, nil
}

func importedRun(origin formats.Origin) api.ImportedRun {
	run := api.ImportedRun{Machine: origin.Machine, Commit: origin.Commit, Branch: origin.Branch}
	if !origin.Date.IsZero() {
		run.Date = &origin.Date
	}
	return run
}

func (f *filingFlags) givenOrigin(ctx context.Context) (formats.Origin, error) {
	given := f.origin
	if err := backend.CheckName(f.series.Backend); err != nil {
		return given, badInput("%v", err)
	}
	if f.date != "" {
		var known bool
		if given.Date, known = parseDate(f.date, time.UTC); !known {
			return given, badInput("--date must be like 2024-01-31 or 2024-01-31T18:00:00Z, not %q", f.date)
		}
	}
	// Nothing is assumed from git: the checkout may have moved on, and importing again would then add the results twice.
	if given.Commit != "" {
		given.Commit = cmp.Or(gitinfo.Resolve(ctx, given.Commit), given.Commit)
	}
	return given, nil
}

// overlay fills in what first leaves open.
func overlay(first, second formats.Origin) formats.Origin {
	first.Machine, first.Branch = cmp.Or(first.Machine, second.Machine), cmp.Or(first.Branch, second.Branch)
	if first.Commit = cmp.Or(first.Commit, second.Commit); first.Date.IsZero() {
		first.Date = second.Date
	}
	return first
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
		total.Redated += done.Redated
	}
	return total, nil
}
