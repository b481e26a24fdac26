package tensor

import (
	"math"
	"slices"
	"unsafe"
)

// The 8-bit floats of the OCP standard. E4M3 has no infinity.
const (
	F8E4M3 DType = "f8e4m3"
	F8E5M2 DType = "f8e5m2"
)

// The integers. Bool is a byte that is 0 or 1.
const (
	I8   DType = "i8"
	U8   DType = "u8"
	I16  DType = "i16"
	U16  DType = "u16"
	I32  DType = "i32"
	U32  DType = "u32"
	I64  DType = "i64"
	U64  DType = "u64"
	Bool DType = "bool"
)

// float8Format rounds to the nearest value, ties to even, and saturates. last is the code of the greatest finite value.
func float8Format(mantissaBits, bias, last int) format {
	const signBit, nan = 0x80, 0x7f
	var values [256]float64
	for code := range signBit {
		exponent, mantissa := code>>mantissaBits, code&(1<<mantissaBits-1)
		switch {
		case code > last && mantissa == 0:
			values[code] = math.Inf(1)
		case code > last:
			values[code] = math.NaN()
		case exponent == 0:
			values[code] = math.Ldexp(float64(mantissa), 1-bias-mantissaBits)
		default:
			values[code] = math.Ldexp(float64(mantissa|1<<mantissaBits), exponent-bias-mantissaBits)
		}
		values[code|signBit] = -values[code]
	}
	nearest := func(x float64) int {
		code, _ := slices.BinarySearch(values[:last], x)
		if code == 0 {
			return 0
		}
		if middle := (values[code-1] + values[code]) / 2; x < middle || x == middle && code%2 == 1 {
			return code - 1
		}
		return code
	}
	return floatFormat(1, values[last], values[1], math.Ldexp(1, -1-mantissaBits), format{
		decode: func(dst []float64, src []byte) {
			for i := range dst {
				dst[i] = values[src[i]]
			}
		},
		encode: func(dst []byte, src []float64) {
			for i, x := range src {
				dst[i] = byte(nearest(math.Abs(x))) | byte(math.Float64bits(x)>>56)&signBit
				if math.IsNaN(x) {
					dst[i] = nan
				}
			}
		},
	})
}

func integerFormat[T number](lowest, highest float64) format {
	return format{
		blockLen: 1, blockBytes: int(unsafe.Sizeof(T(0))), lowest: lowest, highest: highest, tiny: 1, decode: decodeAs[T],
		encode: func(dst []byte, src []float64) {
			values := As[T](dst)
			for i, x := range src {
				values[i] = T(min(highest, max(lowest, math.RoundToEven(x))))
			}
		},
	}
}
