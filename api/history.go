package api

import (
	"regexp"
	"time"
)

// Ancestry describes commits, so that history can follow their order. Describing one twice changes nothing.
type Ancestry struct {
	Project string   `json:"project" minLength:"1" maxLength:"200"`
	Commits []Commit `json:"commits" maxItems:"5000"`
	Forge   *Forge   `json:"forge,omitempty"`
}

// Forge says where a project's commits have their pages.
type Forge struct {
	CommitURL string `json:"commit_url" maxLength:"1000" doc:"The http or https address that a hash follows. It ends in a slash, and has no credentials or query."`
	FromCI    bool   `json:"from_ci,omitempty" doc:"Once CI has named the forge, only CI can change it: a person's clone may be of a fork."`
}

var commitURL = regexp.MustCompile(`^https?://[^\s/@?#\\]+/([^\s@?#\\]*/)?$`)

// ValidCommitURL reports whether an address can be a Forge's.
func ValidCommitURL(address string) bool {
	return len(address) <= 1000 && commitURL.MatchString(address)
}

// Commit is what git says of a commit.
type Commit struct {
	SHA         string    `json:"sha" minLength:"1" maxLength:"200"`
	CommittedAt time.Time `json:"committed_at" doc:"The committer's date."`
	Parents     []string  `json:"parents,omitempty" maxItems:"1000"`
	Aliases     []string  `json:"aliases,omitempty" maxItems:"1000" doc:"Tags and abbreviations by which runs name it."`
	Subject     string    `json:"subject,omitempty" maxLength:"120"`
	Author      string    `json:"author,omitempty" maxLength:"120" doc:"The author's name."`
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
