package api

import "time"

// RunFilter narrows a list of runs. A run must meet all that is given, and one value of each list.
type RunFilter struct {
	Project  string    `query:"project" maxLength:"200"`
	Branch   string    `query:"branch" maxLength:"255"`
	Suite    string    `query:"suite" maxLength:"200"`
	Verdicts []string  `query:"verdict,explode" maxItems:"100" enum:"pass,regressed,incorrect,incomplete,inconclusive"`
	States   []string  `query:"state,explode" maxItems:"100" enum:"queued,running,finished,cancelled"`
	Open     bool      `query:"open" doc:"Only runs that have not ended."`
	Since    time.Time `query:"since" doc:"Only runs that were submitted at this time or later. An imported run has the date of its results."`
	Until    time.Time `query:"until" doc:"Only runs that were submitted before this time."`
	Before   int64     `query:"before" minimum:"0" doc:"Only runs with a lower ID."`
	Limit    int       `query:"limit" minimum:"1" maximum:"1000" default:"20"`
}
