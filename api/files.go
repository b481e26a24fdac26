package api

import (
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// MaxDigests is how many digests one request may ask about.
const MaxDigests = 20_000

// Digests are the SHA-256 of some files, in lower-case hexadecimal.
type Digests struct {
	Digests []string `json:"digests" maxItems:"20000"`
}

// UploadedAssets lists the assets that the selected jobs name by path, in the request's suite and in its base's.
// A suite that cannot be read has none; whoever plans the run says why.
func (r RunRequest) UploadedAssets() (head, base []job.Asset) {
	list := func(source string) []job.Asset {
		suite, err := suite.Parse("the suite", source)
		if err != nil {
			return nil
		}
		selection, err := suite.Matching(r.Filter)
		if err != nil {
			return nil
		}
		return selection.UploadedAssets()
	}
	if r.Compare != nil {
		base = list(r.Compare.BaseSuiteYAML)
	}
	return list(r.SuiteYAML), base
}
