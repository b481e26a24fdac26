package launch

import (
	"cmp"
	"context"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/checkout"
	"github.com/kernelfarm/kernelfarm/cli/publish"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/worker/local"
)

// Bench runs a request on this machine, with no services and nothing stored, reports it and returns its verdict.
func Bench(ctx context.Context, here *local.Machine, code *checkout.Code, request api.RunRequest, reporter *publish.Reporter) error {
	files, err := Provide(ctx, here, code, &request)
	if err != nil {
		return err
	}
	defer files.Close()
	specs, notes, err := here.Plan(request, code.Suite)
	if err != nil {
		return err
	}
	results := here.RunAll(ctx, specs)
	localize(code, results)
	run := api.Run{Suite: code.Suite.Name}
	if files != nil {
		run.Commit, run.Branch, run.Dirty = request.Commit, request.Branch, request.Dirty
	}
	return reporter.Finish(ctx, run, report.Outcome{Verdict: job.TallyOf(results).Verdict(len(specs)), Notes: notes, Results: results})
}

// localize completes the commands that reproduce wrong results.
func localize(code *checkout.Code, results []job.Result) {
	for i := range results {
		results[i].Reproduce = api.Localize(results[i].Reproduce, code.Suite.Path, code.Paths)
	}
}

// Provide takes the place of an upload: it lets this machine take the working tree and the assets from where they are,
// and names the bundle in the request. The caller closes the bundle, which is nil if the selected jobs need none.
func Provide(ctx context.Context, here *local.Machine, code *checkout.Code, request *api.RunRequest) (*bundle.Bundle, error) {
	if !code.Selection.NeedsFiles() {
		return nil, nil
	}
	if err := cmp.Or(code.CheckSources(ctx), code.CheckAssets(ctx, code.Selection.UploadedAssets())); err != nil {
		return nil, err
	}
	files, err := code.Pack(ctx, "")
	if err != nil {
		return nil, err
	}
	root := code.Root(ctx)
	here.UseFiles(files, func(asset job.Asset) string { return checkout.AssetPath(root, asset) })
	request.Bundle = files.Digest
	return files, nil
}
