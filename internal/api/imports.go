package api

import (
	"time"

	"github.com/kernelfarm/kernelfarm/internal/job"
)

// BundleStatus says whether a bundle still has to be uploaded.
type BundleStatus struct {
	Present bool `json:"present"`
}

// Import is results that were measured elsewhere, or before there was a farm.
type Import struct {
	Project string `json:"project" minLength:"1" maxLength:"200"`
	Suite   string `json:"suite" minLength:"1" maxLength:"200"`
	Variant string `json:"variant" minLength:"1" maxLength:"200"`
	DType   string `json:"dtype" minLength:"1" maxLength:"200"`
	Backend string `json:"backend" enum:"cpu,metal,ipu,cuda"`

	DefaultBranch string `json:"default_branch,omitempty" maxLength:"255" doc:"The project's main line. The default is the last one named, or else main, master or trunk."`
	// Runs may repeat a run of this or an earlier import, which then grows.
	Runs []ImportedRun `json:"runs"`
}

// ImportedRun is the results of one machine at one commit and date.
type ImportedRun struct {
	Machine string     `json:"machine"`
	Commit  string     `json:"commit,omitempty" maxLength:"200"`
	Branch  string     `json:"branch,omitempty" maxLength:"255"`
	Date    *time.Time `json:"date,omitempty" doc:"The default is now."`
	Results []job.Part `json:"results" minItems:"1"`
}

// Imported counts what an import did.
type Imported struct {
	Added int `json:"added"`
	// Known counts the results that were there already.
	Known int `json:"known"`
}
