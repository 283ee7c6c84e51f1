package op

import (
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
	"github.com/seawhip/seawhip/internal/sparse"
)

// The operands of a sparse primitive are the matrix's values, then its vectors, if it
// takes any, and last what has been computed from those already, such as the factor.
// Gradients pass by that last operand, straight to the values and the vectors.
const (
	diagonalOperand = iota
	offDiagonalOperand
	vectorsOperand
)

// A SparseMatrix is the nodes that hold a symmetric matrix and its factor.
type SparseMatrix struct {
	onPattern
	diagonal, offDiagonal, Factor *Node
}

// NewSparseMatrix gives values to a pattern.
func NewSparseMatrix(pattern *sparse.Pattern, diagonal, offDiagonal *Node) SparseMatrix {
	p := onPattern{pattern}
	return SparseMatrix{p, diagonal, offDiagonal, diagonal.Apply(sparseFactor{p}, offDiagonal)}
}

func (m SparseMatrix) apply(p Primitive, others ...*Node) *Node {
	if !m.Factor.Valid() {
		return m.Factor
	}
	return m.diagonal.Apply(p, append([]*Node{m.offDiagonal}, others...)...)
}

// MulVec returns A x.
func (m SparseMatrix) MulVec(x *Node) *Node { return m.apply(sparseMulVec{onVectors{m.onPattern}}, x) }

// Solve returns A⁻¹ b.
func (m SparseMatrix) Solve(b *Node) *Node {
	return m.apply(sparseSolve{onVectors{m.onPattern}}, b, m.Factor)
}

// QuadForm returns Σ xᵀ A x.
func (m SparseMatrix) QuadForm(x *Node) *Node {
	return m.apply(sparseQuadForm{onVectors{m.onPattern}, false}, x, m.MulVec(x))
}

// InverseQuadForm returns Σ bᵀ A⁻¹ b.
func (m SparseMatrix) InverseQuadForm(b *Node) *Node {
	return m.apply(sparseQuadForm{onVectors{m.onPattern}, true}, b, m.Solve(b))
}

// LogDet returns log |A|.
func (m SparseMatrix) LogDet() *Node { return m.apply(sparseLogDet{m.onPattern}, m.Factor) }

// InverseDiagonal returns the diagonal of A⁻¹.
func (m SparseMatrix) InverseDiagonal() *Node {
	return m.part(m.apply(sparseInverse{m.onPattern, true}, m.Factor), diagonalOperand, m.diagonal.Shape)
}

// Correlate returns R z, where R Rᵀ = A⁻¹.
func (m SparseMatrix) Correlate(z *Node) *Node {
	return m.apply(sparseCorrelate{onVectors{m.onPattern}}, z, m.Factor)
}

// onPattern is embedded by all the sparse primitives.
type onPattern struct{ pattern *sparse.Pattern }

// Differentiable implements [Partial].
func (p onPattern) Differentiable(i int) bool {
	return i == diagonalOperand || i == offDiagonalOperand && p.pattern.Pairs() > 0
}

func (p onPattern) checkValues(in []Shape) error {
	nodes, pairs := p.pattern.Len(), p.pattern.Pairs()
	if s := in[diagonalOperand]; s.Rank() != 1 || s.Size() != nodes {
		return fmt.Errorf("the diagonal needs shape (%d), a value for each node of the pattern", nodes)
	}
	// With no pairs, a scalar stands in for their values.
	if s := in[offDiagonalOperand]; (s.Rank() != 1 || s.Size() != pairs) && (s.Rank() > 0 || pairs > 0) {
		return fmt.Errorf("the off-diagonal needs shape (%d), a value for each pair of the pattern", pairs)
	}
	return nil
}

func (p onPattern) values(in [][]float64) sparse.Values {
	return sparse.Values{Diagonal: in[diagonalOperand], OffDiagonal: in[offDiagonalOperand][:p.pattern.Pairs()]}
}

// kernel gives a function its own solver.
func (p onPattern) kernel(pool *parallel.Pool, run func(s *sparse.Solver, dst []float64, in [][]float64)) Kernel {
	solver := sparse.NewSolver(p.pattern, pool)
	return func(dst []float64, in [][]float64) error {
		run(solver, dst, in)
		return nil
	}
}

// sparseFactor is a node of its own, so that everything that needs it shares it.
type sparseFactor struct{ onPattern }

func (sparseFactor) String() string { return "SparseFactor" }

// Differentiable implements [Partial].
func (sparseFactor) Differentiable(int) bool { return false }

// Shape implements [Primitive].
func (p sparseFactor) Shape(in []Shape) (Shape, error) {
	return Shape{Dims: []int{p.pattern.FactorLen()}}, p.checkValues(in)
}

// Prepare implements [Primitive].
func (p sparseFactor) Prepare(_ []Shape, _ Shape, pool *parallel.Pool) Kernel {
	solver := sparse.NewSolver(p.pattern, pool)
	return func(factor []float64, in [][]float64) error {
		a := p.values(in)
		solver.Factorize(factor, a)
		// A NaN from an earlier op passes on, to be traced to that op.
		if math.IsNaN(sparse.LogDet(factor)) && kernel.AllFinite(a.Diagonal) && kernel.AllFinite(a.OffDiagonal) {
			return errNotPositiveDefinite
		}
		return nil
	}
}

// Grad implements [Primitive].
func (p sparseFactor) Grad(_ int, out, _ *Node) *Node { return noDerivative(out, p.String()) }

// onVectors is embedded by the primitives that apply the matrix to vectors.
type onVectors struct{ onPattern }

// Differentiable implements [Partial].
func (p onVectors) Differentiable(i int) bool {
	return i == vectorsOperand || p.onPattern.Differentiable(i)
}

// Shape implements [Primitive].
func (p onVectors) Shape(in []Shape) (Shape, error) {
	s, n := in[vectorsOperand], p.pattern.Len()
	if s.Rank() == 0 || s.Last() != n {
		return Shape{}, fmt.Errorf("the matrix has %d nodes, and so needs a vector of shape (%[1]d), or m vectors as (m, %[1]d), not %v", n, s)
	}
	return s, p.checkValues(in)
}

// Subscripts implements [Subscripted].
func (onVectors) Subscripts(in []Shape, out Shape) [][]int {
	labels := make([][]int, len(in))
	for i, s := range in {
		if labels[i] = mixed(s.Rank()); i == vectorsOperand || i > vectorsOperand && out.Rank() == 0 {
			copy(labels[i], span(0, s.Rank()-1))
		}
	}
	return labels
}

type sparseMulVec struct{ onVectors }

func (sparseMulVec) String() string { return "SparseMulVec" }

// LinearIn implements [Linear].
func (sparseMulVec) LinearIn(i int) bool { return i == vectorsOperand }

// Prepare implements [Primitive].
func (p sparseMulVec) Prepare(_ []Shape, _ Shape, pool *parallel.Pool) Kernel {
	return p.kernel(pool, func(s *sparse.Solver, dst []float64, in [][]float64) {
		s.MulVec(dst, p.values(in), in[vectorsOperand])
	})
}

// Grad implements [Primitive].
func (p sparseMulVec) Grad(i int, out, grad *Node) *Node {
	if i == vectorsOperand {
		return withVectors(out, grad)
	}
	return p.outer(out, i, grad, out.In[vectorsOperand])
}

// withVectors applies a node's symmetric matrix to other vectors.
func withVectors(n, vectors *Node) *Node {
	in := slices.Clone(n.In)
	in[vectorsOperand] = vectors
	return n.builder.Apply(n.Prim, in...)
}

type sparseSolve struct{ onVectors }

func (sparseSolve) String() string { return "SparseSolve" }

// LinearIn implements [Linear].
func (sparseSolve) LinearIn(i int) bool { return i == vectorsOperand }

// Prepare implements [Primitive].
func (p sparseSolve) Prepare(_ []Shape, _ Shape, pool *parallel.Pool) Kernel {
	return p.kernel(pool, func(s *sparse.Solver, dst []float64, in [][]float64) {
		s.Solve(dst, in[len(in)-1], in[vectorsOperand])
	})
}

// VectorsOperand implements [VectorWise].
func (sparseSolve) VectorsOperand() int { return vectorsOperand }

// PrepareParts implements [VectorWise].
func (p sparseSolve) PrepareParts(in []Shape, pool *parallel.Pool) PartKernel {
	return solvingParts{sparse.NewPartSolver(p.pattern, leading(in[vectorsOperand]), pool)}
}

type solvingParts struct{ *sparse.PartSolver }

func (s solvingParts) Begin(in [][]float64)                     { s.SetFactor(in[len(in)-1]) }
func (s solvingParts) Apply(dst, vectors []float64, worker int) { s.Solve(dst, vectors, worker) }

// Grad implements [Primitive]: dx = A⁻¹ (db − dA x).
func (p sparseSolve) Grad(i int, x, grad *Node) *Node {
	adjoint := withVectors(x, grad)
	if i == vectorsOperand {
		return adjoint
	}
	return p.outer(x, i, adjoint, x).Scale(-1)
}

// sparseQuadForm is Σ xᵀ y, where its last operand y is A x, or A⁻¹ x. Knowing that,
// its rule needs no second product or solve.
type sparseQuadForm struct {
	onVectors
	inverse bool
}

func (p sparseQuadForm) String() string {
	if p.inverse {
		return "SparseInverseQuadForm"
	}
	return "SparseQuadForm"
}

// Shape implements [Primitive].
func (sparseQuadForm) Shape([]Shape) (Shape, error) { return Shape{}, nil }

// Prepare implements [Primitive].
func (p sparseQuadForm) Prepare(_ []Shape, _ Shape, pool *parallel.Pool) Kernel {
	return p.kernel(pool, func(s *sparse.Solver, dst []float64, in [][]float64) {
		dst[0] = s.Dot(in[vectorsOperand], in[len(in)-1])
	})
}

// Grad implements [Primitive].
func (p sparseQuadForm) Grad(i int, out, grad *Node) *Node {
	switch x, y := out.In[vectorsOperand], out.In[len(out.In)-1]; {
	case i == vectorsOperand:
		return y.Mul(grad.Scale(2))
	case p.inverse:
		return p.outer(out, i, y, y).Mul(grad.Scale(-1))
	default:
		return p.outer(out, i, x, x).Mul(grad)
	}
}

type sparseLogDet struct{ onPattern }

func (sparseLogDet) String() string { return "SparseLogDet" }

// Shape implements [Primitive].
func (sparseLogDet) Shape([]Shape) (Shape, error) { return Shape{}, nil }

// Prepare implements [Primitive].
func (sparseLogDet) Prepare([]Shape, Shape, *parallel.Pool) Kernel {
	return func(dst []float64, in [][]float64) error {
		dst[0] = sparse.LogDet(in[len(in)-1])
		return nil
	}
}

// Grad implements [Primitive]: d log |A| = tr(A⁻¹ dA), and a pair stands in A twice.
func (p sparseLogDet) Grad(i int, out, grad *Node) *Node {
	inverse := out.builder.Apply(sparseInverse{onPattern: p.onPattern}, out.In...)
	if i == offDiagonalOperand {
		grad = grad.Scale(2)
	}
	return p.part(inverse, i, out.In[i].Shape).Mul(grad)
}
