package op

import "slices"

// Mixed is the subscript of an axis along which position matters.
const Mixed = -1

// Subscripted is implemented by a primitive that treats all positions alike along some axes.
type Subscripted interface {
	// Subscripts labels each axis of each operand, as in Einstein's notation. A label below
	// the result's rank is the axis of the result that it becomes, position by position, or
	// by broadcasting if its length is 1. A higher label is reduced, whatever its order, in
	// step with the other axes of that label. The rest are [Mixed].
	Subscripts(in []Shape, out Shape) [][]int
}

// A View is a primitive that only looks at its operand in another way, through strides.
type View interface{ isView() }

// Cheap is implemented by a primitive whose result costs no more to make than to read from memory.
type Cheap interface{ isCheap() }

// Multiplier is implemented by a primitive whose time goes into sums of products.
type Multiplier interface {
	// Products returns the number of multiplications.
	Products(in []Shape, out Shape) int
}

type cheap struct{}

func (cheap) isCheap() {}

type views struct {
	multilinear
	cheap
}

func (views) isView() {}

// IsView reports whether the node's primitive is a [View].
func (n *Node) IsView() bool {
	_, ok := n.Prim.(View)
	return ok
}

// IsCheap reports whether the node's primitive is [Cheap].
func (n *Node) IsCheap() bool {
	_, ok := n.Prim.(Cheap)
	return ok
}

// Products returns the number of multiplications of a [Multiplier], and otherwise 0.
func (n *Node) Products() int {
	if p, ok := n.Prim.(Multiplier); ok {
		return p.Products(n.InShapes(), n.Shape)
	}
	return 0
}

// Subscripts returns the labels of the operands' axes: see [Subscripted]. An [Elementwise]
// primitive need not give them. For any other that does not, they are all [Mixed].
func (n *Node) Subscripts() [][]int {
	in := n.InShapes()
	if p, ok := n.Prim.(Subscripted); ok {
		return p.Subscripts(in, n.Shape)
	}
	if _, ok := n.Prim.(Elementwise); ok {
		return stacked(in, n.Shape.Rank(), nil)
	}
	labels := make([][]int, len(in))
	for i, s := range in {
		labels[i] = mixed(s.Rank())
	}
	return labels
}

// IsRowLocal reports whether each row of the result comes from that row of the operands
// that have rows, and from all of the others.
func (n *Node) IsRowLocal() bool {
	if !n.Shape.Rows || n.Prim == nil {
		return false
	}
	for i, labels := range n.Subscripts() {
		s := n.In[i].Shape
		if at := slices.Index(labels, 0); s.Rows && at != 0 || !s.Rows && at >= 0 && s.Dims[at] != 1 {
			return false
		}
	}
	return true
}

func mixed(rank int) []int { return slices.Repeat([]int{Mixed}, rank) }

// span returns count labels in order.
func span(first, count int) []int {
	labels := make([]int, count)
	for i := range labels {
		labels[i] = first + i
	}
	return labels
}

// stacked labels operands whose leading axes broadcast to the first axes of the result, and
// whose last axes have the given labels.
func stacked(in []Shape, leading int, last [][]int) [][]int {
	labels := make([][]int, len(in))
	for i, s := range in {
		var own []int
		if last != nil {
			own = last[i]
		}
		count := s.Rank() - len(own)
		labels[i] = append(span(leading-count, count), own...)
	}
	return labels
}

// allBut labels operands that broadcast to the result, whose one axis is [Mixed].
func allBut(axis int, in []Shape, out Shape) [][]int {
	labels := stacked(in, out.Rank(), nil)
	for _, operand := range labels {
		if at := slices.Index(operand, axis); at >= 0 {
			operand[at] = Mixed
		}
	}
	return labels
}
