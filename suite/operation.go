package suite

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// operation is an entry of "operations".
type operation struct {
	job.Operation
	// params are the defaults of its cases' parameters.
	params job.Defines
}

// operations are a suite's own, by name. One hides a built-in operation of the same name, so that new built-in ones break no suite.
type operations map[string]*operation

func (all operations) read(f field) error {
	fields, err := fieldsOf(f.value, "operations")
	for _, f := range fields {
		if f.key.Value == job.CommandOp {
			return errorAt(f.key, "an operation cannot be called %s", job.CommandOp)
		}
		o := new(operation)
		if err := cmp.Or(checkName(f.key), o.read(f)); err != nil {
			return err
		}
		all[f.key.Value] = o
	}
	return err
}

func (o *operation) read(f field) error {
	err := readMapping(rejoinBrackets(f.value), "an operation", map[string]reader{
		"inputs":    tensors(&o.Inputs, "fill"),
		"outputs":   tensors(&o.Outputs, "tolerance"),
		"params":    literals(&o.params),
		"flops":     text(&o.FLOPs),
		"bytes":     text(&o.Bytes),
		"tolerance": tolerance(&o.Tolerance),
		"reference": helper(&o.Reference),
		"generator": helper(&o.Generator),
		"module":    sourcePath(&o.Module),
	})
	switch declares := len(o.Inputs)+len(o.Outputs) > 0 || o.Reference != nil || o.Generator != nil; {
	case err != nil:
		return err
	case o.Module != "" && declares:
		return errorAt(f.key, "a module brings its own inputs, outputs and reference")
	case o.Module != "" && path.Ext(o.Module) != pythonExtension:
		return errorAt(f.key, "a module is a Python file, not %q", o.Module)
	case o.Module == "" && (len(o.Outputs) == 0 || o.Reference == nil):
		return errorAt(f.key, `the operation %s needs "outputs" and a "reference", or a PyTorch "module"`, f.key.Value)
	}
	for i := range o.Outputs {
		// A tensor that is updated in place need not be described twice.
		if j := slices.IndexFunc(o.Inputs, func(t job.Tensor) bool { return t.Name == o.Outputs[i].Name }); j >= 0 && o.Outputs[i].Shape == nil {
			o.Outputs[i].Shape, o.Outputs[i].DType = o.Inputs[j].Shape, cmp.Or(o.Outputs[i].DType, o.Inputs[j].DType)
		}
	}
	return requireShapes(f.key, slices.Concat(o.Inputs, o.Outputs))
}

func requireShapes(node *yaml.Node, all []job.Tensor) error {
	for _, t := range all {
		if t.Shape == nil {
			return errorAt(node, `the tensor %s needs a "shape"; [1] is a single number`, t.Name)
		}
	}
	return nil
}

// maxTensors is the most that any device binds to one launch, with room to spare.
const maxTensors = 64

// tensors reads named tensors, which have a shape, a type and the given further keys.
func tensors(target *[]job.Tensor, further ...string) reader {
	return func(f field) error {
		fields, err := variables(f)
		if len(fields) > maxTensors {
			return errorAt(f.key, "%s has more than the limit of %d tensors", f.key.Value, maxTensors)
		}
		for _, f := range fields {
			t := job.Tensor{Name: f.key.Value}
			readers := map[string]reader{"shape": formulas(&t.Shape), "dtype": dtype(&t.DType), "fill": text(&t.Fill), "tolerance": tolerance(&t.Tolerance)}
			maps.DeleteFunc(readers, func(key string, _ reader) bool {
				return key != "shape" && key != "dtype" && !slices.Contains(further, key)
			})
			if f.value.Tag != "!!null" {
				err = cmp.Or(err, readMapping(rejoinBrackets(f.value), "the tensor "+t.Name, readers))
			}
			*target = append(*target, t)
		}
		return err
	}
}

func dtype(target *string) reader {
	return func(f field) error {
		if f.value.Value == "fp8" {
			*target = string(tensor.F8E4M3)
			return nil
		}
		return oneOf(target, tensor.Names())(f)
	}
}

func tolerance(target *job.Tolerance) reader {
	return func(f field) error {
		read := positive(&target.Relative)
		if f.value.Kind == yaml.MappingNode {
			read = func(f field) error {
				return readMapping(f.value, "tolerance", map[string]reader{"relative": positive(&target.Relative), "absolute": positive(&target.Absolute)})
			}
		}
		if err := read(f); err != nil || target.Relative < 1 {
			return err
		}
		return errorAt(f.key, "a relative tolerance of 1 or more would pass an output of zeros")
	}
}

func literals(target *job.Defines) reader {
	return func(f field) error {
		fields, err := variables(field{f.key, rejoinBrackets(f.value)})
		*target = job.Defines{}
		for _, f := range fields {
			var value job.Literal
			err = cmp.Or(err, literal(&value)(f))
			(*target)[f.key.Value] = value
		}
		return err
	}
}

func literal(target *job.Literal) reader {
	return func(f field) error {
		var value any
		if err := scalar(&value, "a number, true, false or a word")(f); err != nil {
			return err
		}
		written := strings.TrimLeft(f.value.Value, "+-")
		switch x := value.(type) {
		case int, float64:
			// The YAML library would read 010 as 8, and 0128 as a fraction.
			if _, err := strconv.Atoi(written); err == nil && len(written) > 1 && written[0] == '0' {
				return errorAt(f.value, "write %s without leading zeros", f.value.Value)
			}
			if x, ok := x.(float64); ok && job.Finite(x) == nil {
				return errorAt(f.value, "%s must be finite", f.key.Value)
			}
		case bool:
		default:
			if value = f.value.Value; strings.ContainsAny(f.value.Value, "\x00\r\n") {
				return errorAt(f.value, "%s must be on one line", f.key.Value)
			}
		}
		*target = job.LiteralOf(value)
		return nil
	}
}

func formulas(target *[]string) reader {
	return func(f field) error { return listOf(target, text)(field{f.key, rejoinBrackets(f.value)}) }
}

// rejoinBrackets mends what YAML makes of [cdiv(n, 32)] and {fill: normal(0, 3)}, which it splits at every comma.
func rejoinBrackets(node *yaml.Node) *yaml.Node {
	if node.Style&yaml.FlowStyle == 0 {
		return node
	}
	joined := *node
	joined.Content = nil
	for i := 0; i < len(node.Content); i++ {
		item := *node.Content[i]
		for item.Style == 0 && strings.Count(item.Value, "(") > strings.Count(item.Value, ")") && i+1 < len(node.Content) {
			item.Value += ", " + node.Content[i+1].Value
			// In a mapping, the piece became a key without a value.
			if i++; node.Kind == yaml.MappingNode {
				i++
			}
		}
		joined.Content = append(joined.Content, &item)
	}
	if node.Kind == yaml.MappingNode && len(joined.Content)%2 != 0 {
		return node
	}
	return &joined
}

// listFiles tells each operation which of its files hold no kernel, since editing a kernel must not start new series.
func (all operations) listFiles(jobs []Template) {
	ofKernel := map[string]bool{}
	for _, t := range jobs {
		if t.Kernel != nil {
			for _, source := range t.Kernel.Sources {
				ofKernel[source] = true
			}
		}
	}
	for _, o := range all {
		o.Files = slices.DeleteFunc(operationSources(&o.Operation), func(source string) bool { return ofKernel[source] })
	}
}

func operationSources(o *job.Operation) (sources []string) {
	for _, k := range []*job.Kernel{o.Reference, o.Generator} {
		if k != nil {
			sources = append(sources, k.Sources...)
		}
	}
	if o.Module != "" {
		sources = append(sources, o.Module)
	}
	return sources
}

// Sources lists the files of the job's kernel and operation, by their paths from the suite file.
func (t *Template) Sources() (sources []string) {
	if t.Kernel != nil {
		sources = slices.Clone(t.Kernel.Sources)
	}
	if t.Operation != nil {
		sources = append(sources, operationSources(t.Operation)...)
	}
	return sources
}
