package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// chunkingSection names the fastest chunking of each attention shape that was timed with several.
func chunkingSection(group []job.Result) string {
	type sameWork struct {
		shape              op.AttentionShape
		op, variant, dtype string
		stage              op.Stage
	}
	timed := slices.DeleteFunc(slices.Clone(group), func(r job.Result) bool {
		return r.Seconds == nil || paramsOf[op.AttentionShape](r).QChunks == 0
	})
	table := Table{Header: []string{"BEST CHUNKING", "PASS", "DTYPE", "Q", "KV", "TIME", "CYCLES", "TFLOPS", "TWIN TIME", "TWIN CYCLES", "SPEED-UP"}}
	for _, chunkings := range groupBy(timed, func(r job.Result) sameWork {
		shape := paramsOf[op.AttentionShape](r)
		shape.QChunks, shape.KVChunks = 0, 0
		return sameWork{shape, r.Op, r.Variant, r.DType, paramsOf[struct{ Stage op.Stage }](r).Stage}
	}) {
		if len(chunkings) < 2 {
			continue
		}
		best := slices.MinFunc(chunkings, func(a, b job.Result) int { return cmp.Compare(*a.Seconds, *b.Seconds) })
		var twin job.Timing
		var speedUp string
		if best.Twin != nil && best.Twin.Seconds != nil {
			twin, speedUp = best.Twin.Timing, times(*best.Twin.Seconds / *best.Seconds)
		}
		s := paramsOf[op.AttentionShape](best)
		table.Add(fmt.Sprintf("%dx%dx%d", s.Batch*s.Heads, s.Seq, s.HeadDim), strings.TrimPrefix(best.Op, "attention-"), best.DType,
			fmt.Sprint(s.QChunks), fmt.Sprint(s.KVChunks), duration(*best.Seconds), optional(best.Cycles, wholeNumber),
			optional(best.TFLOPs, figure), optional(twin.Seconds, duration), optional(twin.Cycles, wholeNumber), speedUp)
	}
	if len(table.Rows) == 0 {
		return ""
	}
	table.DropEmptyColumns()
	return table.String()
}
