package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
)

// errIndex stands for the error that the op gives when it runs alone.
var errIndex = errors.New("an index is out of range")

// locate writes where the slices at some indices start in a table. A bad index is an error, and counts as 0.
func locate(offsets []int, indices []float64, table op.Shape) (err error) {
	length, width := table.Dims[0], table.Width()
	for lane, index := range indices[:len(offsets)] {
		i := int(index)
		if float64(i) != index || uint(i) >= uint(length) {
			err, i = errIndex, 0
		}
		offsets[lane] = i * width
	}
	return err
}

// A lookup is a block of indices, located in a table.
type lookup struct {
	table   op.Shape
	offsets []int
	err     error
}

// locator returns what finds the slices that one vector of a tile's indices picks. Data is located only when it changes.
func (l *lowering) locator(n *op.Node, indices view, table op.Shape) func(f *frame, vector int) []int {
	b := l.blockOf(l.originOf(n), l.stretch.tiling)
	if b == nil {
		return func(f *frame, vector int) []int {
			f.err = cmp.Or(f.err, locate(f.offsets[:f.count], f.at(indices.place)[vector*lanes:], table))
			return f.offsets[:f.count]
		}
	}
	i := slices.IndexFunc(b.lookups, func(k *lookup) bool { return k.table.Equal(table) })
	if i < 0 {
		i, b.lookups = len(b.lookups), append(b.lookups, &lookup{table: table, offsets: make([]int, len(b.vectors))})
	}
	k := b.lookups[i]
	return func(f *frame, vector int) []int {
		f.err = cmp.Or(f.err, k.err)
		return k.offsets[(f.index*b.width+vector)*lanes:][:f.count]
	}
}

// gather reads slices of a table, and turns them into vectors of lanes.
func (l *lowering) gather(n *op.Node, table, indices view) view {
	width, count, offsets := n.In[0].Shape.Width(), indices.width(), l.locator(n.In[1], indices, n.In[0].Shape)
	dst := l.destination(n)
	l.emit(func(f *frame) {
		for k := range count {
			kernel.Gather(f.at(dst.place)[k*width*lanes:], f.at(table.place), offsets(f, k), width)
		}
	})
	return dst
}

// scatterAdd adds the tile's slices into a shard's copy of the table.
func (l *lowering) scatterAdd(n *op.Node, partial place, terms, indices view) {
	width, count, offsets := n.Shape.Width(), indices.width(), l.locator(n.In[1], indices, n.Shape)
	l.emit(func(f *frame) {
		for k := range count {
			kernel.ScatterAdd(f.at(terms.place)[k*width*lanes:], f.at(partial), offsets(f, k), width)
		}
	})
}
