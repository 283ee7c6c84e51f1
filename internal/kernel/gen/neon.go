package main

import (
	"bytes"
	"fmt"
	"math/bits"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// avo knows only amd64. A NEON kernel is therefore emitted as AVX on two lanes, with a few
// instructions of NEON's own, and avo allocates its registers. This file then translates it,
// one instruction at a time. Registers keep their numbers, which leaves these to the translation.
const (
	scratchAddress = 16
	scratchInteger = 17
	poolBase       = 19 // the address of the constants
	scratchVector  = 31
)

type translator struct {
	bytes.Buffer
	pool     map[string]int // the offset of each table of constants
	usesPool bool
}

func (t *translator) line(format string, args ...any) { fmt.Fprintf(t, "\t"+format+"\n", args...) }

// translate returns a compiled file as Go assembly for arm64.
func translate(file *ir.File, constraint string) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "%s\n\n//go:build %s\n\n#include \"textflag.h\"\n\n", generated, constraint)
	pool, size := map[string]int{}, 0
	for _, section := range file.Sections {
		if table, ok := section.(*ir.Global); ok {
			pool[table.Symbol.Name] = size
			for _, datum := range table.Data {
				fmt.Fprintf(&out, "DATA constants<>+%d(SB)/8, %s\n", size+datum.Offset, datum.Value.Asm())
			}
			size += table.Size
		}
	}
	fmt.Fprintf(&out, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", size)

	for _, fn := range file.Functions() {
		t := translator{pool: pool}
		t.function(fn.Nodes)
		fmt.Fprintf(&out, "\n// %s\nTEXT ·%s(SB), NOSPLIT, $%d-%d\n", fn.Stub(), fn.Name, fn.FrameBytes(), fn.ArgumentBytes())
		if t.usesPool {
			fmt.Fprintf(&out, "\tMOVD $constants<>(SB), R%d\n", poolBase)
		}
		out.Write(t.Bytes())
	}
	return out.Bytes()
}

func (t *translator) function(nodes []ir.Node) {
	for i := 0; i < len(nodes); i++ {
		switch node := nodes[i].(type) {
		case ir.Label:
			fmt.Fprintf(t, "\n%s:\n", node)
		case *ir.Instruction:
			next := &ir.Instruction{}
			if i+1 < len(nodes) {
				if instruction, ok := nodes[i+1].(*ir.Instruction); ok {
					next = instruction
				}
			}
			switch {
			case t.movePair(node, next):
				i++
			case strings.HasPrefix(node.Opcode, "V"):
				t.vector(node.Opcode, node.Operands)
			default:
				t.scalar(node.Opcode, node.Operands, next.IsConditional)
			}
		}
	}
}

func number(r op) int { return int(r.(register).ID().Index()) }

var branches = map[string]string{
	"JMP": "B", "JEQ": "BEQ", "JZ": "BEQ", "JNE": "BNE", "JNZ": "BNE", "JLT": "BLT", "JLE": "BLE", "JGE": "BGE",
}

// scalar translates an instruction on integers. Sums set the flags only if a branch follows.
func (t *translator) scalar(opcode string, x []op, branchFollows bool) {
	add, sub := "ADD", "SUB"
	if branchFollows {
		add, sub = "ADDS", "SUBS"
	}
	switch opcode {
	case "RET":
		t.line("RET")
	case "PCALIGN":
		t.line("PCALIGN %s", t.integer(x[0]))
	case "MOVQ":
		t.line("MOVD %s, %s", t.place(x[0]), t.place(x[1]))
	case "LEAQ":
		t.addressInto(number(x[1]), x[0].(mem))
	case "ADDQ":
		t.modify(add, x[0], x[1])
	case "SUBQ":
		t.modify(sub, x[0], x[1])
	case "INCQ":
		t.modify(add, imm(1), x[0])
	case "DECQ":
		t.modify(sub, imm(1), x[0])
	case "SHLQ":
		t.modify("LSL", x[0], x[1])
	case "SHRQ":
		t.modify("LSR", x[0], x[1])
	case "IMULQ":
		t.modify("MUL", x[0], x[1])
	case "IMUL3Q":
		t.line("MOVD %s, R%d", t.integer(x[0]), scratchInteger)
		t.line("MUL R%d, %s, %s", scratchInteger, t.place(x[1]), t.place(x[2]))
	case "CMPQ":
		t.line("CMP %s, %s", t.integer(x[1]), t.place(x[0]))
	case "CMPB":
		t.line("MOVBU %s, R%d", t.place(x[0]), scratchInteger)
		t.line("CMP %s, R%d", t.integer(x[1]), scratchInteger)
	case "TESTQ":
		t.line("TST %s, %s", t.place(x[0]), t.place(x[1]))
	case "CMOVQGT":
		t.line("CSEL GT, %s, %s, %[2]s", t.place(x[0]), t.place(x[1]))
	case "PREFETCHT0":
		t.line("PRFM %s, PLDL1KEEP", t.place(x[0]))
	case "PREFETCHT1":
		t.line("PRFM %s, PLDL2KEEP", t.place(x[0]))
	default:
		branch, ok := branches[opcode]
		if !ok {
			panic("no translation of " + opcode)
		}
		t.line("%s %s", branch, x[0].Asm())
	}
}

// modify emits an operation whose source or target may be in memory.
func (t *translator) modify(opcode string, source, target op) {
	value := t.integer(target)
	t.line("%s %s, %s", opcode, t.integer(source), value)
	if operand.IsMem(target) {
		t.line("MOVD %s, %s", value, t.place(target))
	}
}

// integer returns a register or a constant that holds x.
func (t *translator) integer(x op) string {
	if !operand.IsMem(x) {
		return t.place(x)
	}
	t.line("MOVD %s, R%d", t.place(x), scratchInteger)
	return fmt.Sprint("R", scratchInteger)
}

// place spells an integer register, a constant or an address.
func (t *translator) place(x op) string {
	switch x := x.(type) {
	case register:
		return fmt.Sprint("R", number(x))
	case mem:
		return t.address(x)
	default:
		return strings.Replace(x.Asm(), "+", "", 1)
	}
}

// address spells m as a base and an offset, first adding up its index if it has one.
func (t *translator) address(m mem) string {
	switch {
	case m.Base == reg.FramePointer:
		return m.Asm()
	case m.Base == reg.StackPointer:
		return fmt.Sprintf("%d(RSP)", m.Disp+8) // past the return address
	case m.Base == reg.StaticBase:
		t.usesPool = true
		return fmt.Sprintf("%d(R%d)", t.pool[m.Symbol.Name]+m.Disp, poolBase)
	case m.Index != nil:
		t.addressInto(scratchAddress, mem{Base: m.Base, Index: m.Index, Scale: m.Scale})
		return fmt.Sprintf("%d(R%d)", m.Disp, scratchAddress)
	default:
		return fmt.Sprintf("%d(R%d)", m.Disp, number(m.Base))
	}
}

// addressInto sets a register to the address m, and keeps the flags.
func (t *translator) addressInto(r int, m mem) {
	base := number(m.Base)
	if m.Index != nil {
		t.line("ADD R%d<<%d, R%d, R%d", number(m.Index), bits.TrailingZeros8(m.Scale), base, r)
		base = r
	}
	if m.Disp != 0 || base != r {
		t.line("ADD $%d, R%d, R%d", m.Disp, base, r)
	}
}
