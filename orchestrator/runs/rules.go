package runs

import (
	"context"
	"fmt"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/analysis/gate"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/suite"
)

// caches hold what can be worked out again from Postgres, so any entry may be evicted.
type caches struct {
	once sync.Once
	// rules are by run, and comparators by job.
	rules       *lru.Cache[int64, *rules]
	comparators *lru.Cache[int64, *gate.Comparator]
}

func (a *Activities) cached() *caches {
	m := &a.caches
	m.once.Do(func() {
		// Only a size below 1 is an error.
		m.rules, _ = lru.New[int64, *rules](32)
		m.comparators, _ = lru.New[int64, *gate.Comparator](128)
	})
	return m
}

// rules are what a planned run's jobs are held to.
type rules struct {
	run      api.Run
	compare  *api.Compare
	baseline *api.Baseline
	vouched  *api.Vouched
	// The minimum effects of the flags, of the head's suite and of the base's.
	givenEffects, headEffects, baseEffects []suite.MinEffect
	// succession is the head's, and sinceBase the part of it that the base does not have.
	succession, sinceBase suite.Succession
	// jobNames are those of the head's suite.
	jobNames  map[string]bool
	ancestors []string
}

// rulesOf returns a BadRequest if a suite of the run cannot be read.
func (a *Activities) rulesOf(ctx context.Context, runID int64) (*rules, error) {
	if known, found := a.cached().rules.Get(runID); found {
		return known, nil
	}
	request, err := Request(ctx, a.DB, runID)
	if err != nil {
		return nil, err
	}
	r, _, err := readRules(ctx, a.DB, request)
	if err != nil {
		return nil, err
	}
	return r, a.cacheRules(ctx, runID, r)
}

// cacheRules completes the rules of a run that has been planned.
func (a *Activities) cacheRules(ctx context.Context, runID int64, r *rules) (err error) {
	if r.run, err = Get(ctx, a.DB, runID); err == nil {
		a.cached().rules.Add(runID, r)
	}
	return err
}

// readRules gives all of the rules but their run, and the head's suite, which is too large to cache.
func readRules(ctx context.Context, pool *db.Pool, request api.RunRequest) (*rules, *suite.Suite, error) {
	head, err := suite.Parse("the suite", request.SuiteYAML)
	base := head
	if err == nil && request.Compare != nil && request.Compare.BaseSuiteYAML != "" {
		base, err = suite.Parse("the base's suite", request.Compare.BaseSuiteYAML)
	}
	if err != nil {
		return nil, nil, BadRequest{err}
	}
	r := &rules{
		compare: request.Compare, baseline: request.Baseline, vouched: request.Vouched,
		givenEffects: request.MinEffects, headEffects: head.MinEffects, baseEffects: base.MinEffects,
		succession: head.Succession, sinceBase: head.Succession.Since(base.Succession), jobNames: map[string]bool{},
	}
	for _, t := range head.Jobs {
		r.jobNames[t.Name] = true
	}
	// Only jobs in users' files are held to earlier runs. A backfill is not: its order is not the commits', and nobody can mend an old one.
	if backfill := request.Vouched != nil && request.Vouched.Backfill; request.Commit != "" && request.Bundle != "" && !backfill {
		r.ancestors, err = Ancestors(ctx, pool, request.Project, request.Commit)
	}
	return r, head, err
}

// minEffect is the flags' where they give one, and else the stricter of the two suites'.
func (r *rules) minEffect(name, backendName string, machineLabels map[string]string) (effect float64, remark string) {
	lookUp := func(rules []suite.MinEffect, name string) (effect float64, found bool) {
		for _, rule := range slices.Backward(rules) {
			if rule.Applies(name, backendName, machineLabels) {
				return rule.Percent / 100, true
			}
		}
		return abtest.DefaultMinEffect, false
	}
	if given, found := lookUp(r.givenEffects, name); found {
		return given, ""
	}
	head, _ := lookUp(r.headEffects, name)
	base, _ := lookUp(r.baseEffects, append(r.sinceBase.OldNames(name), name)[0])
	change := fmt.Sprintf("the head loosens the minimum effect from %.4g%% to %.4g%%", 100*base, 100*head)
	switch {
	case head <= base:
		return head, ""
	case r.compare != nil && r.compare.AcceptLoosened:
		return head, change + ", which is accepted"
	default:
		return base, change + ", so the base's applies; --accept-loosened accepts the change"
	}
}
