package main

import (
	"go/types"
	"math"
)

// arguments holds the value of each parameter of a kernel, by name.
type arguments map[string]vec

// sweepParameters loops over all slice parameters, for the length of the first.
func (e *emitter) sweepParameters(width int, body func(g group, first mem, in arguments)) {
	var names []string
	var pointers []register
	scalars := map[string]op{}
	for param := range e.twin.Params().Variables() {
		if _, ok := param.Type().(*types.Slice); ok {
			names = append(names, param.Name())
			pointers = append(pointers, e.pointer(param.Name()))
		} else {
			scalars[param.Name()] = e.scalar(param.Name())
		}
	}
	left := e.Load(e.Param(names[0]).Len(), e.GP64())
	e.sweep(left, []int{width, 1}, pointers, func(g group) {
		in := arguments{}
		for i, name := range names {
			if name != "dst" {
				in[name] = g.read(at(pointers[i]))
			}
		}
		for name, v := range scalars {
			in[name] = g.shared(v)
		}
		body(g, at(pointers[0]), in)
	})
}

// A formula computes the elements of dst.
type formula func(group, arguments) vec

// elementwise emits a kernel that works on as many vectors at once as AVX2 has
// registers for.
func elementwise(width int, f formula) func(*emitter) {
	return func(e *emitter) {
		e.sweepParameters(width, func(g group, dst mem, in arguments) { g.write(dst, f(g, in)) })
	}
}

// long is elementwise for a formula whose latency shows. It is wider where there are more registers than AVX2's.
func long(narrow, wide int, f formula) func(*emitter) {
	return func(e *emitter) {
		if e.isa == avx2 {
			elementwise(narrow, f)(e)
		} else {
			elementwise(wide, f)(e)
		}
	}
}

// withShortcut emits a function of one operand that has a quicker formula for ordinary arguments, for which
// the two must give the same bits. A group takes it unless outside sets the sign of one of its elements.
func withShortcut(narrow, wide int, outside, ordinary, general func(g group, a vec) vec) func(*emitter) {
	return func(e *emitter) {
		width := wide
		if e.isa == avx2 {
			width = narrow
		}
		e.sweepParameters(width, func(g group, dst mem, in arguments) {
			a := g.operand(in["a"])
			g.testSigns(outside(g, a))
			g.either(g.JZ, func(plain bool) {
				if plain {
					g.write(dst, ordinary(g, a))
					return
				}
				for i := range a { // one at a time, which needs few registers
					one := group{e, 1, g.mask}
					one.write(dst.Offset(i*e.vectorSize()), general(one, a[i:i+1]))
				}
			})
		})
	}
}

func unary(f func(g group, a vec) vec) formula {
	return func(g group, in arguments) vec { return f(g, in["a"]) }
}

func binary(f func(g group, a, b vec) vec) formula {
	return func(g group, in arguments) vec { return f(g, in["a"], in["b"]) }
}

func fill(_ group, in arguments) vec { return in["v"] }

func affine(g group, in arguments) vec { return g.add(g.mul(in["alpha"], in["a"]), in["beta"]) }

func linear(g group, in arguments) vec {
	return g.add(g.mul(in["alpha"], in["a"]), g.mul(in["beta"], in["b"]))
}

func product(g group, in arguments) vec {
	return g.add(g.mul(in["alpha"], g.mul(in["a"], in["b"])), in["beta"])
}

func productAdd(g group, in arguments) vec {
	return g.add(g.mul(in["alpha"], g.mul(in["a"], in["b"])), g.mul(in["beta"], in["c"]))
}

func where(g group, in arguments) vec {
	return g.choose(in["cond"], equal, g.constant(0), in["b"], in["a"])
}

func maximum(g group, a, b vec) vec { return extreme(g, g.VMAXPD, a, b) }
func minimum(g group, a, b vec) vec { return extreme(g, g.VMINPD, a, b) }

// extreme makes up for VMAXPD and VMINPD, which return b if either is NaN.
func extreme(g group, instruction func(...op), a, b vec) vec {
	if g.isa == neon {
		return g.apply(instruction, a, b)
	}
	a = g.loaded(a)
	return g.choose(a, unordered, a, a, g.apply(instruction, a, b))
}

func less(g group, a, b vec) vec { return g.choose(a, lessThan, b, g.constant(1), g.constant(0)) }

func sign(g group, a vec) vec {
	a = g.loaded(a)
	return g.choose(g.abs(a), greaterThan, g.constant(0), g.or(g.and(a, g.bits(signBit)), g.constant(1)), a)
}

// reduction emits a kernel that returns a sum. accumulate adds to total in place.
func reduction(accumulate func(g group, total vec, in arguments)) func(*emitter) {
	return func(e *emitter) {
		const width = 8
		total := e.group(width).zero()
		e.sweepParameters(width, func(g group, _ mem, in arguments) { accumulate(g, total[:g.width], in) })
		e.VMOVSD(e.horizontalSum(total), e.address(e.ReturnIndex(0)))
	}
}

func sum(g group, total vec, in arguments) { g.accumulate(total, in["a"]) }

func dot(g group, total vec, in arguments) { g.addRounded(total, in["a"], in["b"]) }

func sumOfZeroed(g group, total vec, in arguments) {
	g.addMul(total, g.shared(g.group(1).zero()[0]), in["a"])
}

// multiplyAdds keeps the FMA units busy, and does nothing else.
func multiplyAdds(e *emitter) {
	g := e.group(12)
	total, factor := g.zero(), g.shared(e.inRegister(g.constant(math.Pi)[0]))
	e.consume(e.integer("n"), g.width*e.lanes, func() { g.addMul(total, factor, factor) })
	e.VMOVSD(e.horizontalSum(g.group(4).add(g.group(4).add(total, total[4:]), total[8:])), e.address(e.ReturnIndex(0)))
}
