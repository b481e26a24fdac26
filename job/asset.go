package job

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
