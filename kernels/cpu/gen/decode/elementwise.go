package main

import (
	"math"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"
)

// elementwise loads a vector of each input, and stores what body returns to output, for n elements.
func elementwise(f *vec.Func, output string, inputs []string, body func(loaded []vec.Vec) vec.Vec) {
	n, loaded := f.Arg("n"), f.Vecs(len(inputs))
	pointers := []vec.Int{f.Arg(output)}
	for _, name := range inputs {
		pointers = append(pointers, f.Arg(name))
	}
	f.Steps(n, f.Lanes, func() {
		for i, v := range loaded {
			f.Load(v, vec.At(pointers[1+i], 0))
		}
		f.Store(vec.At(pointers[0], 0), body(loaded))
		advance(f, f.Bytes(), pointers...)
	})
}

func advance(f *vec.Func, bytes int, pointers ...vec.Int) {
	for _, p := range pointers {
		f.AddConst(p, bytes)
	}
}

func floatArg(f *vec.Func, name string) vec.Vec {
	v := f.Vec()
	f.BroadcastArg(v, name)
	return v
}

func add(f *vec.Func) {
	elementwise(f, "sum", []string{"a", "b"}, func(v []vec.Vec) vec.Vec {
		f.Add(v[0], v[0], v[1])
		return v[0]
	})
}

func scaleByWeights(f *vec.Func) {
	factor := floatArg(f, "factor")
	elementwise(f, "y", []string{"x", "weights"}, func(v []vec.Vec) vec.Vec {
		f.Mul(v[0], v[0], factor)
		f.MulAdd(v[0], v[0], v[1])
		return v[0]
	})
}

// geglu uses (1 + tanh u)/2 = 1/(1 + exp(−2u)).
func geglu(f *vec.Func) {
	linear := -2 * math.Log2E * math.Sqrt(2/math.Pi)
	// Past this exponent, gelu is 0 to any precision.
	const mostExponent = 100
	exp2, divisor := f.NewExp2(), f.Vec()
	// The constants take turns in one register, since AVX2 has none to spare.
	constant := f.Vec()
	with := func(value float64) vec.Vec {
		f.ConstBits(constant, math.Float32bits(float32(value)))
		return constant
	}
	linearTerm := f.Const(float32(linear))
	elementwise(f, "gate", []string{"gate", "up"}, func(v []vec.Vec) vec.Vec {
		gate, up := v[0], v[1]
		f.Mul(divisor, gate, gate)
		f.Horner(divisor, with(linear*0.044715), linearTerm)
		f.Mul(divisor, divisor, gate)
		f.Min(divisor, divisor, with(mostExponent))
		exp2.Apply(divisor)
		f.Add(divisor, divisor, with(1))
		f.Mul(gate, gate, up)
		f.Div(gate, gate, divisor)
		return gate
	})
}

func exponentiate(f *vec.Func) {
	exp2, factor, addend, log2E := f.NewExp2(), floatArg(f, "factor"), floatArg(f, "addend"), f.Const(math.Log2E)
	elementwise(f, "x", []string{"x"}, func(v []vec.Vec) vec.Vec {
		f.Horner(v[0], factor, addend)
		f.Mul(v[0], v[0], log2E)
		exp2.Apply(v[0])
		return v[0]
	})
}
