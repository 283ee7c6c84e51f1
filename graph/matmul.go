package graph

import "github.com/seawhip/seawhip/graph/internal/op"

// MatMul returns the matrix product, by NumPy's rule. A vector counts as a row on the
// left and as a column on the right, and that axis is dropped from the result. An
// operand with more than two axes is a stack of matrices, and the stacks broadcast.
func (n *Node) MatMul(m *Node) *Node { return n.pair(matMul, m) }

// Diagonal returns the diagonal of a square matrix, or of each in a stack. Its sum is the trace.
func (n *Node) Diagonal() *Node {
	return n.apply(op.Identity{}).Where(n, n.Graph().shared(0)).Sum(-1)
}

// AddDiagonal adds to the diagonal of a square matrix, or of each in a stack. The values
// are a scalar, or broadcast to the shape of [Node.Diagonal].
func (n *Node) AddDiagonal(values *Node) *Node {
	return n.Add(n.apply(op.Identity{}).Where(values.ExpandDims(-1), n.Graph().shared(0)))
}

func matMul(a, b *op.Node) *op.Node {
	if err := op.CheckMatMul(a.Shape, b.Shape); err != nil {
		return a.Builder().Fail(err)
	}
	left, right := a.Shape.Rank(), b.Shape.Rank()
	switch {
	case right == 1:
		return matMul(a, b.Apply(op.ExpandDims{Axis: 1})).Apply(op.Squeeze{Axis: left - 1})
	case right > 2 && left == 1:
		return matMul(a.Apply(op.ExpandDims{}), b).Apply(op.Squeeze{Axis: right - 2})
	case right > 2:
		return a.Apply(op.BatchMatMul{}, b)
	case b.Shape.Rows && left == 1 && a.Shape.Rows:
		return a.Apply(op.ExpandDims{Axis: 1}).Apply(op.Contract{}, b).Apply(op.Squeeze{})
	case b.Shape.Rows && isTransposedRows(a):
		return a.In[0].Apply(op.Contract{}, b)
	}
	return a.Apply(op.Project{}, b)
}

func isTransposedRows(a *op.Node) bool {
	transpose, _ := a.Prim.(op.Transpose)
	return len(transpose.Order) == 2 && transpose.Order[0] == 1 && a.In[0].Shape.Rows
}
