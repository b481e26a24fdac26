package api

import (
	"time"

	"github.com/kernelfarm/kernelfarm/job"
)

// AlertState is open, acknowledged or withdrawn. An alert is withdrawn while it has no steps, and keeps its acknowledgement meanwhile.
type AlertState string

// Cause is what more likely made the steps of an alert.
type Cause string

// The two causes.
const (
	CauseCode    Cause = "code"
	CauseMachine Cause = "machine"
)

// Alert is the steps at one commit of one branch.
type Alert struct {
	ID            int64      `json:"alert_id"`
	State         AlertState `json:"state" enum:"open,acknowledged,withdrawn"`
	Project       string     `json:"project"`
	Branch        string     `json:"branch,omitempty"`
	Commit        string     `json:"commit,omitempty" doc:"The likeliest first commit after the steps."`
	CommitSubject string     `json:"commit_subject,omitempty"`
	CommitAuthor  string     `json:"commit_author,omitempty"`
	CommitURL     string     `json:"commit_url,omitempty" doc:"The commit's page on the forge."`
	CommitTime    time.Time  `json:"commit_time" doc:"Where that commit lies in commit order."`
	GoodCommit    string     `json:"good_commit,omitempty" doc:"The last commit that is surely before the clearest of its steps."`
	BadCommit     string     `json:"bad_commit,omitempty" doc:"The first commit that is surely after it."`
	Slower        int        `json:"slower" doc:"How many steps made a figure worse."`
	Faster        int        `json:"faster"`
	Cause         Cause      `json:"cause" enum:"code,machine"`
	Reason        string     `json:"reason" doc:"The evidence for the cause."`
	Bisect        string     `json:"bisect_command,omitempty" doc:"Absent if there is no range of commits."`

	CreatedAt      time.Time  `json:"created_at"`
	AcknowledgedAt *time.Time `json:"acknowledged_at,omitempty"`
	AcknowledgedBy string     `json:"acknowledged_by,omitempty"`
	Note           string     `json:"note,omitempty" doc:"With acknowledged_at and acknowledged_by, the acknowledgement that stands: the first, or the first with a note."`

	Notes []AlertNote `json:"notes,omitempty" db:"-" doc:"Every acknowledgement, reopening and note, the oldest first."`

	Steps []Step `json:"steps" db:"-" doc:"Slowdowns first, the largest first. A withdrawn alert lists those that it had."`
}

// AlertAction is what a note did to its alert.
type AlertAction string

// The actions. Noted leaves the state as it was.
const (
	Acknowledged AlertAction = "acknowledged"
	Reopened     AlertAction = "reopened"
	Noted        AlertAction = "noted"
)

// AlertNote is an entry in an alert's history. None is ever changed.
type AlertNote struct {
	AlertID   int64       `json:"-"`
	WrittenAt time.Time   `json:"written_at"`
	Author    string      `json:"author" doc:"The name of the token."`
	Action    AlertAction `json:"action" enum:"acknowledged,reopened,noted"`
	Note      string      `json:"note,omitempty"`
}

// Step is a lasting change in one figure of a series.
type Step struct {
	AlertID int64 `json:"-"`
	job.ID
	Suite         string        `json:"suite"`
	Machine       string        `json:"machine"`
	Commit        string        `json:"commit,omitempty" doc:"The commit of its alert."`
	GoodCommit    string        `json:"good_commit,omitempty" doc:"The last commit that is surely before the step."`
	BadCommit     string        `json:"bad_commit,omitempty" doc:"The first commit that is surely after it."`
	OwnCommit     string        `json:"own_commit,omitempty" doc:"The likeliest first commit after it by this series alone."`
	Settings      string        `json:"settings,omitempty" doc:"Those of the series, unless they are the defaults."`
	Figure        string        `json:"figure" doc:"seconds, cycles, tflops, gbps or the name of a metric."`
	Unit          string        `json:"unit"`
	Better        job.Direction `json:"better" enum:"lower,higher"`
	BeforeValue   float64       `json:"before_value"`
	AfterValue    float64       `json:"after_value"`
	BeforeSeconds float64       `json:"before_seconds" doc:"0 unless the figure is seconds."`
	AfterSeconds  float64       `json:"after_seconds" doc:"0 unless the figure is seconds."`
	ChangePct     float64       `json:"change_pct" doc:"The change in cost. Above 0 is worse: twice the time and half the rate are both 100."`
	MeasuredAt    time.Time     `json:"measured_at"`
	SeriesID      int64         `json:"series_id"`
	ResultID      int64         `json:"result_id" doc:"The first result after the step."`
}

// The most alerts in a list, the most steps of each there, and the most steps of an alert on its own.
const (
	MaxAlerts      = 1000
	MaxListedSteps = 200
	MaxSteps       = 10000
)

// AlertFilter narrows a list of alerts.
type AlertFilter struct {
	State   string    `query:"state" enum:"current,open,acknowledged,withdrawn,all" default:"current" doc:"current is open or acknowledged."`
	Project string    `query:"project" maxLength:"200"`
	Branch  string    `query:"branch" maxLength:"255"`
	Cause   string    `query:"cause" enum:"code,machine"`
	Since   time.Time `query:"since" doc:"Only alerts from this time on, in commit order."`
	StepFilter
	Offset int `query:"offset" minimum:"0" maximum:"1000000000" doc:"How many alerts to skip."`
	Limit  int `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Steps  int `query:"steps" minimum:"1" maximum:"200" default:"200" doc:"The most steps to list for each alert."`
}

// StepFilter narrows the steps of each alert, and leaves out the alerts that then have none.
type StepFilter struct {
	Suite    string   `query:"suite" maxLength:"200"`
	Machine  string   `query:"machine" maxLength:"200"`
	Cases    []string `query:"case,explode" maxItems:"100" doc:"Globs on the result name."`
	Variants []string `query:"variant,explode" maxItems:"100"`
	Backends []string `query:"backend,explode" maxItems:"100"`
	DTypes   []string `query:"dtype,explode" maxItems:"100"`
	Figures  []string `query:"figure,explode" maxItems:"100"`
	Slower   bool     `query:"slower" doc:"Only steps for the worse."`
	LeastPct float64  `query:"least_pct" minimum:"0" doc:"Only steps of at least so many percent."`
}

// Acknowledgement is what is said on acknowledging an alert, or on reopening it.
type Acknowledgement struct {
	Note string `json:"note,omitempty" maxLength:"2000"`
}

// Detection is the state of change detection.
type Detection struct {
	// Behind means that some results have not been examined yet.
	Behind bool `json:"behind"`
}
