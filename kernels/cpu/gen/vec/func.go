package vec

import (
	"fmt"
	"log"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/gotypes"
)

// Int is a 64-bit register that holds a count or an address.
type Int int

// Vec is a vector register.
type Vec int

// Mem is an address.
type Mem struct {
	Base Int
	// Offset is in bytes.
	Offset int
	// Index times Scale is added too, unless Scale is 0.
	Index Int
	Scale int
}

// At is the address offset bytes after base.
func At(base Int, offset int) Mem { return Mem{Base: base, Offset: offset} }

// Plus adds index·scale to the address; scale is 1, 2, 4 or 8. On NEON that costs an instruction.
func (m Mem) Plus(index Int, scale int) Mem {
	m.Index, m.Scale = index, scale
	return m
}

// Condition compares two signed integers.
type Condition string

// The conditions, spelt as both architectures end their branches.
const (
	Equal          Condition = "EQ"
	NotEqual       Condition = "NE"
	Less           Condition = "LT"
	LessOrEqual    Condition = "LE"
	Greater        Condition = "GT"
	GreaterOrEqual Condition = "GE"
)

// machine is the instructions that every target has. The destination comes first.
type machine interface {
	integerOps
	vectorOps
	loadArg(dst Int, name string)
	ret()
}

type integerOps interface {
	SetInt(dst Int, value int)
	MoveInt(dst, src Int)
	LoadInt(dst Int, src Mem)
	StoreInt(dst Mem, src Int)
	// AddInt, SubInt, MulInt, AddConst and ShiftInt update dst. ShiftInt shifts right for negative bits.
	AddInt(dst, src Int)
	SubInt(dst, src Int)
	MulInt(dst, src Int)
	AddConst(dst Int, value int)
	ShiftInt(dst Int, bits int)
	// Address sets dst to the address itself.
	Address(dst Int, m Mem)
	// Prefetch asks for a line in the first-level cache, PrefetchFar in the second. Neither faults.
	Prefetch(m Mem)
	PrefetchFar(m Mem)

	Label(name string)
	Jump(label string)
	JumpIf(a Int, c Condition, value int, label string)
	// countDown subtracts one and jumps unless that leaves zero.
	countDown(counter Int, label string)
}

type vectorOps interface {
	Load(dst Vec, src Mem)
	Store(dst Mem, src Vec)
	// These serve Element. The upper halves are those of 32-bit lanes.
	loadF16(dst Vec, src Mem)
	storeF16(dst Mem, src Vec)
	loadUpperHalves(dst Vec, src Mem)
	storeUpperHalves(dst Mem, src Vec)
	// Broadcast fills dst with one f32.
	Broadcast(dst Vec, src Mem)
	// BroadcastArg fills dst with a float32 argument.
	BroadcastArg(dst Vec, name string)
	// LoadScalar loads one f32 for MulAddScalar, in whichever way is cheapest.
	LoadScalar(dst Vec, src Mem)
	// StoreScalar stores the first lane.
	StoreScalar(dst Mem, src Vec)
	// ConstBits fills each lane with bits.
	ConstBits(dst Vec, bits uint32)
	Zero(dst Vec)
	Move(dst, src Vec)

	Add(dst, a, b Vec)
	Sub(dst, a, b Vec)
	Mul(dst, a, b Vec)
	Div(dst, a, b Vec)
	Max(dst, a, b Vec)
	Min(dst, a, b Vec)
	// MulAdd is sum += a·b, fused. MulAddScalar takes b from LoadScalar.
	MulAdd(sum, a, b Vec)
	MulAddScalar(sum, a, b Vec)
	// Horner is x = x·a + b, fused. On NEON it needs a free register and two moves.
	Horner(x, a, b Vec)
	// SumLanes leaves the sum of v's lanes in its first. It needs a free register.
	SumLanes(v Vec)
	// Transpose transposes Lanes vectors, and returns the registers that now hold them.
	// It needs a free register, and frees whichever one it leaves over.
	Transpose(rows []Vec) []Vec

	// These treat lanes as 32-bit integers. ShiftRight keeps the sign.
	And(dst, a, b Vec)
	AddLanes(dst, a, b Vec)
	SubLanes(dst, a, b Vec)
	ShiftLeft(dst, src Vec, bits int)
	ShiftRight(dst, src Vec, bits int)
	IntToFloat(dst, src Vec)
}

// Func is a routine being written. Registers are handed out and given back
// explicitly, and never spilled: running out stops the generator.
type Func struct {
	Target
	machine

	signature     *gotypes.Signature
	ints, vectors *registers
	labels        int
}

// Int takes a free integer register. There are 13 on amd64 and 23 on arm64.
func (f *Func) Int() Int { return Int(f.ints.take()) }

// Arg loads an int or pointer argument into a free register.
func (f *Func) Arg(name string) Int {
	r := f.Int()
	f.loadArg(r, name)
	return r
}

// ReloadArg loads an int or pointer argument into dst.
func (f *Func) ReloadArg(dst Int, name string) { f.loadArg(dst, name) }

// CopyInt returns a free register with the value of src.
func (f *Func) CopyInt(src Int) Int {
	r := f.Int()
	f.MoveInt(r, src)
	return r
}

// FreeInt gives registers back.
func (f *Func) FreeInt(rs ...Int) {
	for _, r := range rs {
		f.ints.give(int(r))
	}
}

// Vec takes a free vector register.
func (f *Func) Vec() Vec { return Vec(f.vectors.take()) }

// Vecs takes n free vector registers.
func (f *Func) Vecs(n int) []Vec {
	vs := make([]Vec, n)
	for i := range vs {
		vs[i] = f.Vec()
	}
	return vs
}

// Const returns a free register filled with value.
func (f *Func) Const(value float32) Vec {
	v := f.Vec()
	f.ConstBits(v, math.Float32bits(value))
	return v
}

// Free gives vector registers back.
func (f *Func) Free(vs ...Vec) {
	for _, v := range vs {
		f.vectors.give(int(v))
	}
}

// NewLabel makes a label that is unique in the routine.
func (f *Func) NewLabel(hint string) string {
	f.labels++
	return fmt.Sprintf("%s%d", hint, f.labels)
}

// Repeat runs body counter times, which must be at least once, and leaves counter zero.
func (f *Func) Repeat(counter Int, body func()) {
	top := f.NewLabel("repeat")
	f.Label(top)
	body()
	f.countDown(counter, top)
}

// Steps runs body and takes step from remaining, for as long as remaining is at least step.
func (f *Func) Steps(remaining Int, step int, body func()) {
	top, done := f.NewLabel("step"), f.NewLabel("done")
	f.JumpIf(remaining, Less, step, done)
	f.Label(top)
	body()
	f.AddConst(remaining, -step)
	f.JumpIf(remaining, GreaterOrEqual, step, top)
	f.Label(done)
}

// Unless skips body when a compares with value as c says.
func (f *Func) Unless(a Int, c Condition, value int, body func()) {
	skip := f.NewLabel("skip")
	f.JumpIf(a, c, value, skip)
	body()
	f.Label(skip)
}

func (f *Func) argument(name string) *gotypes.Basic {
	basic, err := f.signature.Params().Lookup(name).Resolve()
	if err != nil {
		log.Panicf("argument %s: %v", name, err)
	}
	return basic
}

// registers hands out the lowest free number.
type registers struct {
	routine, kind string
	taken         []bool
}

func newRegisters(routine, kind string, n int) *registers {
	return &registers{routine, kind, make([]bool, n)}
}

func (r *registers) take() int {
	i := slices.Index(r.taken, false)
	if i < 0 {
		log.Panicf("%s needs more than %d %s registers", r.routine, len(r.taken), r.kind)
	}
	r.taken[i] = true
	return i
}

func (r *registers) give(i int) {
	if !r.taken[i] {
		log.Panicf("%s frees %s register %d twice", r.routine, r.kind, i)
	}
	r.taken[i] = false
}

// butterfly is one stage of a transpose: it replaces each pair of rows that lie
// distance apart with what low and high make of them, through one spare register.
func butterfly(rows []Vec, spare *Vec, distance int, low, high func(dst, a, b Vec)) {
	for i := range rows {
		if i&distance == 0 {
			a, b := rows[i], rows[i+distance]
			low(*spare, a, b)
			high(b, a, b)
			rows[i], *spare = *spare, a
		}
	}
}
