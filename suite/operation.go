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

func ownOperations(target *operations) reader {
	return newReader(mapOf(new(operation).reader().schema), func(f field) error {
		fields, err := fieldsOf(f.value, "operations")
		*target = operations{}
		for _, f := range fields {
			if f.key.Value == job.CommandOp {
				return errorAt(f.key, "an operation cannot be called %s", job.CommandOp)
			}
			o := new(operation)
			if err := cmp.Or(checkName(f.key), o.reader().read(f)); err != nil {
				return err
			}
			(*target)[f.key.Value] = o
		}
		return err
	})
}

func (o *operation) reader() reader {
	return mapping("an operation", keys{
		"inputs":    tensors(&o.Inputs, "fill").doc("The tensors that a kernel reads, by name."),
		"outputs":   tensors(&o.Outputs, "tolerance").doc("The tensors that it writes, which are checked."),
		"params":    literals(&o.params).doc("Defaults for the cases' parameters."),
		"flops":     text(&o.FLOPs).doc("Formula for the arithmetic of one iteration."),
		"bytes":     text(&o.Bytes).doc("Formula for the bytes that one iteration moves."),
		"tolerance": tolerance(&o.Tolerance).doc("How far any output may be from the reference."),
		"reference": helper("the reference", &o.Reference).doc("The function that gives the right answer, in float64."),
		"generator": helper("the generator", &o.Generator).doc("A function that makes the inputs."),
		"module":    sourcePath(&o.Module).doc("A PyTorch file that brings its own inputs and reference."),
	}).rejoined().then(o.complete)
}

// complete checks o, and fills in what its outputs take from its inputs.
func (o *operation) complete(f field) error {
	switch declares := len(o.Inputs)+len(o.Outputs) > 0 || o.Reference != nil || o.Generator != nil; {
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
			return errorAt(node, `the tensor %s needs a "shape"; [] is a single number`, t.Name)
		}
	}
	return nil
}

// maxTensors is the most that any device binds to one launch, with room to spare.
const maxTensors = 64

// tensors reads named tensors, which have a shape, a type and the given further keys.
func tensors(target *[]job.Tensor, further ...string) reader {
	return newReader(variablesOf(anyOf(tensorReader(new(job.Tensor), further).schema, schema{"type": "null"})), func(f field) error {
		fields, err := variables(f)
		if len(fields) > maxTensors {
			return errorAt(f.key, "%s has more than the limit of %d tensors", f.key.Value, maxTensors)
		}
		for _, f := range fields {
			t := job.Tensor{Name: f.key.Value}
			if f.value.Tag != "!!null" {
				err = cmp.Or(err, tensorReader(&t, further).read(f))
			}
			*target = append(*target, t)
		}
		return err
	})
}

func tensorReader(t *job.Tensor, further []string) reader {
	k := keys{
		"shape":     shape(&t.Shape).doc("A formula for each dimension, or [] for a single number."),
		"dtype":     dtype(&t.DType).doc("Its type. The default is the job's."),
		"fill":      text(&t.Fill).doc("How its values are drawn, such as normal(0, 3)."),
		"tolerance": tolerance(&t.Tolerance).doc("How far this output may be from the reference."),
	}
	maps.DeleteFunc(k, func(key string, _ reader) bool {
		return key != "shape" && key != "dtype" && !slices.Contains(further, key)
	})
	return mapping("the tensor "+t.Name, k).rejoined()
}

func shape(target *[]string) reader {
	dimensions := formulas(target)
	return newReader(anyOf(dimensions.schema, schema{"type": "array", "maxItems": 0}), func(f field) error {
		if len(itemsOf(f.value)) == 0 {
			*target = []string{"1"}
			return nil
		}
		return dimensions.read(f)
	})
}

func dtype(target *string) reader {
	return newReader(schema{"enum": append(slices.Clone(tensor.Names()), "fp8")}, func(f field) error {
		if f.value.Value == "fp8" {
			*target = string(tensor.F8E4M3)
			return nil
		}
		return oneOf(target, tensor.Names()).read(f)
	})
}

func tolerance(target *job.Tolerance) reader {
	return shortOrLong(positive(&target.Relative), mapping("tolerance", keys{
		"relative": positive(&target.Relative).doc("The error allowed, as a share of the reference."),
		"absolute": positive(&target.Absolute).doc("The error allowed, whatever the reference's size."),
	})).then(func(f field) error {
		if target.Relative >= 1 {
			return errorAt(f.key, "a relative tolerance of 1 or more would pass an output of zeros")
		}
		return nil
	})
}

func literals(target *job.Defines) reader {
	return newReader(variablesOf(scalarSchema()), func(f field) error {
		fields, err := variables(f)
		*target = job.Defines{}
		for _, f := range fields {
			var value job.Literal
			err = cmp.Or(err, literal(&value).read(f))
			(*target)[f.key.Value] = value
		}
		return err
	}).rejoined()
}

func literal(target *job.Literal) reader {
	return newReader(scalarSchema(), func(f field) error {
		var value any
		if err := scalar(&value, "a number, true, false or a word").read(f); err != nil {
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
			value = f.value.Value
			if strings.ContainsAny(f.value.Value, "\x00\r\n") {
				return errorAt(f.value, "%s must be on one line", f.key.Value)
			}
		}
		*target = job.LiteralOf(value)
		return nil
	})
}

func formulas(target *[]string) reader { return listOf(target, text).rejoined() }

// rejoined is r for a value that may hold formulas with commas.
func (r reader) rejoined() reader {
	// To an editor, the end of such a formula is a key without a value.
	delete(r.schema, "propertyNames")
	r.schema["patternProperties"] = map[string]schema{`\)`: {"type": "null"}}
	return newReader(r.schema, func(f field) error { return r.read(field{f.key, rejoinBrackets(f.value)}) })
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
			i++
			if node.Kind == yaml.MappingNode {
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
