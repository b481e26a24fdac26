package formats

import (
	"cmp"
	"fmt"

	"github.com/kernelfarm/kernelfarm/internal/formats/intake"
	"github.com/kernelfarm/kernelfarm/internal/formats/notation"
)

var pytestBenchmark = jsonFormat("pytest-benchmark", func(j intake.JSON) bool {
	return j.Has("benchmarks") && j.HasAny("stats", "machine_info") && !j.Has("real_time")
}, readPytestBenchmark)

type pytestDocument struct {
	Benchmarks []struct {
		Name     string `json:"name"`
		FullName string `json:"fullname"`
		// Stats are seconds for one iteration, however many a round has.
		Stats struct {
			Median *number  `json:"median"`
			Mean   *number  `json:"mean"`
			Data   []number `json:"data"`
		} `json:"stats"`
	} `json:"benchmarks"`
}

func readPytestBenchmark(document pytestDocument, _ *source, out *collector) error {
	for _, b := range document.Benchmarks {
		name, seconds := cmp.Or(b.FullName, b.Name), cmp.Or(b.Stats.Median, b.Stats.Mean)
		if seconds == nil {
			return fmt.Errorf("%.80q has neither a median nor a mean", name)
		}
		if err := out.add(timed(name, float64(*seconds), converted(b.Stats.Data, notation.Seconds))); err != nil {
			return err
		}
	}
	return nil
}
