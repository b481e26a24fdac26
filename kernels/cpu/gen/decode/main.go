// Command decode generates the inner loops of decoding a token.
package main

import "github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"

//go:generate go run -C .. ./decode

func main() {
	vec.Main(
		vec.Output{Dir: "decode", Name: "quantized", Emit: emitQuantized},
		vec.Output{Dir: "decode", Name: "float", Emit: withoutAVX512(emitFloat)},
	)
}

// withoutAVX512 is for work that mostly waits for memory.
func withoutAVX512(emit func(*vec.File)) func(*vec.File) {
	return func(file *vec.File) {
		if file.Target != vec.AVX512 {
			emit(file)
		}
	}
}

func emitQuantized(file *vec.File) {
	const quantizeSignature, quantizeDoc = "func(blocks *byte, x *float32, count int)", "makes Q8_0 blocks."
	if file.Target == vec.AVX512 {
		emitProduct(file, "multiplyQ40VNNI", "Q4_0", newAVX512Q40)
		emitProduct(file, "multiplyQ4KVNNI", "Q4_K", newAVX512Q4K)
		return
	}
	if file.Target == vec.AVX2 {
		file.Func("quantize", quantizeSignature, quantizeDoc, eachBlock(quantizeAVX2))
		for _, suffix := range []string{"", "VNNI"} {
			emitProduct(file, "multiplyQ40"+suffix, "Q4_0", func(f *vec.Func) format { return newAVX2Q40(f, suffix != "") })
			emitProduct(file, "multiplyQ4K"+suffix, "Q4_K", func(f *vec.Func) format { return newAVX2Q4K(f, suffix != "") })
		}
		return
	}
	file.Func("quantize", quantizeSignature, quantizeDoc, eachBlock(quantizeNEON))
	emitProduct(file, "multiplyQ40", "Q4_0", newNEONQ40(wideningDot))
	emitProduct(file, "multiplyQ4K", "Q4_K", newNEONQ4K(wideningDot))
	emitProduct(file, "multiplyQ40Sdot", "Q4_0", newNEONQ40(sdot))
	emitProduct(file, "multiplyQ4KSdot", "Q4_K", newNEONQ4K(sdot))
}

func emitFloat(file *vec.File) {
	file.Func("prefetch", "func(first uintptr, bytes int)", "asks for memory in the second-level cache.", prefetch)
	file.Func("add", "func(sum, a, b *float32, n int)", "adds two vectors.", add)
	file.Func("scaleByWeights", "func(y, x, weights *float32, n int, factor float32)", "sets y to x·factor·(1 + weights).", scaleByWeights)
	file.Func("geglu", "func(gate, up *float32, n int)", "sets gate to gelu(gate)·up.", geglu)
	file.Func("exponentiate", "func(x *float32, n int, factor, addend float32)", "sets x to exp(x·factor + addend).", exponentiate)
	file.Func("dotRows", "func(scores, queries, keys *float32, heads, rows, n int)", "multiplies each query by each key.", dotRows)
	file.Func("addRows", "func(sums, weights, values *float32, heads, rows, n, sumsApart int)", "adds weighted rows to each head's sum.", addRows)
}
