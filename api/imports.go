package api

import (
	"time"

	"github.com/kernelfarm/kernelfarm/job"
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
	// The server gives Backend its choices, from the catalog of back ends.
	Backend string `json:"backend"`

	DefaultBranch string `json:"default_branch,omitempty" maxLength:"255" doc:"The project's main line. The default is the last one named, or else main, master or trunk."`
	// Runs may repeat a run of this or an earlier import, which then grows.
	Runs []ImportedRun `json:"runs"`

	ID   string `json:"import_id,omitempty" maxLength:"64" doc:"The same in each request of an import that takes several, and again if it is repeated."`
	More bool   `json:"more,omitempty" doc:"More requests follow. The import's runs cannot pass until one comes without this."`
}

// ImportedRun is the results of one machine at one commit and date.
type ImportedRun struct {
	Machine string     `json:"machine"`
	Commit  string     `json:"commit,omitempty" maxLength:"200"`
	Branch  string     `json:"branch,omitempty" maxLength:"255"`
	Date    *time.Time `json:"date,omitempty" doc:"The default is now, and so is a date in the future."`
	Results []job.Part `json:"results" minItems:"1"`
	// WithoutHeader is where the run belongs if its harness's own date, host and commit are ignored,
	// as they were for the results stored up to schema 11. Those are recognised there.
	WithoutHeader *ImportOrigin `json:"without_header,omitempty" doc:"Set by kfarm import, to recognise what older releases stored."`
}

// ImportOrigin tells imported runs apart.
type ImportOrigin struct {
	Machine string     `json:"machine"`
	Commit  string     `json:"commit,omitempty"`
	Branch  string     `json:"branch,omitempty"`
	Date    *time.Time `json:"date,omitempty"`
}

// MaxImportBytes bounds the body of one request.
const MaxImportBytes = 64 << 20

// Imported counts what an import did.
type Imported struct {
	Added int `json:"added"`
	// Known counts the results that were there already.
	Known int `json:"known"`
	// Redated counts those of Added that were dated in the future.
	Redated int `json:"redated,omitempty"`
}
