package graph

import "github.com/seawhip/seawhip/graph/internal/op"

// Gather returns n[indices[0]], n[indices[1]] and so on, taken along axis 0.
// The result has a row axis if the indices have one.
func (n *Node) Gather(indices *Node) *Node {
	gathered := n.apply(op.Gather{}, indices)
	if !gathered.valid() {
		return gathered
	}
	return gathered.checkIndices(indices, n.node.Shape.Dims[0])
}

// ScatterAdd returns an array with the given length along axis 0, whose element j is
// the sum of the n[i] for which indices[i] is j. The result has no row axis.
func (n *Node) ScatterAdd(indices *Node, length int) *Node {
	return n.apply(op.ScatterAdd{Length: length}, indices).checkIndices(indices, length)
}

// OneHot turns class numbers, from 0 to classes−1, into a new last axis that holds 1 at
// that position and 0 elsewhere.
func (n *Node) OneHot(classes int) *Node {
	return n.apply(op.OneHot{Classes: classes}).checkIndices(n, classes)
}

// checkIndices finds a bad index early, where the indices are plain data.
func (n *Node) checkIndices(indices *Node, length int) *Node {
	if n.valid() && indices.node.Source != nil {
		if err := op.CheckIndices(indices.node.Source.Values, length); err != nil {
			return n.graph.failf("%q: %w", indices.node.Source.Name, err)
		}
	}
	return n
}

// Lag gives position t of axis 0 the value at t − steps, or zero where there is none.
// A negative number of steps looks ahead.
func (n *Node) Lag(steps int) *Node { return n.apply(op.Lag{Steps: steps}) }

// Recurrence returns v with v[t] = n[t] + gain[t]·v[t−1] along axis 0, and v[0] = n[0].
// To run over several sequences, join them and make the gain 0 where each starts.
func (n *Node) Recurrence(gain *Node) *Node { return n.apply(op.Recurrence{}, gain) }
