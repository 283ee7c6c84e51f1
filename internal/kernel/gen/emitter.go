package main

import (
	"fmt"
	"go/types"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const floatSize = 8

type (
	op       = operand.Op
	mem      = operand.Mem
	register = reg.Register
	vector   = reg.VecVirtual
)

// An emitter writes the kernels of one instruction set. Operands are in Go's
// order: the reverse of Intel's, with the destination last.
type emitter struct {
	*build.Context
	isa
	constants map[uint64]mem
	tailMasks *mem

	twin   *types.Signature // of the kernel being written
	labels int
}

func at(base register) mem { return mem{Base: base} }

func imm(n int) op { return operand.I32(n) }

func (e *emitter) vectorSize() int { return e.lanes * floatSize }

func (e *emitter) newVector() vector {
	switch e.isa {
	case avx512:
		return e.ZMM()
	case avx2:
		return e.YMM()
	default:
		return e.XMM()
	}
}

// argument returns a parameter, or a field if the only parameter is a pointer p.
func (e *emitter) argument(name string) gotypes.Component {
	if e.twin.Params().At(0).Name() == "p" {
		return e.Dereference(e.Param("p")).Field(name)
	}
	return e.Param(name)
}

// integer loads an int parameter.
func (e *emitter) integer(name string) register {
	return e.Load(e.argument(name), e.GP64())
}

// stride loads a count of float64s, as a count of bytes.
func (e *emitter) stride(c gotypes.Component) register {
	r := e.Load(c, e.GP64())
	e.SHLQ(operand.U8(3), r)
	return r
}

// pointer loads the address of a slice parameter's first element.
func (e *emitter) pointer(name string) register {
	return e.Load(e.argument(name).Base(), e.GP64())
}

// address returns where a parameter, or a part of one, is stored.
func (e *emitter) address(c gotypes.Component) mem {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

// clone copies an integer to a new register.
func (e *emitter) clone(x op) register {
	r := e.GP64()
	e.MOVQ(x, r)
	return r
}

// spill copies an integer to the stack, for want of registers.
func (e *emitter) spill(r register) mem {
	slot := e.AllocLocal(8)
	e.MOVQ(r, slot)
	return slot
}

func (e *emitter) broadcast(from mem) vector {
	v := e.newVector()
	if e.isa == neon {
		e.VMOVDDUP(from, v)
	} else {
		e.VBROADCASTSD(from, v)
	}
	return v
}

// scalar broadcasts a float64 parameter.
func (e *emitter) scalar(name string) vector {
	return e.broadcast(e.address(e.argument(name)))
}

// table emits read-only data.
func (e *emitter) table(name string, words []uint64) mem {
	symbol := e.StaticGlobal(name)
	e.DataAttributes(attr.RODATA | attr.NOPTR)
	for i, word := range words {
		e.AddDatum(i*floatSize, operand.U64(word))
	}
	return symbol
}

func (e *emitter) newLabel(name string) operand.LabelRef {
	e.labels++
	return operand.LabelRef(fmt.Sprintf("%s%d", name, e.labels))
}

func (e *emitter) place(label operand.LabelRef) { e.Label(string(label)) }

// unless emits body so that it is skipped if the jump is taken.
func (e *emitter) unless(jump func(op), body func()) {
	skip := e.newLabel("skip")
	jump(skip)
	body()
	e.place(skip)
}

// either emits body(true) for when the jump is taken, and body(false) for when not.
func (e *emitter) either(jump func(op), body func(taken bool)) {
	done := e.newLabel("done")
	e.unless(jump, func() {
		body(false)
		e.JMP(done)
	})
	body(true)
	e.place(done)
}

// unlessZero emits body so that it is skipped if a float64 parameter is ±0.
func (e *emitter) unlessZero(name string, body func()) {
	bits := e.clone(e.address(e.argument(name)))
	e.ADDQ(bits, bits)
	e.unless(e.JZ, body)
}

// unlessOne emits body so that it is skipped if a float64 parameter is 1.
func (e *emitter) unlessOne(name string, body func()) {
	e.CMPQ(e.clone(operand.U64(math.Float64bits(1))), e.address(e.argument(name)))
	e.unless(e.JEQ, body)
}

// loopStart places the label of a loop, aligned for the instruction fetcher.
func (e *emitter) loopStart() operand.LabelRef {
	loop := e.newLabel("loop")
	e.Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []op{imm(32)}})
	e.place(loop)
	return loop
}

// repeat runs body count > 0 times, and uses count up.
func (e *emitter) repeat(count register, body func()) {
	loop := e.loopStart()
	body()
	e.DECQ(count)
	e.JNZ(loop)
}

// consume runs body, and takes step from left, for as long as left ≥ step.
func (e *emitter) consume(left register, step int, body func()) {
	e.CMPQ(left, imm(step))
	e.unless(e.JLT, func() {
		loop := e.loopStart()
		body()
		e.SUBQ(imm(step), left)
		e.CMPQ(left, imm(step))
		e.JGE(loop)
	})
}

// sweep covers left elements with groups of each of the widths in turn, the last
// of which is 1, and then with one partial vector. It advances the pointers.
func (e *emitter) sweep(left register, widths []int, pointers []register, body func(group)) {
	for _, width := range widths {
		e.consume(left, width*e.lanes, func() {
			body(e.group(width))
			for _, p := range pointers {
				e.ADDQ(imm(width*e.vectorSize()), p)
			}
		})
	}
	e.TESTQ(left, left)
	e.unless(e.JZ, func() {
		body(group{emitter: e, width: 1, mask: e.tailMask(left)})
	})
}

// tailMask returns a mask of the first count lanes. For AVX2 it is in memory,
// where it takes no vector register. NEON needs none, as its only partial vector has one lane.
func (e *emitter) tailMask(count register) op {
	if e.isa == neon {
		return imm(1)
	}
	if e.isa == avx512 {
		bits, mask := e.GP64(), e.K()
		e.MOVQ(imm(0), bits)
		e.BTSQ(count, bits)
		e.DECQ(bits)
		e.KMOVW(bits.As32(), mask)
		return mask
	}
	if e.tailMasks == nil {
		const on = math.MaxUint64
		masks := e.table("tailMasks", []uint64{on, on, on, on, 0, 0, 0, 0})
		e.tailMasks = &masks
	}
	window, back := e.GP64(), e.clone(count)
	e.LEAQ(e.tailMasks.Offset(e.vectorSize()), window)
	e.SHLQ(operand.U8(3), back)
	e.SUBQ(back, window)
	return at(window)
}

// upperPair returns lanes 2 and 3 of v.
func (e *emitter) upperPair(v vector) vector {
	pair := e.XMM()
	if e.isa == avx512 {
		e.VEXTRACTF64X2(operand.U8(1), v.AsY(), pair)
	} else {
		e.VEXTRACTF128(operand.U8(1), v.AsY(), pair)
	}
	return pair
}

// horizontalSum returns a register whose first lane is the sum of all of v.
func (e *emitter) horizontalSum(v vec) register {
	for len(v) > 1 {
		half := len(v) / 2
		v = e.group(half).add(v[:half], v[half:])
	}
	total := v[0].(vector)
	if e.isa == neon {
		e.VHADDPD(total, total, total)
		return total
	}
	if e.isa == avx512 {
		quad := e.YMM()
		e.VEXTRACTF64X4(operand.U8(1), total, quad)
		e.VADDPD(total.AsY(), quad, quad)
		total = quad
	}
	pair, second := e.upperPair(total), e.XMM()
	e.VADDPD(total.AsX(), pair, pair)
	e.VUNPCKHPD(pair, pair, second)
	e.VADDSD(second, pair, pair)
	return pair
}
