package op

import (
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/internal/parallel"
	"github.com/seawhip/seawhip/internal/sparse"
)

// The primitives here serve derivative rules and predictions.

func noDerivative(n *Node, name string) *Node {
	return n.builder.Fail(fmt.Errorf("%s has no derivative: evaluate it, or use it in a cost through StopGradient", name))
}

// sparseInverse is the entries of A⁻¹ on the pattern: the diagonal, and then the pairs.
type sparseInverse struct {
	onPattern
	predicts bool // it is for InverseDiagonal
}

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
func (p sparseInverse) Grad(i int, out, grad *Node) *Node {
	if p.predicts {
		return noDerivative(out, "InverseDiagonal")
	}
	return sparseTangent{p.onPattern}.Grad(i, out, grad)
}

// directionsOperand is the first of a sparseTangent's directions, which follow the values and the factor.
const directionsOperand = 3

// sparseTangent is the derivative of a sparseInverse along each of its directions in turn, which
// are laid out like it. Its product with one more is a derivative of log |A| along them all,
// and so is the same in any order.
type sparseTangent struct{ onPattern }

func (sparseTangent) String() string { return "SparseInverseTangent" }

// Differentiable implements [Partial].
func (p sparseTangent) Differentiable(i int) bool {
	return p.LinearIn(i) || p.onPattern.Differentiable(i)
}

// LinearIn implements [Linear].
func (sparseTangent) LinearIn(i int) bool { return i >= directionsOperand }

// Shape implements [Primitive].
func (p sparseTangent) Shape(in []Shape) (Shape, error) {
	return in[directionsOperand], p.pattern.CheckTangent(len(in) - directionsOperand)
}

// Prepare implements [Primitive].
func (p sparseTangent) Prepare(in []Shape, _ Shape, _ *parallel.Pool) Kernel {
	tangent := sparse.NewTangent(p.pattern, len(in)-directionsOperand)
	return func(dst []float64, in [][]float64) error {
		tangent.SelectedInverse(dst, p.values(in), in[directionsOperand:])
		return nil
	}
}

// Grad implements [Primitive]. A pair stands in the matrix twice.
func (p sparseTangent) Grad(i int, out, grad *Node) *Node {
	scalePairs := func(entries *Node, factor float64) *Node {
		n := p.pattern.Len()
		return entries.Apply(Slice{To: n}).Apply(Concat{}, entries.Apply(Slice{From: n, To: End}).Scale(factor))
	}
	in := append(slices.Clone(out.In), scalePairs(grad, 0.5))
	if i >= directionsOperand {
		return scalePairs(out.builder.Apply(p, slices.Delete(in, i, i+1)...), 2)
	}
	return p.part(scalePairs(out.builder.Apply(p, in...), 2), i, out.In[i].Shape)
}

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
func (p sparseOuter) Grad(i int, out, grad *Node) *Node {
	diagonal, offDiagonal := grad, out.builder.Scalar(0).BroadcastTo(Shape{Dims: []int{p.pattern.Pairs()}})
	if p.offDiagonal {
		diagonal, offDiagonal = out.builder.Scalar(0).BroadcastTo(Shape{Dims: []int{p.pattern.Len()}}), grad
	}
	return diagonal.Apply(sparseMulVec{onVectors{onPattern{p.pattern}}}, offDiagonal, out.In[1-i])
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
