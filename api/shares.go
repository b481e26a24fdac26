package api

import "time"

// How long a shared link lasts.
const (
	DefaultShareLifetime = 7 * 24 * time.Hour
	MaxShareLifetime     = 366 * 24 * time.Hour
)

// AllBranches stands for all among a chart's branches.
const AllBranches = "*"

// ShareRequest asks for a link to either a run or a chart.
type ShareRequest struct {
	RunID   int64        `json:"run_id,omitempty" minimum:"1"`
	Chart   *SharedChart `json:"chart,omitempty"`
	Name    string       `json:"name,omitempty" maxLength:"200" doc:"Whom or what the link is for."`
	View    string       `json:"view,omitempty" maxLength:"4096" doc:"The query of the page's address. It chooses what is drawn first, and admits nothing."`
	Seconds int64        `json:"seconds,omitempty" minimum:"1" doc:"How long it lasts. The default is 7 days, and the most 366."`
}

// SharedChart chooses series of one benchmark. A field that is left out admits any value.
type SharedChart struct {
	Project  string   `json:"project,omitempty"`
	Suite    string   `json:"suite,omitempty"`
	Name     string   `json:"name" minLength:"1"`
	Variant  string   `json:"variant,omitempty"`
	DType    string   `json:"dtype,omitempty"`
	Backend  string   `json:"backend,omitempty"`
	Machines []string `json:"machines,omitempty" maxItems:"1000"`
	Series   []int64  `json:"series,omitempty" maxItems:"1000"`
	Branches []string `json:"branches,omitempty" maxItems:"100" doc:"Those beside the main line, or * for all. The default is none, or all if the series have no result on the main line."`
}

// Share is a link that shows one run or one chart. Only a new one has its Secret.
type Share struct {
	ID        int64     `json:"id"`
	Name      string    `json:"name"`
	Page      string    `json:"page" doc:"The link is the farm's address, this, \"#share=\" and the secret."`
	RunID     int64     `json:"run_id,omitempty"`
	SeriesIDs []int64   `json:"series_ids,omitempty"`
	Branches  []string  `json:"branches,omitempty"`
	TokenID   int64     `json:"token_id"`
	TokenName string    `json:"token_name"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
	Secret    string    `json:"secret,omitempty" db:"-"`
}

// Link is a new share's address within the farm. Browsers send a fragment to no server, and put it in no referrer.
func (s Share) Link() string { return s.Page + "#share=" + s.Secret }
