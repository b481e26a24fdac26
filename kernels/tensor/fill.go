package tensor

import (
	"errors"
	"fmt"
	"math"
)

// FillKind is a distribution.
type FillKind string

const (
	// Normal has the mean A and the standard deviation B.
	Normal FillKind = "normal"
	// Uniform is from A up to B.
	Uniform FillKind = "uniform"
	// Integers are the whole numbers from A up to, but without, B.
	Integers FillKind = "integers"
	// Constant is A.
	Constant FillKind = "constant"
)

// Fill is the distribution of an input's values.
type Fill struct {
	Kind FillKind
	A, B float64
}

// Check refuses a fill that a type cannot hold.
func (f Fill) Check(dtype DType) error {
	greatest := map[FillKind]float64{Normal: f.A + f.B, Uniform: f.B, Integers: f.B - 1, Constant: f.A}[f.Kind]
	switch {
	case dtype.IsQuantized() && (f.Kind != Normal || f.A != 0):
		return fmt.Errorf("%s can only be filled with normal(0, DEVIATION)", dtype)
	case f.Kind == Normal && f.B <= 0:
		return errors.New("the deviation must be above 0")
	case (f.Kind == Uniform || f.Kind == Integers) && f.B <= f.A:
		return fmt.Errorf("the range from %v to %v is empty", f.A, f.B)
	case f.Kind == Integers && (f.A != math.Trunc(f.A) || f.B != math.Trunc(f.B)):
		return errors.New("the ends of the range must be whole")
	case dtype.IsInteger() && f.Kind == Uniform:
		return fmt.Errorf("%s needs whole numbers: use integers(LOW, HIGH) or indices(N)", dtype)
	case !dtype.Holds(f.A) || !dtype.Holds(math.Trunc(greatest)):
		return fmt.Errorf("%s cannot hold the values from %v to %v", dtype, f.A, greatest)
	}
	return nil
}

func (f Fill) draw(dst []byte, dtype DType, rng *Random) {
	if quick := formats[dtype].randomize; quick != nil && f.Kind == Normal && f.A == 0 {
		quick(dst, rng, float32(f.B))
		return
	}
	var buffer [1024]float64
	for table := normalQuantiles(); len(dst) > 0; {
		values := buffer[:min(len(buffer), len(dst)/dtype.Bytes(1))]
		for i := range values {
			switch fraction := float64(rng.Uint64()>>11) * 0x1p-53; f.Kind {
			case Normal:
				// The last factor gives an f64 a full mantissa.
				values[i] = f.A + f.B*float64(table[uint16(rng.Uint64())])*(1+fraction*0x1p-20)
			case Uniform:
				values[i] = f.A + (f.B-f.A)*fraction
			case Integers:
				values[i] = f.A + math.Floor((f.B-f.A)*fraction)
			case Constant:
				values[i] = f.A
			}
		}
		dtype.Encode(dst, values)
		dst = dst[dtype.Bytes(len(values)):]
	}
}
