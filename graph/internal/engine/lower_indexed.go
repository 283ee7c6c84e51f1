package engine

import (
	"errors"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
)

// errIndex stands for the error that the op gives when it runs alone.
var errIndex = errors.New("an index is out of range")

// position returns an index as an integer, or fails the frame and returns 0.
func (f *frame) position(index float64, length int) int {
	if i := int(index); float64(i) == index && uint(i) < uint(length) {
		return i
	}
	f.err = errIndex
	return 0
}

// gather reads slices of a table, and turns them into vectors of lanes.
func (l *lowering) gather(n *op.Node, table, indices view) view {
	length, width, count := n.In[0].Shape.Dims[0], n.In[0].Shape.Width(), indices.width()
	dst, staging := l.destination(n), l.scratch([]int{width})
	l.emit(func(f *frame) {
		to, from, at, rows := f.at(dst.place), f.at(table.place), f.at(indices.place), f.at(staging.place)
		for k := range count {
			vectors, positions := to[k*width*lanes:], at[k*lanes:][:f.count]
			if width == 1 {
				for lane, index := range positions {
					vectors[lane] = from[f.position(index, length)]
				}
				continue
			}
			for lane, index := range positions {
				copy(rows[lane*width:][:width], from[f.position(index, length)*width:])
			}
			kernel.Transpose(vectors, lanes, rows, width, f.count, width)
		}
	})
	return dst
}

// scatterAdd adds the tile's slices into a shard's copy of the table.
func (l *lowering) scatterAdd(n *op.Node, partial place, terms, indices view) {
	length, width, count := n.Shape.Dims[0], n.Shape.Width(), indices.width()
	staging := l.scratch([]int{width})
	l.emit(func(f *frame) {
		sums, from, at, rows := f.at(partial), f.at(terms.place), f.at(indices.place), f.at(staging.place)
		for k := range count {
			vectors, positions := from[k*width*lanes:], at[k*lanes:][:f.count]
			if width == 1 {
				for lane, index := range positions {
					sums[f.position(index, length)] += vectors[lane]
				}
				continue
			}
			kernel.Transpose(rows, width, vectors, lanes, width, f.count)
			for lane, index := range positions {
				sum := sums[f.position(index, length)*width:][:width]
				kernel.Add(sum, sum, rows[lane*width:])
			}
		}
	})
}
