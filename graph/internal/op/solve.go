package op

import (
	"errors"
	"fmt"
	"math"

	"github.com/seawhip/seawhip/internal/cholesky"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/lu"
	"github.com/seawhip/seawhip/internal/parallel"
)

// A MatrixKind says what a [Solve] reads of its matrix, and which factors it takes.
type MatrixKind int

// The kinds of matrix.
const (
	PositiveDefinite MatrixKind = iota // the symmetric part, through [Cholesky]
	Triangular                         // the lower triangle, with no factors
	General                            // all of it, through [LU]
)

// Solve is A⁻¹ B for stacks whose leading axes broadcast. Its operands are A, B and any factors of A.
type Solve struct {
	Kind       MatrixKind
	Transposed bool // it is A⁻ᵀ B
	Vectors    bool // B is a stack of vectors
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
	if err := checkSquare(a); err != nil {
		return Shape{}, err
	}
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
	team := teamFor(stack, columns, pool)
	return eachMatrix(stack, n*n*columns, pool, func(k int, dst []float64, in [][]float64) error {
		x := matrixAt(dst, k, n, columns)
		if len(x.Data) == 0 {
			return nil
		}
		copy(x.Data, matrixAt(in[1], inB(k), n, columns).Data)
		switch p.Kind {
		case PositiveDefinite:
			l := matrixAt(in[2], inA(k), n, n)
			team.Forward(l, x)
			team.Backward(l, x)
		case Triangular:
			return p.substitute(team, matrixAt(in[0], inA(k), n, n), x)
		case General:
			if factors := luAt(in[2], inA(k), n); p.Transposed {
				factors.SolveTransposed(x)
			} else {
				factors.Solve(x)
			}
		}
		return nil
	})
}

func (p Solve) substitute(team *cholesky.Team, l, x dense.Matrix) error {
	for i := range l.Rows {
		if l.Row(i)[i] == 0 {
			return errSingular
		}
	}
	if p.Transposed {
		team.Backward(l, x)
	} else {
		team.Forward(l, x)
	}
	return nil
}

// Grad implements [Primitive]: dX = A⁻¹ (dB − dA X).
func (p Solve) Grad(i int, x, grad *Node) *Node {
	adjoint := p
	adjoint.Transposed = !p.Transposed && p.Kind != PositiveDefinite
	part := x.In[0].Apply(adjoint, append([]*Node{grad}, x.In[2:]...)...)
	if i == 0 {
		left, right := part, x
		if p.Transposed {
			left, right = x, part
		}
		part = left.Apply(solvePullback{vectors: p.Vectors, symmetric: p.Kind == PositiveDefinite}, right)
	}
	if shape := x.In[i].Shape; part.Shape.Size() != shape.Size() {
		// A lone matrix's row axis is not the stack's.
		shape.Rows = shape.Rows && shape.Rank() == part.Shape.Rank()
		part = part.SumTo(shape)
	}
	if i == 0 && p.Kind == Triangular {
		return part.Apply(lowerTriangle{diagonal: 1})
	}
	return part
}

// solvePullback is −Y Xᵀ, or its symmetric part, for stacks shaped like a solve's result.
type solvePullback struct {
	multilinear
	vectors, symmetric bool
}

func (solvePullback) String() string { return "SolvePullback" }

// Shape implements [Primitive].
func (p solvePullback) Shape(in []Shape) (Shape, error) {
	stack, n, _ := Solve{Vectors: p.vectors}.split(in[1])
	stack.Dims = append(stack.Dims, n, n)
	return stack, nil
}

// Subscripts implements [Subscripted].
func (p solvePullback) Subscripts(in []Shape, out Shape) [][]int {
	member := []int{Mixed, out.Rank()}
	if p.vectors {
		member = mixed(1)
	}
	return stacked(in, out.Rank()-2, [][]int{member, member})
}

// Prepare implements [Primitive].
func (p solvePullback) Prepare(in []Shape, _ Shape, pool *parallel.Pool) Kernel {
	stack, n, columns := Solve{Vectors: p.vectors}.split(in[1])
	return eachMatrix(stack, n*n*columns, pool, func(k int, dst []float64, in [][]float64) error {
		product, at := matrixAt(dst, k, n, n), k*n*columns
		kernel.Gemm(false, true, n, n, columns, -1, in[0][at:], columns, in[1][at:], columns, 0, product.Data, n)
		if p.symmetric {
			product.Symmetrize(0.5)
		}
		return nil
	})
}

// Grad implements [Primitive].
func (p solvePullback) Grad(i int, out, grad *Node) *Node {
	other := out.In[1-i]
	if p.vectors {
		other = other.Apply(ExpandDims{Axis: other.Shape.Rank()})
	}
	if p.symmetric {
		grad = symmetricPart(grad)
	}
	return grad.Apply(BatchMatMul{TransA: i == 1}, untagged(other)).Scale(-1)
}

// LU is the factors of each general matrix in a stack, as package lu lays them out.
type LU struct{ flat }

func (LU) String() string { return "LU" }

// Shape implements [Primitive].
func (LU) Shape(in []Shape) (Shape, error) {
	if err := checkSquare(in[0]); err != nil {
		return Shape{}, err
	}
	out := stackOf(in[0], 2)
	out.Dims = append(out.Dims, 2*in[0].Last()+1, in[0].Last())
	return out, nil
}

// Subscripts implements [Subscripted].
func (LU) Subscripts(in []Shape, out Shape) [][]int { return matrices(in, out.Rank()-2) }

// Prepare implements [Primitive].
func (LU) Prepare(_ []Shape, out Shape, pool *parallel.Pool) Kernel {
	n := out.Last()
	return eachMatrix(stackOf(out, 2), n*n*n, pool, func(k int, dst []float64, in [][]float64) error {
		switch a := matrixAt(in[0], k, n, n).Data; {
		case !kernel.AllFinite(a): // it passes on, to be traced to an earlier op
			kernel.Fill(matrixAt(dst, k, 2*n+1, n).Data, math.NaN())
		case !luAt(dst, k, n).Factorize(a):
			return errSingular
		}
		return nil
	})
}

func luAt(stack []float64, k, n int) lu.Factors { return lu.View(matrixAt(stack, k, 2*n+1, n).Data, n) }
