package main

import "github.com/mmcloughlin/avo/operand"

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

// acrossRow calls body with the offset of each group in a row.
func (g group) acrossRow(body func(offset int)) {
	for offset := 0; offset < rowLanes*floatSize; offset += g.width * g.vectorSize() {
		body(offset)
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

// rows has a loop for each mix of kinds. The factor a is Scalar only if b is.
func rows(e *emitter) {
	dst := e.pointer("dst")
	a, b, c := e.stack("a"), e.stack("b"), e.stack("c")
	alpha, beta := e.scalar("alpha"), e.scalar("beta")
	g := e.group(4)

	loop := func(scalarA, scalarB, scalarC bool) {
		e.eachRow([]stack{a, b, c}, func() {
			var factor, constant op
			if scalarB {
				factor = e.broadcast(at(b.row))
			}
			if scalarA {
				factor = e.timesScalar(factor, a)
			}
			if scalarC {
				constant = e.timesScalar(beta, c)
			}
			g.acrossRow(func(offset int) {
				addend := g.shared(constant)
				if !scalarC {
					addend = g.mul(g.shared(beta), g.part(c, offset))
				}
				product := g.shared(factor)
				switch {
				case !scalarB:
					product = g.mul(g.part(a, offset), g.part(b, offset))
				case !scalarA:
					product = g.mul(product, g.part(a, offset))
				}
				g.write(at(dst).Offset(offset), g.add(g.mul(g.shared(alpha), product), addend))
			})
			e.ADDQ(imm(rowLanes*floatSize), dst)
		})
	}
	e.byKind(c, func(scalarC bool) {
		e.byKind(b, func(scalarB bool) {
			if !scalarB {
				loop(false, false, scalarC)
				return
			}
			e.byKind(a, func(scalarA bool) { loop(scalarA, true, scalarC) })
		})
	})
}

// rowsDot passes down the rows once for each eight vectors of lanes.
func rowsDot(e *emitter) {
	g := e.group(8)
	g.acrossRow(func(offset int) {
		a, b := e.stack("a"), e.stack("b")
		total := g.zero()
		e.byKind(b, func(scalar bool) {
			e.eachRow([]stack{a, b}, func() {
				factor := g.part(b, offset)
				if scalar {
					factor = g.shared(e.broadcast(at(b.row)))
				}
				g.addRounded(total, factor, g.part(a, offset))
			})
		})
		g.update(at(e.pointer("dst")).Offset(offset), nil, []vec{total})
	})
}

func laneDots(e *emitter) {
	dst := e.pointer("dst")
	a, b := e.stack("a"), e.stack("b")
	alpha := e.scalar("alpha")
	g := e.group(rowLanes / e.lanes / 4)
	e.byKind(b, func(scalar bool) {
		e.eachRow([]stack{a, b}, func() {
			var total vec
			g.acrossRow(func(offset int) {
				switch x, y := g.part(a, offset), g.part(b, offset); {
				case scalar && offset == 0:
					total = x
				case scalar:
					total = g.add(total, x)
				case offset == 0:
					total = g.mul(x, y)
				default:
					total = g.addRounded(total, x, y)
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
}
