package job

import (
	"net/url"
	"path"
	"strings"
)

// MaxAssetBytes bounds one asset.
const MaxAssetBytes = 256 << 30

// Asset is a large input of a command, such as a model. It has either a Path or a URL.
type Asset struct {
	// Variable is the environment variable that holds the file's place on the machine.
	Variable string `json:"variable"`
	SHA256   string `json:"sha256"`
	// Path is where the submitter has the file, which reaches machines through the farm.
	Path string `json:"path,omitempty"`
	// URL is where each machine downloads it.
	URL string `json:"url,omitempty"`
}

// FileName is the last part of the path or URL. The file keeps it on a machine, since many programs go by its ending.
func (a Asset) FileName() string {
	source := a.Path
	if u, err := url.Parse(a.URL); err == nil && a.URL != "" {
		source = u.Path
	}
	const longestName = 255
	if name := path.Base(source); strings.Trim(name, "./") != "" && len(name) <= longestName && !strings.ContainsRune(name, 0) {
		return name
	}
	return "asset"
}
