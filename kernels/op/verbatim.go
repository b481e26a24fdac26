package op

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// defaultTolerances pass an answer that is rounded to its type a few times over, and fail one that went through the next coarser type.
var defaultTolerances = map[tensor.DType]float64{
	tensor.F64: 1e-11, tensor.F32: ToleranceF32, tensor.F16: 1.5e-3, tensor.BF16: 1.2e-2, tensor.F8E4M3: 4e-2, tensor.F8E5M2: 8e-2,
	tensor.Q80: ToleranceQuantized, tensor.Q40: 0.15, tensor.Q4K: 0.15,
}

// DefaultTolerance is the relative error that a user's operation allows an output of that type. An integer must be exact.
func DefaultTolerance(dtype tensor.DType) float64 { return defaultTolerances[dtype] }

// KeepTolerances returns head with base's tolerances, and whether head's own are looser for any output. dtype is the job's.
func KeepTolerances(head, base *job.Operation, dtype tensor.DType) (kept *job.Operation, loosened bool) {
	looser := func(head, base job.Tolerance, dtype tensor.DType) bool {
		return head.Absolute > base.Absolute || cmp.Or(head.Relative, DefaultTolerance(dtype)) > cmp.Or(base.Relative, DefaultTolerance(dtype))
	}
	kept = new(*head)
	kept.Tolerance, kept.Outputs = base.Tolerance, slices.Clone(head.Outputs)
	for i, output := range head.Outputs {
		kept.Outputs[i].Tolerance = base.ToleranceOf(output.Name)
		loosened = loosened || looser(head.ToleranceOf(output.Name), kept.Outputs[i].Tolerance, cmp.Or(tensor.DType(output.DType), dtype))
	}
	return kept, loosened || head.Module != "" && looser(head.Tolerance, base.Tolerance, dtype)
}

// AnswerType is the type that a reference has in place of dtype.
func AnswerType(dtype tensor.DType) tensor.DType {
	if dtype.IsInteger() {
		return dtype
	}
	return tensor.F64
}

// ExpectWhole expects all of output to be answer, which is of its AnswerType and must outlive the expectation. set holds the inputs.
func ExpectWhole(set *tensor.Set, output *tensor.Tensor, answer []byte, tolerance job.Tolerance) (Expectation, error) {
	dtype := output.DType
	e := Expectation{
		Name: output.Name, Tensor: output, RowLen: max(vectorRowLen, dtype.BlockLen()),
		Tolerance: cmp.Or(tolerance.Relative, DefaultTolerance(dtype)), Absolute: tolerance.Absolute,
	}
	if dtype.IsInteger() {
		if tolerance == (job.Tolerance{}) {
			e.Exact = answer
			return e, nil
		}
		e.Rows, e.Floor = []Row{{Want: dtype.Decode(make([]float64, output.Len()), answer)}}, 1
		return e, nil
	}
	want := tensor.As[float64](answer)
	// No kernel can do better than its type where values underflow.
	e.Rows, e.Absolute = []Row{{Want: want}}, e.Absolute+dtype.Tiny()/2
	var binades histogram
	for i, x := range want {
		if math.IsNaN(x) {
			return e, fmt.Errorf("the reference gave NaN for %s, or did not write it", output.Describe(i))
		}
		binades[binadeOf(x)]++
	}
	_, highest := dtype.Range()
	e.Huge = min(highest, binades.maskSize(len(want)))
	// An answer of zeros has no size of its own for errors to be relative to.
	if e.TypicalSquare() == 0 {
		e.Floor = inputSize(set)
	}
	return e, nil
}

// histogram counts float64 values by their exponents.
type histogram [1 << 11]int

func binadeOf(x float64) int { return int(math.Float64bits(x) >> 52 & (1<<11 - 1)) }

// maskSize parts values such as -1e9, which stand for "nothing", from the rest: they are large, and far above all others.
func (h *histogram) maskSize(total int) float64 {
	const smallestMask, gap = 8192, 6
	below, empty := 0, 0
	for binade, count := range h {
		switch {
		case count == 0:
			empty++
		// A few stray values near zero are not the rest.
		case binade >= binadeOf(smallestMask) && empty >= gap && below*100 >= total:
			return math.Ldexp(1, binade-binadeOf(1)-1)
		default:
			below, empty = below+count, 0
		}
	}
	return math.MaxFloat64
}

// inputSize is the least root mean square at the start of a floating-point input, or 1 if that is less.
func inputSize(set *tensor.Set) float64 {
	size := 1.0
	for _, t := range set.All() {
		if t.IsInput() && !t.DType.IsInteger() {
			var buffer [4096]float64
			values := t.DType.Decode(buffer[:], t.Given()[:t.DType.Bytes(min(len(buffer), t.Len()))])
			if rms := math.Sqrt(dot(values, values) / float64(len(values))); rms > 0 {
				size = min(size, rms)
			}
		}
	}
	return size
}
