package engine

import (
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// A lowering turns the nodes of one stretch into instructions, and lays their
// values out in an arena that each worker has a copy of.
type lowering struct {
	*assembler
	stretch *stretch

	views    map[origin]view
	readings map[origin]int // within the stretch
	bases    map[window]int
	aheads   map[int]*prefetch     // by instruction
	pauses   []pause               // by instruction
	carries  map[op.Primitive]view // what each previous node reads, which lasts from tile to tile
	joins    map[*op.Node]view     // the memory of each Concat that a part has been written into
	arrays   []stream              // read or written row by row
	borrowed []*buffer             // one entry for each reading by the current node
	idle     []*buffer
	arena    int
	arity    int
}

// lower fills in a stretch's code. It returns the size of the arena, and the greatest
// number of operands.
func lower(a *assembler, s *stretch, nodes []*op.Node, shared sharing) (arenaSize, operands int) {
	l := &lowering{
		assembler: a, stretch: s,
		views: map[origin]view{}, readings: map[origin]int{}, bases: map[window]int{}, aheads: map[int]*prefetch{},
		carries: map[op.Primitive]view{}, joins: map[*op.Node]view{},
	}
	for _, n := range nodes {
		for _, in := range n.In {
			l.readings[a.originOf(in)]++
		}
	}
	for _, run := range runsOf(nodes) {
		for _, n := range run {
			l.arity = max(l.arity, len(n.In))
		}
		if len(run) > 1 {
			l.lowerStrips(run)
		} else {
			l.lowerNode(run[0])
		}
		l.giveBack()
		l.notePauses(run)
	}
	l.prefetchStreams(shared)
	return l.arena, l.arity
}

func (l *lowering) lowerNode(n *op.Node) {
	in := make([]view, len(n.In))
	for i, operand := range n.In {
		in[i] = l.read(operand)
	}
	if _, ok := n.Prim.(feedback); ok {
		l.copy(l.carries[n.In[1].Prim], in[0])
	} else if n.Shape.Rows {
		v := l.rowValue(n, in)
		l.remember(l.originOf(n), v)
		l.store(n, v)
	} else {
		l.rowTotal(n, in)
	}
}

// giveBack frees the buffers whose last reader has been emitted.
func (l *lowering) giveBack() {
	for _, b := range l.borrowed {
		if b.readings--; b.readings == 0 {
			l.idle = append(l.idle, b)
		}
	}
	l.borrowed = l.borrowed[:0]
}

func (l *lowering) emit(code instruction) { l.stretch.code = append(l.stretch.code, code) }

// window returns the place of outside memory that moves by stride from tile to tile.
func (l *lowering) window(s slot, stride int) place {
	w := window{s, stride}
	if _, ok := l.bases[w]; !ok {
		l.bases[w] = firstWindowBase + len(l.stretch.windows)
		l.stretch.windows = append(l.stretch.windows, w)
	}
	return place{base: l.bases[w], stride: stride}
}

// read returns a view of an operand, and loads its tile at the first reading.
func (l *lowering) read(n *op.Node) view {
	o := l.originOf(n)
	if !n.Shape.Rows {
		return view{place: l.window(l.slots[o.node], 0), dims: n.Shape.Dims, strides: op.Strides(n.Shape.Dims), uniform: true}
	}
	v, ok := l.views[o]
	if !ok {
		v = l.load(o)
		l.remember(o, v)
	}
	if v.buffer != nil {
		l.borrowed = append(l.borrowed, v.buffer)
	}
	return l.reshape(v, n.Shape.Dims[1:])
}

func (l *lowering) load(o origin) view {
	dims := []int{o.width}
	if b := l.blockOf(o, l.stretch.tiling); b != nil {
		return packed(l.window(&b.vectors, o.width*lanes), dims, nil)
	}
	if l.staysTiled(o.node) {
		return packed(l.window(l.slots[o.node], o.width*lanes), dims, nil)
	}
	tile, array := l.scratch(dims), l.window(l.slots[o.node], 0)
	l.arrays = append(l.arrays, stream{base: array.base, width: o.width, to: o.width})
	l.emit(func(f *frame) { f.load(f.at(tile.place), f.at(array), o.width, o.lag) })
	return tile
}

func (l *lowering) remember(o origin, v view) {
	l.views[o] = v
	if v.buffer != nil {
		v.buffer.readings += l.readings[o]
	}
}

// staysTiled reports whether a value, if it is stored at all, is stored in tile layout.
func (l *lowering) staysTiled(n *op.Node) bool {
	return l.onLanes(n) && !l.isRoot[n] && !slices.ContainsFunc(l.users[n], func(user *op.Node) bool { return !l.onLanes(user) })
}

// storage returns the tile-layout memory of a value that only later stretches need stored.
func (l *lowering) storage(n *op.Node) (view, bool) {
	if !l.staysTiled(n) || l.readings[l.originOf(n)] == len(l.users[n]) {
		return view{}, false
	}
	stride := n.Shape.Width() * lanes
	memory := l.allocate(n, l.stretch.tiling.count*stride)
	return packed(l.window(memory, stride), n.Shape.Dims[1:], nil), true
}

// store writes out a node's value, if it is needed outside the stretch and was not made there.
func (l *lowering) store(n *op.Node, v view) {
	if stored, ok := l.storage(n); ok && n.IsView() {
		l.copy(stored, v)
	} else if !l.staysTiled(n) {
		tile, width := l.pack(v).place, n.Shape.Width()
		array := l.window(l.allocate(n, n.Shape.Size()), 0)
		l.arrays = append(l.arrays, stream{base: array.base, width: width, to: width})
		l.emit(func(f *frame) { f.store(f.at(array), f.at(tile), width) })
	}
}

// destination returns packed memory for a node's value. That may be the buffer of one
// of the overwritable operands, if this is its last use.
func (l *lowering) destination(n *op.Node, overwritable ...view) view {
	if stored, ok := l.storage(n); ok {
		return stored
	}
	if part, ok := l.placeInJoin(n); ok {
		return part
	}
	dims := n.Shape.Dims[1:]
	for _, v := range overwritable {
		if l.canOverwrite(v.buffer, n.Shape.Width(), overwritable) {
			return packed(v.place, dims, v.buffer)
		}
	}
	return l.scratch(dims)
}

// placeInJoin returns a node's part of a Concat that reads it, so that it need not be copied there.
func (l *lowering) placeInJoin(n *op.Node) (view, bool) {
	for _, user := range l.users[n] {
		p, joins := user.Prim.(op.Concat)
		if !joins || p.Axis != 1 || !l.tiled[user] || l.stage[user] != l.stage[n] || !l.staysInStretch(user) {
			continue
		}
		if _, begun := l.joins[user]; !begun {
			l.joins[user] = l.scratch(user.Shape.Dims[1:])
		}
		from := 0
		for _, part := range user.In[:slices.Index(user.In, n)] {
			from += part.Shape.Dims[1]
		}
		return l.joins[user].slice(0, from, from+n.Shape.Dims[1]), true
	}
	return view{}, false
}

func (l *lowering) canOverwrite(b *buffer, width int, operands []view) bool {
	if b == nil || b.width != width {
		return false
	}
	readings := 0
	for _, borrowed := range l.borrowed {
		if borrowed == b {
			readings++
		}
	}
	return readings == b.readings && !slices.ContainsFunc(operands, func(v view) bool { return v.buffer == b && !v.isPacked() })
}

// scratch returns arena memory that lasts until the current node is done, unless it is
// remembered. The buffer freed last is the likeliest to be in the cache.
func (l *lowering) scratch(dims []int) view {
	var b *buffer
	for i, idle := range slices.Backward(l.idle) {
		if idle.width == op.Product(dims) {
			b, l.idle = idle, slices.Delete(l.idle, i, i+1)
			break
		}
	}
	if b == nil {
		b = &buffer{offset: l.arena, width: op.Product(dims)}
		l.arena += b.width * lanes
	}
	b.readings, l.borrowed = 1, append(l.borrowed, b)
	return packed(place{base: arenaBase, offset: b.offset}, dims, b)
}

// lasting returns arena memory that nothing else uses.
func (l *lowering) lasting(dims []int) view {
	v := packed(place{base: arenaBase, offset: l.arena}, dims, nil)
	l.arena += v.width() * lanes
	return v
}

// pack returns a view's values as contiguous lanes.
func (l *lowering) pack(v view) view {
	if v.isPacked() {
		return v
	}
	dst := l.scratch(v.dims)
	l.copy(dst, v)
	return dst
}

// reshape copies only if the strides cannot express the new shape.
func (l *lowering) reshape(v view, dims []int) view {
	strides, source := make([]int, len(dims)), 0
	for axis, d := range dims {
		if d == 1 {
			continue
		}
		for v.dims[source] == 1 {
			source++
		}
		if v.dims[source] != d {
			v = l.pack(v)
			return packed(v.place, dims, v.buffer)
		}
		strides[axis] = v.strides[source]
		source++
	}
	v.dims, v.strides = dims, strides
	return v
}
