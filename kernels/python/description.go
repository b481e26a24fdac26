package python

import (
	"fmt"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// description is all that the host is told of its job.
type description struct {
	// launcher starts the interpreter in a profiler's pass.
	launcher []string

	Role      string `json:"role"`
	Framework string `json:"framework"`
	Backend   string `json:"backend"`
	Device    int    `json:"device"`

	Source   string      `json:"source"`
	Include  []string    `json:"include"`
	Defines  job.Defines `json:"defines"`
	Launches []launch    `json:"launches"`
	Module   *module     `json:"module"`

	Tensors []sharedTensor `json:"tensors"`
	// Inputs are what an entry without args takes, and Outputs what it returns, in order.
	Inputs  []string `json:"inputs"`
	Outputs []string `json:"outputs"`

	Cold        bool `json:"cold"`
	Synchronous bool `json:"synchronous"`
}

type launch struct {
	Entry string     `json:"entry"`
	Args  []argument `json:"args"`
	Grid  []int      `json:"grid"`
}

type argument struct {
	Text   string      `json:"text"`
	Tensor string      `json:"tensor"`
	Value  job.Literal `json:"value,omitempty"`
}

type module struct {
	File   string       `json:"file"`
	Params job.Defines  `json:"params"`
	DType  tensor.DType `json:"dtype"`
}

type sharedTensor struct {
	Name     string       `json:"name"`
	DType    tensor.DType `json:"dtype"`
	Shape    []int        `json:"shape"`
	Input    bool         `json:"input"`
	InPlace  bool         `json:"in_place"`
	Optional bool         `json:"optional"`
	// The data starts at Offset in a file of Region bytes.
	Offset int `json:"offset"`
	Region int `json:"region"`
}

func describeTensor(t *tensor.Tensor) sharedTensor {
	region, offset := t.Fenced()
	s := sharedTensor{t.Name, t.DType, append([]int{}, t.Dims...), t.IsInput(), t.Role == tensor.InPlace, t.Optional, offset, len(region)}
	if t.DType.IsQuantized() {
		last := len(s.Shape) - 1
		s.DType, s.Shape[last] = tensor.U8, t.DType.Bytes(s.Shape[last])
	}
	return s
}

func describeModule(d *op.Declared, dtype tensor.DType) *module {
	m := &module{d.Module, d.Params(), dtype}
	if m.Params == nil {
		m.Params = job.Defines{}
	}
	return m
}

func describeLaunch(l backend.Launch, backendName string) (launch, error) {
	const widestLaterAxis = 65535
	described := launch{Entry: l.Entry}
	switch {
	case l.Block[0] > 0 || l.Cluster[0] > 0 || l.SharedBytes > 0 || len(l.Constants) > 0:
		return described, fmt.Errorf("%s is Python, so it has no block, cluster, shared_bytes or constants; Triton takes num_warps among its defines", l.Entry)
	case l.Grid[0] > 0 && backendName != backend.CUDA:
		return described, fmt.Errorf("%s has a grid, which in Python only a Triton kernel on CUDA has", l.Entry)
	case max(l.Grid[1], l.Grid[2]) > widestLaterAxis:
		return described, fmt.Errorf("the grid of %s is %v, and its second and third axes can be at most %d", l.Entry, l.Grid, widestLaterAxis)
	case l.Grid[0] > 0:
		described.Grid = l.Grid[:]
	}
	for _, a := range l.Args {
		arg := argument{Text: a.Text}
		switch {
		case a.Tensor != nil:
			arg.Tensor = a.Tensor.Name
		case a.Type == tensor.Bool:
			arg.Value = job.LiteralOf(a.Value != 0)
		case a.Type.IsInteger():
			arg.Value = job.LiteralOf(int(a.Value))
		default:
			arg.Value = job.LiteralOf(a.Value)
		}
		described.Args = append(described.Args, arg)
	}
	return described, nil
}

func inputsAndOutputs(task backend.Task) (inputs, outputs []string) {
	inputs, outputs = []string{}, []string{}
	for _, t := range task.Tensors.All() {
		// A generator gets its seed only if its args name it.
		if t.IsInput() && (task.Program.Role != backend.Generator || t.IsOutput()) {
			inputs = append(inputs, t.Name)
		}
		if t.IsOutput() {
			outputs = append(outputs, t.Name)
		}
	}
	// The set has a tensor that is updated in place among the inputs, wherever the suite has it among the outputs.
	if declared, ok := task.Problem.(*op.Declared); ok && task.Program.Role != backend.Generator {
		position := func(name string) int {
			return slices.IndexFunc(declared.Outputs, func(t job.Tensor) bool { return t.Name == name })
		}
		slices.SortStableFunc(outputs, func(a, b string) int { return position(a) - position(b) })
	}
	return inputs, outputs
}
