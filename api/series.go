package api

// MaxListedSeries is the most names that a SeriesChange lists.
const MaxListedSeries = 200

// SeriesFilter chooses series of one project. A series must meet all that is given, and one value of each list.
type SeriesFilter struct {
	Project  string   `json:"project" minLength:"1" maxLength:"200"`
	Suite    string   `json:"suite,omitempty" maxLength:"200"`
	Machine  string   `json:"machine,omitempty" maxLength:"200"`
	Cases    []string `json:"cases,omitempty" maxItems:"100" doc:"Globs on the result name."`
	Variants []string `json:"variants,omitempty" maxItems:"100"`
	Backends []string `json:"backends,omitempty" maxItems:"100"`
	DTypes   []string `json:"dtypes,omitempty" maxItems:"100"`
}

// SeriesDeletion asks for series to be deleted with all their results.
type SeriesDeletion struct {
	SeriesFilter
	Confirm bool `json:"confirm,omitempty" doc:"Without this nothing is changed, and the answer says what would be."`
}

// SeriesRenaming asks for the results of one name, and of the names below it, to be filed under another.
type SeriesRenaming struct {
	SeriesFilter
	Old     string `json:"old" minLength:"1" maxLength:"2000"`
	New     string `json:"new" minLength:"1" maxLength:"2000"`
	Confirm bool   `json:"confirm,omitempty" doc:"Without this nothing is changed, and the answer says what would be."`
	Force   bool   `json:"force,omitempty" doc:"Join two series even if one run has measured both."`
}

// SeriesChange is what a renaming or a deletion takes along.
type SeriesChange struct {
	Done      bool          `json:"done" doc:"False if nothing was changed."`
	Project   string        `json:"project"`
	Names     []SeriesNamed `json:"names" doc:"The first 200."`
	NameCount int           `json:"name_count"`
	Series    int           `json:"series"`
	Results   int           `json:"results"`
	Runs      int           `json:"runs" doc:"How many runs those results are in. The runs stay."`
	Steps     int           `json:"steps"`
	Alerts    int           `json:"alerts,omitempty" doc:"In a deletion, those that have no other step."`
	Jobs      int           `json:"jobs,omitempty" doc:"In a deletion, those that have no other result. Their logs go too."`
	Artifacts int           `json:"artifacts,omitempty" doc:"The files of those jobs."`
	OpenRuns  []int64       `json:"open_runs,omitempty" doc:"Runs of these suites that have not ended, and so may store more under these names."`
}

// SeriesNamed is the chosen series of one name in one suite.
type SeriesNamed struct {
	Suite    string   `json:"suite"`
	Name     string   `json:"name"`
	NewName  string   `json:"new_name,omitempty"`
	Variants []string `json:"variants"`
	Machines int      `json:"machines"`
	Results  int      `json:"results"`
	Joins    bool     `json:"joins,omitempty" doc:"The new name has results already, which these join."`
}
