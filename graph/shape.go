package graph

import (
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// End stands for the length of the axis in [Node.Slice].
const End = op.End

// Reshape gives the elements, in row-major order, another shape. One length may be −1:
// whatever fits. The result has a row axis if n has one and the first length is −1 or
// the number of rows.
func (n *Node) Reshape(shape ...int) *Node {
	if !n.valid() {
		return n
	}
	from, to := n.node.Shape, op.Shape{Dims: slices.Clone(shape)}
	if from.Rows && len(shape) > 0 && (shape[0] == -1 || shape[0] == from.Dims[0]) {
		// The rows stay open, so that the node takes data of any length.
		if resolved, err := (op.Reshape{To: to}).Shape([]op.Shape{from}); err == nil {
			to = resolved.With(0, -1)
		}
		to.Rows = true
	}
	return n.apply(op.Reshape{To: to})
}

// ExpandDims inserts an axis of length 1, which is the given axis of the result.
func (n *Node) ExpandDims(axis int) *Node {
	if !n.valid() {
		return n
	}
	axis, err := resolveAxis(axis, n.rank()+1, n.node.Shape)
	if err != nil {
		return n.graph.Fail(err)
	}
	return n.apply(op.ExpandDims{Axis: axis})
}

// AsRows marks axis 0 as a row axis, as for a parameter with a value at each step.
func (n *Node) AsRows() *Node {
	if n.HasRows() {
		return n
	}
	return n.apply(op.AsRows{})
}

// Length returns the length of an axis as a scalar node, which follows new data and batches.
func (n *Node) Length(axis int) *Node {
	return n.alongAxis(axis, func(axis int) *Node { return n.apply(op.Length{Axis: axis}) })
}

// T swaps the last two axes. A vector or scalar is its own transpose.
func (n *Node) T() *Node {
	if !n.valid() || n.rank() < 2 {
		return n
	}
	order := make([]int, n.rank())
	for axis := range order {
		order[axis] = axis
	}
	slices.Reverse(order[n.rank()-2:])
	return n.Transpose(order...)
}

// Transpose reorders the axes: axis i of the result is axes[i] of n. A row axis that
// is moved becomes an ordinary axis.
func (n *Node) Transpose(axes ...int) *Node {
	return n.reduce(axes, func(op.Axes) *Node { // which refuses unknown and repeated axes
		if len(axes) != n.rank() {
			return n.graph.failf("shape %v has %d axes, and the new order %d", n.node.Shape, n.rank(), len(axes))
		}
		order := make([]int, len(axes))
		for i, axis := range axes {
			order[i] = (axis + n.rank()) % n.rank()
		}
		return n.apply(op.Transpose{Order: order})
	})
}

// Slice keeps positions from to to−1 of an axis. A negative position counts from the
// end, and [End] is the end.
func (n *Node) Slice(axis, from, to int) *Node {
	return n.alongAxis(axis, func(axis int) *Node { return n.apply(op.Slice{Axis: axis, From: from, To: to}) })
}

// Index keeps one position of an axis, and drops the axis. A negative position counts
// from the end.
func (n *Node) Index(axis, position int) *Node {
	next := position + 1
	if next == 0 {
		next = End
	}
	return n.alongAxis(axis, func(axis int) *Node {
		if length := n.node.Shape.Dims[axis]; position < -length || position >= length {
			return n.graph.failf("shape %v has no position %d along axis %d", n.node.Shape, position, axis)
		}
		return n.Slice(axis, position, next).apply(op.Squeeze{Axis: axis})
	})
}

// maxJoined limits the operands of one op, whose derivative takes a time that grows with their square.
const maxJoined = 128

// Concat joins one or more nodes along an axis.
func Concat(axis int, nodes ...*Node) *Node {
	if len(nodes) == 0 {
		return New().failf("there are no nodes to join")
	}
	if len(nodes) > maxJoined {
		var groups []*Node
		for group := range slices.Chunk(nodes, maxJoined) {
			groups = append(groups, Concat(axis, group...))
		}
		return Concat(axis, groups...)
	}
	return nodes[0].alongAxis(axis, func(axis int) *Node { return nodes[0].apply(op.Concat{Axis: axis}, nodes[1:]...) })
}

// Stack joins one or more nodes of one shape along a new axis, which is the given axis of the result.
func Stack(axis int, nodes ...*Node) *Node {
	expanded := make([]*Node, len(nodes))
	for i, n := range nodes {
		if nodes[0].valid() && n.valid() && !slices.Equal(n.Shape(), nodes[0].Shape()) {
			return nodes[0].graph.failf("node %d has shape %v, and node 0 has shape %v", i, n.node.Shape, nodes[0].node.Shape)
		}
		expanded[i] = n.ExpandDims(axis)
	}
	return Concat(axis, expanded...)
}
