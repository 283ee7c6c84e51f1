package graph

import (
	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/sparse"
)

// ErrTooDense is wrapped by the error for a pattern whose factor would need more than
// 2 GiB. A gradient or the inverse's diagonal needs as much again.
var ErrTooDense = sparse.ErrTooDense

// A Pattern says where a sparse symmetric matrix may be non-zero, and holds the plan for
// its factor. It never changes, and may be shared among graphs and goroutines.
type Pattern struct{ plan *sparse.Pattern }

// NewPattern plans for n × n matrices whose entries off the diagonal are the given
// pairs of nodes. Each pair is listed once, in either orientation.
//
// If all the pairs are close, as in chains that are numbered in order, the factor is a
// band. For any other graph NewPattern finds an order that keeps the factor small. Parts
// that no pair joins are factorised in parallel. A factor that would be too large is
// refused with [ErrTooDense], before it is allocated.
func NewPattern(n int, pairs [][2]int) (*Pattern, error) {
	plan, err := sparse.NewPattern(n, pairs)
	if err != nil {
		return nil, err
	}
	return &Pattern{plan}, nil
}

// Len returns the number of nodes.
func (p *Pattern) Len() int {
	if p == nil || p.plan == nil {
		return 0
	}
	return p.plan.Len()
}

// FactorSize returns the number of values in a factor, with which the time and the memory of its use grow.
func (p *Pattern) FactorSize() int {
	if p.Len() == 0 {
		return 0
	}
	return p.plan.FactorLen() - 1
}

// String gives the size of the pattern, and the kind and size of its factor.
func (p *Pattern) String() string {
	if p.Len() == 0 {
		return "empty pattern"
	}
	return p.plan.String()
}

// A SparseMatrix is a symmetric matrix A whose values are nodes.
//
// Its methods take one vector, of shape (n), or many along the last axis, as in (m, n).
// All but MulVec and QuadForm need A to be positive definite, and share one factorisation.
// Where it is not, an evaluation fails with an error that wraps optim.ErrNotFinite.
type SparseMatrix struct {
	factor *Node // invalid after a mistake
	matrix op.SparseMatrix
}

// Matrix gives values to the pattern: one on the diagonal for each node, and one off it
// for each pair, in the order of [NewPattern]. With no pairs, offDiagonal may be nil.
func (p *Pattern) Matrix(diagonal, offDiagonal *Node) *SparseMatrix {
	switch {
	case !diagonal.valid():
		return &SparseMatrix{factor: diagonal}
	case p.Len() == 0:
		return &SparseMatrix{factor: diagonal.graph.failf("the pattern does not come from NewPattern")}
	case offDiagonal == nil:
		offDiagonal = diagonal.graph.Scalar(0)
	}
	s := new(SparseMatrix)
	s.factor = diagonal.derive(func(diagonal *op.Node, others []*op.Node) *op.Node {
		s.matrix = op.NewSparseMatrix(p.plan, diagonal, others[0])
		return s.matrix.Factor
	}, offDiagonal)
	return s
}

func (s *SparseMatrix) alone(build func() *op.Node) *Node {
	return s.factor.derive(func(*op.Node, []*op.Node) *op.Node { return build() })
}

func (s *SparseMatrix) with(vectors *Node, build func(vectors *op.Node) *op.Node) *Node {
	return s.factor.derive(func(_ *op.Node, others []*op.Node) *op.Node { return build(others[0]) }, vectors)
}

// MulVec returns A x for each vector x.
func (s *SparseMatrix) MulVec(x *Node) *Node { return s.with(x, s.matrix.MulVec) }

// Solve returns A⁻¹ b for each vector b.
func (s *SparseMatrix) Solve(b *Node) *Node { return s.with(b, s.matrix.Solve) }

// QuadForm returns the sum of xᵀ A x over the vectors, a scalar.
func (s *SparseMatrix) QuadForm(x *Node) *Node { return s.with(x, s.matrix.QuadForm) }

// InverseQuadForm returns the sum of bᵀ A⁻¹ b over the vectors, a scalar. Its gradient
// needs no second solve, as that of [SparseMatrix.Solve] does.
func (s *SparseMatrix) InverseQuadForm(b *Node) *Node { return s.with(b, s.matrix.InverseQuadForm) }

// LogDet returns the logarithm of the determinant, a scalar.
func (s *SparseMatrix) LogDet() *Node { return s.alone(s.matrix.LogDet) }

// InverseDiagonal returns the diagonal of A⁻¹: the variances of a Gaussian with precision A.
// It has no derivative, and [Compile] refuses a cost that needs one.
func (s *SparseMatrix) InverseDiagonal() *Node { return s.alone(s.matrix.InverseDiagonal) }

// Correlate turns vectors of independent standard normal draws into draws with covariance A⁻¹.
// It has no derivative, and [Compile] refuses a cost that needs one.
func (s *SparseMatrix) Correlate(z *Node) *Node { return s.with(z, s.matrix.Correlate) }
