package graph

import (
	"math"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// Add returns n + m.
func (n *Node) Add(m *Node) *Node { return n.pair((*op.Node).Add, m) }

// Sub returns n − m.
func (n *Node) Sub(m *Node) *Node { return n.pair((*op.Node).Sub, m) }

// Mul returns the element-wise product.
func (n *Node) Mul(m *Node) *Node { return n.pair((*op.Node).Mul, m) }

// Div returns the element-wise quotient.
func (n *Node) Div(m *Node) *Node { return n.apply(op.Div, m) }

// Maximum returns the greater of each pair of elements. A tie shares the gradient equally.
func (n *Node) Maximum(m *Node) *Node { return n.apply(op.Maximum, m) }

// Minimum returns the lesser of each pair of elements. A tie shares the gradient equally.
func (n *Node) Minimum(m *Node) *Node { return n.apply(op.Minimum, m) }

// Clip keeps each element between two bounds, which may be infinite. The slope at a bound is ½.
// For bounds that are nodes, use [Node.Maximum] and [Node.Minimum].
func (n *Node) Clip(low, high float64) *Node {
	if n.valid() && !(low <= high) {
		return n.graph.failf("the bounds %v and %v are not in order", low, high)
	}
	g := n.Graph()
	if low == high {
		n = n.StopGradient()
	}
	return n.Maximum(g.shared(low)).Minimum(g.shared(high))
}

// Less returns 1 where n < m, and 0 elsewhere, as where either is NaN.
func (n *Node) Less(m *Node) *Node { return n.apply(op.Less, m) }

// Greater returns 1 where n > m, and 0 elsewhere, as where either is NaN.
func (n *Node) Greater(m *Node) *Node {
	return n.pair(func(a, b *op.Node) *op.Node { return b.Apply(op.Less, a) }, m)
}

// Where returns a where n is not zero, and b elsewhere. Both are computed everywhere,
// so an infinite slope in the one that is not taken still makes the gradient NaN:
// guard that branch's operand with another Where.
func (n *Node) Where(a, b *Node) *Node { return n.apply(op.Where{}, a, b) }

// Scale returns c·n.
func (n *Node) Scale(c float64) *Node {
	return n.withConstant(c, func(x *op.Node) *op.Node { return x.Scale(c) })
}

// AddConst returns n + c.
func (n *Node) AddConst(c float64) *Node {
	return n.withConstant(c, func(x *op.Node) *op.Node { return x.Affine(1, c) })
}

// Pow raises each element to a constant power.
func (n *Node) Pow(exponent float64) *Node {
	return n.withConstant(exponent, func(x *op.Node) *op.Node { return x.Pow(exponent) })
}

// PowNode raises each element to the power that another node gives. At a base of 0 each
// derivative is its limit, 0⁰ is 1, and the slope of 0⁰ in its exponent is 0. A negative base
// needs a whole exponent, by which there is no derivative.
func (n *Node) PowNode(exponent *Node) *Node { return n.apply(op.Raise{}, exponent) }

// Neg returns −n.
func (n *Node) Neg() *Node { return n.Scale(-1) }

// Square returns n².
func (n *Node) Square() *Node { return n.Mul(n) }

// Sqrt returns the square root.
func (n *Node) Sqrt() *Node { return n.apply(op.Sqrt) }

// Reciprocal returns 1/n.
func (n *Node) Reciprocal() *Node { return n.Pow(-1) }

// Exp returns eⁿ.
func (n *Node) Exp() *Node { return n.apply(op.Exp) }

// Expm1 returns eⁿ − 1, accurate near 0.
func (n *Node) Expm1() *Node { return n.apply(op.Expm1) }

// Log returns the natural logarithm.
func (n *Node) Log() *Node { return n.apply(op.Log) }

// Log1p returns log(1 + n), accurate near 0.
func (n *Node) Log1p() *Node { return n.apply(op.Log1p) }

// Tanh returns the hyperbolic tangent.
func (n *Node) Tanh() *Node { return n.apply(op.Tanh) }

// Sigmoid returns 1/(1 + e⁻ⁿ).
func (n *Node) Sigmoid() *Node { return n.apply(op.Sigmoid) }

// LogSigmoid returns the logarithm of the sigmoid, accurate in both tails.
func (n *Node) LogSigmoid() *Node { return n.Neg().Softplus().Neg() }

// Softplus returns log(1 + eⁿ), accurate in both tails.
func (n *Node) Softplus() *Node { return n.apply(op.Softplus) }

// ReLU returns max(0, n), whose slope at 0 is 0.
func (n *Node) ReLU() *Node {
	return n.withConstant(0, func(x *op.Node) *op.Node { return x.Apply(op.AtLeast, x.Builder().Scalar(0)) })
}

// Abs returns the absolute value, whose slope at 0 is 0.
func (n *Node) Abs() *Node { return n.apply(op.Abs) }

// StopGradient returns n's value, and passes no gradient back to it.
func (n *Node) StopGradient() *Node { return n.apply(op.StopGradient) }

func (n *Node) pair(build func(a, b *op.Node) *op.Node, m *Node) *Node {
	return n.derive(func(x *op.Node, others []*op.Node) *op.Node { return build(x, others[0]) }, m)
}

func (n *Node) withConstant(c float64, build func(x *op.Node) *op.Node) *Node {
	if n.valid() && (math.IsNaN(c) || math.IsInf(c, 0)) {
		return n.graph.failf("the constant is %v", c)
	}
	return n.derive(func(x *op.Node, _ []*op.Node) *op.Node { return build(x) })
}
