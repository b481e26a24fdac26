package measure

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

const (
	// evidenceBytes bounds a wrong answer's tensors, since one mistake can make every case of a suite wrong.
	evidenceBytes = 32 << 20
	// Of an output that does not fit, this many elements are kept. It is a multiple of every block length.
	excerptLen = 1 << 14
)

// evidence is what case.json says of a wrong answer.
type evidence struct {
	job.ID
	Op     string          `json:"op"`
	Params json.RawMessage `json:"params,omitempty"`
	// Seed gives the inputs that it was wrong on.
	Seed    int64       `json:"seed"`
	Defines job.Defines `json:"defines,omitempty"`
	Reason  string      `json:"reason"`
	// OutputsOf is set if the outputs are the twin's.
	OutputsOf string                    `json:"outputs_of,omitempty"`
	Outputs   map[string]outputEvidence `json:"outputs"`
}

type outputEvidence struct {
	DType tensor.DType `json:"dtype"`
	Shape []int        `json:"shape"`
	Worst string       `json:"worst,omitempty"`
	// First is set for an excerpt, which is flat and starts at that element.
	First *int `json:"first,omitempty"`
}

// keepEvidence keeps what the tensors hold after a wrong answer.
func (m *measurement) keepEvidence() {
	if m.result.Status != job.Incorrect {
		return
	}
	if m.seed != m.spec.Seed && m.seed != 0 {
		m.result.Conditions.Note(job.NoteWrongSeed, fmt.Sprint(m.seed))
	}
	keeper, tensors := m.options.Keeper, m.tensors.All()
	if keeper == nil || slices.ContainsFunc(tensors, func(t *tensor.Tensor) bool { return len(t.Bytes()) != t.Size() }) {
		return
	}
	record := evidence{ID: m.spec.ID, Op: m.spec.Op, Params: m.spec.Params, Seed: m.seed, Defines: m.spec.Defines, Reason: m.result.Reason, Outputs: map[string]outputEvidence{}}
	if m.task.Program != nil {
		record.Defines = m.task.Program.Defines
	}
	if twin := m.spec.Twin; twin != nil && (m.result.Twin != nil || strings.HasPrefix(m.result.Reason, twin.Variant+": ")) {
		record.OutputsOf = twin.Variant
	}
	// A reference that is given changed inputs would mislead.
	changed := m.tensors.CheckInputs()
	if changed == nil && m.expect() != nil {
		m.expected = nil
	}
	room := evidenceBytes
	for _, t := range tensors {
		if t.IsOutput() {
			record.Outputs[t.Name] = m.keepOutput(t, &room)
		}
	}
	for _, t := range tensors {
		name, size := job.WrongAnswerFolder+t.Name+".input.npy", t.DType.NumPyType().Bytes(t.Len())
		switch {
		case !t.IsInput():
		case changed != nil:
			keeper.LeaveOut(name, "the kernel "+changed.Error())
		case size > room:
			keeper.LeaveOut(name, fmt.Sprintf("a wrong answer keeps at most %d MiB; the seed gives it again", evidenceBytes>>20))
		default:
			room -= size
			keeper.Write(name, func(w io.Writer) error { return tensor.WriteNPY(w, t.DType, t.Dims, t.Given()) })
		}
	}
	keeper.Write(job.WrongAnswerFolder+"case.json", func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(record)
	})
}

// keepOutput keeps an output and its right values whole if there is room, and otherwise around the worst element.
func (m *measurement) keepOutput(t *tensor.Tensor, room *int) outputEvidence {
	described := outputEvidence{DType: t.DType, Shape: t.Dims}
	expected := slices.DeleteFunc(slices.Clone(m.expected), func(e op.Expectation) bool { return e.Tensor != t })
	worst := 0
	for _, e := range expected {
		if _, err := compare(e); err != nil {
			worst = worstElement(e)
			described.Worst = t.Describe(worst)
			break
		}
	}
	first, length, dims := 0, t.Len(), t.Dims
	elementBytes := t.DType.NumPyType().Bytes(1) + tensor.F64.Bytes(1)
	if length*elementBytes > *room && length > excerptLen {
		first, length, dims = min(max(0, worst-excerptLen/2), t.Len()-excerptLen), excerptLen, []int{excerptLen}
		first -= first % t.DType.BlockLen()
		described.First = &first
	}
	*room -= length * elementBytes
	write := func(kind string, dtype tensor.DType, data []byte) {
		m.options.Keeper.Write(job.WrongAnswerFolder+t.Name+kind, func(w io.Writer) error { return tensor.WriteNPY(w, dtype, dims, data) })
	}
	start, end := t.DType.Bytes(first), t.DType.Bytes(first+length)
	write(".actual.npy", t.DType, t.Bytes()[start:end])
	switch {
	case len(expected) == 0:
	case expected[0].Exact != nil:
		write(".expected.npy", t.DType, expected[0].Exact[start:end])
	default:
		data := make([]byte, tensor.F64.Bytes(length))
		tensor.F64.Encode(data, rightValues(expected, first, length))
		write(".expected.npy", tensor.F64, data)
	}
	return described
}

// rightValues has NaN where the reference computed no row.
func rightValues(expected []op.Expectation, first, length int) []float64 {
	values := slices.Repeat([]float64{math.NaN()}, length)
	for _, e := range expected {
		for _, row := range e.Rows {
			if from, to := max(row.Offset, first), min(row.Offset+len(row.Want), first+length); from < to && e.Checksum == nil {
				copy(values[from-first:], row.Want[from-row.Offset:to-row.Offset])
			}
		}
	}
	return values
}

// worstElement is the offset in e's tensor of the value that is furthest out.
func worstElement(e op.Expectation) (offset int) {
	if e.Exact != nil {
		got, size := e.Tensor.Bytes(), e.Tensor.DType.Bytes(1)
		for offset < e.Tensor.Len()-1 && bytes.Equal(got[offset*size:][:size], e.Exact[offset*size:][:size]) {
			offset++
		}
		return offset
	}
	read, furthest, buffer := e.Reader(), 0.0, make([]float64, excerptLen)
	for _, row := range e.Rows {
		at := row.Offset
		for want := range slices.Chunk(row.Want, excerptLen) {
			got := buffer[:len(want)]
			read(got, at)
			for i, x := range want {
				miss := math.Abs(got[i] - x)
				if math.IsNaN(miss) {
					miss = math.Inf(1)
				}
				if e.IsHuge(x) && hugeError(e.Tensor.DType, got[i], x) <= e.Tolerance {
					miss = 0
				}
				if miss > furthest {
					furthest, offset = miss, at+i
				}
			}
			at += len(want)
		}
	}
	if e.Checksum != nil {
		return e.Checksum.Origin(offset)
	}
	return offset
}
