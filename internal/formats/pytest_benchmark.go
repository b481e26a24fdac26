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
			Rounds number   `json:"rounds"`
			Data   []scalar `json:"data"`
		} `json:"stats"`
	} `json:"benchmarks"`
}

func readPytestBenchmark(document pytestDocument, _ *source, out *collector) error {
	for _, b := range document.Benchmarks {
		name, seconds := cmp.Or(b.FullName, b.Name), cmp.Or(b.Stats.Median, b.Stats.Mean)
		if seconds == nil {
			return fmt.Errorf("%.80q has neither a median nor a mean", name)
		}
		var samples []float64
		for _, text := range b.Stats.Data {
			if sample, err := notation.PointNumber(string(text)); err == nil {
				samples = append(samples, sample)
			}
		}
		// People shorten these long lists, and what is left is no fair sample.
		if len(samples) < len(b.Stats.Data) || len(samples) > 0 && number(len(samples)) < b.Stats.Rounds {
			out.notef("%s: the list of samples is incomplete, so only the stated median was kept", name)
			samples = nil
		}
		if err := out.add(timed(name, float64(*seconds), samples)); err != nil {
			return err
		}
	}
	return nil
}
