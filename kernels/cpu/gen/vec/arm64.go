package vec

import (
	"bytes"
	"fmt"
	"math/bits"
)

// arm64Line is an instruction in Go's syntax, or one in Arm's that becomes a WORD.
type arm64Line struct {
	text    string
	encoded bool
}

type arm64File struct{ lines []arm64Line }

// arm64Ints leaves out R16 and R17 (the linker's, and scratch here), R18 (reserved
// on macOS), and R26 to R30 (the Go assembler's and runtime's).
var arm64Ints = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 19, 20, 21, 22, 23, 24, 25}

// arm64Scratch holds an address or a constant from one instruction to the next.
const arm64Scratch = 16

func (file *arm64File) begin(f *Func, name string) machine {
	file.lines = append(file.lines, arm64Line{text: fmt.Sprintf(
		"\n// func %s%s\nTEXT ·%s(SB), NOSPLIT, $0-%d", name, f.signature, name, f.signature.Bytes())})
	f.ints = newRegisters(name, "integer", len(arm64Ints))
	return arm64{f, file}
}

func (file *arm64File) assembly() ([]byte, error) {
	var instructions []string
	for _, line := range file.lines {
		if line.encoded {
			instructions = append(instructions, line.text)
		}
	}
	words, err := encodeARM64(instructions)
	if err != nil {
		return nil, err
	}
	text := bytes.NewBufferString(header + "\n#include \"textflag.h\"\n")
	for _, line := range file.lines {
		if line.encoded {
			fmt.Fprintf(text, "\tWORD $0x%08x // %s\n", words[0], line.text)
			words = words[1:]
		} else {
			fmt.Fprintln(text, line.text)
		}
	}
	return text.Bytes(), nil
}

// Neon adds any one instruction but a branch, in Arm's syntax. Registers are
// formatted as their numbers: Neon("sdot v%d.4s, v%d.16b, v%d.16b", sum, a, b),
// Neon("ldr q%d, [x%d], #16", v, pointer). The target must be NEON.
func (f *Func) Neon(format string, args ...any) { f.machine.(arm64).word(format, args...) }

type arm64 struct {
	f    *Func
	file *arm64File
}

func (m arm64) add(encoded bool, format string, args []any) {
	numbered := make([]any, len(args))
	for i, arg := range args {
		if numbered[i] = arg; isInt(arg) {
			numbered[i] = arm64Ints[arg.(Int)]
		}
	}
	m.file.lines = append(m.file.lines, arm64Line{fmt.Sprintf(format, numbered...), encoded})
}

func isInt(arg any) bool {
	_, ok := arg.(Int)
	return ok
}

func (m arm64) word(format string, args ...any)  { m.add(true, format, args) }
func (m arm64) plain(format string, args ...any) { m.add(false, "\t"+format, args) }

// base returns the number of a register that holds the address, less its offset.
func (m arm64) base(at Mem) int {
	if at.Scale == 0 {
		return arm64Ints[at.Base]
	}
	m.plain("ADD R%d<<%d, R%d, R%d", at.Index, bits.TrailingZeros(uint(at.Scale)), at.Base, arm64Scratch)
	return arm64Scratch
}

// exact returns the number of a register that holds the whole address.
func (m arm64) exact(at Mem) int {
	base := m.base(at)
	if at.Offset == 0 {
		return base
	}
	m.plain("ADD $%d, R%d, R%d", at.Offset, base, arm64Scratch)
	return arm64Scratch
}

// operand spells an address for an access of size bytes.
func (m arm64) operand(at Mem, size int) string {
	scaled := at.Offset >= 0 && at.Offset%size == 0 && at.Offset/size < 4096
	if unscaled := at.Offset >= -256 && at.Offset < 256; scaled || unscaled {
		return fmt.Sprintf("[x%d, #%d]", m.base(at), at.Offset)
	}
	return fmt.Sprintf("[x%d]", m.exact(at))
}

func (m arm64) loadArg(dst Int, name string) {
	m.plain("MOVD %s, R%d", m.f.argument(name).Addr.Asm(), dst)
}

func (m arm64) ret() { m.plain("RET") }

func (m arm64) SetInt(dst Int, value int)   { m.plain("MOVD $%d, R%d", value, dst) }
func (m arm64) MoveInt(dst, src Int)        { m.plain("MOVD R%d, R%d", src, dst) }
func (m arm64) LoadInt(dst Int, src Mem)    { m.plain("MOVD %d(R%d), R%d", src.Offset, m.base(src), dst) }
func (m arm64) StoreInt(dst Mem, src Int)   { m.plain("MOVD R%d, %d(R%d)", src, dst.Offset, m.base(dst)) }
func (m arm64) AddInt(dst, src Int)         { m.plain("ADD R%d, R%d", src, dst) }
func (m arm64) SubInt(dst, src Int)         { m.plain("SUB R%d, R%d", src, dst) }
func (m arm64) MulInt(dst, src Int)         { m.plain("MUL R%d, R%d", src, dst) }
func (m arm64) AddConst(dst Int, value int) { m.plain("ADD $%d, R%d", value, dst) }
func (m arm64) Address(dst Int, at Mem)     { m.plain("ADD $%d, R%d, R%d", at.Offset, m.base(at), dst) }
func (m arm64) Prefetch(at Mem)             { m.word("prfm pldl1keep, %s", m.operand(at, 8)) }
func (m arm64) PrefetchFar(at Mem)          { m.word("prfm pldl2keep, %s", m.operand(at, 8)) }
func (m arm64) Label(name string)           { m.add(false, "\n%s:", []any{name}) }
func (m arm64) Jump(label string)           { m.plain("B %s", label) }

func (m arm64) ShiftInt(dst Int, bits int) {
	if bits < 0 {
		m.plain("ASR $%d, R%d", -bits, dst)
	} else {
		m.plain("LSL $%d, R%d", bits, dst)
	}
}

func (m arm64) JumpIf(a Int, c Condition, value int, label string) {
	m.plain("CMP $%d, R%d", value, a)
	m.plain("B%s %s", c, label)
}

func (m arm64) countDown(counter Int, label string) {
	m.plain("SUBS $1, R%d", counter)
	m.plain("BNE %s", label)
}
