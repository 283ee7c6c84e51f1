package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Instructions that AVX lacks. Each reads (a, b, d) and writes d.
const (
	selectBits      = "VBSL"      // d = b where d's bits are set, and a elsewhere
	addMulFirstLane = "VFMLALANE" // d += a[0]·b
)

// neonInstruction emits one of those.
func (e *emitter) neonInstruction(opcode string, a, b, d op) {
	operands := []op{e.inRegister(a), e.inRegister(b), d}
	e.Instruction(&ir.Instruction{Opcode: opcode, Operands: operands, Inputs: operands, Outputs: []op{d}})
}

// An encoding is an A64 instruction with zeros for its registers d, n and m. Go's assembler has
// few of the vector instructions, so they are written as words, with their usual spelling beside them.
type encoding struct {
	word     uint32
	spelling string
}

func onDoubles(word uint32, name string) encoding {
	return encoding{word, name + " v{d}.2d, v{n}.2d, v{m}.2d"}
}

func onBits(word uint32, name string) encoding {
	return encoding{word, name + " v{d}.16b, v{n}.16b, v{m}.16b"}
}

// binaryEncodings holds the instructions whose operands are (m, n, d).
var binaryEncodings = map[string]encoding{
	"VADDPD":        onDoubles(0x4e60d400, "fadd"),
	"VSUBPD":        onDoubles(0x4ee0d400, "fsub"),
	"VMULPD":        onDoubles(0x6e60dc00, "fmul"),
	"VDIVPD":        onDoubles(0x6e60fc00, "fdiv"),
	"VMAXPD":        onDoubles(0x4e60f400, "fmax"), // unlike AVX's, these two keep a NaN in either operand
	"VMINPD":        onDoubles(0x4ee0f400, "fmin"),
	"VHADDPD":       onDoubles(0x6e60d400, "faddp"),
	"VFMADD231PD":   onDoubles(0x4e60cc00, "fmla"),
	"VFNMADD231PD":  onDoubles(0x4ee0cc00, "fmls"),
	"VPADDQ":        onDoubles(0x4ee08400, "add"),
	"VPSUBQ":        onDoubles(0x6ee08400, "sub"),
	"VUNPCKLPD":     onDoubles(0x4ec03800, "zip1"),
	"VUNPCKHPD":     onDoubles(0x4ec07800, "zip2"),
	"VANDPD":        onBits(0x4e201c00, "and"),
	"VORPD":         onBits(0x4ea01c00, "orr"),
	"VXORPD":        onBits(0x6e201c00, "eor"),
	"VADDSD":        {0x1e602800, "fadd d{d}, d{n}, d{m}"},
	"VMULSD":        {0x1e600800, "fmul d{d}, d{n}, d{m}"},
	selectBits:      onBits(0x6e601c00, "bsl"),
	addMulFirstLane: {0x4fc01000, "fmla v{d}.2d, v{n}.2d, v{m}.d[0]"},
}

var (
	compareEqual   = onDoubles(0x4e60e400, "fcmeq")
	compareGreater = onDoubles(0x6ee0e400, "fcmgt")
	squareRoot     = encoding{0x6ee1f800, "fsqrt v{d}.2d, v{n}.2d"}
	setZero        = encoding{0x6f00e400, "movi v{d}.2d, #0"}
	loadIndexed    = encoding{0x3ce06800, "ldr q{d}, [x{n}, x{m}]"}
)

func (t *translator) encode(e encoding, m, n, d int) {
	names := strings.NewReplacer("{d}", fmt.Sprint(d), "{n}", fmt.Sprint(n), "{m}", fmt.Sprint(m))
	t.line("WORD $0x%08x // %s", e.word|uint32(m<<16|n<<5|d), names.Replace(e.spelling))
}

func (t *translator) vector(opcode string, x []op) {
	switch {
	case opcode == "VMOVUPD":
		t.move("FMOVQ", x[0], x[1])
	case opcode == "VMOVSD":
		t.move("FMOVD", x[0], x[1])
	case opcode == "VMOVDDUP":
		t.move("FMOVD", x[0], x[1])
		t.line("VDUP V%d.D[0], V%[1]d.D2", number(x[1]))
	case opcode == "VPSLLQ":
		t.line("VSHL $%d, V%d.D2, V%d.D2", x[0], number(x[1]), number(x[2]))
	case opcode == "VPSRLQ":
		t.line("VUSHR $%d, V%d.D2, V%d.D2", x[0], number(x[1]), number(x[2]))
	case opcode == "VTESTPD":
		t.line("VMOV V%d.D[0], R%d", number(x[0]), scratchAddress)
		t.line("VMOV V%d.D[1], R%d", number(x[0]), scratchInteger)
		t.line("ORR R%d, R%d", scratchAddress, scratchInteger)
		t.line("TST $%#x, R%d", uint64(signBit), scratchInteger)
	case opcode == "VSQRTPD":
		t.encode(squareRoot, 0, t.source(opcode, x[0]), number(x[1]))
	case opcode == "VCMPPD":
		t.compare(predicate(x[0].(operand.U8)), number(x[2]), t.source(opcode, x[1]), number(x[3]))
	case opcode == "VXORPD" && x[0] == x[1]:
		t.encode(setZero, 0, 0, number(x[2]))
	default:
		e, ok := binaryEncodings[opcode]
		if !ok {
			panic("no translation of " + opcode)
		}
		t.encode(e, t.source(opcode, x[0]), number(x[1]), number(x[2]))
	}
}

func (t *translator) compare(p predicate, a, b, mask int) {
	switch p {
	case equal:
		t.encode(compareEqual, b, a, mask)
	case greaterThan:
		t.encode(compareGreater, b, a, mask)
	case lessThan:
		t.encode(compareGreater, a, b, mask)
	default:
		panic(fmt.Sprint("no translation of predicate ", p))
	}
}

// source returns a register that holds an operand, which AVX could take from memory.
func (t *translator) source(opcode string, x op) int {
	if !operand.IsMem(x) {
		return number(x)
	}
	load := "FMOVQ"
	if strings.HasSuffix(opcode, "SD") {
		load = "FMOVD"
	}
	t.load(load, x.(mem), scratchVector)
	return scratchVector
}

func (t *translator) move(opcode string, from, to op) {
	switch {
	case operand.IsMem(from):
		t.load(opcode, from.(mem), number(to))
	case operand.IsMem(to):
		t.line("%s F%d, %s", opcode, number(from), t.place(to))
	case number(from) != number(to):
		t.line("VMOV V%d.B16, V%d.B16", number(from), number(to))
	}
}

func (t *translator) load(opcode string, from mem, to int) {
	switch {
	case from.Index == nil || from.Scale != 1 || from.Disp != 0:
		t.line("%s %s, F%d", opcode, t.address(from), to)
	case opcode == "FMOVQ":
		t.encode(loadIndexed, number(from.Index), number(from.Base), to)
	default:
		t.line("%s (R%d)(R%d), F%d", opcode, number(from.Base), number(from.Index), to)
	}
}

// movePair makes one instruction of two that load or store neighbouring vectors, and reports whether it could.
func (t *translator) movePair(first, second *ir.Instruction) bool {
	if first.Opcode != "VMOVUPD" || second.Opcode != "VMOVUPD" {
		return false
	}
	const size, reach = 2 * floatSize, 1024
	a, b := first.Operands, second.Operands
	neighbours := func(x, y op) bool {
		m, ok := x.(mem)
		return ok && y == m.Offset(size) && m.Base.Kind() == reg.KindGP && m.Index == nil && m.Disp%size == 0 && m.Disp < reach
	}
	switch {
	case neighbours(a[0], b[0]) && number(a[1]) != number(b[1]):
		t.line("FLDPQ %s, (F%d, F%d)", t.place(a[0]), number(a[1]), number(b[1]))
	case neighbours(a[1], b[1]):
		t.line("FSTPQ (F%d, F%d), %s", number(a[0]), number(b[0]), t.place(a[1]))
	default:
		return false
	}
	return true
}
