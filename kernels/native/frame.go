package native

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// These match the harness.
const registers, stackWords, wordBytes = 8, 64, 8

// convention is how a platform passes pointers and numbers. All have eight registers for floating-point ones.
type convention struct {
	integerRegisters int
	// packed is set if a value on the stack takes only its own size, as on Apple silicon.
	packed bool
}

var hostConvention = convention{
	integerRegisters: map[string]int{"amd64": 6, "arm64": 8}[runtime.GOARCH],
	packed:           runtime.GOOS == "darwin" && runtime.GOARCH == "arm64",
}

// word is 64 bits of a call: the address of a tensor if that is counted from 1, or else bits.
type word struct {
	tensor int
	bits   uint64
}

func (w word) String() string {
	if w.tensor > 0 {
		return fmt.Sprint("@", w.tensor-1)
	}
	return fmt.Sprint(w.bits)
}

// frame is the arguments of one call, where the entry expects them.
type frame struct{ integers, floats, stack []word }

func layOut(c convention, args []backend.Arg, tensors []*tensor.Tensor) (f frame, err error) {
	stackBytes := 0
	for _, arg := range args {
		w, size := wordOf(arg, tensors)
		switch isFloat := arg.Tensor == nil && !arg.Type.IsInteger(); {
		case isFloat && len(f.floats) < registers:
			f.floats = append(f.floats, w)
		case !isFloat && len(f.integers) < c.integerRegisters:
			f.integers = append(f.integers, w)
		case !c.packed || size == wordBytes:
			f.stack = append(f.stack, w)
			stackBytes = len(f.stack) * wordBytes
		default:
			stackBytes = (stackBytes + size - 1) / size * size
			if stackBytes%wordBytes == 0 {
				f.stack = append(f.stack, word{})
			}
			f.stack[len(f.stack)-1].bits |= w.bits & (1<<(8*size) - 1) << (stackBytes % wordBytes * 8)
			stackBytes += size
		}
	}
	if len(f.stack) > stackWords {
		return f, fmt.Errorf("%d arguments are too many; up to %d always fit", len(args), stackWords)
	}
	return f, nil
}

func wordOf(arg backend.Arg, tensors []*tensor.Tensor) (w word, size int) {
	if arg.Tensor != nil {
		return word{tensor: slices.Index(tensors, arg.Tensor) + 1}, wordBytes
	}
	var padded [wordBytes]byte
	size = copy(padded[:], arg.Bytes())
	// A callee may rely on a narrow integer having been extended.
	if arg.Type.IsInteger() && arg.Value < 0 {
		return word{bits: uint64(int64(arg.Value))}, size
	}
	return word{bits: binary.LittleEndian.Uint64(padded[:])}, size
}

// words lists f as the harness reads it.
func (f frame) words() []any {
	all := make([]word, 2*registers)
	copy(all, f.integers)
	copy(all[registers:], f.floats)
	words := []any{len(f.stack)}
	for _, w := range append(all, f.stack...) {
		words = append(words, w)
	}
	return words
}
