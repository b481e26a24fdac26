package main

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/samplefarm"
)

// diffQueries are requests for a diff, which is no single statement. Their suite may be empty, for all.
var diffQueries = []query{
	{name: "diff: one suite", diff: true, params: []string{"old", "suite"}},
	{name: "diff: every suite", diff: true, params: []string{"old", "suite"}, fixed: map[string]string{"suite": ""}},
}

// asDiff lasts until an old commit's diff against main has been received.
func (b *bench) asDiff(ctx context.Context, _ query, values []string) (took time.Duration, rows int, err error) {
	start := time.Now()
	body, err := b.post(ctx, "/diffs", api.DiffRequest{Project: samplefarm.Project, Suite: values[1], Base: api.Ref{Name: values[0]}, Head: api.Ref{Name: "main"}})
	if took = time.Since(start); err != nil {
		return 0, 0, err
	}
	var answer api.Diff
	if err := json.Unmarshal(body, &answer); err != nil {
		return 0, 0, fmt.Errorf("reading a diff: %w", err)
	}
	return took, len(answer.Comparisons), nil
}
