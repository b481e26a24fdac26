package vec

// Element is a type that numbers are stored in. In a register they are always f32.
type Element struct {
	Name  string
	Bytes int
	Load  func(f *Func, dst Vec, src Mem)
	// Store rounds to nearest even. It may spoil src, and may need a free register.
	Store func(f *Func, dst Mem, src Vec)
}

// The element types.
var (
	F32  = Element{"F32", 4, (*Func).Load, (*Func).Store}
	F16  = Element{"F16", 2, (*Func).loadF16, (*Func).storeF16}
	BF16 = Element{"BF16", 2, (*Func).loadUpperHalves, storeBF16}
)

// storeBF16 keeps a NaN whose lower half is zero, as is that of any NaN that arithmetic on bf16 gives.
func storeBF16(f *Func, dst Mem, src Vec) {
	other := f.Vec()
	// −1 where the upper half is odd, so that a tie goes up.
	f.ShiftLeft(other, src, 15)
	f.ShiftRight(other, other, 31)
	f.SubLanes(src, src, other)
	f.ConstBits(other, 0x7fff)
	f.AddLanes(src, src, other)
	f.Free(other)
	f.storeUpperHalves(dst, src)
}

// ByteArg loads an argument that counts elements, as bytes.
func (f *Func) ByteArg(name string, e Element) Int {
	r := f.Arg(name)
	f.ShiftInt(r, e.Bytes/2)
	return r
}
