package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/operand"
)

// A vec is one value of a formula: a register or memory operand for each vector
// of a group.
type vec []op

// A group emits each operation for several vectors side by side, which hides the
// latency of a long formula. Operations leave their operands alone unless they
// say otherwise.
type group struct {
	*emitter
	width int
	mask  op // if not nil, loads and stores touch only these lanes
}

func (e *emitter) group(width int) group { return group{emitter: e, width: width} }

// each returns new registers, which emit must set.
func (g group) each(emit func(i int, out op)) vec {
	v := make(vec, g.width)
	for i := range v {
		v[i] = g.newVector()
		emit(i, v[i])
	}
	return v
}

// shared returns the value that is x for every vector.
func (g group) shared(x op) vec { return slices.Repeat(vec{x}, g.width) }

func (g group) constant(x float64) vec { return g.bits(math.Float64bits(x)) }

func (g group) bits(word uint64) vec {
	if _, ok := g.constants[word]; !ok {
		g.constants[word] = g.table(fmt.Sprintf("x%016x", word), slices.Repeat([]uint64{word}, g.lanes))
	}
	return g.shared(g.constants[word])
}

func (g group) zero() vec {
	return g.each(func(_ int, out op) { g.VXORPD(out, out, out) })
}

// read returns consecutive vectors. Unless they are masked, they stay in memory
// until an operation uses them.
func (g group) read(from mem) vec {
	if g.mask == nil {
		v := make(vec, g.width)
		for i := range v {
			v[i] = from.Offset(i * g.vectorSize())
		}
		return v
	}
	return g.each(func(_ int, out op) {
		switch g.isa {
		case avx512:
			g.VMOVUPD_Z(from, g.mask, out)
		case neon:
			g.VMOVSD(from, out)
		default:
			g.VMOVUPD(g.mask, out)
			g.VMASKMOVPD(from, out, out)
		}
	})
}

func (g group) write(to mem, v vec) {
	for i, x := range g.loaded(v) {
		switch {
		case g.mask == nil:
			g.VMOVUPD(x, to.Offset(i*g.vectorSize()))
		case g.isa == avx512:
			g.VMOVUPD(x, g.mask, to)
		case g.isa == neon:
			g.VMOVSD(x, to)
		default:
			g.VMASKMOVPD(x, g.inRegister(g.mask), to)
		}
	}
}

func (e *emitter) inRegister(x op) op {
	if !operand.IsMem(x) {
		return x
	}
	r := e.newVector()
	e.VMOVUPD(x, r)
	return r
}

// loaded returns v in registers: its own, if it has them.
func (g group) loaded(v vec) vec {
	out := make(vec, len(v))
	for i, x := range v {
		out[i] = g.inRegister(x)
	}
	return out
}

// copy returns v in new registers.
func (g group) copy(v vec) vec { return g.each(func(i int, out op) { g.VMOVUPD(v[i], out) }) }

// operand prepares v to be read. NEON has no operands in memory, so it loads
// neighbours together, which pairs them, and a constant once for the whole group.
func (g group) operand(v vec) vec {
	switch {
	case g.isa != neon:
		return v
	case g.width > 1 && v[0] == v[1]:
		return g.shared(g.inRegister(v[0]))
	default:
		return g.loaded(v[:g.width])
	}
}

// apply emits a two-operand instruction. Only b can be used from memory.
func (g group) apply(instruction func(...op), a, b vec) vec {
	a, b = g.operand(a), g.operand(b)
	return g.each(func(i int, out op) { instruction(b[i], g.inRegister(a[i]), out) })
}

func (g group) add(a, b vec) vec { return g.apply(g.VADDPD, a, b) }
func (g group) sub(a, b vec) vec { return g.apply(g.VSUBPD, a, b) }
func (g group) mul(a, b vec) vec { return g.apply(g.VMULPD, a, b) }
func (g group) div(a, b vec) vec { return g.apply(g.VDIVPD, a, b) }
func (g group) and(a, b vec) vec { return g.apply(g.VANDPD, a, b) }
func (g group) or(a, b vec) vec  { return g.apply(g.VORPD, a, b) }
func (g group) xor(a, b vec) vec { return g.apply(g.VXORPD, a, b) }

func (g group) addInts(a, b vec) vec { return g.apply(g.VPADDQ, a, b) }
func (g group) subInts(a, b vec) vec { return g.apply(g.VPSUBQ, a, b) }

func (g group) shiftLeft(a vec, n uint8) vec  { return g.apply(g.VPSLLQ, a, g.shared(operand.U8(n))) }
func (g group) shiftRight(a vec, n uint8) vec { return g.apply(g.VPSRLQ, a, g.shared(operand.U8(n))) }

// atMost and atLeast clamp x, and keep a NaN.
func (g group) atMost(limit float64, x vec) vec  { return g.apply(g.VMINPD, g.constant(limit), x) }
func (g group) atLeast(limit float64, x vec) vec { return g.apply(g.VMAXPD, g.constant(limit), x) }

const signBit = 1 << 63

func (g group) abs(a vec) vec { return g.and(a, g.bits(signBit-1)) }

// withSign gives a value that is not negative the sign of x.
func (g group) withSign(value, x vec) vec { return g.or(value, g.and(x, g.bits(signBit))) }

func (g group) sqrt(a vec) vec {
	return g.each(func(i int, out op) { g.VSQRTPD(a[i], out) })
}

// fused emits a fused multiply-add that overwrites target's registers.
func (g group) fused(instruction func(...op), target, a, b vec) vec {
	target, a, b = g.loaded(target), g.operand(a), g.operand(b)
	for i := range target {
		instruction(b[i], g.inRegister(a[i]), target[i])
	}
	return target
}

// mulAdd returns x·a + b, and may overwrite x. NEON can only overwrite the addend.
func (g group) mulAdd(x, a, b vec) vec {
	if g.isa == neon {
		return g.addMul(g.copy(b), x, a)
	}
	return g.fused(g.VFMADD213PD, x, a, b)
}

// mulSubFrom returns b − x·a, and may overwrite x.
func (g group) mulSubFrom(x, a, b vec) vec {
	if g.isa == neon {
		return g.subMul(g.copy(b), x, a)
	}
	return g.fused(g.VFNMADD213PD, x, a, b)
}

// addMul returns x + a·b, in x's registers.
func (g group) addMul(x, a, b vec) vec { return g.fused(g.VFMADD231PD, x, a, b) }

// accumulate adds terms to total, in its registers.
func (g group) accumulate(total, terms vec) {
	for i, term := range g.operand(terms) {
		g.VADDPD(term, total[i], total[i])
	}
}

// addRounded adds a·b to x, in its registers, and rounds the product first.
func (g group) addRounded(x, a, b vec) {
	a, b = g.operand(a), g.operand(b)
	for i, one := 0, g.group(1); i < len(x); i++ {
		g.VADDPD(one.mul(a[i:], b[i:])[0], x[i], x[i])
	}
}

// subMul returns x − a·b, in x's registers.
func (g group) subMul(x, a, b vec) vec { return g.fused(g.VFNMADD231PD, x, a, b) }

// polynomial returns Σ coefficients[i]·xⁱ. In Horner's rule NEON must copy each coefficient for each
// vector. It spares half of the copies by taking the higher terms of a long polynomial in pairs.
func (g group) polynomial(x vec, coefficients ...float64) vec {
	const lowest, leastPaired = 2, 7
	last := len(coefficients) - 1
	p := g.constant(coefficients[last])
	if g.isa == neon && last+1 >= leastPaired {
		square := g.mul(x, x)
		if last%2 == 1 {
			p, last = g.mulAdd(p, x, g.constant(coefficients[last-1])), last-1
		}
		for ; last > lowest; last -= 2 {
			p = g.addMul(g.mulAdd(x, g.constant(coefficients[last-1]), g.constant(coefficients[last-2])), p, square)
		}
	}
	for _, c := range slices.Backward(coefficients[:last]) {
		p = g.mulAdd(p, x, g.constant(c))
	}
	return p
}

// outside has its sign set unless 0 < low ≤ x ≤ high.
func (g group) outside(x vec, low, high float64) vec {
	return g.or(g.subInts(x, g.constant(low)), g.subInts(g.constant(high), x))
}

// testSigns sets the zero flag if no element has its sign set.
func (g group) testSigns(v vec) {
	all := v[:1]
	for i := 1; i < len(v); i++ {
		all = g.group(1).or(all, v[i:])
	}
	if g.isa == avx512 {
		signs := g.K()
		g.VPMOVQ2M(all[0], signs)
		g.KORTESTB(signs, signs)
	} else {
		g.VTESTPD(all[0], all[0])
	}
}

// A predicate is a comparison of VCMPPD.
type predicate uint8

const (
	equal       predicate = 0x00
	unordered   predicate = 0x03
	lessThan    predicate = 0x11
	greaterThan predicate = 0x1e
)

// choose returns yes where "a p b" holds, and no elsewhere.
func (g group) choose(a vec, p predicate, b, yes, no vec) vec {
	a, b, yes, no = g.operand(a), g.operand(b), g.operand(yes), g.operand(no)
	return g.each(func(i int, out op) {
		switch g.isa {
		case avx512:
			holds := g.K()
			g.VCMPPD(operand.U8(p), b[i], g.inRegister(a[i]), holds)
			g.VMOVUPD(no[i], out)
			g.VMOVUPD(yes[i], holds, out)
		case neon:
			g.VCMPPD(operand.U8(p), b[i], a[i], out)
			g.neonInstruction(selectBits, no[i], yes[i], out)
		default:
			holds := g.newVector()
			g.VCMPPD(operand.U8(p), b[i], g.inRegister(a[i]), holds)
			g.VBLENDVPD(holds, yes[i], g.inRegister(no[i]), out)
		}
	})
}
