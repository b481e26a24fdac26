// Package samplefarm fills a database with a made-up lab, for tests and benchmarks only.
// The suites and their cases are the built-in ones, but no figure in it was measured anywhere.
package samplefarm

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// Options size a lab. The zero value gives about 25,000 results.
type Options struct {
	Seed uint64
	// End is when the last run ends. The default is the start of July 2025.
	End time.Time
	// Commits on main, 42 by default and at least 20, are spread over Days, 84 by default.
	Commits, Days int
	// Racks is how many times over the lab has its eight machines.
	Racks int
	// Results, if set, replaces Commits: every suite then runs at every commit, until there are at least so many results.
	// Only its training suite is queued for change detection, and only its newest jobs keep their whole specification.
	Results int
}

// Fill migrates the database, which must hold no machine yet, and stores the lab. It needs a superuser's URL.
// Store.DetectChanges finds the steps afterwards.
func Fill(ctx context.Context, url string, options Options) (Story, error) {
	l, err := newLab(options)
	if err != nil {
		return Story{}, err
	}
	migrated, err := db.Open(ctx, url)
	if err != nil {
		return Story{}, err
	}
	migrated.Close()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return Story{}, err
	}
	defer func() { _ = conn.Close(ctx) }()
	if err := pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return l.load(ctx, tx) }); err != nil {
		return Story{}, err
	}
	// Autovacuum would get to this in a while.
	_, err = conn.Exec(ctx, "VACUUM ANALYZE")
	return l.story, err
}

type lab struct {
	Options
	random   *rand.Rand
	machines []*machine
	series   []*series
	commits  []Commit
	runs     []*run
	story    Story
}

func newLab(options Options) (*lab, error) {
	options.Commits, options.Days, options.Racks = cmp.Or(options.Commits, 42), cmp.Or(options.Days, 84), cmp.Or(options.Racks, 1)
	if options.End.IsZero() {
		options.End = time.Date(2025, time.July, 1, 0, 0, 0, 0, time.UTC)
	}
	l := &lab{Options: options, random: rand.New(rand.NewPCG(options.Seed, 0)), machines: newMachines(options.Racks)}
	if err := l.addSeries(); err != nil {
		return nil, err
	}
	if l.Results > 0 {
		l.Commits = (l.Results + len(l.series) - 1) / len(l.series)
	}
	if l.Commits < 20 {
		return nil, errors.New("the lab's story needs at least 20 commits: ask for more, or for more results")
	}
	l.addCommits()
	l.addRuns()
	return l, nil
}
