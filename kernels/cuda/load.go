package cuda

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Load implements backend.Device.
func (d *device) Load(task backend.Task) (backend.Plan, error) {
	p := new(program)
	if err := d.writeCalls(p, task.Program); err != nil {
		return backend.Plan{}, err
	}
	return d.accept(p, task)
}

// writeCalls gives p a step for each launch, and finds the mistakes that need no compiler.
func (d *device) writeCalls(p *program, code *backend.Program) error {
	if !slices.Contains([]string{"", pathNVRTC, pathNVCC}, code.Compiler) {
		return fmt.Errorf("a CUDA kernel's compiler is %s or %s, not %q", pathNVRTC, pathNVCC, code.Compiler)
	}
	for _, source := range code.Sources {
		if slices.Contains([]string{".a", ".o", ".so"}, path.Ext(source)) {
			return fmt.Errorf("%s is no source: a library for a host entry goes in the flags, with compiler: %s", source, pathNVCC)
		}
	}
	shared := &sharedModule{Program: code}
	for i, l := range code.Launches {
		switch err := d.requireWithinLimits(shapeOf(l)); {
		case isHostCall(l) && (code.Compiler != pathNVCC || l.SharedBytes > 0 || l.Cluster[0] > 0):
			return fmt.Errorf("%s has no grid, so it is a host function: that takes compiler: %s, and no shared_bytes or cluster", l.Entry, pathNVCC)
		case len(l.Constants) > 0:
			return fmt.Errorf("%s: constants are Metal's; in CUDA, use defines or a template's arguments", l.Entry)
		case err != nil:
			return fmt.Errorf("%s: %w", l.Entry, err)
		}
		p.steps, p.onHost = append(p.steps, call{shared, l, i}), p.onHost || isHostCall(l)
	}
	return nil
}

func shapeOf(l backend.Launch) driver.Shape {
	return driver.Shape{Grid: l.Grid, Block: l.Block, Cluster: l.Cluster, SharedBytes: l.SharedBytes}
}

// sharedModule is the code of all launches of a program. The kernel owns it, so its __device__ variables start anew for each job.
type sharedModule struct {
	*backend.Program
	module *module
}

func (s *sharedModule) get(k *kernel) (*module, error) {
	if s.module != nil {
		return s.module, nil
	}
	m, err := k.device.compile(s.Program)
	if err != nil {
		return nil, err
	}
	s.module = m
	k.onRelease(func() error {
		s.module = nil
		return m.unload(k.context)
	})
	if k.isUsers() {
		k.path, k.toolchain = m.Compiler, m.Compiler+" "+m.Version
	}
	return m, nil
}

// call is the step for one of a program's launches.
type call struct {
	shared *sharedModule
	backend.Launch
	index int
}

func (c call) bind(k *kernel) (func() error, error) {
	m, err := c.shared.get(k)
	if err != nil {
		return nil, err
	}
	signature := m.code.Variable(fmt.Sprintf(signatureSymbol, c.index))
	if len(signature) == 0 {
		return nil, fmt.Errorf("the compiler's output does not describe %s: take flags such as -rdc and -dlto out", c.Entry)
	}
	values, err := c.values(signature[1:])
	if err != nil {
		return nil, err
	}
	if isHostCall(c.Launch) {
		return c.bindHost(k, m, values)
	}
	// Each pass of nvcc gives an anonymous namespace another symbol.
	symbols := m.code.Kernels()
	at := slices.IndexFunc(symbols, func(symbol string) bool { return demangle.Filter(symbol) == demangle.Filter(m.Symbols[c.Entry]) })
	if at < 0 {
		return nil, fmt.Errorf("%s has a grid, but is not a __global__ function", c.Entry)
	}
	f, err := k.device.function(m, symbols[at], c.Entry, shapeOf(c.Launch))
	if err != nil {
		return nil, err
	}
	return k.launcher(f, values)
}

// parameter is a type of an entry's parameter, in the code of probe.cuh.
type parameter byte

const (
	pointerBit      parameter = 128
	streamParameter           = pointerBit | 14
)

var parameterTypes = []tensor.DType{
	"", tensor.Bool, tensor.I8, tensor.U8, tensor.I16, tensor.U16, tensor.I32, tensor.U32, tensor.I64, tensor.U64,
	tensor.F16, tensor.BF16, tensor.F32, tensor.F64,
}

// dtype is that of the number, or of what the pointer points to. It is empty for any other type.
func (p parameter) dtype() tensor.DType {
	if index := int(p &^ pointerBit); index < len(parameterTypes) {
		return parameterTypes[index]
	}
	return ""
}

func (p parameter) String() string {
	switch {
	case p == streamParameter:
		return "stream"
	case p&pointerBit != 0 && p.dtype() == "":
		return "pointer"
	case p&pointerBit != 0:
		return string(p.dtype()) + "*"
	case p.dtype() == "":
		return "struct"
	}
	return string(p.dtype())
}

// values holds the arguments against the entry's signature, and gives each as the entry takes it.
func (c call) values(signature []byte) ([]any, error) {
	var stream []any
	if last := len(signature) - 1; isHostCall(c.Launch) && last >= 0 && parameter(signature[last]) == streamParameter {
		signature, stream = signature[:last], []any{driver.Pointer(driver.ThreadStream)}
	}
	if len(signature) != len(c.Args) {
		var taken, given []string
		for _, code := range signature {
			taken = append(taken, parameter(code).String())
		}
		for _, arg := range c.Args {
			given = append(given, arg.Text)
		}
		return nil, fmt.Errorf("%s takes %d arguments (%s), and is given %d (%s)", c.Entry, len(taken), strings.Join(taken, ", "), len(given), strings.Join(given, ", "))
	}
	values := make([]any, len(c.Args))
	for i, arg := range c.Args {
		var err error
		if values[i], err = parameter(signature[i]).take(arg); err != nil {
			return nil, fmt.Errorf("argument %d of %s: %w", i+1, c.Entry, err)
		}
	}
	return append(values, stream...), nil
}

func (p parameter) take(arg backend.Arg) (any, error) {
	switch t, isPointer := arg.Tensor, p&pointerBit != 0; {
	case p == streamParameter || !isPointer && p.dtype() == "":
		return nil, fmt.Errorf("the parameter is a %s, and a suite gives only tensors and numbers; a host entry can make the rest", p)
	case t == nil && isPointer:
		return nil, fmt.Errorf("%s is a number, and the parameter is of type %s", arg.Text, p)
	case t == nil:
		converted, err := arg.As(p.dtype())
		if err != nil {
			return nil, err
		}
		return converted.Bytes(), nil
	case !isPointer:
		return nil, fmt.Errorf("%s is a tensor, and the parameter is a number of type %s", arg.Text, p)
	case t.Role != tensor.Scratch && misreads(p.dtype(), t.DType):
		return nil, fmt.Errorf("%s is a tensor of %s, and the parameter is of type %s", arg.Text, t.DType, p)
	default:
		return gpu.Start(t), nil
	}
}

// misreads is true of a pointer that is surely of the wrong type. Kernels do take any tensor as vectors, bytes or unsigned words.
func misreads(pointer, data tensor.DType) bool {
	if pointer == data || pointer == "" || data.IsQuantized() {
		return false
	}
	wide := func(d tensor.DType) bool { return d == tensor.I32 || d == tensor.I64 }
	return !pointer.IsInteger() || wide(pointer) && wide(data)
}
