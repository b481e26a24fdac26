package job

import (
	"io/fs"
	"strings"
	"unicode"
)

// The most that one side of a job keeps.
const (
	MaxArtifacts     = 200
	MaxArtifactBytes = 256 << 20
	// MaxLeftOut is how many further files are listed by name as left out.
	MaxLeftOut = 20
)

// The folders of the artifacts that the farm itself makes. A profile stays when a job's other files are replaced.
const (
	ProfileFolder     = "profile/"
	WrongAnswerFolder = "wrong-answer/"
)

// NoteWrongSeed is the note with the seed of the inputs that a kernel was wrong on, if that is not the job's own.
const NoteWrongSeed = "wrong_on_seed"

// SideName is what files and logs call the side that s is.
func (s *Spec) SideName() string {
	if s.IsBase {
		return "base"
	}
	return "head"
}

// Artifact is a file that a job kept, or would have.
type Artifact struct {
	// Side is "base" for the base of a comparison, and otherwise "head".
	Side   string `json:"side"`
	File   string `json:"file" doc:"Its path among the job's files."`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256,omitempty"`
	// LeftOut says why there is no content.
	LeftOut string `json:"left_out,omitempty"`
}

// IsArtifactName reports whether name is a relative path that any file system can hold and a terminal can show.
func IsArtifactName(name string) bool {
	const longestPath, longestPart = 500, 240
	for part := range strings.SplitSeq(name, "/") {
		if len(part) > longestPart {
			return false
		}
	}
	return fs.ValidPath(name) && name != "." && len(name) <= longestPath && !strings.ContainsFunc(name, unicode.IsControl)
}
