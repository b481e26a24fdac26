package formats

import (
	"cmp"

	"github.com/kernelfarm/kernelfarm/job"
)

const maxCatch2Depth = 100

// catch2Case is a test case, as either of Catch2's reporters shows it.
type catch2Case struct {
	name       string
	status     job.Status
	reason     string
	benchmarks []Measurement
}

func (c *catch2Case) failed() bool { return c.status == job.Incorrect || c.status == job.Crashed }

// addTo records the benchmarks and the verdict. Code that failed its test gets no time.
func (c *catch2Case) addTo(out *collector) error {
	for _, m := range c.benchmarks {
		if c.failed() && m.Status == job.OK {
			m = untimed(m.Name, job.Incorrect, "its test case failed")
		}
		if err := out.add(m); err != nil {
			return err
		}
	}
	if c.name == "" {
		return nil
	}
	return out.add(untimed(c.name, cmp.Or(c.status, job.OK), c.reason))
}
