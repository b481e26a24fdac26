package vec

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
)

func (m amd64) Load(dst Vec, src Mem)    { m.x.VMOVUPS(m.x.M(src), m.x.V(dst)) }
func (m amd64) Store(dst Mem, src Vec)   { m.x.VMOVUPS(m.x.V(src), m.x.M(dst)) }
func (m amd64) loadF16(dst Vec, src Mem) { m.x.VCVTPH2PS(m.x.M(src), m.x.V(dst)) }

func (m amd64) storeF16(dst Mem, src Vec) {
	const toNearestEven = operand.U8(0)
	m.x.VCVTPS2PH(toNearestEven, m.x.V(src), m.x.M(dst))
}

func (m amd64) loadUpperHalves(dst Vec, src Mem) {
	m.x.VPMOVZXWD(m.x.M(src), m.x.V(dst))
	m.ShiftLeft(dst, dst, 16)
}

func (m amd64) storeUpperHalves(dst Mem, src Vec) {
	x := m.x
	m.ShiftRight(src, src, 16)
	if x.f.Target == AVX512 {
		x.VPMOVDW(x.V(src), x.M(dst))
		return
	}
	upper := x.f.Vec()
	x.VEXTRACTI128(operand.U8(1), x.V(src), x.Sized(upper, 16))
	x.VPACKSSDW(x.Sized(upper, 16), x.Sized(src, 16), x.Sized(src, 16))
	x.VMOVDQU(x.Sized(src, 16), x.M(dst))
	x.f.Free(upper)
}

func (m amd64) Broadcast(dst Vec, src Mem)     { m.x.VBROADCASTSS(m.x.M(src), m.x.V(dst)) }
func (m amd64) LoadScalar(dst Vec, src Mem)    { m.Broadcast(dst, src) }
func (m amd64) StoreScalar(dst Mem, src Vec)   { m.x.VMOVSS(m.x.Sized(src, 16), m.x.M(dst)) }
func (m amd64) ConstBits(dst Vec, bits uint32) { m.x.VBROADCASTSS(m.x.Table(bits), m.x.V(dst)) }

func (m amd64) BroadcastArg(dst Vec, name string) {
	m.x.VBROADCASTSS(m.x.f.argument(name).Addr, m.x.V(dst))
}

func (m amd64) Zero(dst Vec)      { m.three(m.x.VXORPS, dst, dst, dst) }
func (m amd64) Move(dst, src Vec) { m.x.VMOVAPS(m.x.V(src), m.x.V(dst)) }

func (m amd64) three(instruction func(...operand.Op), dst, a, b Vec) {
	instruction(m.x.V(b), m.x.V(a), m.x.V(dst))
}

func (m amd64) Add(dst, a, b Vec)          { m.three(m.x.VADDPS, dst, a, b) }
func (m amd64) Sub(dst, a, b Vec)          { m.three(m.x.VSUBPS, dst, a, b) }
func (m amd64) Mul(dst, a, b Vec)          { m.three(m.x.VMULPS, dst, a, b) }
func (m amd64) Div(dst, a, b Vec)          { m.three(m.x.VDIVPS, dst, a, b) }
func (m amd64) Max(dst, a, b Vec)          { m.three(m.x.VMAXPS, dst, a, b) }
func (m amd64) Min(dst, a, b Vec)          { m.three(m.x.VMINPS, dst, a, b) }
func (m amd64) MulAdd(sum, a, b Vec)       { m.three(m.x.VFMADD231PS, sum, a, b) }
func (m amd64) MulAddScalar(sum, a, b Vec) { m.MulAdd(sum, a, b) }
func (m amd64) Horner(x, a, b Vec)         { m.three(m.x.VFMADD213PS, x, a, b) }
func (m amd64) And(dst, a, b Vec)          { m.three(m.x.VANDPS, dst, a, b) }
func (m amd64) AddLanes(dst, a, b Vec)     { m.three(m.x.VPADDD, dst, a, b) }
func (m amd64) SubLanes(dst, a, b Vec)     { m.three(m.x.VPSUBD, dst, a, b) }
func (m amd64) IntToFloat(dst, src Vec)    { m.x.VCVTDQ2PS(m.x.V(src), m.x.V(dst)) }

func (m amd64) ShiftLeft(dst, src Vec, bits int) {
	m.x.VPSLLD(operand.U8(bits), m.x.V(src), m.x.V(dst))
}

func (m amd64) ShiftRight(dst, src Vec, bits int) {
	m.x.VPSRAD(operand.U8(bits), m.x.V(src), m.x.V(dst))
}

// shuffle makes a two-source instruction with a selector look like one without.
func (m amd64) shuffle(instruction func(...operand.Op), selector uint8) func(dst, a, b Vec) {
	return func(dst, a, b Vec) { instruction(operand.U8(selector), m.x.V(b), m.x.V(a), m.x.V(dst)) }
}

func (m amd64) permute128(operands ...operand.Op) {
	m.x.VPERM2F128(operands[0], operands[1], operands[2], operands[3])
}

// Selectors that pick two of four parts from each source.
const (
	evenParts     = 0b10_00_10_00
	oddParts      = 0b11_01_11_01
	swapPairs     = 0b01_00_11_10
	swapNeighbors = 0b10_11_00_01
)

// Selectors of VPERM2F128.
const (
	lowHalves  = 0x20
	highHalves = 0x31
	swapHalves = 0x01
)

func (m amd64) SumLanes(v Vec) {
	folds := []func(dst, a, b Vec){m.shuffle(m.permute128, swapHalves)}
	if m.x.f.Target == AVX512 {
		folds = []func(dst, a, b Vec){m.shuffle(m.x.VSHUFF32X4, swapPairs), m.shuffle(m.x.VSHUFF32X4, swapNeighbors)}
	}
	other := m.x.f.Vec()
	for _, fold := range append(folds, m.shuffle(m.x.VSHUFPS, swapPairs), m.shuffle(m.x.VSHUFPS, swapNeighbors)) {
		fold(other, v, v)
		m.Add(v, v, other)
	}
	m.x.f.Free(other)
}

// Transpose splits pairs of rows into their even and odd parts, twice: that
// transposes 4×4 lanes within each 128 bits, and then likewise the 128-bit parts.
func (m amd64) Transpose(rows []Vec) []Vec {
	rows, spare := slices.Clone(rows), m.x.f.Vec()
	for _, distance := range []int{1, 2} {
		butterfly(rows, &spare, distance, m.shuffle(m.x.VSHUFPS, evenParts), m.shuffle(m.x.VSHUFPS, oddParts))
	}
	if m.x.f.Target == AVX2 {
		butterfly(rows, &spare, 4, m.shuffle(m.permute128, lowHalves), m.shuffle(m.permute128, highHalves))
	} else {
		for _, distance := range []int{4, 8} {
			butterfly(rows, &spare, distance, m.shuffle(m.x.VSHUFF32X4, evenParts), m.shuffle(m.x.VSHUFF32X4, oddParts))
		}
	}
	m.x.f.Free(spare)
	return rows
}
