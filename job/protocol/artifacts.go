package protocol

// Keeping says which files a worker wants from a runner. Without one it wants none.
type Keeping string

const (
	// KeepAll asks for all.
	KeepAll Keeping = "all"
	// KeepUnusual leaves out the files of a command that went well, which an earlier round has given.
	KeepUnusual Keeping = "unusual"
)

// PieceBytes is the most data in a Piece.
const PieceBytes = 256 << 10

// Piece is part of an artifact. Those of one file follow each other, and together have its size.
type Piece struct {
	Name   string `json:"name"`
	Size   int64  `json:"size,omitempty"`
	Offset int64  `json:"offset,omitempty"`
	Data   []byte `json:"data,omitempty"`
	// LeftOut says why the file is not sent, or not to its end.
	LeftOut string `json:"left_out,omitempty"`
}
