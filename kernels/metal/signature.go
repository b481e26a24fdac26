package metal

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/metal/mtl"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

type scalarType struct {
	dtype tensor.DType
	name  string
}

var scalarTypes = map[mtl.DataType]scalarType{
	mtl.Float: {tensor.F32, "float"}, mtl.Half: {tensor.F16, "half"}, mtl.BFloat: {tensor.BF16, "bfloat"}, mtl.Bool: {tensor.Bool, "bool"},
	mtl.Char: {tensor.I8, "char"}, mtl.UChar: {tensor.U8, "uchar"}, mtl.Short: {tensor.I16, "short"}, mtl.UShort: {tensor.U16, "ushort"},
	mtl.Int: {tensor.I32, "int"}, mtl.UInt: {tensor.U32, "uint"}, mtl.Long: {tensor.I64, "long"}, mtl.ULong: {tensor.U64, "ulong"},
}

// elementType is Metal's name for a type. It has none for fp8 and quantized blocks, which are bytes to it.
func elementType(dtype tensor.DType) string {
	for _, t := range scalarTypes {
		if t.dtype == dtype {
			return t.name
		}
	}
	if dtype == tensor.F64 {
		return "double"
	}
	return "uchar"
}

// specialize gives a kernel's function constants the values that the launch has under their names or indices.
func specialize(l *backend.Launch, constants []mtl.Constant) error {
	left := maps.Clone(l.Constants)
	var known, missing []string
	for i, c := range constants {
		index := strconv.Itoa(c.Index)
		known = append(known, c.Name+" ("+index+")")
		key := c.Name
		if _, named := left[key]; !named {
			key = index
		}
		value, given := left[key]
		delete(left, key)
		scalar, isScalar := scalarTypes[c.Type]
		switch {
		case !given && c.Required:
			missing = append(missing, known[i])
		case given && !isScalar:
			return fmt.Errorf("the function constant %s is a vector, and only numbers can be given", c.Name)
		case given:
			converted, err := value.As(scalar.dtype)
			if err != nil {
				return fmt.Errorf("the function constant %s: %w", c.Name, err)
			}
			constants[i].Value = converted.Bytes()
		}
	}
	if len(left) > 0 {
		return fmt.Errorf("it uses no function constant %s, or that is given twice; it uses %s",
			slices.Min(slices.Collect(maps.Keys(left))), cmp.Or(strings.Join(known, ", "), "none"))
	}
	if missing != nil {
		return fmt.Errorf(`"constants" needs a value for %s`, strings.Join(missing, ", "))
	}
	return nil
}

// threadgroupAlignment is what a length of threadgroup memory must be a multiple of.
const threadgroupAlignment = 16

// bind holds a declared launch against its pipeline. operands has a place for each argument.
func (d *device) bind(l launch, pipeline *mtl.Pipeline, operands []binding) (dispatch, error) {
	declared := l.declared
	bound := dispatch{
		launch: l, pipeline: pipeline, grid: declared.Grid, block: declared.Block, bindings: make([]binding, len(operands)),
		sharedBytes: round.Pieces(declared.SharedBytes, threadgroupAlignment) * threadgroupAlignment,
	}
	if err := checkCount(declared, pipeline.Buffers); err != nil {
		return bound, err
	}
	for _, p := range pipeline.Buffers {
		if p.Index >= len(operands) || !p.Used {
			continue
		}
		var err error
		if bound.bindings[p.Index], err = bindArgument(declared.Args[p.Index], p, operands[p.Index]); err != nil {
			return bound, fmt.Errorf("the parameter %s [[buffer(%d)]]: %w", p.Name, p.Index, err)
		}
	}
	for _, p := range pipeline.Threadgroup {
		if p.Used && p.Index > 0 {
			return bound, fmt.Errorf("the parameter %s is [[threadgroup(%d)]], and shared_bytes sizes only [[threadgroup(0)]]", p.Name, p.Index)
		}
	}
	if threads := float64(declared.Block[0]) * float64(declared.Block[1]) * float64(declared.Block[2]); threads > float64(pipeline.MaxThreads) {
		return bound, fmt.Errorf("a block of %.0f threads is past this kernel's limit of %d", threads, pipeline.MaxThreads)
	}
	if needed, limit := pipeline.StaticMemory+bound.sharedBytes, d.gpu.ThreadgroupMemory(); needed > limit {
		return bound, fmt.Errorf("%d bytes of threadgroup memory, %d of them its own variables, is past the GPU's limit of %d", needed, pipeline.StaticMemory, limit)
	}
	if i := slices.IndexFunc(pipeline.Threadgroup, func(p mtl.Parameter) bool { return p.Used }); i >= 0 && bound.sharedBytes == 0 {
		return bound, fmt.Errorf(`the parameter %s is threadgroup memory, and needs "shared_bytes"`, pipeline.Threadgroup[i].Name)
	}
	return bound, nil
}

// checkCount lets the arguments stop short of parameters that the kernel does not use.
func checkCount(l *backend.Launch, buffers []mtl.Parameter) error {
	var names []string
	fewest, most := 0, 0
	for _, p := range buffers {
		names, most = append(names, fmt.Sprintf("%s [[buffer(%d)]]", p.Name, p.Index)), max(most, p.Index+1)
		if p.Used {
			fewest = max(fewest, p.Index+1)
		}
	}
	if len(l.Args) < fewest || len(l.Args) > most {
		return fmt.Errorf("it takes %d arguments (%s), and args has %d", most, strings.Join(names, ", "), len(l.Args))
	}
	return nil
}

func bindArgument(arg backend.Arg, p mtl.Parameter, operand binding) (binding, error) {
	scalar, isScalar := scalarTypes[p.Type]
	if arg.Tensor != nil {
		// Vectors, structs, bytes and unsigned words are usual ways to read any data.
		given := arg.Tensor.DType
		isFloat := func(dtype tensor.DType) bool { return slices.Contains(tensor.Floats, dtype) }
		confused := isFloat(scalar.dtype) || isFloat(given) && (p.Type == mtl.Int || p.Type == mtl.Long) ||
			given == tensor.I32 && p.Type == mtl.Long || given == tensor.I64 && p.Type == mtl.Int
		if confused && given != scalar.dtype && !given.IsQuantized() && arg.Tensor.Role != tensor.Scratch {
			return operand, fmt.Errorf("it is of type %s, and %s is a tensor of %s", scalar.name, arg.Text, given)
		}
		return operand, nil
	}
	switch {
	case p.Writable:
		return operand, fmt.Errorf("it is memory that the kernel may write, and %s is a number", arg.Text)
	case !isScalar:
		return operand, errors.New("it is a struct, a vector or an array, so it needs a tensor, and " + arg.Text + " is a number")
	}
	converted, err := arg.As(scalar.dtype)
	if err != nil {
		return operand, err
	}
	return binding{bytes: converted.Bytes()}, nil
}
