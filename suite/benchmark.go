package suite

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/program"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// benchmark is one entry of a suite: an operation over cases, dtypes and variants.
type benchmark struct {
	node             *yaml.Node
	template         Template
	variants, dtypes []string
	params, cases    *yaml.Node
	kernels          []*kernel
	// operation is nil for a built-in one.
	operation *operation
}

func (b *benchmark) keys(opNames []string) keys {
	t := &b.template
	timers := []string{string(job.TimerDevice), string(job.TimerWall), string(job.TimerNone)}
	return t.sharedKeys().and(keys{
		"name":          name(&t.Name).doc("Results are named CASE/NAME."),
		"op":            oneOf(&t.Op, opNames).required().doc("A built-in operation, or one of the suite's own."),
		"kernels":       ownKernels(&b.kernels).doc("Your own kernels, by the name of their variant."),
		"variants":      someOf(&b.variants, backend.Variants).doc("The built-in kernels to run. The default is tuned, or none beside your own."),
		"dtypes":        listOf(&b.dtypes, dtype).doc("The types that each case runs in. The default is f32."),
		"backends":      someOf(&t.Backends, kernels.Names()).doc("The back ends that it is meant for. The default is all."),
		"timer":         oneOf((*string)(&t.Timer), timers).doc("The clock to read. With none, answers are checked and not timed."),
		"cold":          boolean(&t.Cold).doc("Whether to flush the device's cache before each iteration."),
		"build_timeout": timeout(&t.Budget.BuildTimeout).doc("The time-out for compiling the kernel."),
		"twin":          twin(&t.Twin).doc("A second variant that is checked, timed and compared element by element."),
		"params":        later(&b.params, mapOf(scalarSchema())).doc("The operation's parameters, for all cases."),
		"cases":         later(&b.cases, mapOf(mapOf(scalarSchema())).with("minProperties", 1)).doc("Further parameters, by the name of their case."),
	})
}

func readBenchmark(node *yaml.Node, own operations) (*benchmark, error) {
	b := &benchmark{node: node, dtypes: []string{string(tensor.F32)}}
	t := &b.template
	t.Timer, t.Budget = job.TimerDevice, job.DefaultBudget()
	opNames := slices.Concat(slices.Sorted(maps.Keys(own)), op.Names())
	switch err := b.keys(opNames).read(node, "a benchmark"); {
	case err != nil:
		return nil, err
	case t.Op == "":
		return nil, errorAt(node, `the benchmark has no "op" (one of %s)`, strings.Join(opNames, ", "))
	case t.Name == "" && b.cases == nil:
		return nil, errorAt(node, `the benchmark needs a "name", or "cases"`)
	}
	b.operation = own[t.Op]
	if b.operation != nil {
		t.Operation = &b.operation.Operation
		if b.kernels == nil || b.variants != nil || t.Twin != nil {
			return nil, errorAt(node, `%s is the suite's own operation, so it needs "kernels", and has no built-in variants or twin`, t.Op)
		}
	}
	if b.variants == nil && b.kernels == nil {
		b.variants = []string{backend.Tuned}
	}
	for _, k := range b.kernels {
		if b.operation == nil && slices.Contains(backend.Variants, k.key.Value) {
			return nil, errorAt(k.key, "%s names a built-in kernel; give yours another name", k.key.Value)
		}
		if err := k.place(t.Backends, b.operation != nil && b.operation.Module != ""); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func twin(target **job.Twin) reader {
	t := new(job.Twin)
	return mapping("twin", keys{
		"variant": oneOf(&t.Variant, backend.Variants).required().doc("The built-in kernel to compare with."),
		"max_abs": positive(&t.MaxAbs).required().doc("The largest difference allowed in an element."),
	}).then(func(f field) error {
		if t.Variant == "" || t.MaxAbs == 0 {
			return errorAt(f.key, "twin needs a variant and a max_abs")
		}
		*target = t
		return nil
	})
}

// expand calls add for each job, named CASE/NAME.
func (b *benchmark) expand(add func(Template) error) error {
	shared, err := b.readParams(b.params, nil)
	if err != nil {
		return err
	}
	if b.cases == nil {
		return b.expandCase(b.node, b.template.Name, shared, add)
	}
	cases, err := fieldsOf(b.cases, "cases")
	if err != nil {
		return err
	}
	if len(cases) == 0 {
		return errorAt(b.cases, "cases is empty")
	}
	for _, c := range cases {
		params, err := b.readParams(c.value, shared)
		if err := cmp.Or(checkName(c.key), err); err != nil {
			return err
		}
		name := c.key.Value
		if b.template.Name != "" {
			name += "/" + b.template.Name
		}
		if err := b.expandCase(c.key, name, params, add); err != nil {
			return err
		}
	}
	return nil
}

func (b *benchmark) expandCase(node *yaml.Node, name string, params map[string]any, add func(Template) error) error {
	encoded, err := json.Marshal(params)
	if err != nil {
		return errorAt(node, "%s: %w", name, err)
	}
	var templates []Template
	for _, variant := range b.variants {
		t := b.template
		t.Variant = variant
		templates = append(templates, t)
	}
	for _, k := range b.kernels {
		t := b.template
		t.Variant, t.Kernel, t.Backends, t.Space = k.key.Value, &k.Kernel, k.backends, k.space
		templates = append(templates, t)
	}
	for _, dtype := range b.dtypes {
		for _, t := range templates {
			t.Name, t.DType, t.Params = name, dtype, encoded
			if err := define(&t); err != nil {
				return errorAt(node, "%s: %w", name, err)
			}
			if err := add(t); err != nil {
				return errorAt(node, "%s: %w", name, err)
			}
		}
	}
	return nil
}

func define(t *Template) error {
	if err := op.Define(&t.Spec); err != nil || t.Kernel == nil {
		return err
	}
	if encoded, _ := json.Marshal(t.Spec); len(encoded) > maxCommandBytes {
		return fmt.Errorf("the kernel %s and its operation are longer than the limit of %d KiB", t.Variant, maxCommandBytes>>10)
	}
	err := program.Check(t.Spec)
	if err != nil && t.Space.Given() {
		// A formula may need a define that only "tune" gives values.
		t.Kernel = new(*t.Kernel)
		t.Kernel.Defines = t.Space.first().With(t.Kernel.Defines)
		err = program.Check(t.Spec)
	}
	return cmp.Or(err, t.Space.check(t.Spec))
}

// readParams returns inherited overlaid with the parameters in node, each checked against the operation's own.
func (b *benchmark) readParams(node *yaml.Node, inherited map[string]any) (map[string]any, error) {
	params := map[string]any{}
	maps.Copy(params, inherited)
	if b.operation != nil && inherited == nil {
		for name, value := range b.operation.params {
			params[name] = value
		}
	}
	if node == nil {
		return params, nil
	}
	if b.operation != nil {
		var own job.Defines
		err := literals(&own).read(field{&yaml.Node{Value: "the parameters of " + b.template.Op}, node})
		for name, value := range own {
			params[name] = value
		}
		return params, err
	}
	op, err := op.Blank(b.template.Op)
	if err != nil {
		return nil, err
	}
	what, kinds := "the parameters of "+b.template.Op, parameterKinds(op)
	fields, err := fieldsOf(node, what)
	if err != nil {
		return nil, err
	}
	for _, f := range fields {
		kind, ok := kinds[f.key.Value]
		if !ok {
			return nil, unknownKey(f.key, what, slices.Collect(maps.Keys(kinds)))
		}
		if params[f.key.Value], err = readParam(f, kind); err != nil {
			return nil, err
		}
	}
	return params, nil
}

func parameterKinds(op op.Operation) map[string]reflect.Kind {
	kinds := map[string]reflect.Kind{}
	for _, f := range reflect.VisibleFields(reflect.TypeOf(op).Elem()) {
		if key, _, _ := strings.Cut(f.Tag.Get("json"), ","); key != "" {
			kinds[key] = f.Type.Kind()
		}
	}
	return kinds
}

// readParam refuses zero, which an operation would take to mean its default.
func readParam(f field, kind reflect.Kind) (any, error) {
	switch kind {
	case reflect.Int:
		var n int
		err := count(&n).read(f)
		return n, err
	case reflect.Float64:
		var x float64
		err := positive(&x).read(f)
		return x, err
	case reflect.Bool:
		var yes bool
		err := boolean(&yes).read(f)
		return yes, err
	case reflect.String:
		var value string
		err := text(&value).read(f)
		return value, err
	default:
		return nil, errors.New("no suite file can set " + f.key.Value)
	}
}
