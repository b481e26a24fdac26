package starter

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// elementTypes gives the dtype of a word in a pointer's declaration, and a reference's type for it. The first that matches counts.
var elementTypes = []struct{ words, dtype, reference string }{
	{"half __half _Float16", "f16", "double"},
	{"bfloat __nv_bfloat16 __bf16", "bf16", "double"},
	{"double", "f64", "double"},
	{"int8_t", "i8", "int8_t"},
	{"uint8_t uchar", "u8", "uint8_t"},
	{"uint32_t uint unsigned", "u32", "uint32_t"},
	{"int64_t long", "i64", "int64_t"},
	{"int32_t int", "i32", "int32_t"},
}

func (p parameter) elementType() (dtype, reference string) {
	for _, t := range elementTypes {
		if p.has(strings.Fields(t.words)...) {
			return t.dtype, t.reference
		}
	}
	return "", "double"
}

// readCompiled takes each pointer for a tensor that spans all the sizes.
func (d *draft) readCompiled() {
	d.parameters = slices.DeleteFunc(d.parameters, parameter.isBuiltIn)
	var names, sizes []string
	var pointers []parameter
	for _, p := range d.parameters {
		switch names = append(names, p.name); {
		case p.isPointer():
			pointers = append(pointers, p)
		case p.has("float", "double", "half"):
			d.params = append(d.params, p.name+": 0.5")
		default:
			sizes = append(sizes, p.name)
		}
	}
	args := "args: [" + strings.Join(names, ", ") + "]"
	d.keys = append(d.keys, args)
	d.guessDefines()
	onGPU := slices.Contains([]string{".cu", ".metal"}, path.Ext(d.file))
	if slices.Equal(slices.Sorted(slices.Values(names)), strings.Fields("a b c k m n")) && !onGPU {
		d.op, d.params = "matmul", []string{"m: 192, n: 192, k: 512"}
		d.Next = "this is taken for the built-in matmul: c[m,n] = a[m,k] times the transpose of b[n,k]"
		return
	}
	switch {
	case len(sizes) == 0:
		sizes = []string{"n"}
	case onGPU && len(sizes) == 1 && sizes[0] != "n" && sizes[0] != "rows" && regexp.MustCompile(`(?i)col|width|dim|hidden`).MatchString(sizes[0]):
		sizes = []string{"rows", sizes[0]}
	}
	for _, size := range sizes {
		d.params = append(d.params, fmt.Sprintf("%s: %d", size, 1<<(18/len(sizes))))
	}
	switch {
	case onGPU && len(sizes) == 1:
		d.keys = append(d.keys, fmt.Sprintf("grid: ['cdiv(%s, 256)']", sizes[0]), "block: [256]")
	case onGPU:
		d.keys = append(d.keys, "grid: ["+sizes[0]+"]", "block: [32]")
	}
	inputs, outputs := d.sortTensors(pointers, strings.Join(sizes, ", "))
	if onGPU || vectorCode.MatchString(d.source) {
		args = d.sketchReference(pointers, sizes)
	} else {
		d.copyReference()
	}
	d.defineOperation(inputs, outputs, args)
}

// sortTensors tells inputs from outputs by const and by their first use.
func (d *draft) sortTensors(pointers []parameter, shape string) (inputs, outputs []string) {
	anyConst := slices.ContainsFunc(pointers, func(p parameter) bool { return p.has("const", "constant") })
	for i, p := range pointers {
		line := p.name + ": {shape: [" + shape + "]"
		if dtype, _ := p.elementType(); dtype != "" {
			line += ", dtype: " + dtype
		}
		element := `\b` + p.name + `\[[^;]*?\]\s*`
		write := regexp.MustCompile(element + `([-+*/]?)=([^=][^;]*)`).FindStringSubmatch(d.body)
		written := !p.has("const", "constant") && (anyConst || write != nil || i == len(pointers)-1)
		if !written || write != nil && (write[1] != "" || regexp.MustCompile(element).MatchString(write[2])) || len(pointers) == 1 {
			inputs = append(inputs, line+"}")
		}
		if written {
			outputs = append(outputs, line+"}")
		}
	}
	return inputs, outputs
}

var (
	macro      = regexp.MustCompile(`\b[A-Z][A-Z_0-9]{2,}\b`)
	vectorCode = regexp.MustCompile(`intrin\.h|arm_neon|arm_sve|vector_size|_Float16|__bf16`)
	singleMath = regexp.MustCompile(`\b(exp|exp2|expm1|log|log2|log1p|sqrt|cbrt|pow|fmax|fmin|fabs|fma|sin|cos|tan|tanh|erf|floor|ceil|round|hypot)f\b`)
)

// guessDefines gives a value to the names in capitals that nothing can define, since the source includes nothing.
func (d *draft) guessDefines() {
	code := cComment.ReplaceAllString(d.source, " ")
	var defines []string
	for _, name := range macro.FindAllString(code, -1) {
		declared := regexp.MustCompile(`(define|ifdef|ifndef|typename|class|int)\s+` + name + `\b|\b` + name + `\s*=[^=]`).MatchString(code)
		if !declared && !strings.Contains(code, "#include") && !strings.HasPrefix(name, "KFARM_") && !slices.Contains(defines, name+": 4") {
			defines = append(defines, name+": 4")
		}
	}
	if defines != nil {
		d.keys = append(d.keys, "defines: {"+strings.Join(defines, ", ")+"}")
	}
}

func (d *draft) copyReference() {
	widened := regexp.MustCompile(`\bfloat\b`).ReplaceAllString(singleMath.ReplaceAllString(d.source, "$1"), "double")
	d.ReferenceFile, d.Reference = "reference"+path.Ext(d.file), "// A float64 copy of "+path.Base(d.file)+".\n"+widened
	d.explain(true)
}

// sketchReference writes a reference that does not compile until it has been filled in, and returns its args.
func (d *draft) sketchReference(pointers []parameter, sizes []string) string {
	var names, declarations []string
	add := func(ctype, name string) { names, declarations = append(names, name), append(declarations, ctype+name) }
	for _, p := range pointers {
		_, ctype := p.elementType()
		if p.has("const", "constant") {
			ctype = "const " + ctype
		}
		add(ctype+" *", p.name)
	}
	for _, size := range sizes {
		add("int ", size)
	}
	for _, p := range d.parameters {
		if !slices.Contains(names, p.name) {
			add("double ", p.name)
		}
	}
	d.ReferenceFile, d.Reference = "reference.c", fmt.Sprintf(`#include <math.h>
#include <stdint.h>

void %s(%s) {
#error "compute the right answer here, with plain loops"
}
`, d.name, strings.Join(declarations, ", "))
	d.explain(false)
	return "args: [" + strings.Join(names, ", ") + "]"
}
