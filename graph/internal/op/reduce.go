package op

import (
	"errors"
	"math"
	"math/bits"

	"github.com/seawhip/seawhip/internal/kernel"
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

// folding returns the walk over a reduction's result and its operand.
func (a Axes) folding(s Shape) *Walk {
	kept := a.Collapse(s).Dims
	return NewWalk(s.Dims, Stretch(kept, Strides(kept), s.Rank()), Strides(s.Dims))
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
func (p Sum) Prepare(in []Shape, _ Shape, _ *parallel.Pool) Kernel {
	joint, _ := Joint(in...)
	operands, walk, count := newExpander(in, joint), p.Axes.folding(joint), p.Axes.Count(joint)
	return func(dst []float64, in [][]float64) error {
		in = operands.expand(in)
		clear(dst)
		walk.Each(func(at []int) {
			sums, terms := dst[at[0]:], in[0][at[1]:at[1]+walk.Run]
			switch toOne := walk.Steps[0] == 0; {
			case toOne && len(in) == 1:
				sums[0] += kernel.Sum(terms)
			case toOne:
				sums[0] += kernel.Dot(terms, in[1][at[1]:at[1]+walk.Run])
			case len(in) == 1:
				kernel.Add(sums[:walk.Run], sums, terms)
			default:
				kernel.ProductAdd(sums[:walk.Run], terms, in[1][at[1]:], sums, 1, 1)
			}
		})
		for i := 0; p.Mean && i < len(dst); i++ {
			dst[i] /= float64(count)
		}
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

// Extreme takes the greatest or least element along axes, and drops them.
// Tied elements share the gradient equally.
type Extreme struct {
	Axes  Axes
	Least bool
}

func (p Extreme) String() string {
	if p.Least {
		return "Min"
	}
	return "Max"
}

// Shape implements [Primitive].
func (p Extreme) Shape(in []Shape) (Shape, error) {
	if p.Axes.Count(in[0]) == 0 {
		return Shape{}, errors.New("there is no element to choose from")
	}
	return p.Axes.Drop(in[0]), nil
}

// Fold returns the value to start from, and the kernel that takes in more elements.
func (p Extreme) Fold() (start float64, combine func(dst, a, b []float64)) {
	if p.Least {
		return math.Inf(1), kernel.Min
	}
	return math.Inf(-1), kernel.Max
}

// Subscripts implements [Subscripted].
func (p Extreme) Subscripts(in []Shape, out Shape) [][]int {
	return p.Axes.subscripts(in, out)
}

// Prepare implements [Primitive].
func (p Extreme) Prepare(in []Shape, _ Shape, _ *parallel.Pool) Kernel {
	walk := p.Axes.folding(in[0])
	start, combine := p.Fold()
	return func(dst []float64, in [][]float64) error {
		kernel.Fill(dst, start)
		walk.Each(func(at []int) {
			best, run := dst[at[0]:], in[0][at[1]:at[1]+walk.Run]
			if walk.Steps[0] != 0 {
				combine(best[:walk.Run], best, run)
				return
			}
			best[0] = p.of(best[0], run)
		})
		return nil
	}
}

// of returns the extreme of a value and some more. Comparing bits, in an order
// that agrees with the numbers', needs no branch, and is quicker than Go's max.
func (p Extreme) of(first float64, more []float64) float64 {
	ordered := func(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) } // its own inverse
	low := ordered(int64(math.Float64bits(first)))
	high := low
	for _, v := range more {
		key := ordered(int64(math.Float64bits(v)))
		low, high = min(low, key), max(high, key)
	}
	least, greatest := math.Float64frombits(uint64(ordered(low))), math.Float64frombits(uint64(ordered(high)))
	if p.Least { // a NaN is at one end or the other
		return min(least, greatest)
	}
	return max(least, greatest)
}

// Grad implements [Primitive].
func (p Extreme) Grad(_ int, out, grad *Node) *Node {
	x := out.In[0]
	kept := p.Axes.Collapse(x.Shape)
	low, high := x, out.ReshapeTo(kept)
	if p.Least {
		low, high = high, low
	}
	chosen := low.Apply(Less, high).Affine(-1, 1)
	return chosen.Mul(grad.Div(chosen.Apply(Sum{Axes: p.Axes})).ReshapeTo(kept))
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
