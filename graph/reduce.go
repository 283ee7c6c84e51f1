package graph

import (
	"math"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// Sum adds along the given axes, or along all if none is given, and drops them.
func (n *Node) Sum(axes ...int) *Node {
	return n.reduce(axes, func(set op.Axes) *Node { return n.apply(op.Sum{Axes: set}) })
}

// Mean averages along axes, as in [Node.Sum].
func (n *Node) Mean(axes ...int) *Node {
	return n.reduce(axes, func(set op.Axes) *Node { return n.apply(op.Sum{Axes: set, Mean: true}) })
}

// Max takes the greatest element along axes, as in [Node.Sum]. Ties share the gradient.
func (n *Node) Max(axes ...int) *Node {
	return n.reduce(axes, func(set op.Axes) *Node { return n.apply(op.Extreme{Axes: set}) })
}

// Min takes the least element along axes, as in [Node.Sum]. Ties share the gradient.
func (n *Node) Min(axes ...int) *Node {
	return n.reduce(axes, func(set op.Axes) *Node { return n.apply(op.Extreme{Axes: set, Least: true}) })
}

// Norm returns the Euclidean length along axes, as in [Node.Sum]. No square overflows or
// underflows. At a length of 0 its derivatives are 0, so for the squared length use Square and Sum.
func (n *Node) Norm(axes ...int) *Node {
	return n.reduce(axes, func(set op.Axes) *Node {
		if set.Count(n.node.Shape) == 0 {
			return n.Sum(axes...)
		}
		unit := n.Abs().Max(axes...).Clip(0x1p-960, 0x1p960).StopGradient()
		squares := n.Div(n.restore(unit, set)).Square().Sum(axes...)
		return squares.Where(squares.Where(squares, n.graph.shared(1)).Sqrt().Mul(unit), n.graph.shared(0))
	})
}

// CumSum gives each position of an axis the sum of the elements up to it, itself included.
func (n *Node) CumSum(axis int) *Node {
	return n.alongAxis(axis, func(axis int) *Node { return n.apply(op.CumSum{Axis: axis}) })
}

// LogSumExp returns log Σ exp along axes, as in [Node.Sum], without overflow.
// A slice that is all −Inf gives −Inf, and passes no gradient.
func (n *Node) LogSumExp(axes ...int) *Node {
	return n.reduce(axes, func(set op.Axes) *Node {
		// The sum is at least 1, unless every term is −Inf: then the greatest term alone is the result.
		sum := n.Sub(n.restore(n.peak(set), set)).Exp().apply(op.Sum{Axes: set})
		return sum.apply(op.AtLeast, n.graph.shared(0.5)).Log().Add(n.apply(op.Extreme{Axes: set}).StopGradient())
	})
}

// Softmax returns exp n, normalised to sum to 1 along an axis.
func (n *Node) Softmax(axis int) *Node {
	return n.reduce([]int{axis}, func(set op.Axes) *Node {
		weights := n.Sub(n.restore(n.peak(set), set)).Exp()
		return weights.Div(n.restore(weights.Sum(axis), set))
	})
}

// LogSoftmax returns the logarithm of [Node.Softmax], accurate where that underflows.
func (n *Node) LogSoftmax(axis int) *Node {
	return n.reduce([]int{axis}, func(set op.Axes) *Node {
		shifted := n.Sub(n.restore(n.peak(set), set))
		return shifted.Sub(n.restore(shifted.Exp().Sum(axis).Log(), set))
	})
}

// peak is the shift that keeps exp from overflowing. It is finite even if the terms are not.
func (n *Node) peak(axes op.Axes) *Node {
	low, high := n.graph.shared(-math.MaxFloat64), n.graph.shared(math.MaxFloat64)
	return n.apply(op.Extreme{Axes: axes}).Maximum(low).Minimum(high).StopGradient()
}

// restore gives a reduction of n back its axes, with length 1.
func (n *Node) restore(reduced *Node, axes op.Axes) *Node {
	for axis := range n.rank() {
		if axes.Has(axis) {
			reduced = reduced.ExpandDims(axis)
		}
	}
	return reduced
}

func (n *Node) reduce(axes []int, build func(op.Axes) *Node) *Node {
	if !n.valid() {
		return n
	}
	if len(axes) == 0 {
		return build(1<<n.rank() - 1)
	}
	var set op.Axes
	for _, given := range axes {
		axis, err := resolveAxis(given, n.rank(), n.node.Shape)
		if err != nil {
			return n.graph.Fail(err)
		}
		if set.Has(axis) {
			return n.graph.failf("axis %d is given twice", axis)
		}
		set |= 1 << axis
	}
	return build(set)
}
