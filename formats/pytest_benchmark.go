package formats

import (
	"cmp"
	"fmt"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

var pytestBenchmark = jsonFormat("pytest-benchmark", func(j intake.JSON) bool {
	return j.Has("benchmarks") && j.HasAny("stats", "machine_info") && !j.Has("real_time")
}, readPytestBenchmark)

type pytestDocument struct {
	Date    scalar `json:"datetime"`
	Machine struct {
		Node string `json:"node"`
	} `json:"machine_info"`
	Commit struct {
		ID     string `json:"id"`
		Branch string `json:"branch"`
		Dirty  bool   `json:"dirty"`
	} `json:"commit_info"`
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
	origin := out.harnessOrigin(document.Commit.ID, document.Commit.Branch, document.Machine.Node, string(document.Date))
	if document.Commit.Dirty && origin.Commit != "" {
		out.notef("the checkout of %.12s had uncommitted changes", origin.Commit)
	}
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
		m := timed(name, float64(*seconds), samples)
		m.Origin = origin
		if err := out.add(m); err != nil {
			return err
		}
	}
	return nil
}
