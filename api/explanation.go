package api

// Explanation is what changed between the two sides of a comparison, apart from the figure. It is never judged.
type Explanation struct {
	// Lines say the rest in words, for reports.
	Lines    []string `json:"lines" doc:"All of this in words."`
	SameCode bool     `json:"same_code,omitempty" doc:"Both sides compiled to the same machine code."`
	Facts    []Moved  `json:"facts,omitempty" doc:"The facts that changed, such as registers."`

	Functions []MovedFunction `json:"functions,omitempty" doc:"With profile, those whose time moved most."`
	Counters  []Moved         `json:"counters,omitempty" doc:"With profile, those that moved most."`
	Problem   string          `json:"problem,omitempty" doc:"Why a side has no profile, or only a part of one."`
}

// Moved is a fact or a counter on both sides.
type Moved struct {
	Name string  `json:"name"`
	Unit string  `json:"unit,omitempty"`
	Base float64 `json:"base"`
	Head float64 `json:"head"`
}

// MovedFunction is a function's part of each side's time.
type MovedFunction struct {
	Name        string  `json:"name"`
	BaseShare   float64 `json:"base_share"`
	HeadShare   float64 `json:"head_share"`
	BaseSeconds float64 `json:"base_seconds,omitempty" doc:"Estimated time in one iteration. A command has none."`
	HeadSeconds float64 `json:"head_seconds,omitempty"`
}
