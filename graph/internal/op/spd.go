package op

import (
	"math"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
	"github.com/seawhip/seawhip/optim"
)

// A domainError says why an op has no finite result. An optimiser steps back from it.
type domainError string

func (e domainError) Error() string { return string(e) }
func (domainError) Unwrap() error   { return optim.ErrNotFinite }

const (
	errNotPositiveDefinite domainError = "the matrix is not positive definite"
	errNotSymmetric        domainError = "the matrix is not symmetric"
	errSingular            domainError = "the matrix is singular"
)

// maxSkew is how far two mirrored entries may differ, as a share of the geometric mean
// of their diagonal entries. It admits rounding and finite differences, but not a
// general matrix given by mistake.
const maxSkew = 0.1

// Cholesky is the lower triangle L for which L Lᵀ is the symmetric part of each matrix in a stack.
type Cholesky struct{}

func (Cholesky) String() string { return "Cholesky" }

// Shape implements [Primitive].
func (Cholesky) Shape(in []Shape) (Shape, error) { return in[0], checkSquare(in[0]) }

// Subscripts implements [Subscripted].
func (Cholesky) Subscripts(in []Shape, out Shape) [][]int {
	return matrices(in, out.Rank()-2)
}

// Prepare implements [Primitive].
func (Cholesky) Prepare(in []Shape, _ Shape, pool *parallel.Pool) Kernel {
	stack, n := stackOf(in[0], 2), in[0].Last()
	team := teamFor(stack, n, pool)
	return eachMatrix(stack, n*n*n, pool, func(k int, dst []float64, in [][]float64) error {
		a, l := matrixAt(in[0], k, n, n), matrixAt(dst, k, n, n)
		kernel.Transpose(l.Data, n, a.Data, n, n, n)
		finite, skewed := kernel.AllFinite(a.Data), isSkewed(a, l)
		kernel.Linear(l.Data, l.Data, a.Data, 0.5, 0.5)
		switch {
		case !finite: // it passes on, to be traced to an earlier op
			kernel.Fill(l.Data, math.NaN())
		case skewed:
			return errNotSymmetric
		case !team.Factorize(l):
			return errNotPositiveDefinite
		}
		return nil
	})
}

func isSkewed(a, transposed dense.Matrix) bool {
	for i := range a.Rows {
		row, mirror := a.Row(i), transposed.Row(i)
		for j, v := range row[:i] {
			if v != mirror[j] && math.Abs(v-mirror[j]) > maxSkew*math.Sqrt(row[i])*math.Sqrt(a.At(j, j)) {
				return true
			}
		}
	}
	return false
}

// Grad implements [Primitive].
func (Cholesky) Grad(_ int, l, grad *Node) *Node { return l.Apply(choleskyPullback{}, grad) }

// LogDet is the log-determinant of each matrix in a stack. Its operands are the stack and its factors.
type LogDet struct{}

func (LogDet) String() string { return "LogDet" }

// Differentiable implements [Partial].
func (LogDet) Differentiable(i int) bool { return i == 0 }

// Shape implements [Primitive].
func (LogDet) Shape(in []Shape) (Shape, error) { return stackOf(in[0], 2), nil }

// Subscripts implements [Subscripted].
func (LogDet) Subscripts(in []Shape, out Shape) [][]int {
	return matrices(in, out.Rank())
}

// Prepare implements [Primitive].
func (LogDet) Prepare(in []Shape, out Shape, pool *parallel.Pool) Kernel {
	n := in[0].Last()
	return eachMatrix(out, 32*n, pool, func(k int, dst []float64, in [][]float64) error {
		l := matrixAt(in[1], k, n, n)
		dst[k] = 0
		for i := range n {
			dst[k] += 2 * math.Log(l.Row(i)[i])
		}
		return nil
	})
}

// Grad implements [Primitive].
func (LogDet) Grad(_ int, out, grad *Node) *Node {
	if rank := out.Shape.Rank(); rank > 0 {
		grad = grad.Apply(ExpandDims{Axis: rank}).Apply(ExpandDims{Axis: rank})
	}
	return out.builder.Apply(choleskyInverse{}, out.In...).Mul(grad)
}

// choleskyPullback takes factors and their gradients to the gradients of the matrices.
type choleskyPullback struct{ onMatrices }

func (choleskyPullback) String() string { return "CholeskyPullback" }

// Prepare implements [Primitive].
func (choleskyPullback) Prepare(_ []Shape, out Shape, pool *parallel.Pool) Kernel {
	n := out.Last()
	team := teamFor(stackOf(out, 2), n, pool)
	return eachMatrix(stackOf(out, 2), n*n*n, pool, func(k int, dst []float64, in [][]float64) error {
		team.Pullback(matrixAt(dst, k, n, n), matrixAt(in[0], k, n, n), matrixAt(in[1], k, n, n))
		return nil
	})
}

// Grad implements [Primitive]. The result R is the symmetric part of L⁻ᵀ Φ(Lᵀ G) L⁻¹. With S that
// of its gradient, and Q = Φ(L⁻¹ S L⁻ᵀ), the gradients are G Qᵀ − 2 R S L⁻ᵀ and L Q.
func (choleskyPullback) Grad(i int, out, grad *Node) *Node {
	l, g, forward := untagged(out.In[0]), untagged(out.In[1]), Solve{Kind: Triangular}
	half := swapAxes(l.Apply(forward, symmetricPart(untagged(grad))))
	q := l.Apply(forward, half).Apply(lowerTriangle{diagonal: 0.5})
	if i == 1 {
		return l.Apply(BatchMatMul{}, q)
	}
	return g.Apply(BatchMatMul{TransB: true}, q).Sub(untagged(out).Apply(BatchMatMul{}, half).Scale(2))
}

// choleskyInverse takes a stack and its factors to its inverses.
type choleskyInverse struct{ onMatrices }

func (choleskyInverse) String() string { return "CholeskyInverse" }

// Differentiable implements [Partial].
func (choleskyInverse) Differentiable(i int) bool { return i == 0 }

// Prepare implements [Primitive].
func (choleskyInverse) Prepare(_ []Shape, out Shape, pool *parallel.Pool) Kernel {
	n := out.Last()
	team := teamFor(stackOf(out, 2), n, pool)
	return eachMatrix(stackOf(out, 2), n*n*n, pool, func(k int, dst []float64, in [][]float64) error {
		inverse := matrixAt(dst, k, n, n)
		team.Inverse(inverse, matrixAt(in[1], k, n, n))
		inverse.Symmetrize(0.5) // so that a symmetric parameter stays so, to the bit
		return nil
	})
}

// Grad implements [Primitive]: dA⁻¹ = −A⁻¹ dA A⁻¹.
func (choleskyInverse) Grad(_ int, out, grad *Node) *Node {
	inverse := untagged(out)
	return symmetricPart(inverse.Apply(BatchMatMul{}, untagged(grad)).Apply(BatchMatMul{}, inverse)).Scale(-1)
}
