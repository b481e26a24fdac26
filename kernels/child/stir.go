package child

import (
	"encoding/hex"
	"encoding/json"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// RunStirred implements backend.Stirrer. The command's argument is JSON that C can read as a row of numbers:
// [calls, patches, [tensor, at, stride, width, count, [version, ...], "values in hex"], ...].
func (p *Process) RunStirred(s backend.Stir) (backend.Elapsed, error) {
	words := []any{s.Calls, len(s.Patches)}
	for _, patch := range s.Patches {
		words = append(words, []any{patch.Tensor, patch.At, patch.Stride, patch.Width, patch.Count, patch.Versions, hex.EncodeToString(patch.Values)})
	}
	text, err := json.Marshal(words)
	if err != nil {
		return backend.Elapsed{}, err
	}
	return p.timed("stir " + string(text))
}
