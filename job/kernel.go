package job

import (
	"encoding/json"
	"fmt"
	"path"
	"strconv"
	"strings"
)

// Kernel is a user's source, and how to call it. References and generators are described in the same way.
type Kernel struct {
	// Sources are files or libraries. The extension of the first gives the language. Paths start at the suite file.
	Sources []string `json:"sources"`
	Include []string `json:"include,omitempty"`
	Flags   []string `json:"flags,omitempty"`
	// Compiler is empty for the back end's usual one.
	Compiler string `json:"compiler,omitempty"`
	// Framework is set for Python, and only for it.
	Framework string `json:"framework,omitempty"`
	// Defines hold where nothing has been tuned.
	Defines Defines `json:"defines,omitempty"`
	// Launches run in order, and pass values on in Scratch.
	Launches []Launch `json:"launches"`
	Scratch  []Tensor `json:"scratch,omitempty"`
}

// Extension is that of the first source.
func (k *Kernel) Extension() string { return path.Ext(k.Sources[0]) }

// Launch is one call of an entry. Its numbers are formulas over the case's parameters and the kernel's defines.
type Launch struct {
	Entry string `json:"entry"`
	// Args name tensors, or are formulas. With none, the language's convention holds.
	Args []string `json:"args,omitempty"`
	// Grid counts blocks, Block the threads in one, and Cluster the blocks that are scheduled together.
	Grid        []string `json:"grid,omitempty"`
	Block       []string `json:"block,omitempty"`
	Cluster     []string `json:"cluster,omitempty"`
	SharedBytes string   `json:"shared_bytes,omitempty"`
	// Constants are Metal's function constants, by name.
	Constants map[string]string `json:"constants,omitempty"`
}

// Operation is what a user's kernels compute, where no built-in operation does.
type Operation struct {
	// A tensor that is both an input and an output is updated in place.
	Inputs  []Tensor `json:"inputs,omitempty"`
	Outputs []Tensor `json:"outputs,omitempty"`
	// FLOPs and Bytes are formulas. Without Bytes, each tensor counts once for each role.
	FLOPs string `json:"flops,omitempty"`
	Bytes string `json:"bytes,omitempty"`
	// Tolerance is for the outputs that have none of their own.
	Tolerance Tolerance `json:"tolerance,omitzero"`
	Reference *Kernel   `json:"reference,omitempty"`
	// Generator may rewrite the inputs once they are filled.
	Generator *Kernel `json:"generator,omitempty"`
	// Module is a PyTorch file with Model, get_inputs and get_init_inputs. It stands for the tensors, the reference and the generator.
	Module string `json:"module,omitempty"`
	// Files are those of the three that hold no kernel too. A change to their code starts new series.
	Files []string `json:"files,omitempty"`
}

// ToleranceOf is what the suite allows an output.
func (o *Operation) ToleranceOf(name string) Tolerance {
	for _, output := range o.Outputs {
		if output.Name == name && output.Tolerance != (Tolerance{}) {
			return output.Tolerance
		}
	}
	return o.Tolerance
}

// Tensor declares an array.
type Tensor struct {
	Name string `json:"name"`
	// Shape has a formula for each axis.
	Shape []string `json:"shape"`
	// DType is empty for the job's own.
	DType string `json:"dtype,omitempty"`
	// Fill is an input's distribution, such as "normal(0, 3)".
	Fill      string    `json:"fill,omitempty"`
	Tolerance Tolerance `json:"tolerance,omitzero"`
}

// Tolerance is the error that a right answer may have. A Relative of zero is the default for the output's type.
type Tolerance struct {
	Relative float64 `json:"relative,omitempty"`
	Absolute float64 `json:"absolute,omitempty"`
}

// Defines are a kernel's macros, or its keyword arguments in Python.
type Defines map[string]Literal

// Literal is a whole number, a fraction, a boolean or a word, held as JSON text so that 1 and 1.0 stay apart.
type Literal string

// LiteralOf takes an int, a finite float64, a bool or a string.
func LiteralOf(value any) Literal {
	if x, ok := value.(float64); ok {
		// Postgres would turn 1e3 into a whole number.
		text := strconv.FormatFloat(x, 'f', -1, 64)
		if !strings.Contains(text, ".") {
			text += ".0"
		}
		return Literal(text)
	}
	text, _ := json.Marshal(value) // It fails for none of those types.
	return Literal(text)
}

// Value is the reverse of LiteralOf.
func (l Literal) Value() any {
	if n, err := strconv.Atoi(string(l)); err == nil {
		return n
	}
	var value any
	_ = json.Unmarshal([]byte(l), &value) // It was checked when it was made.
	return value
}

// String is the text of l as a macro's value.
func (l Literal) String() string {
	if word, ok := l.Value().(string); ok {
		return word
	}
	return string(l)
}

// MarshalJSON implements json.Marshaler.
func (l Literal) MarshalJSON() ([]byte, error) { return []byte(l), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (l *Literal) UnmarshalJSON(text []byte) error {
	switch value := Literal(text).Value(); value.(type) {
	case int, float64, bool, string:
		*l = LiteralOf(value)
		return nil
	default:
		return fmt.Errorf("a define is a number, a boolean or a word, not %.40s", text)
	}
}
