package engine

import (
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
)

// A tile holds this many rows, transposed: each element of a row is a vector of lanes.
// So every kernel works on full vectors, however narrow or odd the rows.
const lanes = kernel.Lanes

// With fewer rows than this, most of a tile would be padding.
const minTiledRows = 40

// fewRows holds the numbers of rows that are too few for a tile, but run in stretches all the same, on panels.
type fewRows map[int]bool

// wideFewRows finds those whose arrays outgrow the cache, as with a small batch of long sequences.
func wideFewRows(roots []*op.Node) fewRows {
	const leastSize = 1 << 15
	few := fewRows{}
	for _, n := range op.Sorted(roots...) {
		if rows := rowCount(n); rows > 1 && rows < minTiledRows && n.Prim != nil && widestShape(n).Size() >= leastSize {
			few[rows] = true
		}
	}
	return few
}

// isTiled reports whether a node runs in a stretch, whatever the rest of its graph.
func isTiled(n *op.Node) bool { return fewRows(nil).isTiled(n) }

func (few fewRows) isTiled(n *op.Node) bool {
	rows := rowCount(n)
	// Outside a stretch a relabelling is free: another name for the same memory.
	return (rows >= minTiledRows || few[rows]) && hasInstructions(n) &&
		(n.Site.Stepwise || !isLargeProduct(n)) && (!isRelabel(n) || few.isTiled(n.In[0]))
}

// hasInstructions reports whether a node can be lowered. It then treats rows separately, or only adds them up.
func hasInstructions(n *op.Node) bool {
	if n.Shape.Size() == 0 || slices.ContainsFunc(n.In, func(in *op.Node) bool { return in.Shape.Size() == 0 }) {
		return false
	}
	switch p := n.Prim.(type) {
	case previous, feedback:
		return true
	case op.Elementwise, op.Broadcast, op.BatchMatMul, op.Transpose, op.Extreme:
		return n.Shape.Rows
	case op.Sum:
		return rowCount(n) > 0 && !p.Mean
	case op.Project:
		return n.Shape.Rows && !n.In[1].Shape.Rows
	case op.Contract:
		x, y := n.In[0].Shape, n.In[1].Shape
		return x.Rows && y.Rows && x.Rank() > 1 && y.Rank() > 1 && x.Dims[0] == y.Dims[0]
	case op.Relabel:
		return n.Shape.Rows && n.In[0].Shape.Rows && n.Shape.Dims[0] == n.In[0].Shape.Dims[0]
	case op.Gather:
		return n.Shape.Rows && !n.In[0].Shape.Rows
	case op.ScatterAdd: // each shard has a copy of the result
		return n.In[0].Shape.Rows && n.In[1].Shape.Rows && n.Shape.Size() <= n.In[0].Shape.Size()/4
	case op.Slice:
		return n.Shape.Rows && p.Axis > 0
	case op.Concat:
		return n.Shape.Rows && p.Axis > 0
	}
	return false
}

// rowCount returns the number of rows that a row-local node works on.
func rowCount(n *op.Node) int {
	for _, s := range append(n.InShapes(), n.Shape) {
		if s.Rows {
			return s.Dims[0]
		}
	}
	return 0
}
