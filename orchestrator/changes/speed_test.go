package changes_test

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/samplefarm"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
)

var labResults = flag.Int("results", 300_000, "how many results the benchmark's lab has")

// BenchmarkDetection times the examination of one new commit in a made-up lab, beside the storing of results with and
// without the trigger that queues them.
func BenchmarkDetection(b *testing.B) {
	url := postgrestest.Start(b).NewDatabase(b)
	story, err := samplefarm.Fill(b.Context(), url, samplefarm.Options{Results: *labResults})
	require.NoError(b, err)
	f := newFixture(b, url)

	b.Run("examine", func(b *testing.B) {
		examine := func() {
			f.exec(`INSERT INTO kfarm.unexamined_results (run_id) SELECT id FROM kfarm.runs WHERE commit_sha = $1`, story.Last.SHA)
			require.NoError(b, f.catchUp())
		}
		examine()
		for b.Loop() {
			examine()
		}
		results, err := strconv.Atoi(f.texts(`SELECT count(*)::text FROM public.tflops_history WHERE run_id IN (SELECT id FROM kfarm.runs WHERE commit_sha = $1)`, story.Last.SHA)[0])
		require.NoError(b, err)
		b.ReportMetric(1e3*b.Elapsed().Seconds()/float64(b.N*results), "ms/result")
	})

	// One result a run, so each fires the trigger. The two take turns, and so share whatever else the machine does.
	b.Run("store", func(b *testing.B) {
		const batch, turns = 10, 20
		took, commit := map[string]time.Duration{}, 0
		for b.Loop() {
			for _, trigger := range slices.Repeat([]string{"ENABLE", "DISABLE"}, turns) {
				f.exec(fmt.Sprintf(`ALTER TABLE kfarm.runs %s TRIGGER queue_new_results`, trigger))
				start := time.Now()
				f.add("a", "main", commit, levels(batch, 1))
				took[trigger], commit = took[trigger]+time.Since(start), commit+batch
			}
		}
		b.ReportMetric(1e3*took["ENABLE"].Seconds()/float64(b.N*batch*turns), "ms/queued-result")
		b.ReportMetric(1e3*took["DISABLE"].Seconds()/float64(b.N*batch*turns), "ms/unqueued-result")
	})
}
