package op

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/internal/parallel"
)

// A Relabel is a primitive that leaves every element where it is in memory.
type Relabel interface {
	Primitive
	keepsOrder()
}

type relabels struct{ views }

func (relabels) keepsOrder() {}

// Subscripts implements [Subscripted]. An axis that is split or merged is [Mixed].
func (relabels) Subscripts(in []Shape, out Shape) [][]int {
	labels, from, to := mixed(in[0].Rank()), Strides(in[0].Dims), Strides(out.Dims)
	next := 0
	for axis, length := range in[0].Dims {
		for k := next; k < out.Rank(); k++ {
			if out.Dims[k] == length && to[k] == from[axis] {
				labels[axis], next = k, k+1
				break
			}
		}
	}
	return [][]int{labels}
}

// Prepare implements [Primitive].
func (relabels) Prepare([]Shape, Shape, *parallel.Pool) Kernel {
	return func(dst []float64, in [][]float64) error {
		copy(dst, in[0])
		return nil
	}
}

// Grad implements [Primitive].
func (relabels) Grad(_ int, _, grad *Node) *Node { return grad }

// Reshape gives the elements another shape, in which one length may be −1: whatever fits.
type Reshape struct {
	relabels
	To Shape
}

// ReshapeTo returns n with the given lengths and row tag.
func (n *Node) ReshapeTo(shape Shape) *Node {
	// A rule must not skip a user's node: the next derivative may be with respect to it.
	if _, ok := n.Prim.(Relabel); ok && !n.Shape.Equal(shape) && (n.Site.Backward || !n.builder.deriving) {
		n = n.In[0]
	}
	if n.Shape.Equal(shape) {
		return n
	}
	return n.Apply(Reshape{To: shape})
}

func (Reshape) String() string { return "Reshape" }

// Shape implements [Primitive].
func (p Reshape) Shape(in []Shape) (Shape, error) {
	to := p.To
	if open := slices.Index(to.Dims, -1); open >= 0 {
		if rest := to.With(open, 1).Size(); rest > 0 {
			to = to.With(open, in[0].Size()/rest)
		} else if rest == 0 && to.Rows {
			to = to.With(open, in[0].Dims[0])
		}
	}
	if to.Check() != nil || to.Size() != in[0].Size() {
		return Shape{}, fmt.Errorf("%d elements do not make shape %v", in[0].Size(), Shape{Dims: p.To.Dims})
	}
	return to, nil
}

// ExpandDims inserts an axis of length 1.
type ExpandDims struct {
	relabels
	Axis int
}

func (ExpandDims) String() string { return "ExpandDims" }

// Shape implements [Primitive].
func (p ExpandDims) Shape(in []Shape) (Shape, error) {
	return Shape{Dims: slices.Insert(slices.Clone(in[0].Dims), p.Axis, 1), Rows: in[0].Rows && p.Axis > 0}, nil
}

// Squeeze drops an axis of length 1.
type Squeeze struct {
	relabels
	Axis int
}

func (Squeeze) String() string { return "Squeeze" }

// Shape implements [Primitive].
func (p Squeeze) Shape(in []Shape) (Shape, error) { return Axes(1 << p.Axis).Drop(in[0]), nil }

// AsRows marks axis 0 as the row axis.
type AsRows struct{ relabels }

func (AsRows) String() string { return "AsRows" }

// Shape implements [Primitive].
func (AsRows) Shape(in []Shape) (Shape, error) {
	if in[0].Rank() == 0 {
		return Shape{}, errors.New("a scalar has no axis")
	}
	return Shape{Dims: in[0].Dims, Rows: true}, nil
}

// Broadcast repeats an array to fill a shape.
type Broadcast struct {
	views
	To Shape
}

// BroadcastTo returns n repeated to fill a shape.
func (n *Node) BroadcastTo(shape Shape) *Node {
	if n.Shape.Size() == shape.Size() && shape.Size() > 0 {
		return n.ReshapeTo(shape)
	}
	return n.Apply(Broadcast{To: shape})
}

func (Broadcast) String() string { return "Broadcast" }

// Shape implements [Primitive].
func (p Broadcast) Shape(in []Shape) (Shape, error) {
	if joint, err := Joint(in[0], p.To); err != nil || !joint.Equal(p.To) {
		return Shape{}, fmt.Errorf("it does not broadcast to %v", p.To)
	}
	return p.To, nil
}

// Subscripts implements [Subscripted].
func (Broadcast) Subscripts(in []Shape, out Shape) [][]int {
	return stacked(in, out.Rank(), nil)
}

// Prepare implements [Primitive].
func (Broadcast) Prepare(in []Shape, out Shape, _ *parallel.Pool) Kernel {
	return copying(newBroadcaster(in[0].Dims, out.Dims), 0)
}

// Grad implements [Primitive].
func (Broadcast) Grad(_ int, out, grad *Node) *Node { return grad.SumTo(out.In[0].Shape) }

// copying returns the kernel that gives a copier its operand from an offset.
func copying(copier func(dst, src []float64), offset int) Kernel {
	return func(dst []float64, in [][]float64) error {
		if len(dst) > 0 {
			copier(dst, in[0][offset:])
		}
		return nil
	}
}
