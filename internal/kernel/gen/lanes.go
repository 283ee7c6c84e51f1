package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
)

// rowLanes is the package's constant Lanes.
const rowLanes = 64

// A stack walks down the rows of an Operand.
type stack struct {
	row, step register
	scalar    mem
}

func (e *emitter) stack(name string) stack {
	o := e.Dereference(e.Param(name))
	return stack{
		row:    e.Load(o.Field("Data").Base(), e.GP64()),
		step:   e.stride(o.Field("Step")),
		scalar: e.address(o.Field("Scalar")),
	}
}

// byKind emits body for a Scalar operand and for one that is not.
func (e *emitter) byKind(s stack, body func(scalar bool)) {
	e.CMPB(s.scalar, operand.U8(0))
	e.either(e.JNE, body)
}

// eachRow runs body n times, and moves the stacks down after each.
func (e *emitter) eachRow(stacks []stack, body func()) {
	e.repeat(e.integer("n"), func() {
		body()
		for _, s := range stacks {
			e.ADDQ(s.step, s.row)
		}
	})
}

// A traversal calls body for each group in a row, with the group's offset from the pointers.
// It may move them meanwhile, but puts them back.
type traversal func(pointers []register, body func(g group, offset int))

// byLength emits body for rows of lanes, which need no loop, and for rows of any length.
func (e *emitter) byLength(width int, body func(ofLanes bool, across traversal)) {
	e.CMPQ(e.integer("length"), imm(rowLanes))
	e.either(e.JNE, func(other bool) {
		body(!other, func(pointers []register, visit func(group, int)) {
			if other {
				e.sweepAndReturn(width, pointers, visit)
				return
			}
			for offset := 0; offset < rowLanes*floatSize; offset += width * e.vectorSize() {
				visit(e.group(width), offset)
			}
		})
	})
}

func (e *emitter) sweepAndReturn(width int, pointers []register, visit func(group, int)) {
	left := e.integer("length")
	e.sweep(left, []int{width, 1}, pointers, func(g group) { visit(g, 0) })
	e.SUBQ(e.address(e.argument("length")), left)
	for _, p := range pointers {
		e.LEAQ(at(p).Idx(left, floatSize), p)
	}
}

// part returns the vectors at an offset in the stack's current row.
func (g group) part(s stack, offset int) vec { return g.read(at(s.row).Offset(offset)) }

// timesScalar returns x times the value of a Scalar operand's current row.
func (e *emitter) timesScalar(x op, s stack) op {
	v := e.broadcast(at(s.row))
	e.VMULPD(x, v, v)
	return v
}

// jumpUnlessSign jumps unless a float64 parameter is ±1.
func (e *emitter) jumpUnlessSign(name string, label op) {
	bits := e.clone(e.address(e.argument(name)))
	e.ADDQ(bits, bits)
	e.CMPQ(bits, e.clone(operand.U64(math.Float64bits(1)<<1)))
	e.JNE(label)
}

// A rowsCase is one of the loops of rows. The factor a is Scalar only if b is.
type rowsCase struct {
	scalarA, scalarB, scalarC bool
	// A product with ±1 is exact, so a fused multiply-add can apply that sign: α if c is Scalar, and otherwise β, with α = 1.
	signs bool
}

func rows(e *emitter) {
	a, b, c := e.stack("a"), e.stack("b"), e.stack("c")
	e.byKind(c, func(scalarC bool) {
		e.byKind(b, func(scalarB bool) {
			ofVectors := func() {
				hasFactors := func(label op) {
					if !scalarC {
						e.CMPQ(e.clone(operand.U64(math.Float64bits(1))), e.address(e.argument("alpha")))
						e.JNE(label)
						e.jumpUnlessSign("beta", label)
					} else {
						e.jumpUnlessSign("alpha", label)
					}
				}
				e.either(hasFactors, func(factors bool) { rowsCase{false, scalarB, scalarC, !factors}.emit(e, a, b, c) })
			}
			if !scalarB {
				ofVectors()
				return
			}
			e.byKind(a, func(scalarA bool) {
				if scalarA {
					rowsCase{true, true, scalarC, false}.emit(e, a, b, c)
				} else {
					ofVectors()
				}
			})
		})
	})
}

func (k rowsCase) emit(e *emitter, a, b, c stack) {
	dst, alpha, beta := e.pointer("dst"), e.scalar("alpha"), e.scalar("beta")
	pointers := []register{dst}
	for i, scalar := range []bool{k.scalarA, k.scalarB, k.scalarC} {
		if !scalar {
			pointers = append(pointers, []stack{a, b, c}[i].row)
		}
	}
	e.byLength(4, func(_ bool, across traversal) {
		e.eachRow([]stack{a, b, c}, func() {
			var factor, constant op
			if k.scalarB {
				factor = e.broadcast(at(b.row))
			}
			if k.scalarA {
				factor = e.timesScalar(factor, a)
				e.VMULPD(alpha, factor, factor)
			}
			if k.scalarC {
				constant = e.timesScalar(beta, c)
			}
			across(pointers, func(g group, offset int) {
				product := g.shared(factor)
				switch {
				case !k.scalarB:
					product = g.mul(g.part(a, offset), g.part(b, offset))
				case !k.scalarA:
					product = g.mul(product, g.part(a, offset))
				}
				if !k.signs && !k.scalarA {
					product = g.mul(g.shared(alpha), product)
				}
				var sum vec
				switch {
				case k.signs && k.scalarC:
					sum = g.mulAdd(product, g.shared(alpha), g.shared(constant))
				case k.signs:
					sum = g.addMul(product, g.shared(beta), g.part(c, offset))
				case k.scalarC:
					sum = g.add(product, g.shared(constant))
				default:
					sum = g.add(product, g.mul(g.shared(beta), g.part(c, offset)))
				}
				g.write(at(dst).Offset(offset), sum)
			})
			e.LEAQ(at(dst).Idx(e.integer("length"), floatSize), dst)
		})
	})
}

// rowsDot passes down the rows once for each eight vectors of lanes.
func rowsDot(e *emitter) {
	dst, first, second := e.pointer("dst"), e.stack("a"), e.stack("b")
	e.byKind(second, func(scalar bool) {
		pointers := []register{dst, first.row}
		if !scalar {
			pointers = append(pointers, second.row)
		}
		e.sweep(e.integer("length"), []int{8, 4, 1}, pointers, func(g group) {
			a, b, total := stack{row: e.clone(first.row), step: first.step}, stack{row: e.clone(second.row), step: second.step}, g.zero()
			e.eachRow([]stack{a, b}, func() {
				if scalar {
					g.addRounded(total, g.shared(e.broadcast(at(b.row))), g.part(a, 0))
				} else {
					g.addRounded(total, g.part(b, 0), g.part(a, 0))
				}
			})
			g.update(at(dst), nil, []vec{total})
		})
	})
}

func laneDots(e *emitter) {
	dst := e.pointer("dst")
	a, b := e.stack("a"), e.stack("b")
	alpha := e.scalar("alpha")
	width := rowLanes / e.lanes / 4
	e.byKind(b, func(scalar bool) {
		pointers := []register{a.row}
		if !scalar {
			pointers = append(pointers, b.row)
		}
		e.byLength(width, func(ofLanes bool, across traversal) {
			e.eachRow([]stack{a, b}, func() {
				var total vec
				if !ofLanes {
					total = e.group(width).zero()
				}
				across(pointers, func(g group, offset int) {
					terms := g.part(a, offset)
					if !scalar {
						terms = g.mul(terms, g.part(b, offset))
					}
					if total == nil {
						total = g.loaded(terms)
					} else {
						g.accumulate(total, terms)
					}
				})
				result := e.horizontalSum(total)
				if scalar {
					e.VMULSD(at(b.row), result, result)
				}
				e.VMULSD(alpha.AsX(), result, result)
				e.VADDSD(at(dst), result, result)
				e.VMOVSD(result, at(dst))
				e.ADDQ(imm(floatSize), dst)
			})
		})
	})
}
