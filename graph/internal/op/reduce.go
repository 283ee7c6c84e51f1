package op

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/seawhip/seawhip/internal/parallel"
)

// Axes is a set of axes, one bit each.
type Axes uint32

// Has reports whether an axis is in the set.
func (a Axes) Has(axis int) bool { return a>>axis&1 == 1 }

// Drop returns the shape without the axes.
func (a Axes) Drop(s Shape) Shape {
	dropped := Shape{Rows: s.Rows && !a.Has(0)}
	for axis, d := range s.Dims {
		if !a.Has(axis) {
			dropped.Dims = append(dropped.Dims, d)
		}
	}
	return dropped
}

// Collapse returns the shape with a length of 1 along the axes.
func (a Axes) Collapse(s Shape) Shape {
	for axis := range s.Dims {
		if a.Has(axis) {
			s = s.With(axis, 1)
		}
	}
	s.Rows = s.Rows && !a.Has(0)
	return s
}

// Count returns the number of elements that each result gathers.
func (a Axes) Count(s Shape) int { return (^a).Drop(s).Size() }

// subscripts labels the operands of a reduction.
func (a Axes) subscripts(in []Shape, out Shape) [][]int {
	joint, _ := Joint(in...)
	labels := stacked(in, joint.Rank(), nil)
	for _, operand := range labels {
		for i, axis := range operand {
			if operand[i] -= bits.OnesCount32(uint32(a) & (1<<axis - 1)); a.Has(axis) {
				operand[i] = out.Rank() + axis
			}
		}
	}
	return labels
}

// Sum adds along axes, and drops them. Given two operands it sums their product.
type Sum struct {
	multilinear
	Axes Axes
	Mean bool // divide by the number of terms
}

// SumTo undoes the broadcasting of an array of the given shape to that of n.
func (n *Node) SumTo(shape Shape) *Node {
	var axes Axes
	lead := n.Shape.Rank() - shape.Rank()
	for axis, d := range n.Shape.Dims {
		if axis < lead || shape.Dims[axis-lead] != d {
			axes |= 1 << axis
		}
	}
	if axes != 0 {
		n = n.Apply(Sum{Axes: axes})
	}
	return n.ReshapeTo(shape)
}

func (p Sum) String() string {
	if p.Mean {
		return "Mean"
	}
	return "Sum"
}

// Shape implements [Primitive].
func (p Sum) Shape(in []Shape) (Shape, error) {
	joint, err := Joint(in...)
	if err == nil && p.Mean && p.Axes.Count(joint) == 0 {
		err = errors.New("there is nothing to average")
	}
	return p.Axes.Drop(joint), err
}

// Subscripts implements [Subscripted].
func (p Sum) Subscripts(in []Shape, out Shape) [][]int {
	return p.Axes.subscripts(in, out)
}

// Prepare implements [Primitive].
func (p Sum) Prepare(in []Shape, out Shape, _ *parallel.Pool) Kernel {
	joint, _ := Joint(in...)
	sum, count := fromZero(p.PrepareAdding(in, out)), p.Axes.Count(joint)
	if !p.Mean {
		return sum
	}
	return func(dst []float64, in [][]float64) error {
		err := sum(dst, in)
		for i := range dst {
			dst[i] /= float64(count)
		}
		return err
	}
}

// PrepareAdding implements [Additive], but for a mean.
func (p Sum) PrepareAdding(in []Shape, _ Shape) Kernel {
	joint, _ := Joint(in...)
	kept := p.Axes.Collapse(joint).Dims
	s := broadcastSheets(joint.Dims, kept, in...)
	if s.operands[0].Scalar && slices.Contains(s.Steps[1:], 0) { // that factor must not be taken out of the sum
		operands := newExpander(in, joint)
		s = broadcastSheets(joint.Dims, kept, slices.Repeat([]Shape{joint}, len(in))...)
		return func(dst []float64, in [][]float64) error {
			s.addProducts(dst, operands.expand(in))
			return nil
		}
	}
	return func(dst []float64, in [][]float64) error {
		s.addProducts(dst, in)
		return nil
	}
}

// Grad implements [Primitive].
func (p Sum) Grad(i int, out, grad *Node) *Node {
	joint, _ := Joint(out.InShapes()...)
	if p.Mean {
		grad = grad.Scale(1 / float64(p.Axes.Count(joint)))
	}
	grad = grad.ReshapeTo(p.Axes.Collapse(joint)).BroadcastTo(joint)
	if len(out.In) == 2 {
		grad = grad.Mul(out.In[1-i])
	}
	return grad.SumTo(out.In[i].Shape)
}

// Length is the length of an axis, as a scalar.
type Length struct {
	flat
	Axis int
}

func (Length) String() string { return "Length" }

// Shape implements [Primitive].
func (Length) Shape([]Shape) (Shape, error) { return Shape{}, nil }

// Subscripts implements [Subscripted].
func (Length) Subscripts(in []Shape, _ Shape) [][]int {
	return [][]int{span(0, in[0].Rank())}
}

// Prepare implements [Primitive].
func (p Length) Prepare(in []Shape, _ Shape, _ *parallel.Pool) Kernel {
	length := float64(in[0].Dims[p.Axis])
	return func(dst []float64, _ [][]float64) error {
		dst[0] = length
		return nil
	}
}
