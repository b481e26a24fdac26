package scale

import (
	"fmt"
	"testing"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

// BenchmarkLargeComparison has one job whose rows are too noisy to be decided, so that it takes all of its rounds.
func BenchmarkLargeComparison(b *testing.B) {
	for _, rows := range []int{1, 3000} {
		b.Run(fmt.Sprint(rows, " rows"), func(b *testing.B) {
			f := farmtest.Serve(b)
			f.AddWorker("a")
			f.WorkDir = b.TempDir()
			repo := testenv.NewRepo(b, f.WorkDir)
			repo.Commit(map[string]string{
				"kfarm.yaml": "suite: large\nbenchmarks: [{name: b, command: awk -v seed=$RANDOM -f rows.awk}]\n",
				"rows.awk":   fmt.Sprintf(`BEGIN { srand(seed); print "name,ms"; for (i = 0; i < %d; i++) print "row" i "," 1 + rand() }`, rows),
			})
			for b.Loop() {
				used := watch(b, f.Process)
				// One run in a hundred has a false alarm, so the exit code is not checked.
				f.Run("compare", "kfarm.yaml", "--base", "HEAD", "--json")
				b.ReportMetric(used().peakMB, "peak-MB")
			}
			if f.Count("comparisons where rounds = 60") == 0 {
				b.Fatal("no result took all of its rounds")
			}
		})
	}
}
