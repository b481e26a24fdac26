// Package program turns a suite's description of a kernel into the launches of one case. It works out the formulas
// and finds the tensors, and needs no device and no file, so "kfarm validate" and the runner find the same mistakes.
package program

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/formula"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/shipped"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Case is what a kernel is resolved for.
type Case struct {
	Tensors *tensor.Set
	Params  formula.Values
	DType   tensor.DType
	// Defines replace the kernel's own.
	Defines job.Defines
}

// Resolve adds the kernel's scratch tensors to the case's, and returns its program, which has no Files yet.
func Resolve(k *job.Kernel, c Case) (*backend.Program, error) {
	p := &backend.Program{Sources: k.Sources, Include: k.Include, Flags: k.Flags, Compiler: k.Compiler, Framework: k.Framework, DType: c.DType}
	if shipped.Has(k) {
		if err := shipped.Check(k); err != nil {
			return nil, err
		}
		p.Role = backend.Peer
	}
	values, err := c.define(k, p)
	if err != nil {
		return nil, err
	}
	for _, declaration := range k.Scratch {
		t, err := op.Shape(declaration, values, c.DType, tensor.Scratch)
		if err != nil {
			return nil, err
		}
		if c.Tensors.Named(t.Name) != nil {
			return nil, fmt.Errorf("the scratch tensor %s has the name of another", t.Name)
		}
		c.Tensors.Add(&t)
	}
	for _, l := range k.Launches {
		launch, err := resolveLaunch(l, c.Tensors, values)
		if err != nil {
			return nil, err
		}
		if launch.Args == nil && (k.Framework == "" || launch.Grid[0] > 0) {
			for _, t := range c.Tensors.All() {
				launch.Args = append(launch.Args, backend.Arg{Text: t.Name, Tensor: t})
			}
		}
		p.Launches = append(p.Launches, launch)
	}
	for _, t := range c.Tensors.All() {
		// A Python function may yet return it.
		if t.Optional && k.Framework == "" && !slices.ContainsFunc(p.Launches, func(l backend.Launch) bool {
			return slices.ContainsFunc(l.Args, func(a backend.Arg) bool { return a.Tensor == t })
		}) {
			t.Role = tensor.Scratch
		}
	}
	return p, nil
}

// define gives p its defines, and returns them with the parameters. One that starts with "=" is a formula over the parameters.
func (c Case) define(k *job.Kernel, p *backend.Program) (formula.Values, error) {
	p.Defines = job.Defines{}
	maps.Copy(p.Defines, k.Defines)
	maps.Copy(p.Defines, c.Defines)
	values := formula.Values{}
	maps.Copy(values, c.Params)
	for _, name := range slices.Sorted(maps.Keys(p.Defines)) {
		text, isFormula := strings.CutPrefix(p.Defines[name].String(), "=")
		if _, taken := c.Params[name]; taken && text != name {
			return nil, fmt.Errorf("%s is both a parameter and a define", name)
		}
		if isFormula {
			value, err := evaluate(text, c.Params)
			if err != nil {
				return nil, fmt.Errorf("the define %s: %w", name, err)
			}
			p.Defines[name] = job.LiteralOf(value)
		}
		values[name] = p.Defines[name].Value()
	}
	return values, nil
}

// evaluate gives an int for a whole number, unless the formula is meant as a fraction.
func evaluate(text string, values formula.Values) (any, error) {
	f, err := formula.Parse(text)
	if err != nil {
		return nil, err
	}
	value, err := f.Evaluate(values)
	x, isNumber := value.(float64)
	switch {
	case err != nil || !isNumber:
		return value, err
	case !tensor.F64.Holds(x):
		return nil, fmt.Errorf("%s is %v", text, x)
	case math.Abs(x) <= 1<<53 && x == math.Trunc(x) && !f.Fractional(values):
		return int(x), nil
	}
	return x, nil
}

func resolveLaunch(l job.Launch, tensors *tensor.Set, values formula.Values) (backend.Launch, error) {
	launch := backend.Launch{Entry: l.Entry}
	for _, text := range l.Args {
		if t := tensors.Named(text); t != nil {
			launch.Args = append(launch.Args, backend.Arg{Text: text, Tensor: t})
			continue
		}
		arg, err := number(text, values)
		if err != nil {
			var names []string
			for _, t := range tensors.All() {
				names = append(names, t.Name)
			}
			return launch, fmt.Errorf("the args of %s: %w; the tensors are %s", l.Entry, err, strings.Join(names, ", "))
		}
		launch.Args = append(launch.Args, arg)
	}
	launch.Constants = map[string]backend.Arg{}
	for name, text := range l.Constants {
		var err error
		if launch.Constants[name], err = number(text, values); err != nil {
			return launch, fmt.Errorf("the constant %s: %w", name, err)
		}
	}
	var err error
	if launch.SharedBytes, err = formula.Count(cmp.Or(l.SharedBytes, "0"), values, 0); err != nil {
		return launch, fmt.Errorf("shared_bytes: %w", err)
	}
	return launch, cmp.Or(axes("grid", l.Grid, values, &launch.Grid), axes("block", l.Block, values, &launch.Block), axes("cluster", l.Cluster, values, &launch.Cluster))
}

func axes(what string, formulas []string, values formula.Values, sizes *[3]int) (err error) {
	if len(formulas) > len(sizes) {
		return fmt.Errorf("%s has at most %d axes", what, len(sizes))
	}
	if len(formulas) > 0 {
		*sizes = [3]int{1, 1, 1}
	}
	for i, text := range formulas {
		if sizes[i], err = formula.Count(text, values, 1); err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
	}
	return nil
}

// number reads a formula, which may be typed as in "i64(rows*cols)".
func number(text string, values formula.Values) (backend.Arg, error) {
	arg := backend.Arg{Text: text}
	if name, inner := formula.SplitCall(text); len(inner) == 1 && slices.Contains(tensor.Names(), name) && !tensor.DType(name).IsQuantized() {
		arg.Type, arg.Typed, text = tensor.DType(name), true, inner[0]
	}
	value, err := evaluate(text, values)
	switch value := value.(type) {
	case int:
		arg.Type, arg.Value = cmp.Or(arg.Type, tensor.I32), float64(value)
	case float64:
		arg.Type, arg.Value = cmp.Or(arg.Type, tensor.F32), value
	case bool:
		arg.Type, arg.Value = cmp.Or(arg.Type, tensor.Bool), map[bool]float64{true: 1}[value]
	default:
		return arg, cmp.Or(err, errors.New(text+" is not a number"))
	}
	if !arg.Type.Holds(arg.Value) {
		return arg, fmt.Errorf("%s is %v, which does not fit the type %s; give it a wider one, as in i64(n) or f64(x)", text, arg.Value, arg.Type)
	}
	return arg, nil
}
