package vec

import "slices"

func (m arm64) Load(dst Vec, src Mem)        { m.word("ldr q%d, %s", dst, m.operand(src, 16)) }
func (m arm64) Store(dst Mem, src Vec)       { m.word("str q%d, %s", src, m.operand(dst, 16)) }
func (m arm64) Broadcast(dst Vec, src Mem)   { m.word("ld1r {v%d.4s}, [x%d]", dst, m.exact(src)) }
func (m arm64) LoadScalar(dst Vec, src Mem)  { m.word("ldr s%d, %s", dst, m.operand(src, 4)) }
func (m arm64) StoreScalar(dst Mem, src Vec) { m.word("str s%d, %s", src, m.operand(dst, 4)) }

func (m arm64) loadF16(dst Vec, src Mem) {
	m.word("ldr d%d, %s", dst, m.operand(src, 8))
	m.word("fcvtl v%d.4s, v%d.4h", dst, dst)
}

func (m arm64) storeF16(dst Mem, src Vec) {
	m.word("fcvtn v%d.4h, v%d.4s", src, src)
	m.word("str d%d, %s", src, m.operand(dst, 8))
}

func (m arm64) loadUpperHalves(dst Vec, src Mem) {
	m.word("ldr d%d, %s", dst, m.operand(src, 8))
	m.word("shll v%d.4s, v%d.4h, #16", dst, dst)
}

func (m arm64) storeUpperHalves(dst Mem, src Vec) {
	m.word("shrn v%d.4h, v%d.4s, #16", src, src)
	m.word("str d%d, %s", src, m.operand(dst, 8))
}

func (m arm64) BroadcastArg(dst Vec, name string) {
	m.plain("FMOVS %s, F%d", m.f.argument(name).Addr.Asm(), dst)
	m.word("dup v%d.4s, v%d.s[0]", dst, dst)
}

func (m arm64) ConstBits(dst Vec, bits uint32) {
	m.plain("MOVD $0x%08x, R%d", bits, arm64Scratch)
	m.word("dup v%d.4s, w%d", dst, arm64Scratch)
}

func (m arm64) Zero(dst Vec)      { m.word("movi v%d.2d, #0", dst) }
func (m arm64) Move(dst, src Vec) { m.word("mov v%d.16b, v%d.16b", dst, src) }

func (m arm64) three(mnemonic string, dst, a, b Vec) {
	m.word("%s v%d.4s, v%d.4s, v%d.4s", mnemonic, dst, a, b)
}

func (m arm64) Add(dst, a, b Vec)          { m.three("fadd", dst, a, b) }
func (m arm64) Sub(dst, a, b Vec)          { m.three("fsub", dst, a, b) }
func (m arm64) Mul(dst, a, b Vec)          { m.three("fmul", dst, a, b) }
func (m arm64) Div(dst, a, b Vec)          { m.three("fdiv", dst, a, b) }
func (m arm64) Max(dst, a, b Vec)          { m.three("fmax", dst, a, b) }
func (m arm64) Min(dst, a, b Vec)          { m.three("fmin", dst, a, b) }
func (m arm64) MulAdd(sum, a, b Vec)       { m.three("fmla", sum, a, b) }
func (m arm64) MulAddScalar(sum, a, b Vec) { m.word("fmla v%d.4s, v%d.4s, v%d.s[0]", sum, a, b) }
func (m arm64) And(dst, a, b Vec)          { m.word("and v%d.16b, v%d.16b, v%d.16b", dst, a, b) }
func (m arm64) AddLanes(dst, a, b Vec)     { m.three("add", dst, a, b) }
func (m arm64) SubLanes(dst, a, b Vec)     { m.three("sub", dst, a, b) }
func (m arm64) IntToFloat(dst, src Vec)    { m.word("scvtf v%d.4s, v%d.4s", dst, src) }

func (m arm64) ShiftLeft(dst, src Vec, bits int)  { m.word("shl v%d.4s, v%d.4s, #%d", dst, src, bits) }
func (m arm64) ShiftRight(dst, src Vec, bits int) { m.word("sshr v%d.4s, v%d.4s, #%d", dst, src, bits) }

func (m arm64) Horner(x, a, b Vec) {
	sum := m.f.Vec()
	m.Move(sum, b)
	m.MulAdd(sum, x, a)
	m.Move(x, sum)
	m.f.Free(sum)
}

func (m arm64) SumLanes(v Vec) {
	m.three("faddp", v, v, v)
	m.three("faddp", v, v, v)
}

// Transpose splits pairs of rows into their even and odd lanes, twice.
func (m arm64) Transpose(rows []Vec) []Vec {
	rows, spare := slices.Clone(rows), m.f.Vec()
	even := func(dst, a, b Vec) { m.three("uzp1", dst, a, b) }
	odd := func(dst, a, b Vec) { m.three("uzp2", dst, a, b) }
	butterfly(rows, &spare, 1, even, odd)
	butterfly(rows, &spare, 2, even, odd)
	m.f.Free(spare)
	return rows
}
