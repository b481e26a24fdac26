package vec

import (
	"bytes"
	"fmt"
	"log"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

type amd64File struct {
	context   *build.Context
	constants map[string]operand.Mem
}

func newAMD64File() *amd64File { return &amd64File{build.NewContext(), map[string]operand.Mem{}} }

// amd64Ints leaves out the frame pointer and R15, which dynamic linking uses.
// R14 holds the goroutine in Go code, but is restored after a call to assembly.
var amd64Ints = []reg.GPPhysical{
	reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI, reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14,
}

func (file *amd64File) begin(f *Func, name string) machine {
	file.context.Function(name)
	file.context.Attributes(attr.NOSPLIT)
	file.context.Signature(f.signature)
	f.ints = newRegisters(name, "integer", len(amd64Ints))
	return amd64{X86{file.context, f, file}}
}

func (file *amd64File) assembly() ([]byte, error) {
	result, err := file.context.Result()
	if err != nil {
		return nil, err
	}
	if err := pass.Compile.Execute(result); err != nil {
		return nil, err
	}
	text, err := printer.NewGoAsm(printer.Config{Name: "avo"}).Print(result)
	_, afterHeader, _ := bytes.Cut(text, []byte("\n"))
	return append([]byte(header), afterHeader...), err
}

// X86 is avo itself, for instructions that the other targets lack. Its operands come in Go's order, destination last.
type X86 struct {
	*build.Context
	f    *Func
	file *amd64File
}

// X86 gives access to avo. The target must be AVX2 or AVX512.
func (f *Func) X86() X86 { return f.machine.(amd64).x }

// R is an integer register as an operand.
func (X86) R(r Int) reg.GPPhysical { return amd64Ints[r] }

// V is a vector register at the target's width.
func (x X86) V(v Vec) reg.Register { return x.Sized(v, x.f.Bytes()) }

// Sized is the low 16, 32 or 64 bytes of a vector register.
func (X86) Sized(v Vec, size int) reg.Register {
	return reg.Vector.Lookup(reg.Index(v), map[int]reg.Spec{16: reg.S128, 32: reg.S256, 64: reg.S512}[size])
}

// M is an address as an operand.
func (x X86) M(m Mem) operand.Mem {
	address := operand.Mem{Base: x.R(m.Base), Disp: m.Offset}
	if m.Scale != 0 {
		address = address.Idx(x.R(m.Index), uint8(m.Scale))
	}
	return address
}

// Table is read-only data, shared by the routines of a file.
func (x X86) Table(words ...uint32) operand.Mem {
	key := fmt.Sprint(words)
	if _, ok := x.file.constants[key]; !ok {
		global := ir.NewStaticGlobal(fmt.Sprint("constant", len(x.file.constants)))
		global.Attributes = attr.RODATA | attr.NOPTR
		for _, word := range words {
			global.Append(operand.U32(word))
		}
		// Errors are kept in the context, and reported when the file is printed.
		if result, _ := x.Result(); result != nil {
			result.AddSection(global)
		}
		x.file.constants[key] = global.Base()
	}
	return x.file.constants[key]
}

// DotBytesVEX is AVX-VNNI's VPDPBUSD. Go's assembler knows only the encoding that needs AVX-512.
func (x X86) DotBytesVEX(sums, unsigned Vec, signed Mem) {
	base := uint64(x.R(signed.Base).PhysicalIndex())
	if base%8 == 4 || signed.Scale != 0 {
		log.Panic("DotBytesVEX cannot encode an address with an index byte")
	}
	const vex, map0F38, size256Prefix66, opcode, offset32 = 0xc4, 0xe2, 0x7d, 0x50, 0x80
	to, from, offset := uint64(sums), uint64(unsigned), uint64(uint32(signed.Offset))
	code := vex | (map0F38^to/8<<7^base/8<<5)<<8 | (size256Prefix66^from<<3)<<16 | opcode<<24 | (offset32|to%8<<3|base%8)<<32 | offset<<40
	x.Instruction(&ir.Instruction{Opcode: fmt.Sprintf("QUAD $%#016x; BYTE $%#02x // VPDPBUSD %s, Y%d, Y%d", code, offset>>24, x.M(signed).Asm(), from, to)})
}

type amd64 struct{ x X86 }

func (m amd64) loadArg(dst Int, name string) { m.x.MOVQ(m.x.f.argument(name).Addr, m.x.R(dst)) }

func (m amd64) ret() {
	m.x.VZEROUPPER()
	m.x.RET()
}

func (m amd64) SetInt(dst Int, value int)   { m.x.MOVQ(operand.I32(value), m.x.R(dst)) }
func (m amd64) MoveInt(dst, src Int)        { m.x.MOVQ(m.x.R(src), m.x.R(dst)) }
func (m amd64) LoadInt(dst Int, src Mem)    { m.x.MOVQ(m.x.M(src), m.x.R(dst)) }
func (m amd64) StoreInt(dst Mem, src Int)   { m.x.MOVQ(m.x.R(src), m.x.M(dst)) }
func (m amd64) AddInt(dst, src Int)         { m.x.ADDQ(m.x.R(src), m.x.R(dst)) }
func (m amd64) SubInt(dst, src Int)         { m.x.SUBQ(m.x.R(src), m.x.R(dst)) }
func (m amd64) MulInt(dst, src Int)         { m.x.IMULQ(m.x.R(src), m.x.R(dst)) }
func (m amd64) AddConst(dst Int, value int) { m.x.ADDQ(operand.I32(value), m.x.R(dst)) }
func (m amd64) Address(dst Int, at Mem)     { m.x.LEAQ(m.x.M(at), m.x.R(dst)) }
func (m amd64) Prefetch(at Mem)             { m.x.PREFETCHT0(m.x.M(at)) }
func (m amd64) PrefetchFar(at Mem)          { m.x.PREFETCHT1(m.x.M(at)) }
func (m amd64) Label(name string)           { m.x.Label(name) }
func (m amd64) Jump(label string)           { m.x.JMP(operand.LabelRef(label)) }

func (m amd64) ShiftInt(dst Int, bits int) {
	if bits < 0 {
		m.x.SARQ(operand.U8(-bits), m.x.R(dst))
	} else {
		m.x.SHLQ(operand.U8(bits), m.x.R(dst))
	}
}

func (m amd64) JumpIf(a Int, c Condition, value int, label string) {
	m.x.CMPQ(m.x.R(a), operand.I32(value))
	map[Condition]func(operand.Op){
		Equal: m.x.JEQ, NotEqual: m.x.JNE, Less: m.x.JLT, LessOrEqual: m.x.JLE, Greater: m.x.JGT, GreaterOrEqual: m.x.JGE,
	}[c](operand.LabelRef(label))
}

func (m amd64) countDown(counter Int, label string) {
	m.x.DECQ(m.x.R(counter))
	m.x.JNE(operand.LabelRef(label))
}
