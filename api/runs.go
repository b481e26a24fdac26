// Package api holds the requests and responses of the HTTP API, which the orchestrator and its clients share, and the
// tasks that workers get. The tags on their fields give the OpenAPI document and the checks on a request.
package api

import (
	"time"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// Prefix starts every route but /healthz and /metrics.
const Prefix = "/api/v1"

// The values of RunRequest.Per that are not the name of a label.
const (
	PerMachine = "machine"
	PerAny     = "any"
)

// Priorities run from 1, the most urgent, to 5.
const (
	HighestPriority = 1
	DefaultPriority = 3
	LowestPriority  = 5
)

// How long a run waits by default: for a busy machine, and for one that has gone.
const (
	DefaultQueueTimeout = 2 * time.Hour
	DefaultGrace        = time.Minute
)

// RunRequest asks for a suite to be run.
type RunRequest struct {
	Suite     string       `json:"suite,omitempty" doc:"Name of a built-in suite. Give this or suite_yaml."`
	SuiteYAML string       `json:"suite_yaml,omitempty" doc:"Text of a suite file. That of its tuned file may follow, after the line '--- # tuned'."`
	SuiteFile string       `json:"suite_file,omitempty" maxLength:"4096" doc:"Path of that file, for the commands that alerts suggest."`
	SuiteDir  string       `json:"suite_dir,omitempty" maxLength:"4096" doc:"Folder of that file in the bundle, where the paths of its kernels start. The default is the top."`
	Filter    suite.Filter `json:"filter,omitzero" required:"false"`
	Seed      int64        `json:"seed,omitempty" minimum:"0" maximum:"9007199254740991" doc:"Seed of the inputs. The default is a new one."`
	Thorough  bool         `json:"thorough,omitempty"`
	Profile   bool         `json:"profile,omitempty" doc:"Profile each right answer afterwards, or with a gate both sides of what got slower."`
	Bundle    string       `json:"bundle,omitempty" doc:"SHA-256 of an uploaded bundle, for a suite with commands or a runner."`
	Rebuild   bool         `json:"rebuild,omitempty" doc:"Each machine builds again, whatever it has cached."`
	SomeFiles bool         `json:"some_files,omitempty" doc:"The bundle has chosen files and not the whole commit, so no schedule of another suite may follow it."`
	Vouched   *Vouched     `json:"vouched,omitempty" readOnly:"true" doc:"Only the farm sets this."`

	Project string `json:"project,omitempty" maxLength:"200" doc:"The default is the suite's."`
	Commit  string `json:"commit,omitempty" maxLength:"200"`
	Branch  string `json:"branch,omitempty" maxLength:"255"`
	Dirty   bool   `json:"dirty,omitempty" doc:"The working tree differed from the commit."`

	DefaultBranch string `json:"default_branch,omitempty" maxLength:"255" doc:"The project's main line. The default is the last one named, or else main, master or trunk."`

	PullRequest    int    `json:"pull_request,omitempty" minimum:"0" maximum:"2147483647"`
	IdempotencyKey string `json:"idempotency_key,omitempty" maxLength:"255" doc:"The same request with the same key gets the run that the first one started. The header Idempotency-Key does too."`
	Attempt        string `json:"attempt,omitempty" maxLength:"255" doc:"Names the try of a CI job. A new one gets a new run if the key's run was cancelled or incomplete."`
	Push           *Push  `json:"push,omitempty"`

	Compare    *Compare          `json:"compare,omitempty"`
	Baseline   *Baseline         `json:"baseline,omitempty"`
	Tune       *Tune             `json:"tune,omitempty"`
	MinEffects []suite.MinEffect `json:"min_effects,omitempty" maxItems:"200" doc:"Rules after the suite's own. The last that applies counts; without any it is 3%."`

	Select          string      `json:"select,omitempty" maxLength:"2000" doc:"Label selector: k=v, k!=v, k or !k, joined by commas."`
	Per             string      `json:"per,omitempty" maxLength:"63" doc:"machine (the default), any, or a label: one machine for each of its values."`
	SkipUnavailable bool        `json:"skip_unavailable,omitempty" doc:"Leave out offline and quarantined machines instead of counting their results as missing."`
	Priority        int         `json:"priority,omitempty" minimum:"0" maximum:"5" doc:"1 is the most urgent. The default is 3."`
	QueueTimeout    job.Seconds `json:"queue_timeout,omitempty" minimum:"0" maximum:"604800" doc:"Seconds that a job may wait for a machine. The default is 7200."`
	Grace           job.Seconds `json:"grace,omitempty" minimum:"0" maximum:"604800" doc:"Seconds to wait for an absent machine. The default is 60."`
	Attended        bool        `json:"attended,omitempty" doc:"A farm that was started on demand cancels the run once no command is using it."`
}

// RunState is where a run stands.
type RunState string

// A run is open while it is queued or running.
const (
	RunQueued    RunState = "queued"
	RunRunning   RunState = "running"
	RunFinished  RunState = "finished"
	RunCancelled RunState = "cancelled"
)

// Open reports whether more results may come.
func (s RunState) Open() bool { return s == RunQueued || s == RunRunning }

// Run is a suite at a commit on a selection of machines.
type Run struct {
	ID           int64       `json:"run_id"`
	Project      string      `json:"project"`
	Suite        string      `json:"suite"`
	Commit       string      `json:"commit,omitempty"`
	Branch       string      `json:"branch,omitempty"`
	Dirty        bool        `json:"dirty,omitempty"`
	Seed         int64       `json:"seed"`
	Priority     int         `json:"priority"`
	Attended     bool        `json:"attended,omitempty"`
	State        RunState    `json:"state"`
	Verdict      job.Verdict `json:"verdict,omitempty"`
	Notes        []string    `json:"notes,omitempty"`
	PlannedJobs  int         `json:"planned_jobs"`
	FinishedJobs int         `json:"finished_jobs"`
	// ResultCount can pass FinishedJobs, since a command gives any number of results. It still counts those of deleted series.
	ResultCount int        `json:"result_count"`
	CreatedAt   time.Time  `json:"created_at"`
	FinishedAt  *time.Time `json:"finished_at,omitempty"`
	Gate        Gate       `json:"gate,omitempty" doc:"paired, history or self-test, if the run has comparisons."`
	BaseCommit  string     `json:"base_commit,omitempty"`

	Tuning       bool  `json:"tuning,omitempty" doc:"It is a tuning, which /tunings describes."`
	PullRequest  int   `json:"pull_request,omitempty"`
	SupersededBy int64 `json:"superseded_by,omitempty" doc:"The run of a newer push, for whose sake this one was asked to stop."`
	Attached     bool  `json:"attached,omitempty" db:"-" doc:"In the answer to a submission: its key had already started the run."`
}

// Progress is a run with one page of its results, in order of arrival.
type Progress struct {
	Run     Run          `json:"run"`
	Results []job.Result `json:"results"`
	// Next is the value of "after" that continues from here.
	Next int `json:"next"`
	// Waiting says why some of the run's jobs have no machine at present.
	Waiting []string `json:"waiting,omitempty"`
	// Rounds is set while a run with a gate has undecided jobs.
	Rounds *Rounds `json:"rounds,omitempty"`
	// Suspect, on the last page, lists the positions from 0 of all the results that
	// a canary has put in doubt, which can happen after their own page was sent.
	Suspect []int `json:"suspect,omitempty"`
}

// Done reports whether the run has ended and this page holds its last result.
func (p Progress) Done() bool { return !p.Run.State.Open() && p.Next >= p.Run.ResultCount }

// JobLog is what a job's runner printed.
type JobLog struct {
	JobID int64 `json:"job_id"`
	job.ID
	Machine string `json:"machine"`
	Log     string `json:"log"`
}
