package api

// LogUpload is the output so far of one attempt at a job. It replaces what the same attempt sent under a lower Sequence.
type LogUpload struct {
	Log      string `json:"log"`
	Attempt  string `json:"attempt,omitempty" maxLength:"64" pattern:"^[0-9A-Za-z]*$"`
	Sequence int32  `json:"sequence,omitempty"`
}

// LogVersion changes whenever a job's log does.
type LogVersion struct {
	JobID   int64  `json:"job_id"`
	Version string `json:"version"`
}
