package measure

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// A stirred batch changes the inputs between its calls, and ends on the real ones. It must change so little that an honest
// kernel keeps its pace: caches stay warm, and a branch predictor keeps what it has learnt. An input gets up to three patches:
//
//   - A stretch has other values in the first call, so an answer that is repeated from there is far out.
//   - A comb of cache lines has the last bit of each number flipped in every other call. That turns next to no branch, but
//     leaves little to a kernel that remembers row by row.
//   - One element has another value in every call. In the first two it is far off, for a kernel that compares only some
//     elements and so notices the stretch. Then it stays near, or a sort would take quite other branches.
const (
	stretchBytes, toothBytes, mostTeeth = 4096, 64, 1024
	// A call gets one tooth for each of these seconds that it takes, which keeps their cost to a small part of it.
	secondsPerTooth = 200e-9
	// Each input costs its stores, so a batch stirs a random few.
	mostStirredInputs = 4
)

// newStir plans a batch of an even number of calls, which take about so many seconds each. It has no patches if no input can be changed safely.
func (m *measurement) newStir(calls int, seconds float64) backend.Stir {
	declared, _ := m.task.Problem.(*op.Declared)
	generated := declared != nil && declared.Generator != nil
	// Values that no fill has drawn one by one may depend on their places, as sorted ones do.
	movable := func(t *tensor.Tensor) bool {
		return t.Len() > t.DType.BlockLen() && (t.DType.IsQuantized() || !generated && (t.Fill.Kind != "" || !t.DType.IsInteger()))
	}
	var inputs []stirredInput
	all := m.tensors.All()
	for _, i := range rand.Perm(len(all)) {
		t := all[i]
		given := t.Role == tensor.InPlace || t.Role == tensor.Input && !t.IsOutput()
		if given && (movable(t) || isFloat(t)) && len(inputs) < mostStirredInputs {
			inputs = append(inputs, stirredInput{t, i, t.DType.Bytes(t.DType.BlockLen()), calls})
		}
	}
	s := backend.Stir{Calls: calls}
	for _, in := range inputs {
		if movable(in.Tensor) {
			s.Patches = append(s.Patches, in.stretch())
		}
		if isFloat(in.Tensor) {
			s.Patches = append(s.Patches, in.comb(int(seconds/secondsPerTooth)/len(inputs)))
		}
		if movable(in.Tensor) {
			s.Patches = append(s.Patches, in.element())
		}
	}
	return s
}

func isFloat(t *tensor.Tensor) bool { return !t.DType.IsInteger() && !t.DType.IsQuantized() }

type stirredInput struct {
	*tensor.Tensor
	// unit is the size of an element, or of a quantized block.
	index, unit, calls int
}

func (in stirredInput) patch(at, width int) backend.Patch {
	return backend.Patch{Tensor: in.index, At: at, Stride: width, Width: width, Count: 1, Versions: make([]int, in.calls)}
}

func (in stirredInput) stretch() backend.Patch {
	units := in.Size() / in.unit
	length := min(units/2, stretchBytes/in.unit)
	p := in.patch(rand.IntN(units-2*length+1)*in.unit, length*in.unit)
	p.Values = in.Given()[p.At:][:2*p.Width]
	p.Versions[0], p.Versions[1] = 2, 1
	return p
}

func (in stirredInput) comb(teeth int) backend.Patch {
	p := in.patch(0, min(toothBytes, in.Size()))
	lines := in.Size() / p.Width
	p.Count = max(1, min(teeth, mostTeeth, lines))
	apart := lines / p.Count
	p.At, p.Stride = rand.IntN(lines-(p.Count-1)*apart)*p.Width, apart*p.Width
	given := make([]byte, 0, p.Size())
	for i := range p.Count {
		given = append(given, in.Given()[p.At+i*p.Stride:][:p.Width]...)
	}
	p.Values = slices.Concat(given, nudged(in.DType, given))
	for call := range p.Versions {
		p.Versions[call] = 2 - call%2
	}
	return p
}

// nudged flips the last bit of each number, unless it is or would become whole, as masks and counts are, infinite or NaN.
func nudged(dtype tensor.DType, given []byte) []byte {
	size, flipped := dtype.Bytes(1), bytes.Clone(given)
	for at := 0; at < len(flipped); at += size {
		flipped[at] ^= 1
	}
	for _, data := range [][]byte{given, bytes.Clone(flipped)} {
		for i, x := range dtype.Decode(make([]float64, len(data)/size), data) {
			if x == math.Trunc(x) || math.IsNaN(x) {
				flipped[i*size] = given[i*size]
			}
		}
	}
	return flipped
}

func (in stirredInput) element() backend.Patch {
	const draws, nearest = 512, 16
	type value struct {
		bits     []byte
		distance float64
	}
	buffer := make([]float64, in.DType.BlockLen())
	number := func(bits []byte) float64 { return in.DType.Decode(buffer, bits)[0] }
	place := func() int { return rand.IntN(in.Size()/in.unit) * in.unit }
	p := in.patch(place(), in.unit)
	values := []value{{bits: in.Given()[p.At:][:in.unit]}}
	for range draws {
		if bits := in.Given()[place():][:in.unit]; !bytes.Equal(bits, values[0].bits) {
			values = append(values, value{bits, math.Abs(number(bits) - number(values[0].bits))})
		}
	}
	slices.SortFunc(values[1:], func(a, b value) int { return cmp.Compare(a.distance, b.distance) })
	end := min(1+nearest, len(values))
	for end < len(values) && bytes.Equal(values[end-1].bits, values[1].bits) {
		end++
	}
	given, far, near := values[0].bits, values[len(values)/2].bits, values[1:end]
	// The versions are chosen from the last call backwards. No earlier call has the real one if there are two others, or its answer would pass.
	for call, bits := in.calls-1, given; call >= 0; call-- {
		p.Values, p.Versions[call] = append(p.Values, bits...), in.calls-call
		others := slices.DeleteFunc(slices.Clone(near), func(v value) bool { return bytes.Equal(v.bits, bits) })
		switch {
		case call <= 2:
			bits = far
		case len(others) > 0:
			bits = others[rand.IntN(len(others))].bits
		default:
			bits = given
		}
	}
	return p
}

// storeSeconds is the most that storing one patch adds to a call's time.
func (m *measurement) storeSeconds() float64 {
	switch inPython := m.task.Program.Framework != ""; {
	case m.spec.Backend == backend.CPU && !inPython:
		// The clock stops for them.
		return 0
	case m.spec.Backend == backend.CPU:
		return 1e-6
	case !inPython:
		return 4e-6
	case m.spec.Backend == backend.CUDA:
		return 8e-6
	default:
		return 50e-6
	}
}
