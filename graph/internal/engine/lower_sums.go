package engine

import (
	"cmp"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
)

// rowTotal emits the instructions that add one tile's share of a sum over all rows.
func (l *lowering) rowTotal(n *op.Node, in []view) {
	partial := place{base: partialBase, offset: l.stretch.addTotal(l.assembler, n)}
	switch p := n.Prim.(type) {
	case op.Sum:
		l.sumOverRows(partial, p.Axes>>1, factorsOf(n, in))
	case op.ScatterAdd:
		l.scatterAdd(n, partial, l.pack(in[0]), l.pack(in[1]))
	default:
		l.contract(partial, l.pack(in[0]), l.pack(in[1]), n.Shape.Dims[0], n.Shape.Dims[1])
	}
}

func (l *lowering) contract(partial place, x, y view, k, m int) {
	vectors, next := x.width()/k, l.lookAhead()
	l.emit(func(f *frame) {
		sums, left, right := f.at(partial), f.at(x.place), f.at(y.place)
		for i := range vectors {
			kernel.GemmAhead(false, true, k, m, f.count, 1, left[i*k*lanes:], lanes, right[i*m*lanes:], lanes, 1, sums, m, next.part(f, i, vectors))
		}
	})
}

// sumOverRows adds up a product over the tile's rows, and along some of a row's axes.
func (l *lowering) sumOverRows(partial place, inner op.Axes, factors []view) {
	if inner != 0 {
		sums := l.scratch(inner.Drop(op.Shape{Dims: factors[0].dims}).Dims)
		l.sumWithinRows(sums, inner, factors)
		factors = []view{sums}
	}
	l.sumLanes(partial, factors)
}

// sumLanes adds up the lanes of each element of a product, leaving out the padding.
func (l *lowering) sumLanes(partial place, factors []view) {
	a, b := l.leadWithLanes(factors)
	loop := newLoop(&view{place: partial, dims: a.dims, strides: op.Strides(a.dims)}, a, b)
	l.emit(func(f *frame) {
		sums, use := f.at(partial), &loop.accesses
		var a, b kernel.Operand
		for _, at := range loop.starts {
			x, y := use[1].operand(&a, f, at[1]), use[2].operand(&b, f, at[2])
			for i := 0; f.count < lanes && i < loop.run; i++ {
				padLanes(x.Data[i*x.Step:], f.count, 0)
				if y != nil && !y.Scalar {
					padLanes(y.Data[i*y.Step:], f.count, 0)
				}
			}
			kernel.LaneDots(sums[at[0]:at[0]+loop.run], loop.run, lanes, x, y, 1)
		}
	})
}

// sumWithinRows sums a product of one or two factors along some of a row's axes.
func (l *lowering) sumWithinRows(dst view, axes op.Axes, factors []view) {
	dims := factors[0].dims
	spread := spreadOver(dst, axes, dims)
	if dst.width() == op.Product(dims) {
		l.arithmetic(spread, op.Arithmetic{Alpha: 1, Product: len(factors) == 2}, factors)
		return
	}
	// The summed axes go last, so that each run adds into one element.
	order := make([]int, len(dims))
	for axis := range order {
		order[axis] = axis
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(axes>>i&1, axes>>j&1) })
	for i := range factors {
		factors[i] = factors[i].permute(order)
	}
	spread = spread.permute(order)
	a, b := l.leadWithLanes(factors)
	loop := newLoop(&spread, a, b)
	l.emit(func(f *frame) {
		to, use, previous := f.at(dst.place), &loop.accesses, -1
		var a, b kernel.Operand
		for _, at := range loop.starts {
			keep := 0.0
			if at[0] == previous {
				keep = 1
			}
			previous = at[0]
			kernel.RowsDot(to[at[0]:at[0]+lanes], loop.run, lanes, use[1].operand(&a, f, at[1]), use[2].operand(&b, f, at[2]), 1, keep)
		}
	})
}

// leadWithLanes orders factors as the kernels want: the first is not uniform.
// The second is nil if there is only one.
func (l *lowering) leadWithLanes(factors []view) (a, b *view) {
	a = &factors[0]
	if len(factors) == 2 {
		if b = &factors[1]; a.uniform {
			a, b = b, a
		}
	}
	if a.uniform {
		*a = l.pack(*a)
	}
	return a, b
}

// factorsOf broadcasts the operands of a sum to their joint shape.
func factorsOf(n *op.Node, in []view) []view {
	joint, _ := op.Joint(n.InShapes()...)
	for i := range in {
		in[i] = in[i].broadcast(joint.Dims[1:])
	}
	return in
}

// spreadOver views a reduction's packed result in the shape of its operand.
func spreadOver(result view, axes op.Axes, dims []int) view {
	return packed(result.place, axes.Collapse(op.Shape{Dims: dims}).Dims, result.buffer).broadcast(dims)
}
