// Command attention generates the inner loops of attention. The package that
// they go into describes each of them, beside its portable twin.
package main

import "github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"

//go:generate go run -C .. ./attention

func main() {
	vec.Main(
		vec.Output{Dir: "attention", Name: "product", Emit: emitProducts},
		vec.Output{Dir: "attention", Name: "softmax", Emit: emitSoftmax},
		vec.Output{Dir: "attention", Name: "move", Emit: emitMoves},
	)
}

// panelVectors is the number of vectors across a panel: 16 floats, or 32 with AVX-512.
func panelVectors(t vec.Target) int { return max(2, 16/t.Lanes) }

func panelBytes(t vec.Target) int { return panelVectors(t) * t.Bytes() }
