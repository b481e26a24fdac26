package importer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/checkout"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/labels"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/kernels/command"
)

// Filing says where imported results belong.
type Filing struct {
	// Series has all but the runs.
	Series api.Import
	// Origin overrides what a harness says of itself, and fills in what a history leaves open.
	Origin formats.Origin
	// Prefix, if any, goes before each result's name.
	Prefix string
}

// A request stays below the API's limit on a body, and its transaction takes seconds.
const (
	importBatchBytes   = api.MaxImportBytes / 4
	importBatchResults = 100_000
)

// Requests divides what the files hold among requests. It checks everything before anything is sent.
func (f Filing) Requests(ctx context.Context, files []File) ([]api.Import, error) {
	given, err := f.givenOrigin(ctx)
	if err != nil {
		return nil, err
	}
	batches := importBatches{series: f.Series, digest: sha256.New()}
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
					return nil, badinput.Errorf("%s: %w", file.Path, err)
				}
			}
			part := command.PartOf(m, file.clockMHz)
			if f.Prefix != "" {
				part.Name = f.Prefix + "/" + part.Name
			}
			if err := batches.add(run, m.Origin != own, part); err != nil {
				return nil, badinput.Errorf("%s: %w", file.Path, err)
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
	fromFlags := overlay(given, formats.Origin{Machine: host.Name()})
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

func (f Filing) givenOrigin(ctx context.Context) (formats.Origin, error) {
	given := f.Origin
	if err := kernels.CheckName(f.Series.Backend); err != nil {
		return given, badinput.Errorf("%v", err)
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

// Store sends the requests. It can be cut short and repeated: what was stored is then known.
func Store(ctx context.Context, f *farm.Conn, requests []api.Import) (total api.Imported, err error) {
	describeCommits(ctx, f, requests)
	for _, request := range requests {
		done, err := f.Import(ctx, request)
		if err != nil {
			console.Progressf("%d results were stored before the failure; importing again adds the rest", total.Added)
			return total, err
		}
		total.Added, total.Known = total.Added+done.Added, total.Known+done.Known
		total.Redated += done.Redated
	}
	return total, nil
}

// describeCommits tells the farm the order of the commits. It also names the main line in the requests, if the commits are this repository's.
func describeCommits(ctx context.Context, f *farm.Conn, requests []api.Import) {
	var project string
	var names []string
	for _, request := range requests {
		project = request.Project
		for _, run := range request.Runs {
			names = append(names, run.Commit)
		}
	}
	f.DescribeCommits(ctx, project, names...)
	mainLine := checkout.MainLineOf(ctx, names)
	for i := range requests {
		requests[i].DefaultBranch = mainLine
	}
}
