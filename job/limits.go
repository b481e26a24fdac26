package job

// The limits on what one run of a command may give.
const (
	MaxParts = 250_000
	// MaxPartsBytes is their size as JSON.
	MaxPartsBytes = 64 << 20
)
