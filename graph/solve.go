package graph

import "github.com/seawhip/seawhip/graph/internal/op"

// Cholesky returns the lower triangle L for which L Lᵀ = A. The node is a symmetric
// positive definite matrix A, or a stack of them along its leading axes.
//
// Only the symmetric part of A is used, and so its gradient is symmetric. If A is far from
// symmetric, or is not positive definite, an evaluation fails with an error that wraps
// optim.ErrNotFinite. [Node.LogDet] and [Node.Solve] are alike, and share this factor.
func (n *Node) Cholesky() *Node { return n.apply(op.Cholesky{}) }

// LogDet returns the logarithm of the determinant of a symmetric positive definite
// matrix, or of each in a stack. See [Node.Cholesky].
func (n *Node) LogDet() *Node { return n.apply(op.LogDet{}, n.Cholesky()) }

// Solve returns A⁻¹ b for a symmetric positive definite matrix, or for each in a stack.
// See [Node.Cholesky].
//
// If b has one axis, or one fewer than A, it holds vectors: (…, n). Otherwise it holds
// matrices: (…, n, k). The leading axes broadcast, so that one matrix solves for each
// row of r in a.Solve(r.ExpandDims(-1)).
func (n *Node) Solve(b *Node) *Node { return n.solve(op.Solve{}, b, n.Cholesky()) }

// SolveLower returns L⁻¹ b, where L is the lower triangle of a square matrix, or of each in a
// stack. The entries above it are not read. The shapes are as in [Node.Solve]. With a zero
// on the diagonal, an evaluation fails with an error that wraps optim.ErrNotFinite.
func (n *Node) SolveLower(b *Node) *Node { return n.solve(op.Solve{Kind: op.Triangular}, b) }

// SolveUpper is [Node.SolveLower] for the upper triangle. L⁻ᵀ b is l.T().SolveUpper(b).
func (n *Node) SolveUpper(b *Node) *Node {
	return n.T().solve(op.Solve{Kind: op.Triangular, Transposed: true}, b)
}

// SolveGeneral returns A⁻¹ b for any square matrix, or for each in a stack, by elimination with
// partial pivoting. The shapes are as in [Node.Solve]. If a pivot is lost in rounding, the matrix
// counts as singular, and an evaluation fails with an error that wraps optim.ErrNotFinite.
func (n *Node) SolveGeneral(b *Node) *Node {
	return n.solve(op.Solve{Kind: op.General}, b, n.apply(op.LU{}))
}

func (n *Node) solve(p op.Solve, b *Node, factors ...*Node) *Node {
	rank := len(b.Shape())
	p.Vectors = rank == 1 || rank == len(n.Shape())-1
	return n.apply(p, append([]*Node{b}, factors...)...)
}
