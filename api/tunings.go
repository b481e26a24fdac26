package api

import (
	"time"

	"github.com/kernelfarm/kernelfarm/job"
)

// The tries for each case and chip: by default, and at most.
const (
	DefaultTries = 50
	MaxTries     = 10_000
)

// Tune makes a run a tuning. It takes a run's number, but is listed under /tunings, and its tries are no results.
type Tune struct {
	Budget  int               `json:"budget" minimum:"1" maximum:"10000" doc:"The most configurations to try for each case and chip."`
	Seconds job.Seconds       `json:"seconds,omitempty" minimum:"0" maximum:"604800" doc:"The longest search for each case and chip. The finals come on top."`
	Fresh   bool              `json:"fresh,omitempty" doc:"Ignore the tries of earlier tunings."`
	Reaches map[string]string `json:"reaches,omitempty" doc:"Digests of the files that each kernel can reach, which kfarm works out. Without one, a change to any file makes its stored tries out of date."`
}

// Tuning is a search for the best configuration of each of a suite's jobs on each chip.
type Tuning struct {
	// ID is 0 for one that ran without a farm.
	ID         int64        `json:"tuning_id,omitempty"`
	Project    string       `json:"project"`
	Suite      string       `json:"suite"`
	SuiteFile  string       `json:"suite_file,omitempty"`
	Commit     string       `json:"commit,omitempty"`
	Attended   bool         `json:"attended,omitempty"`
	State      RunState     `json:"state"`
	Verdict    job.Verdict  `json:"verdict,omitempty" db:"-" doc:"pass if every task has a right winner."`
	Notes      []string     `json:"notes,omitempty"`
	Waiting    []string     `json:"waiting,omitempty" doc:"Why some machines take no tries at present."`
	CreatedAt  time.Time    `json:"created_at"`
	FinishedAt *time.Time   `json:"finished_at,omitempty"`
	Tasks      []TuningTask `json:"tasks"`
	Winners    []Winner     `json:"winners" db:"-"`
}

// Conclude fills in what follows from the tasks.
func (t *Tuning) Conclude() {
	var tally job.Tally
	t.Winners = []Winner{}
	for _, task := range t.Tasks {
		switch {
		case task.Winner != nil:
			t.Winners = append(t.Winners, *task.Winner)
			tally.OK++
		case task.Done && task.Failed[job.Incorrect]+task.Failed[job.Crashed]+task.Failed[job.Timeout] > 0:
			tally.Wrong++
		default:
			tally.Missing++
		}
	}
	if !t.State.Open() {
		t.Verdict = tally.Verdict(len(t.Tasks))
	}
}

// TuningTask is how far the tuning of one job on one chip has come.
type TuningTask struct {
	job.ID
	Chip   string `json:"chip"`
	Budget int    `json:"budget"`
	// Tries counts those of this tuning, and Stored those of the same code that earlier ones made.
	Tries  int                `json:"tries"`
	Stored int                `json:"stored,omitempty"`
	Failed map[job.Status]int `json:"failed,omitempty" doc:"The tries that failed, stored ones too, by status."`
	Finals int                `json:"finals,omitempty" doc:"Rounds of the finals so far."`
	// Last is the latest try, and Best the best so far. Neither is confirmed.
	Last *Trial `json:"last,omitempty"`
	Best *Trial `json:"best,omitempty"`
	// Failure is the first try that failed, and Fault the latest measurement that a machine lost.
	Failure *Trial  `json:"failure,omitempty"`
	Fault   *Trial  `json:"fault,omitempty"`
	Done    bool    `json:"done"`
	Winner  *Winner `json:"winner,omitempty"`
}

// Winner is the configuration to use for a job on a chip.
type Winner struct {
	job.ID
	Chip    string      `json:"chip"`
	Defines job.Defines `json:"defines" doc:"All that it runs with. Empty for a built-in kernel's own choice."`
	Entry   job.Defines `json:"entry,omitempty" doc:"What the tuned file holds for it. Absent for defaults that lie outside the space."`
	Changed bool        `json:"changed" doc:"Whether it replaces the current configuration."`
	Seconds *float64    `json:"seconds" doc:"value, if the figure is seconds."`
	Figure  string      `json:"figure"`
	Value   float64     `json:"value" doc:"Its median in the finals."`
	Unit    string      `json:"unit"`
	Speedup *float64    `json:"speedup" doc:"Over the current configuration: 1 if that stays, and null if that is not right."`
	Low     *float64    `json:"speedup_low,omitempty" doc:"Lower end of the speed-up's 95% interval."`
	High    *float64    `json:"speedup_high,omitempty" doc:"Upper end."`
}

// TrialKind is the purpose of a measurement in a tuning.
type TrialKind string

// An anchor is one configuration measured on each machine, which gives their relative speeds. Heats choose among the
// finalists, and the final compares the chosen one with the current configuration.
const (
	TrialTry    TrialKind = "try"
	TrialAnchor TrialKind = "anchor"
	TrialHeat   TrialKind = "heat"
	TrialFinal  TrialKind = "final"
)

// Trial is one measurement in a tuning.
type Trial struct {
	// Number counts from 1 within its task.
	Number    int         `json:"number"`
	Kind      TrialKind   `json:"kind" enum:"try,anchor,heat,final"`
	Machine   string      `json:"machine"`
	StartedAt time.Time   `json:"started_at"`
	Defines   job.Defines `json:"defines,omitempty"`
	// Status is empty while it is in flight.
	Status job.Status `json:"status,omitempty"`
	Reason string     `json:"reason,omitempty"`
	// Figure is the main one. Value is its geometric mean over a command's Rows.
	Figure string        `json:"figure,omitempty"`
	Value  float64       `json:"value,omitempty"`
	Unit   string        `json:"unit,omitempty"`
	Better job.Direction `json:"better,omitempty"`
	Rows   int           `json:"rows,omitempty"`
	// Dropped marks a try that was clearly slow after a few samples.
	Dropped bool `json:"dropped,omitempty"`
	// Took is how long the job ran, compiling apart.
	Took job.Seconds `json:"took,omitempty"`
	// Toolchain is what compiled and ran a right one, with the driver.
	Toolchain string `json:"toolchain,omitempty"`
	// Base is the other half of a pair.
	Base *Trial `json:"base,omitempty"`
}

// TuningDetail is one task with its tries, and what they show.
type TuningDetail struct {
	TuningTask
	Trials []Trial `json:"trials" doc:"The tries in order, stored ones first, with each machine's own speed divided out."`
	// Effects has the parameters, the most important first.
	Effects []Effect `json:"effects"`
}

// Effect is how much a parameter matters.
type Effect struct {
	Name   string        `json:"name"`
	Share  float64       `json:"share" doc:"Its part of the variation in speed."`
	Values []ValueEffect `json:"values"`
}

// ValueEffect sums up the tries that had one value.
type ValueEffect struct {
	Value    string  `json:"value"`
	Tries    int     `json:"tries"`
	Failures int     `json:"failures"`
	Speed    float64 `json:"speed" doc:"That of the best of them, as a share of the best of all. 0 if all failed."`
}
