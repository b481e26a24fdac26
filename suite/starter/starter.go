// Package starter reads a kernel's source as text. From it, "kfarm init" guesses a first suite file
// and a reference, and "kfarm validate" finds entries and arguments that cannot be right.
package starter

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Start is a first suite for a kernel.
type Start struct {
	Suite string
	// Reference is the content of ReferenceFile. Both are empty for an operation that has its own.
	ReferenceFile, Reference string
	// Next is what the user has to do or to know.
	Next string
}

// Plain is a suite that runs as it is, so that the first run shows the whole path before anything is edited.
func Plain(project string) Start {
	return Start{Suite: heading(project) + `# build: make bench        # once for each machine and content, never while timing
benchmarks:
  # "kfarm init kernel.c" starts from a kernel of your own instead. It also takes .cpp, .cu, .metal and .py.
  - name: example
    op: matmul
    params: {m: 256, n: 256, k: 256}

  # A program that measures itself. Its output's format is detected.
  # - name: attention
  #   check: ./test        # must pass before any time counts
  #   command: ./bench --benchmark_format=json
`}
}

func heading(project string) string {
	return "# \"kfarm validate\" checks this file, \"kfarm bench\" runs it here, and \"kfarm run\" on the farm.\nproject: " + strconv.Quote(project) + "\nsuite: mine\n"
}

// From guesses a suite for the kernel in file, whose path starts at the suite file.
func From(project, file, source string) (Start, error) {
	if isPython(file) && strings.Contains(source, "def get_inputs") {
		return fromModule(project, file, source), nil
	}
	entry, found := entryOf(file, source)
	if !found {
		return Start{}, fmt.Errorf("found no kernel in %s: it needs a function that takes tensors, and in C, CUDA or Metal returns void", file)
	}
	d := &draft{function: entry, file: file, source: source}
	if isPython(file) {
		d.readPython()
	} else {
		d.readCompiled()
	}
	d.Suite = heading(project) + d.operation + fmt.Sprintf(`benchmarks:
  - name: %s
    op: %s
    cases:
      first: {%s}
    kernels:
      mine:
        source: %q
        entry: %[1]s
`, d.name, d.op, strings.Join(d.params, ", "), file)
	for _, line := range d.keys {
		d.Suite += "        " + line + "\n"
	}
	return d.Start, nil
}

// entryOf takes the function that is named like the file, or else the last, since helpers come first.
func entryOf(file, source string) (function, bool) {
	candidates := slices.DeleteFunc(functionsIn(file, source), func(f function) bool {
		switch path.Ext(file) {
		case ".py":
			return strings.Contains(f.prefix, "triton.") || strings.HasPrefix(f.name, "_") || len(f.parameters) == 0
		case ".cu":
			return !strings.Contains(f.prefix, "__global__")
		case ".metal":
			return !strings.Contains(f.prefix, "kernel")
		default:
			return strings.Contains(f.prefix, "static") || !slices.ContainsFunc(f.parameters, parameter.isPointer)
		}
	})
	if len(candidates) == 0 {
		return function{}, false
	}
	if i := slices.IndexFunc(candidates, func(f function) bool { return f.name+path.Ext(file) == path.Base(file) }); i >= 0 {
		return candidates[i], true
	}
	return candidates[len(candidates)-1], true
}

// draft is a Start in the making.
type draft struct {
	Start
	function
	file, source string
	// op names the operation, and operation is the YAML that defines it, if it is not built in.
	op, operation string
	// params are the case's, and keys the kernel's further lines.
	params, keys []string
}

func (d *draft) defineOperation(inputs, outputs []string, reference string) {
	const indent = "\n      "
	d.op, d.operation = d.name, fmt.Sprintf(`operations:
  %s:
    # The shapes are guesses. Each axis is a formula over the case's parameters.
    inputs:%s
    outputs:%s
    # flops: 2*n         # gives TFLOPs
    reference: {source: %s, entry: %[1]s, %[5]s}
`, d.name, cmp.Or(strings.Join(slices.Insert(inputs, 0, ""), indent), " {}"), indent+strings.Join(outputs, indent), d.ReferenceFile, reference)
}

func (d *draft) explain(copied bool) {
	d.Next = d.ReferenceFile + " is where you say what the kernel should compute. Fill it in, and check the guessed shapes and launch"
	if copied {
		d.Next = d.ReferenceFile + " is a float64 copy of the kernel as it is today. It catches later mistakes, not present ones, so replace it with a plain version"
	}
}

func (d *draft) readPython() {
	framework := "numpy"
	for _, name := range []string{"torch", "mlx", "triton"} {
		if regexp.MustCompile(`(?m)^\s*(import|from) ` + name + `\b`).MatchString(d.source) {
			framework = name
		}
	}
	var names, inputs []string
	for _, p := range d.parameters {
		if !p.optional {
			names, inputs = append(names, p.name), append(inputs, p.name+": {shape: [n, n]}")
		}
	}
	d.params, d.keys, d.ReferenceFile = []string{"n: 512"}, []string{"framework: " + framework}, "reference.py"
	copied := framework == "numpy" || framework == "torch"
	if d.explain(copied); copied {
		d.Reference = "# A copy of " + path.Base(d.file) + ", which gets float64 inputs.\n" + d.source
	} else {
		framework = "numpy"
		d.Reference = fmt.Sprintf("def %s(%s):\n    raise NotImplementedError(\"return the right answer for these float64 NumPy arrays\")\n", d.name, strings.Join(names, ", "))
	}
	d.defineOperation(inputs, []string{"result: {shape: [n, n]}"}, "framework: "+framework)
}

func fromModule(project, file, source string) Start {
	entry := "Model"
	if strings.Contains(source, "class ModelNew") {
		entry = "ModelNew"
	}
	return Start{Next: "Model is the reference. Add your own classes or functions under kernels", Suite: heading(project) + fmt.Sprintf(`operations:
  model: {module: %q}
benchmarks:
  - name: model
    op: model
    kernels:
      mine: {source: %[1]q, entry: %s}
`, file, entry)}
}
