package engine

import (
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// The operands of an op on wide rows outgrow the first cache. So consecutive such ops run a strip at a time:
// a few positions of a row's first axis. What only they read is then never wider than a strip.
const (
	leastStripped = 96 // elements in a row
	stripWidth    = 12 // the elements of a row that a strip should have
	widestStrip   = 32
	maxStrips     = 64
)

// stripShape returns the shape that an op works on, if it can be cut into strips.
func stripShape(n *op.Node) (s op.Shape, ok bool) {
	switch p := n.Prim.(type) {
	case op.Elementwise:
		s = n.Shape
	case op.Sum:
		if s, _ = op.Joint(n.InShapes()...); p.Axes.Has(1) {
			return s, false
		}
	}
	return s, s.Rows && s.Width() >= leastStripped && s.Width() <= widestStrip*s.Dims[1]
}

// runsOf divides ordered nodes into runs that share their strips, and single nodes. A node that
// would interrupt a run, and does not need it, goes before it.
func runsOf(nodes []*op.Node) (runs [][]*op.Node) {
	const longest = 32
	var run []*op.Node
	length, passed := 0, 0
	for _, n := range nodes {
		s, strips := stripShape(n)
		needsRun := slices.ContainsFunc(n.In, func(in *op.Node) bool { return slices.Contains(run, in) })
		if len(run) > 0 && (strips && s.Dims[1] != length || !strips && needsRun || len(run)+passed >= longest) {
			runs, run = append(runs, run), nil
		}
		switch {
		case !strips:
			runs, passed = append(runs, []*op.Node{n}), passed+1
		case run == nil:
			run, length, passed = []*op.Node{n}, s.Dims[1], 0
		default:
			run = append(run, n)
		}
	}
	if run != nil {
		runs = append(runs, run)
	}
	return runs
}

// A strippedOp is a node of a run.
type strippedOp struct {
	*op.Node
	dims    []int  // that it works on
	in      []view // whole, but for the operands that exist only in strips
	out     view   // whole; only its place, for a total
	readers int    // if it exists only in strips, and otherwise 0
}

// lowerStrips emits a run.
func (l *lowering) lowerStrips(run []*op.Node) {
	ops, widest := l.placeRun(run), 0
	held := l.borrowed
	l.borrowed = nil
	for _, o := range ops {
		widest = max(widest, op.Product(o.dims))
	}
	length := ops[0].dims[0]
	height := max(stripWidth*length/widest, (length+maxStrips-1)/maxStrips)
	for from := 0; from < length; from += height {
		l.lowerStrip(ops, from, min(from+height, length))
	}
	for _, o := range ops {
		if o.readers == 0 && o.Shape.Rows {
			if l.store(o.Node, o.out); o.out.buffer != nil {
				held = append(held, o.out.buffer)
			}
		}
	}
	l.borrowed = append(l.borrowed, held...)
}

// placeRun reads a run's operands, and finds memory for the results that outlast it.
func (l *lowering) placeRun(run []*op.Node) []strippedOp {
	ops, inStrips := make([]strippedOp, len(run)), map[*op.Node]bool{}
	scattered := map[*buffer]bool{} // some op reads it out of step with the strips
	for i, n := range run {
		s, _ := stripShape(n)
		o := strippedOp{Node: n, dims: s.Dims[1:], in: make([]view, len(n.In))}
		for j, in := range n.In {
			if !inStrips[in] {
				v := l.read(in).broadcast(o.dims)
				o.in[j], scattered[v.buffer] = v, scattered[v.buffer] || v.buffer == nil || !v.isPacked() || v.width() != v.buffer.width
			}
		}
		switch {
		case !n.Shape.Rows:
			o.out.place = place{base: partialBase, offset: l.stretch.addTotal(l.assembler, n)}
		case !l.isRoot[n] && !slices.ContainsFunc(l.users[n], func(user *op.Node) bool { return !slices.Contains(run, user) }):
			o.readers, inStrips[n] = len(l.users[n]), true
		default:
			_, maps := n.Prim.(op.Elementwise)
			o.out = l.destination(n, slices.DeleteFunc(slices.Clone(o.in), func(v view) bool { return !maps || scattered[v.buffer] })...)
			if l.remember(l.originOf(n), o.out); o.out.buffer != nil {
				o.out.buffer.readings++ // until it has been stored
			}
		}
		ops[i] = o
	}
	return ops
}

func (l *lowering) lowerStrip(ops []strippedOp, from, to int) {
	strips := map[*op.Node]view{}
	for _, o := range ops {
		dims, in := slices.Concat([]int{to - from}, o.dims[1:]), make([]view, len(o.In))
		for i, operand := range o.In {
			if strip, ok := strips[operand]; ok {
				in[i], l.borrowed = strip.broadcast(dims), append(l.borrowed, strip.buffer)
			} else {
				in[i] = o.in[i].slice(0, from, to)
			}
		}
		dst := o.out
		switch {
		case o.readers > 0:
			dst = l.scratch(o.Shape.With(1, to-from).Dims[1:])
			dst.buffer.readings, strips[o.Node] = 1+o.readers, dst
		case o.Shape.Rows:
			dst = dst.slice(0, from, to)
		}
		switch p := o.Prim.(type) {
		case op.Elementwise:
			l.mapInto(dst, p, l.mapOperands(p, in))
		case op.Sum:
			if o.Shape.Rows {
				l.sumWithinRows(dst, p.Axes>>1, in)
			} else {
				dst.offset += from * o.Shape.Width()
				l.sumOverRows(dst.place, p.Axes>>1, in)
			}
		}
		l.giveBack()
	}
}
