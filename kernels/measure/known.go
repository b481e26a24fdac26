package measure

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/parallel"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// known is what earlier rounds have shown, or nil outside a comparison.
func (m *measurement) known() *protocol.Checked {
	if m.options.Round == nil {
		return nil
	}
	return &m.options.Round.Known
}

// knowsAnswers reports whether the reference may never be needed. One that rewrites the inputs leaves nothing known.
func (m *measurement) knowsAnswers() bool { return m.known() != nil && len(m.known().Right) > 0 }

// verify holds the outputs against the reference, unless these very bits have passed for these very inputs. So a job's
// rounds share one reference, although no answer outlives its process.
func (m *measurement) verify(t *trial) error {
	known := m.known()
	if known == nil || m.rewrites || m.seed != m.spec.Seed {
		return m.compareAll(t)
	}
	digest := digestOf(&m.tensors)
	if a, right := known.Right[digest]; right {
		t.accuracy = cmp.Or(t.accuracy, new(accuracy))
		t.accuracy.include(accuracy{a.Whole, a.WorstRow})
		return nil
	}
	if err := m.compareAll(t); err != nil {
		return err
	}
	if known.Right == nil {
		known.Right = map[string]protocol.Accuracy{}
	}
	if a := *t.accuracy; len(known.Right) < protocol.MaxRight && job.Finite(a.relativeL2+a.worstRow) != nil {
		known.Right[digest] = protocol.Accuracy{Whole: a.relativeL2, WorstRow: a.worstRow}
	}
	return nil
}

// digestOf covers all that a check reads.
func digestOf(tensors *tensor.Set) string {
	const pieceBytes = 256 << 10
	var pieces [][]byte
	for _, t := range tensors.All() {
		if t.Role == tensor.InPlace {
			pieces = slices.AppendSeq(pieces, slices.Chunk(t.Given(), pieceBytes))
		}
		if t.Role != tensor.Scratch {
			pieces = slices.AppendSeq(pieces, slices.Chunk(t.Bytes(), pieceBytes))
		}
	}
	sums := make([]byte, len(pieces)*sha256.Size)
	parallel.For(len(pieces), func(i int) {
		sum := sha256.Sum256(pieces[i])
		copy(sums[i*sha256.Size:], sum[:])
	})
	return fmt.Sprintf("%x", sha256.Sum256(sums))
}
