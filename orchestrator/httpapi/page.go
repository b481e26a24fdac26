package httpapi

import "github.com/kernelfarm/kernelfarm/orchestrator/runs"

// pageQuery narrows a list of bisections, backfills or tunings.
type pageQuery struct {
	Open   bool  `query:"open" doc:"Only those that have not ended."`
	Before int64 `query:"before" minimum:"0" doc:"Only those with a lower ID."`
	Limit  int   `query:"limit" minimum:"1" maximum:"100" default:"20"`
}

func (q *pageQuery) page() runs.Page {
	return runs.Page{OpenOnly: q.Open, Before: q.Before, Limit: q.Limit}
}
