package graph

import (
	"cmp"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// ConvOptions adjusts [Node.Conv1D]. The zero value, like a nil pointer, keeps each position at
// which the whole filter lies within the signal.
type ConvOptions struct {
	// Stride is the distance between the positions of the result, and Dilation that
	// between the taps of the filter. Zero means 1.
	Stride, Dilation int
	// Before and After are the numbers of zeros around the signal. If they add up to
	// (taps − 1)·Dilation, a stride of 1 keeps the length; with all of them before, it is causal.
	Before, After int
}

// Conv1D slides a filter of shape (taps, inputs, outputs) along signals of shape
// (…, length, inputs), and gives the shape (…, positions, outputs):
//
//	y[t] = Σₖ x[t·Stride + k·Dilation − Before] · filter[k]
//
// As in neural networks, the filter is not reversed. A vector takes a vector as its filter, and
// gives a vector. The length may be a row axis, whose rows are then one signal.
func (n *Node) Conv1D(filter *Node, settings *ConvOptions) *Node {
	const limit = 1 << 28
	c := *cmp.Or(settings, &ConvOptions{})
	switch {
	case !n.valid():
		return n
	case min(c.Stride, c.Dilation, c.Before, c.After) < 0 || max(c.Stride, c.Dilation, c.Before, c.After) > limit:
		return n.graph.failf("each field of ConvOptions must be from 0 to %d, but they are %+v", limit, c)
	case n.rank() == 1 && len(filter.Shape()) == 1:
		return n.ExpandDims(1).Conv1D(filter.ExpandDims(1).ExpandDims(1), settings).Index(1, 0)
	}
	return n.apply(op.Convolution{Stride: max(c.Stride, 1), Dilation: max(c.Dilation, 1), Before: c.Before, After: c.After}, filter)
}
