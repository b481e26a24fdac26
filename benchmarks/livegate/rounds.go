package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/analysis/gate"
	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/suite"
	"github.com/kernelfarm/kernelfarm/worker/sandbox"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

// bench compares two values of a define in one set of files, as the tuner's finals do.
type bench struct {
	*supervise.Supervisor
	workspace job.Workspace
	backend   string
	apart     bool
}

func roundsCommand() *cobra.Command {
	var b bench
	var busy bool
	var extras []int
	var trials int
	var limit time.Duration
	command := &cobra.Command{Use: "rounds", Short: "Print a line for each comparison, made without a farm", Args: cobra.NoArgs}
	flags := command.Flags()
	flags.StringVar(&b.backend, "backend", "cpu", "cpu or cuda")
	flags.BoolVar(&b.apart, "apart", false, "time one side after the other")
	flags.BoolVar(&busy, "busy", false, "run beside a busy loop")
	flags.IntSliceVar(&extras, "extra", []int{0, 5, 2}, "the heads' extra work in percent, taken in rotation; 2 has a minimum effect of 1%")
	flags.IntVar(&trials, "trials", 12, "comparisons, of each kernel in rotation")
	flags.DurationVar(&limit, "for", time.Hour, "start no comparison after this time")
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx := command.Context()
		return scene(ctx, busy, func(dir string) error {
			files, err := bundle.Pack(ctx, bundle.Source{Dir: dir + "/repository", Files: []string{"kernels.c", "reference.c", "gelu.cu"}})
			if err != nil {
				return err
			}
			defer files.Close()
			b.workspace = job.Workspace{Project: "livegate", Bundle: files.Digest}
			b.Supervisor = &supervise.Supervisor{Config: protocol.Config{CacheDir: dir + "/cache"}, LockFile: dir + "/lock"}
			b.Fetch = func(context.Context, string) (io.ReadCloser, error) { return io.NopCloser(files.Reader()), nil }
			if err := b.Confine(sandbox.Options{Optional: true}); err != nil {
				return err
			}
			fmt.Println("kernel\textra\tchange\tratio\trounds\tspread\tseconds")
			for i, start := 0, time.Now(); err == nil && i < trials && time.Since(start) < limit; i++ {
				extra := extras[i%len(extras)]
				err = b.compare(ctx, trial{extra, map[int]float64{twoPercent.extra: twoPercent.minEffect}[extra]}, i/len(extras))
			}
			return err
		})
	}
	return command
}

func (b bench) compare(ctx context.Context, t trial, kernel int) error {
	parsed, err := suite.Parse("kfarm.yaml", suiteText(0))
	if err != nil {
		return err
	}
	specs := parsed.All().Jobs([]string{b.backend}, suite.Settings{Seed: suite.NewSeed()})
	if len(specs) == 0 {
		return fmt.Errorf("the suite has no kernel for %q", b.backend)
	}
	spec := specs[kernel%len(specs)]
	spec.Workspace = &b.workspace
	spec.Base = new(spec)
	spec.Defines = job.Defines{"EXTRA": job.LiteralOf(t.extra)}

	rule := abtest.Rule{MinEffect: t.minEffect, InTurns: !b.apart}
	var pairs []abtest.Pair
	var ratios []float64
	var finding abtest.Finding
	start := time.Now()
	for round := 0; !finding.Done; round++ {
		task := gate.Task(0, spec, round, 0)
		pair, err := b.round(ctx, task.Spec, task.Round.HeadFirst)
		if err != nil {
			return err
		}
		if round > 0 {
			pairs, ratios = append(pairs, pair), append(ratios, math.Log(pair.Head/pair.Base))
			finding = rule.Judge(pairs)
		}
	}
	// For normal noise this is the standard deviation of a round's ratio.
	spread := (stats.Quantile(ratios, 0.75) - stats.Quantile(ratios, 0.25)) / 1.349
	fmt.Printf("%s\t%d\t%s\t%.4f\t%d\t%.4f\t%.1f\n", spec.Name, t.extra, finding.Change, finding.Ratio, len(pairs), spread, time.Since(start).Seconds())
	return nil
}

func (b bench) round(ctx context.Context, spec job.Spec, headFirst bool) (_ abtest.Pair, err error) {
	var head, base job.Result
	if b.apart {
		sides, results := []job.Spec{*spec.Base, spec}, []*job.Result{&base, &head}
		sides[1].Base = nil
		for _, side := range map[bool][]int{false: {0, 1}, true: {1, 0}}[headFirst] {
			if *results[side], _, err = b.Run(ctx, sides[side]); err != nil {
				return abtest.Pair{}, err
			}
		}
	} else {
		if head, _, err = b.RunPair(ctx, spec, headFirst); err != nil {
			return abtest.Pair{}, err
		}
		base = *head.Base
	}
	if base.Seconds == nil || head.Seconds == nil || head.Conditions.Notes[job.NoteApart] != "" {
		return abtest.Pair{}, fmt.Errorf("%s: %s", spec.ID, cmp.Or(base.Reason, head.Reason, head.Conditions.Notes[job.NoteApart]))
	}
	return abtest.Pair{Base: *base.Seconds, Head: *head.Seconds}, nil
}
