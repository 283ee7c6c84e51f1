package op

import (
	"fmt"

	"github.com/seawhip/seawhip/internal/parallel"
	"github.com/seawhip/seawhip/internal/sparse"
)

// The primitives here serve derivative rules and predictions, and have no rules of their own.

func noDerivative(n *Node, name string) *Node {
	return n.builder.Fail(fmt.Errorf("%s has no derivative: evaluate it, or use it in a cost through StopGradient", name))
}

// sparseInverse is the entries of A⁻¹ on the pattern: the diagonal, and then the pairs.
type sparseInverse struct{ onPattern }

func (sparseInverse) String() string { return "SparseInverse" }

// Shape implements [Primitive].
func (p sparseInverse) Shape([]Shape) (Shape, error) {
	return Shape{Dims: []int{p.pattern.Len() + p.pattern.Pairs()}}, nil
}

// Prepare implements [Primitive].
func (p sparseInverse) Prepare(_ []Shape, _ Shape, pool *parallel.Pool) Kernel {
	return p.kernel(pool, func(s *sparse.Solver, dst []float64, in [][]float64) {
		s.SelectedInverse(sparse.Values{Diagonal: dst[:s.Len()], OffDiagonal: dst[s.Len():]}, in[len(in)-1])
	})
}

// Grad implements [Primitive].
func (sparseInverse) Grad(_ int, out, _ *Node) *Node { return noDerivative(out, "InverseDiagonal") }

// part returns the entries of a sparseInverse that go with the diagonal or off-diagonal operand.
func (p onPattern) part(inverse *Node, operand int, shape Shape) *Node {
	if !inverse.Valid() {
		return inverse
	}
	slice := Slice{To: p.pattern.Len()}
	if operand == offDiagonalOperand {
		slice = Slice{From: slice.To, To: inverse.Shape.Size()}
	}
	return inverse.Apply(slice).ReshapeTo(shape)
}

// sparseOuter is the derivative of Σ xᵀ A y by the diagonal of A, or by its pairs.
type sparseOuter struct {
	multilinear
	pattern     *sparse.Pattern
	offDiagonal bool
}

// outer returns that derivative for an operand of n.
func (p onPattern) outer(n *Node, operand int, x, y *Node) *Node {
	outer := sparseOuter{pattern: p.pattern, offDiagonal: operand == offDiagonalOperand}
	return x.Apply(outer, y).ReshapeTo(n.In[operand].Shape)
}

func (sparseOuter) String() string { return "SparseOuter" }

// Shape implements [Primitive].
func (p sparseOuter) Shape([]Shape) (Shape, error) {
	if p.offDiagonal {
		return Shape{Dims: []int{p.pattern.Pairs()}}, nil
	}
	return Shape{Dims: []int{p.pattern.Len()}}, nil
}

// Prepare implements [Primitive].
func (p sparseOuter) Prepare(_ []Shape, _ Shape, pool *parallel.Pool) Kernel {
	return onPattern{p.pattern}.kernel(pool, func(s *sparse.Solver, dst []float64, in [][]float64) {
		if p.offDiagonal {
			s.OuterOffDiagonal(dst, in[0], in[1])
		} else {
			s.OuterDiagonal(dst, in[0], in[1])
		}
	})
}

// Grad implements [Primitive].
func (sparseOuter) Grad(_ int, out, _ *Node) *Node {
	return noDerivative(out, "the gradient of a sparse matrix")
}

type sparseCorrelate struct{ onVectors }

func (sparseCorrelate) String() string { return "SparseCorrelate" }

// Prepare implements [Primitive].
func (p sparseCorrelate) Prepare(_ []Shape, _ Shape, pool *parallel.Pool) Kernel {
	return p.kernel(pool, func(s *sparse.Solver, dst []float64, in [][]float64) {
		s.Correlate(dst, in[len(in)-1], in[vectorsOperand])
	})
}

// Grad implements [Primitive].
func (sparseCorrelate) Grad(_ int, out, _ *Node) *Node { return noDerivative(out, "Correlate") }
