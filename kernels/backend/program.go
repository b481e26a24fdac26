package backend

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Program is a kernel's source with every formula worked out and every tensor found: the one launch description that
// all languages share. A mistake in it, such as a launch beyond the device's limits, is a plain error and fails the
// commit. Unsupported would let the run pass.
type Program struct {
	// Files is where Sources and Include start. Give a compiler those paths as they are, so that its errors name the user's own.
	Files
	Sources, Include, Flags []string
	Compiler, Framework     string
	// DType is the job's. Compiled languages define the macro KFARM_DTYPE as their name for it.
	DType    tensor.DType
	Defines  job.Defines
	Launches []Launch
	// Role is empty for a user's kernel. A reference or a generator is never timed, and trusted.
	Role Role
	// Builds, if set, has the digest of each role's earlier build, from where no kernel can change it. A loader may add to it.
	Builds map[string]string
}

// Role is what a program is for, if it is not a user's kernel.
type Role string

// A generator's tensors are all updated in place, and its seed is the tensor "seed": one i64.
const (
	Reference Role = "reference"
	Generator Role = "generator"
	// Peer is a shipped kernel. It is timed, but trusted to prepare off the clock.
	Peer Role = "peer"
)

// Files is a folder of source.
type Files struct {
	Dir string
	// Content differs whenever a file under Dir, or one that it can include, might. It belongs in the key of what is compiled there.
	Content string
}

// Launch is one call of an entry.
type Launch struct {
	Entry string
	// Args is nil only in Python, where the entry then takes the inputs in order and returns the outputs.
	Args []Arg
	// Each of these is zero if the suite gives none, and otherwise at least 1 on every axis.
	Grid, Block, Cluster [3]int
	SharedBytes          int
	Constants            map[string]Arg
}

// Arg is a tensor, or else a number.
type Arg struct {
	// Text is what the suite says, for errors.
	Text   string
	Tensor *tensor.Tensor
	// Type is a number's: tensor.I32, tensor.F32 or tensor.Bool unless Typed, as in "i64(n)". A loader
	// that can read the entry's signature may convert a number that is not Typed to its parameter's type.
	Type  tensor.DType
	Typed bool
	Value float64
}

// Bytes is a number as it is passed. A boolean is a 32-bit int unless typed.
func (a Arg) Bytes() []byte {
	if a.Type == tensor.Bool && !a.Typed {
		return binary.LittleEndian.AppendUint32(nil, uint32(a.Value))
	}
	encoded := make([]byte, a.Type.Bytes(1))
	a.Type.Encode(encoded, []float64{a.Value})
	return encoded
}

// As converts a number to a parameter's type, if that loses nothing that the suite asked for.
func (a Arg) As(parameter tensor.DType) (Arg, error) {
	if a.Typed && a.Type != parameter || !parameter.Holds(a.Value) {
		return a, fmt.Errorf("%s is the %s %v, and the parameter is of type %s", a.Text, a.Type, a.Value, parameter)
	}
	a.Type, a.Typed = parameter, true
	return a, nil
}

// Macros lists the defines as NAME=VALUE, in a fixed order. A boolean is 1 or 0, which both C and #if understand.
func (p *Program) Macros() (macros []string) {
	for _, name := range slices.Sorted(maps.Keys(p.Defines)) {
		text := p.Defines[name].String()
		if yes, ok := p.Defines[name].Value().(bool); ok {
			text = map[bool]string{true: "1", false: "0"}[yes]
		}
		macros = append(macros, name+"="+text)
	}
	return macros
}
