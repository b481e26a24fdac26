package api

import (
	"time"

	"github.com/kernelfarm/kernelfarm/api/bisection"
	"github.com/kernelfarm/kernelfarm/job"
)

// The limits on a bisection's line of commits.
const (
	MaxBisectedCommits = 4096
	MaxSubject         = 120
)

// Revision is one commit of a line.
type Revision struct {
	SHA       string `json:"sha" pattern:"^[0-9a-f]{4,64}$"`
	Subject   string `json:"subject,omitempty" maxLength:"120"`
	Merge     bool   `json:"merge,omitempty"`
	MergeBase bool   `json:"merge_base,omitempty" doc:"Only for the second commit of a line: the first is on another branch, and this is its merge base with the last."`
}

// BisectionRequest asks for the commit that changed a benchmark.
type BisectionRequest struct {
	Run     RunRequest `json:"run" doc:"What the runs of all steps share. The farm sets their commits, bundles and cases, and picks one of the selected machines."`
	Case    string     `json:"case" minLength:"1" maxLength:"2000" doc:"Glob on the name of a job, or of a result that a command prints."`
	Commits []Revision `json:"commits" minItems:"2" maxItems:"4096" doc:"From the good commit to the bad one, each a parent of the next, except for the one before a merge_base."`
	History string     `json:"history" doc:"SHA-256 of an uploaded bundle with each version of a file as PATH@FIRST-LAST, the positions from 0 of the commits that have it."`
}

// Bisection is a search for the commit that changed a benchmark.
type Bisection struct {
	ID        int64     `json:"bisection_id"`
	Project   string    `json:"project"`
	Suite     string    `json:"suite"`
	Case      string    `json:"case"`
	Result    *job.ID   `json:"result,omitempty" doc:"The result that it follows: of those that match, the one that changed most."`
	Figure    string    `json:"figure,omitempty" doc:"The figure of that result that it follows."`
	Machine   string    `json:"machine"`
	Good      Revision  `json:"good"`
	MergeBase *Revision `json:"merge_base,omitempty" doc:"Where the search starts, if the good commit is on another branch."`
	Bad       Revision  `json:"bad"`
	Commits   int       `json:"commits" doc:"How many commits follow the good one, or the merge base, up to the bad one."`

	Steps   []BisectionStep `json:"steps"`
	Waiting []string        `json:"waiting,omitempty" doc:"Why it has no machine at present."`

	Outcome  bisection.Outcome `json:"outcome,omitempty" enum:"found,one-of-several,gradual,unverified,bad-merge-base,no-difference,unconfirmed,failed,cancelled" doc:"Absent until it has ended."`
	Verdict  job.Verdict       `json:"verdict,omitempty"`
	Summary  string            `json:"summary,omitempty"`
	Culprit  *Revision         `json:"culprit,omitempty" doc:"Only if the outcome is found."`
	Suspects []Revision        `json:"suspects,omitempty" doc:"If the outcome is one-of-several, those."`
	Skipped  []Revision        `json:"skipped,omitempty" doc:"Commits that were tried and stepped over."`

	CreatedAt  time.Time  `json:"created_at"`
	FinishedAt *time.Time `json:"finished_at,omitempty"`
}

// BisectionStep is one comparison of a bisection. It has no finding until its run has ended.
type BisectionStep struct {
	Phase bisection.Phase `json:"phase" enum:"confirm,halve,verify"`
	Base  Revision        `json:"base"`
	Head  Revision        `json:"head"`
	RunID int64           `json:"run_id"`
	Alone bool            `json:"alone,omitempty" doc:"The head was checked once, and not compared with the base."`
	bisection.Reading
}
