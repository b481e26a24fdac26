package op

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/formula"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Declared is an operation that a suite file defines, at one case. Its answers come from the user's reference, which
// package reference runs. If it is a module, it has no tensors until that has been imported.
type Declared struct {
	*job.Operation
	params  job.Defines
	values  formula.Values
	tensors []tensor.Tensor
	work    job.Work
}

func parseDeclared(spec job.Spec) (Operation, error) {
	d := &Declared{Operation: spec.Operation, values: formula.Values{}}
	if err := json.Unmarshal(spec.Params, &d.params); err != nil {
		return nil, fmt.Errorf("parameters of %s: %w", spec.Op, err)
	}
	for name, literal := range d.params {
		d.values[name] = literal.Value()
	}
	return d, d.Normalize(tensor.DType(spec.DType))
}

// Params are the case's.
func (d *Declared) Params() job.Defines { return d.params }

// MarshalJSON gives the parameters, as a built-in operation's struct does.
func (d *Declared) MarshalJSON() ([]byte, error) { return json.Marshal(d.params) }

// Normalize implements Operation.
func (d *Declared) Normalize(dtype tensor.DType) error {
	d.tensors, d.work = nil, job.Work{}
	for _, declaration := range d.Inputs {
		t, err := Shape(declaration, d.values, dtype, tensor.Input)
		if err != nil {
			return err
		}
		if t.Fill, err = parseFill(declaration.Fill, d.values, t.DType); err != nil {
			return fmt.Errorf("the fill of %s: %w", t.Name, err)
		}
		d.tensors, d.work.Bytes = append(d.tensors, t), d.work.Bytes+float64(t.Size())
	}
	for _, declaration := range d.Outputs {
		t, err := Shape(declaration, d.values, dtype, tensor.Output)
		if err != nil {
			return err
		}
		d.work.Bytes += float64(t.Size())
		switch i := slices.IndexFunc(d.tensors, func(input tensor.Tensor) bool { return input.Name == t.Name }); {
		case i < 0:
			d.tensors = append(d.tensors, t)
		case t.DType != d.tensors[i].DType || !slices.Equal(t.Dims, d.tensors[i].Dims):
			return fmt.Errorf("%s is updated in place, so it needs one shape and type as an input and as an output", t.Name)
		default:
			d.tensors[i].Role = tensor.InPlace
		}
	}
	return cmp.Or(d.count("flops", d.FLOPs, &d.work.FLOPs), d.count("bytes", d.Bytes, &d.work.Bytes))
}

func (d *Declared) count(what, text string, amount *float64) (err error) {
	if text == "" {
		return nil
	}
	if *amount, err = formula.Number(text, d.values); err == nil && *amount < 0 {
		err = fmt.Errorf("%s is below zero", text)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

// Shape works out a declaration. dtype is the job's.
func Shape(declaration job.Tensor, values formula.Values, dtype tensor.DType, role tensor.Role) (tensor.Tensor, error) {
	t := tensor.Tensor{Name: declaration.Name, DType: cmp.Or(tensor.DType(declaration.DType), dtype), Role: role, Verbatim: true}
	if _, taken := values[t.Name]; taken {
		return t, fmt.Errorf("%s names both a tensor and a number", t.Name)
	}
	var dimensions []dimension
	last := dimension{"its size", 1}
	for _, text := range declaration.Shape {
		size, err := formula.Count(text, values, 1)
		if err != nil {
			return t, fmt.Errorf("the shape of %s: %w", t.Name, err)
		}
		last = dimension{text, size}
		t.Dims, dimensions = append(t.Dims, size), append(dimensions, last)
	}
	if err := cmp.Or(requireDimensions(dimensions...), requireMultiple(last, t.DType.BlockLen())); err != nil {
		return t, fmt.Errorf("the shape of %s, in %s: %w", t.Name, t.DType, err)
	}
	return t, nil
}

// parseFill reads a call such as "normal(0, 1/sqrt(k))".
func parseFill(text string, values formula.Values, dtype tensor.DType) (tensor.Fill, error) {
	if lowest, highest := dtype.Range(); text == "" && dtype.IsInteger() {
		// Small enough that sums of products do not overflow.
		return tensor.Fill{Kind: tensor.Integers, A: max(lowest, -128), B: min(highest, 255) + 1}, nil
	}
	name, arguments := formula.SplitCall(cmp.Or(text, "normal"))
	var numbers []float64
	for _, argument := range arguments {
		x, err := formula.Number(argument, values)
		if err != nil {
			return tensor.Fill{}, err
		}
		numbers = append(numbers, x)
	}
	var fill tensor.Fill
	switch kind := tensor.FillKind(name); fmt.Sprint(name, len(numbers)) {
	case "normal0", "uniform0":
		fill = tensor.Fill{Kind: kind, B: 1}
	case "normal2", "uniform2", "integers2":
		fill = tensor.Fill{Kind: kind, A: numbers[0], B: numbers[1]}
	case "indices1":
		fill = tensor.Fill{Kind: tensor.Integers, B: numbers[0]}
	case "constant1":
		fill = tensor.Fill{Kind: kind, A: numbers[0]}
	case "zeros0":
		fill = tensor.Fill{Kind: tensor.Constant}
	default:
		return fill, errors.New("write normal(MEAN, DEVIATION), uniform(LOW, HIGH), integers(LOW, HIGH), indices(N), constant(X) or zeros")
	}
	return fill, fill.Check(dtype)
}

// Work implements Operation.
func (d *Declared) Work(tensor.DType) job.Work { return d.work }

// Declare implements Operation.
func (d *Declared) Declare(set *tensor.Set, _ tensor.DType) Problem {
	for _, t := range d.tensors {
		set.Add(&t)
	}
	return d
}

// Expect implements Problem, with nothing, which no kernel can pass.
func (d *Declared) Expect(*rand.Rand) []Expectation { return nil }

// meaning is what a series' definition holds of the operation. It leaves out how formulas are spelt, where files lie,
// and tolerances, which a comparison must see loosened. The code of the reference counts through Conditions.Reference.
func (d *Declared) meaning() string {
	var text strings.Builder
	for _, t := range d.tensors {
		fmt.Fprintf(&text, "%s %s %d role %d %s(%v, %v); ", t.Name, t.DType, t.Dims, t.Role, t.Fill.Kind, t.Fill.A, t.Fill.B)
	}
	fmt.Fprintf(&text, "%v flops %v bytes", d.work.FLOPs, d.work.Bytes)
	for _, k := range []*job.Kernel{d.Reference, d.Generator} {
		if k != nil {
			fmt.Fprintf(&text, "; %s", k.Launches[0].Entry)
			for _, name := range slices.Sorted(maps.Keys(k.Defines)) {
				fmt.Fprintf(&text, " %s=%s", name, k.Defines[name])
			}
		}
	}
	return text.String()
}
