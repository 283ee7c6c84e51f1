package op

import (
	"errors"
	"fmt"
	"math"

	"github.com/seawhip/seawhip/internal/cholesky"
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
)

// maxSkew is how far two mirrored entries may differ, as a share of the geometric mean
// of their diagonal entries. It admits rounding and finite differences, but not a
// general matrix given by mistake.
const maxSkew = 0.1

// Cholesky is the lower triangle L for which L Lᵀ is the symmetric part of each matrix in a stack.
type Cholesky struct{}

func (Cholesky) String() string { return "Cholesky" }

// Shape implements [Primitive].
func (Cholesky) Shape(in []Shape) (Shape, error) {
	if s := in[0]; s.Rank() < 2 || s.Dims[s.Rank()-2] != s.Last() {
		return Shape{}, errors.New("the last two axes must make a square matrix")
	}
	return in[0], nil
}

// Subscripts implements [Subscripted].
func (Cholesky) Subscripts(in []Shape, out Shape) [][]int {
	return matrices(in, out.Rank()-2)
}

// Prepare implements [Primitive].
func (Cholesky) Prepare(in []Shape, _ Shape, pool *parallel.Pool) Kernel {
	stack, n := stackOf(in[0], 2), in[0].Last()
	return eachMatrix(stack, n*n*n, pool, func(k int, dst []float64, in [][]float64) error {
		a, l := matrixAt(in[0], k, n, n), matrixAt(dst, k, n, n)
		copy(l.Data, a.Data)
		l.Symmetrize(0.5)
		switch ok := cholesky.Factorize(l); {
		case !kernel.AllFinite(a.Data): // it passes on, to be traced to an earlier op
			kernel.Fill(l.Data, math.NaN())
		case isSkewed(a):
			return errNotSymmetric
		case !ok:
			return errNotPositiveDefinite
		}
		return nil
	})
}

func isSkewed(a cholesky.Matrix) bool {
	for i := range a.Rows {
		row := a.Row(i)
		for j, v := range row[:i] {
			mirror := a.Row(j)
			if d := math.Abs(v - mirror[i]); d > 0 && d > maxSkew*math.Sqrt(row[i])*math.Sqrt(mirror[j]) {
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
	return out.In[1].Apply(choleskyInverse{}).Mul(grad)
}

// Solve is A⁻¹ B for stacks whose leading axes broadcast. Its operands are A, B and the factors of A.
type Solve struct {
	Vectors bool // B is a stack of vectors
}

func (Solve) String() string { return "Solve" }

// Differentiable implements [Partial].
func (Solve) Differentiable(i int) bool { return i < 2 }

// LinearIn implements [Linear].
func (Solve) LinearIn(i int) bool { return i == 1 }

// split returns the stack of a right-hand side, and the size of each member.
func (p Solve) split(b Shape) (stack Shape, rows, columns int) {
	if p.Vectors {
		return stackOf(b, 1), b.Last(), 1
	}
	return stackOf(b, 2), b.Dims[b.Rank()-2], b.Last()
}

// Shape implements [Primitive].
func (p Solve) Shape(in []Shape) (Shape, error) {
	a, b := in[0], in[1]
	if b.Rank() == 0 {
		return Shape{}, errors.New("the right-hand side must be a vector or a matrix")
	}
	stack, rows, _ := p.split(b)
	if rows != a.Last() {
		return Shape{}, fmt.Errorf("the matrix has order %d, but the right-hand side has length %d", a.Last(), rows)
	}
	out, err := Joint(stackOf(a, 2), stack)
	if out.Rank() == 0 {
		return b, err
	}
	out.Dims = append(out.Dims, b.Dims[stack.Rank():]...)
	return out, err
}

// Subscripts implements [Subscripted].
func (p Solve) Subscripts(in []Shape, out Shape) [][]int {
	if p.Vectors {
		return stacked(in, out.Rank()-1, [][]int{mixed(2), mixed(1), mixed(2)})
	}
	return stacked(in, out.Rank()-2, [][]int{mixed(2), {Mixed, out.Rank() - 1}, mixed(2)})
}

// Prepare implements [Primitive].
func (p Solve) Prepare(in []Shape, out Shape, pool *parallel.Pool) Kernel {
	stack, n, columns := p.split(out)
	stackOfB, _, _ := p.split(in[1])
	inA, inB := memberOf(stackOf(in[0], 2), stack), memberOf(stackOfB, stack)
	return eachMatrix(stack, n*n*columns, pool, func(k int, dst []float64, in [][]float64) error {
		if l, x := matrixAt(in[2], inA(k), n, n), matrixAt(dst, k, n, columns); len(x.Data) > 0 {
			copy(x.Data, matrixAt(in[1], inB(k), n, columns).Data)
			cholesky.Forward(l, x)
			cholesky.Backward(l, x)
		}
		return nil
	})
}

// Grad implements [Primitive]: dX = A⁻¹ (dB − dA X).
func (p Solve) Grad(i int, x, grad *Node) *Node {
	a := x.In[0]
	part := a.Apply(p, grad, x.In[2])
	if i == 0 {
		part = part.Apply(solvePullback{solve: p}, x)
	}
	shape := x.In[i].Shape
	if part.Shape.Size() == shape.Size() {
		return part
	}
	// A lone matrix's row axis is not the stack's.
	shape.Rows = shape.Rows && shape.Rank() == part.Shape.Rank()
	return part.SumTo(shape)
}

// firstOrder is embedded by the primitives that only the rules above apply.
type firstOrder struct{}

// Shape implements [Primitive].
func (firstOrder) Shape(in []Shape) (Shape, error) { return in[0], nil }

// Subscripts implements [Subscripted].
func (firstOrder) Subscripts(in []Shape, out Shape) [][]int {
	return matrices(in, out.Rank()-2)
}

// Grad implements [Primitive].
func (firstOrder) Grad(_ int, out, _ *Node) *Node {
	return noDerivative(out, "the gradient of a positive definite matrix")
}

// choleskyPullback takes factors and their gradients to the gradients of the matrices.
type choleskyPullback struct{ firstOrder }

func (choleskyPullback) String() string { return "CholeskyPullback" }

// Prepare implements [Primitive].
func (choleskyPullback) Prepare(_ []Shape, out Shape, pool *parallel.Pool) Kernel {
	n := out.Last()
	return eachMatrix(stackOf(out, 2), n*n*n, pool, func(k int, dst []float64, in [][]float64) error {
		cholesky.Pullback(matrixAt(dst, k, n, n), matrixAt(in[0], k, n, n), matrixAt(in[1], k, n, n))
		return nil
	})
}

// choleskyInverse takes factors to the inverses of their matrices.
type choleskyInverse struct{ firstOrder }

func (choleskyInverse) String() string { return "CholeskyInverse" }

// Prepare implements [Primitive].
func (choleskyInverse) Prepare(_ []Shape, out Shape, pool *parallel.Pool) Kernel {
	n := out.Last()
	return eachMatrix(stackOf(out, 2), n*n*n, pool, func(k int, dst []float64, in [][]float64) error {
		inverse := matrixAt(dst, k, n, n)
		cholesky.Inverse(inverse, matrixAt(in[0], k, n, n))
		inverse.Symmetrize(0.5) // so that a symmetric parameter stays so, to the bit
		return nil
	})
}

// solvePullback is the symmetric part of −Y Xᵀ, for stacks shaped like a solve's result.
type solvePullback struct {
	firstOrder
	multilinear
	solve Solve
}

func (solvePullback) String() string { return "SolvePullback" }

// Shape implements [Primitive].
func (p solvePullback) Shape(in []Shape) (Shape, error) {
	stack, n, _ := p.solve.split(in[1])
	stack.Dims = append(stack.Dims, n, n)
	return stack, nil
}

// Subscripts implements [Subscripted].
func (p solvePullback) Subscripts(in []Shape, out Shape) [][]int {
	member := []int{Mixed, out.Rank()}
	if p.solve.Vectors {
		member = mixed(1)
	}
	return stacked(in, out.Rank()-2, [][]int{member, member})
}

// Prepare implements [Primitive].
func (p solvePullback) Prepare(in []Shape, _ Shape, pool *parallel.Pool) Kernel {
	stack, n, columns := p.solve.split(in[1])
	return eachMatrix(stack, n*n*columns, pool, func(k int, dst []float64, in [][]float64) error {
		product, at := matrixAt(dst, k, n, n), k*n*columns
		kernel.Gemm(false, true, n, n, columns, 1, in[0][at:], columns, in[1][at:], columns, 0, product.Data, n)
		product.Symmetrize(-0.5)
		return nil
	})
}
