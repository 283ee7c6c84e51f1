package graph

import (
	"errors"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// Grad returns the gradient of a scalar with respect to any node x, with the shape of x.
// It is an ordinary node: it follows new data, may be part of a cost, and can be
// differentiated again. It is zero if n does not depend on x.
//
// For the node of a parameter, it is with respect to the constrained value. If rows do not
// affect each other, y.Sum().Grad(x) holds the derivative of each row of y by its row of x.
//
// Nodes that apply one op to the same operands are one node, wherever they were built.
func (n *Node) Grad(x *Node) *Node { return n.Grads(x)[0] }

// Grads returns [Node.Grad] for each of several nodes, and is faster to compile.
func (n *Node) Grads(xs ...*Node) []*Node {
	grads := make([]*Node, len(xs))
	for i, x := range xs {
		if grads[i] = n.apply(op.Gradient{Operand: 1 + i}, xs...); grads[i].valid() && isBypassed(x.node, n.node) {
			grads[i] = n.graph.Fail(errors.New("MatMul reads through the transpose of rows; differentiate by the rows, and transpose the gradient"))
		}
	}
	return grads
}

// isBypassed reports whether y has a product that was given the transpose x, and reads its operand instead.
func isBypassed(x, y *op.Node) bool {
	return isTransposedRows(x) && slices.ContainsFunc(op.Sorted(y), func(n *op.Node) bool {
		return n.Prim == op.Primitive(op.Contract{}) && n.In[0] == x.In[0]
	})
}

// Jacobian returns the derivative of each element of n by each element of x, with the axes of n
// and then those of x. The Hessian of a scalar is y.Grad(x).Jacobian(x).
//
// It holds a backward pass for each element of n, which may have up to 1,024 of them and no row
// axis. For larger ones, see [Objective.Jacobian] and [Objective.Hessian].
func (n *Node) Jacobian(x *Node) *Node {
	const maxElements = 1024
	switch {
	case !n.valid():
		return n
	case n.rank() == 0:
		return n.Grad(x)
	case n.HasRows() || n.node.Shape.Size() > maxElements || n.node.Shape.Size() == 0:
		return n.graph.failf("shape %v: as a node, a Jacobian is of 1 to %d elements with no row axis; use Objective.Jacobian", n.node.Shape, maxElements)
	}
	slopes := make([]*Node, n.node.Shape.Dims[0])
	for i := range slopes {
		slopes[i] = n.Index(0, i).Jacobian(x)
	}
	return Stack(0, slopes...)
}
