package graph

import "github.com/seawhip/seawhip/graph/internal/op"

// Sin returns the sine.
func (n *Node) Sin() *Node { return n.apply(op.Sin) }

// Cos returns the cosine.
func (n *Node) Cos() *Node { return n.apply(op.Cos) }

// Atan returns the inverse tangent.
func (n *Node) Atan() *Node { return n.apply(op.Atan) }

// Atan2 returns the angle of the point (x, n), from −π to π. It has no derivative at the origin.
func (n *Node) Atan2(x *Node) *Node { return n.apply(op.Atan2, x) }

// Sinh returns the hyperbolic sine.
func (n *Node) Sinh() *Node { return n.apply(op.Sinh) }

// Cosh returns the hyperbolic cosine.
func (n *Node) Cosh() *Node { return n.apply(op.Cosh) }

// Erf returns the error function.
func (n *Node) Erf() *Node { return n.apply(op.Erf) }

// Erfc returns 1 − erf n, accurate until it underflows, near n = 27. For its logarithm, use [Node.NormalLogCDF].
func (n *Node) Erfc() *Node { return n.apply(op.Erfc) }

// NormalLogCDF returns log Φ(n), the logarithm of the standard normal distribution function.
// It and its derivatives are accurate in both tails.
func (n *Node) NormalLogCDF() *Node { return n.apply(op.NormalLogCDF) }

// Lgamma returns log |Γ(n)|.
func (n *Node) Lgamma() *Node { return n.apply(op.Lgamma) }

// Digamma returns ψ(n), the derivative of [Node.Lgamma].
func (n *Node) Digamma() *Node { return n.Polygamma(0) }

// Polygamma returns a derivative of [Node.Digamma], of an order from 0 to 20. Order 1 is the trigamma function.
func (n *Node) Polygamma(order int) *Node {
	const maxOrder = 20
	if n.valid() && (order < 0 || order > maxOrder) {
		return n.graph.failf("the order is %d, and must be from 0 to %d", order, maxOrder)
	}
	return n.apply(op.Polygamma{Order: order})
}
