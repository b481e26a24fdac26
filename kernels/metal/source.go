package metal

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/metal/mtl"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

//go:embed msl
var embedded embed.FS

// sources is a variable so that tests can damage a kernel.
var sources fs.FS = embedded

func readBuiltin(name string) ([]byte, error) { return fs.ReadFile(sources, "msl/"+name) }

// builtinOptions has IEEE arithmetic: fast math would assume away the infinities that mask attention.
var builtinOptions = mtl.Options{Version: mtl.Version30, Math: mtl.MathSafe}

// library is source, specialised by macros.
type library struct {
	file, defines string
	// text is a Program's source with its headers. Without it, file is read from msl/ when it is compiled.
	text    string
	options mtl.Options
}

func newLibrary(file string, macros map[string]int) library {
	var defines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(macros)) {
		fmt.Fprintf(&defines, "#define %s %d\n", name, macros[name])
	}
	return library{file: file, defines: defines.String(), options: builtinOptions}
}

// operandOf is the type that dtype has in registers and tiles.
func operandOf(dtype tensor.DType) tensor.DType {
	if dtype == tensor.BF16 {
		return tensor.F32
	}
	return dtype
}

// elementMacros are those of msl/element.h.
func elementMacros(dtype tensor.DType) map[string]int {
	return map[string]int{"ELEMENT_BYTES": dtype.Bytes(1), "OPERAND_BYTES": operandOf(dtype).Bytes(1)}
}

// entry is one kernel of a library.
type entry struct {
	library library
	name    string
}

func (l library) kernel(name string) entry { return entry{l, name} }

// source is the text to compile. Macros follow Apple's header, so that they cannot disturb it.
func (l library) source() (string, error) {
	w := inliner{read: readBuiltin}
	w.WriteString("#include <metal_stdlib>\n#line 1 \"the defines\"\n" + l.defines + l.text)
	if l.text == "" {
		if err := w.file(l.file); err != nil {
			return "", backend.Unbuilt("%w", err)
		}
	}
	return w.String(), nil
}
