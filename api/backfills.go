package api

import (
	"time"

	"github.com/kernelfarm/kernelfarm/job"
)

// MaxBackfilledCommits is the most commits in one backfill.
const MaxBackfilledCommits = 4096

// Vouched marks a run whose suite was sent apart from its commit, for a backfill or a schedule that follows a branch.
type Vouched struct {
	Backfill bool     `json:"backfill,omitempty" doc:"Jobs that the commit has results of are left out, and its rows are not held to its ancestors'."`
	Foreign  bool     `json:"foreign,omitempty" doc:"The commit has another version of the suite, or none, so it need not print all that this one expects."`
	NewJobs  []string `json:"new_jobs,omitempty" doc:"NAME:VARIANT of the jobs that the commit never had. One that cannot run there is unsupported."`
}

// BackfillRequest asks for the commits that lack results to be measured.
type BackfillRequest struct {
	Run     RunRequest  `json:"run" doc:"What all its runs share. The farm sets their commits, branches and bundles. The default priority is 5."`
	Commits []OldCommit `json:"commits" minItems:"1" maxItems:"4096" doc:"The oldest first."`
	History string      `json:"history" doc:"SHA-256 of an uploaded bundle with the files of those commits, as for a bisection."`
}

// OldCommit is a commit to backfill.
type OldCommit struct {
	SHA    string `json:"sha" pattern:"^[0-9a-f]{4,64}$"`
	Branch string `json:"branch,omitempty" maxLength:"255" doc:"The branch to file it under. Commits with none are measured last."`
}

// BackfillOutcome is what became of one commit.
type BackfillOutcome string

// A Present commit had its results already. One that Predates the suite has none of its benchmarks.
const (
	BackfillPresent    BackfillOutcome = "present"
	BackfillMeasured   BackfillOutcome = "measured"
	BackfillUnbuilt    BackfillOutcome = "unbuilt"
	BackfillIncorrect  BackfillOutcome = "incorrect"
	BackfillPredates   BackfillOutcome = "predates"
	BackfillIncomplete BackfillOutcome = "incomplete"
)

// Backfill measures a range of old commits, one run at a time.
type Backfill struct {
	ID         int64                   `json:"backfill_id"`
	Project    string                  `json:"project"`
	Suite      string                  `json:"suite"`
	Total      int                     `json:"total" doc:"How many commits the range has."`
	Outcomes   map[BackfillOutcome]int `json:"outcomes" doc:"How many commits have each outcome so far."`
	Waiting    string                  `json:"waiting,omitempty" doc:"Why nothing is being measured at present."`
	Stopped    string                  `json:"stopped,omitempty" doc:"Why it ended before its last commit."`
	Verdict    job.Verdict             `json:"verdict,omitempty" db:"-" doc:"pass or incomplete, once it has ended."`
	CreatedAt  time.Time               `json:"created_at"`
	FinishedAt *time.Time              `json:"finished_at,omitempty"`
	Commits    []BackfilledCommit      `json:"commits,omitempty" db:"-" doc:"Those that have had their turn, in that order. Absent in lists."`
}

// BackfilledCommit is a commit that has had its turn. It has no outcome while its run is open.
type BackfilledCommit struct {
	OldCommit
	Subject string          `json:"subject,omitempty"`
	RunID   int64           `json:"run_id,omitempty"`
	Outcome BackfillOutcome `json:"outcome,omitempty" enum:"present,measured,unbuilt,incorrect,predates,incomplete"`
	Reason  string          `json:"reason,omitempty"`
}
