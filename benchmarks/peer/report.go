package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
)

type report struct {
	Chip    string `json:"chip"`
	Threads int    `json:"threads"`
	Peer    string `json:"peer"`
	Rounds  int    `json:"rounds"`
	Rows    []row  `json:"rows"`
	Means   []mean `json:"means"`
}

// row is one job. Times are medians over the rounds, and so are ratios, which are taken within a round.
type row struct {
	job.ID
	Operation string         `json:"operation"`
	Path      string         `json:"path"`
	Work      job.Work       `json:"work"`
	Seconds   float64        `json:"seconds"`
	Peer      *peerFigures   `json:"peer,omitempty"`
	Ceiling   ceilingFigures `json:"ceiling"`
}

type peerFigures struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
	// Ratio is above 1 where the farm's kernel is the faster.
	Ratio float64 `json:"ratio"`
}

type ceilingFigures struct {
	Name    string   `json:"name"`
	Work    job.Work `json:"work"`
	Seconds float64  `json:"seconds"`
	Share   float64  `json:"share"`
}

type mean struct {
	Operation string  `json:"operation"`
	Jobs      int     `json:"jobs"`
	Geometric float64 `json:"geometric"`
	Least     float64 `json:"least"`
}

// operationName names the jobs whose ratios are averaged together.
func operationName(spec job.Spec) string { return spec.Op + " " + spec.Variant + " " + spec.DType }

func meansByOperation(rows []row) []mean {
	var means []mean
	for _, r := range rows {
		if r.Peer == nil {
			continue
		}
		i := slices.IndexFunc(means, func(m mean) bool { return m.Operation == r.Operation })
		if i < 0 {
			i, means = len(means), append(means, mean{Operation: r.Operation, Geometric: 1, Least: math.Inf(1)})
		}
		means[i].Jobs++
		means[i].Geometric *= r.Peer.Ratio
		means[i].Least = min(means[i].Least, r.Peer.Ratio)
	}
	for i, m := range means {
		means[i].Geometric = math.Pow(m.Geometric, 1/float64(m.Jobs))
	}
	return means
}

// rate is in the unit of the row's ceiling.
func (r row) rate(work job.Work, seconds float64) string {
	if r.Ceiling.Work.FLOPs > 0 {
		return fmt.Sprintf("%.0f GFLOP/s", work.FLOPs/seconds/1e9)
	}
	return fmt.Sprintf("%.1f GB/s", work.Bytes/seconds/1e9)
}

func (r row) line() string {
	peer := "none | |"
	if p := r.Peer; p != nil {
		peer = fmt.Sprintf("%s | %s | %.2f", p.Name, r.rate(r.Work, p.Seconds), p.Ratio)
	}
	return fmt.Sprintf("| %s %s %s | %s | %.4g | %s | %s | %s | %.0f%% |\n",
		r.Name, r.Variant, r.DType, r.Path, 1e3*r.Seconds, r.rate(r.Work, r.Seconds),
		peer, r.rate(r.Ceiling.Work, r.Ceiling.Seconds), 100*r.Ceiling.Share)
}

// table is the report in Markdown.
func (r report) table() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s, %d threads, %s, medians of %d rounds\n\n", r.Chip, r.Threads, r.Peer, r.Rounds)
	text.WriteString("| Job | Path | ms | Rate | Peer | Peer's rate | Ratio | Ceiling | Share |\n")
	text.WriteString("| --- | --- | ---: | ---: | --- | ---: | ---: | ---: | ---: |\n")
	for _, row := range r.Rows {
		text.WriteString(row.line())
	}
	for _, m := range r.Means {
		fmt.Fprintf(&text, "\n%s: geometric mean %.2f over %d jobs, least %.2f\n", m.Operation, m.Geometric, m.Jobs, m.Least)
	}
	return text.String()
}
