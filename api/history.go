package api

import "time"

// MaxCommits is the most commits in one Ancestry.
const MaxCommits = 5000

// Ancestry describes commits, so that history can follow their order. Describing one twice changes nothing.
type Ancestry struct {
	Project string   `json:"project" minLength:"1" maxLength:"200"`
	Commits []Commit `json:"commits" maxItems:"5000"`
}

// Commit is what git says of a commit.
type Commit struct {
	SHA         string    `json:"sha" minLength:"1" maxLength:"200"`
	CommittedAt time.Time `json:"committed_at" doc:"The committer's date."`
	Parents     []string  `json:"parents,omitempty" maxItems:"1000"`
	Aliases     []string  `json:"aliases,omitempty" maxItems:"1000" doc:"Tags and abbreviations by which runs name it."`
}

// CommitsRecorded counts the commits that had not been described before.
type CommitsRecorded struct {
	Added int `json:"added"`
}

// ExclusionRequest asks for a run to be left out of history.
type ExclusionRequest struct {
	Reason string `json:"reason" minLength:"1" maxLength:"2000"`
}

// Exclusion says whether a run is left out of history.
type Exclusion struct {
	RunID      int64      `json:"run_id"`
	Excluded   bool       `json:"excluded"`
	ExcludedAt *time.Time `json:"excluded_at,omitempty"`
	Reason     string     `json:"reason,omitempty"`
}
