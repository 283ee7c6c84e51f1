package engine

import (
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
)

// rowValue emits the instructions for a node that has a value in each row.
func (l *lowering) rowValue(n *op.Node, in []view) view {
	dims := n.Shape.Dims[1:]
	switch p := n.Prim.(type) {
	case previous:
		l.carries[p] = l.lasting(dims)
		dst := l.destination(n)
		l.copy(dst, l.carries[p])
		return dst
	case op.Relabel:
		return l.reshape(in[0], dims)
	case op.Broadcast:
		return in[0].broadcast(dims)
	case op.Slice:
		from, to := p.Bounds(n.In[0].Shape)
		return in[0].slice(p.Axis-1, from, to)
	case op.Transpose:
		order := slices.Clone(p.Order[1:])
		for i := range order {
			order[i]--
		}
		return in[0].permute(order)
	case op.Concat:
		dst, begun := l.joins[n]
		if !begun {
			dst = l.destination(n)
		}
		from := 0
		for _, part := range in {
			to := from + part.dims[p.Axis-1]
			if place := dst.slice(p.Axis-1, from, to); place.place != part.place || !part.isPacked() {
				l.copy(place, part)
			}
			from = to
		}
		return dst
	case op.Elementwise:
		for i := range in {
			in[i] = in[i].broadcast(dims)
		}
		in = l.mapOperands(p, in)
		dst := l.destination(n, in...)
		l.mapInto(dst, p, in)
		return dst
	case op.Gather:
		return l.gather(n, in[0], l.pack(in[1]))
	case op.Project:
		return l.project(n, p, l.pack(in[0]), in[1])
	case op.BatchMatMul:
		return l.batchMatMul(n, p, in[0], in[1])
	case op.Extreme:
		return l.extreme(n, p, l.pack(in[0]))
	case op.Sum:
		dst := l.destination(n)
		l.sumWithinRows(dst, p.Axes>>1, factorsOf(n, in))
		return dst
	}
	panic(fmt.Sprintf("engine: %v is tiled, but has no instructions", n.Prim))
}

// mapOperands packs the operands that an element-wise op cannot read through their strides, or only slowly.
func (l *lowering) mapOperands(p op.Elementwise, in []view) []view {
	// A kernel that reads through strides takes longer to call, which shows in a narrow op.
	const narrow = 2
	_, strided := p.(op.Arithmetic)
	for i := range in {
		if width := in[i].width(); in[i].uniform && l.stretch.tiling.count > 1 && (width <= narrow || !strided && width <= maxSpread) {
			in[i] = l.spread(in[i])
		} else if !strided {
			in[i] = l.pack(in[i])
		}
	}
	return in
}

func (l *lowering) mapInto(dst view, p op.Elementwise, in []view) {
	switch arithmetic, strided := p.(op.Arithmetic); {
	case !strided:
		l.emit(flatMap(p, dst, in))
	case slices.ContainsFunc(in, func(v view) bool { return !v.isPacked() }):
		l.arithmetic(dst, arithmetic, in)
	default:
		l.emit(flatArithmetic(arithmetic, dst, in))
	}
}

// maxSpread is the widest value that is worth keeping in the cache.
const maxSpread = 16

// spread packs a uniform view once for each shard, and not for each tile.
func (l *lowering) spread(v view) view {
	code, dst := l.stretch.code, l.lasting(v.dims)
	l.stretch.code = l.stretch.prologue
	l.copy(dst, v)
	l.stretch.code, l.stretch.prologue = code, l.stretch.code
	return dst
}

func flatMap(p op.Elementwise, dst view, in []view) instruction {
	size, to, from := dst.width()*lanes, dst.place, make([]place, len(in))
	for i, v := range in {
		from[i] = v.place
	}
	return func(f *frame) {
		operands := f.operands[:len(from)]
		for i, at := range from {
			operands[i] = f.at(at)[:size]
			// A user's function must see only values that some row has.
			for j := 0; f.count < lanes && j < size; j += lanes {
				padLanes(operands[i][j:], f.count, operands[i][j])
			}
		}
		p.Map(f.at(to)[:size], operands)
	}
}

// flatArithmetic does what flatMap would, with the kernel chosen ahead.
func flatArithmetic(p op.Arithmetic, dst view, in []view) instruction {
	size, to, alpha, beta := dst.width()*lanes, dst.place, p.Alpha, p.Beta
	a, b, c := in[0].place, in[min(1, len(in)-1)].place, in[len(in)-1].place
	switch {
	case p.Product && p.Addend:
		return func(f *frame) { kernel.ProductAdd(f.at(to)[:size], f.at(a), f.at(b), f.at(c), alpha, beta) }
	case p.Product && alpha == 1 && beta == 0:
		return func(f *frame) { kernel.Mul(f.at(to)[:size], f.at(a), f.at(b)) }
	case p.Product:
		return func(f *frame) { kernel.Product(f.at(to)[:size], f.at(a), f.at(b), alpha, beta) }
	case p.Addend && alpha == 1 && beta == 1:
		return func(f *frame) { kernel.Add(f.at(to)[:size], f.at(a), f.at(c)) }
	case p.Addend && alpha == 1 && beta == -1:
		return func(f *frame) { kernel.Sub(f.at(to)[:size], f.at(a), f.at(c)) }
	case p.Addend:
		return func(f *frame) { kernel.Linear(f.at(to)[:size], f.at(a), f.at(c), alpha, beta) }
	}
	return func(f *frame) { kernel.Affine(f.at(to)[:size], f.at(a), alpha, beta) }
}

// arithmetic reads its operands through their strides, so nothing is broadcast in memory.
func (l *lowering) arithmetic(dst view, p op.Arithmetic, in []view) {
	var b, c *view
	if p.Product {
		b = &in[1]
	}
	if p.Addend {
		c = &in[len(in)-1]
	}
	loop := newLoop(&dst, &in[0], b, c)
	if loop.accesses[0].step != lanes {
		loop.split()
	}
	l.emit(func(f *frame) {
		to, use := f.at(dst.place), &loop.accesses
		var a, b, c kernel.Operand
		for i := range loop.starts {
			at := &loop.starts[i]
			kernel.Rows(to[at[0]:], loop.run, lanes, use[1].operand(&a, f, at[1]), use[2].operand(&b, f, at[2]), use[3].operand(&c, f, at[3]), p.Alpha, p.Beta)
		}
	})
}

func (l *lowering) copy(dst, src view) { l.arithmetic(dst, op.Arithmetic{Alpha: 1}, []view{src}) }

// project multiplies by the transposed matrix from the left, since the tile is transposed.
func (l *lowering) project(n *op.Node, p op.Project, x, w view) view {
	dst := l.destination(n)
	k, m, stride := n.In[0].Shape.Last(), n.Shape.Last(), n.In[1].Shape.Last()
	vectors, next := x.width()/k, l.lookAhead()
	l.emit(func(f *frame) {
		to, from, matrix := f.at(dst.place), f.at(x.place), f.at(w.place)
		for i := range vectors {
			kernel.GemmAhead(!p.Transposed, false, m, lanes, k, 1, matrix, stride, from[i*k*lanes:], lanes, 0, to[i*m*lanes:], lanes, next.part(f, i, vectors))
		}
	})
	return dst
}

// batchMatMul sums products over the last of the axes (batch…, i, j, k).
func (l *lowering) batchMatMul(n *op.Node, p op.BatchMatMul, a, b view) view {
	// spread puts a matrix's outer axis at i or j, and its inner axis at k.
	spread := func(v view, innerFirst bool, unit int) view {
		last := len(v.dims) - 1
		v.dims, v.strides = slices.Clone(v.dims), slices.Clone(v.strides)
		if innerFirst {
			slices.Reverse(v.dims[last-1:])
			slices.Reverse(v.strides[last-1:])
		}
		v.dims, v.strides = slices.Insert(v.dims, last-1+unit, 1), slices.Insert(v.strides, last-1+unit, 0)
		return v
	}
	a, b = spread(a, p.TransA, 1), spread(b, !p.TransB, 0)
	dims := append(slices.Clone(n.Shape.Dims[1:]), a.dims[len(a.dims)-1])
	dst := l.destination(n)
	l.sumWithinRows(dst, 1<<(len(dims)-1), []view{a.broadcast(dims), b.broadcast(dims)})
	return dst
}

func (l *lowering) extreme(n *op.Node, p op.Extreme, x view) view {
	dst := l.destination(n)
	spread := spreadOver(dst, p.Axes>>1, x.dims)
	loop, size := newLoop(&spread, &x), dst.width()*lanes
	loop.split()
	start, combine := p.Fold()
	l.emit(func(f *frame) {
		to, from := f.at(dst.place), f.at(x.place)
		kernel.Fill(to[:size], start)
		for _, at := range loop.starts {
			best := to[at[0] : at[0]+lanes]
			combine(best, best, from[at[1]:])
		}
	})
	return dst
}
