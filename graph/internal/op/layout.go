package op

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
)

// Transpose reorders axes: the result's axis i is the operand's axis Order[i].
type Transpose struct {
	views
	Order []int
}

// Permute returns lengths or strides in the new order.
func (p Transpose) Permute(values []int) []int {
	permuted := make([]int, len(values))
	for i, axis := range p.Order {
		permuted[i] = values[axis]
	}
	return permuted
}

func (Transpose) String() string { return "Transpose" }

// Shape implements [Primitive].
func (p Transpose) Shape(in []Shape) (Shape, error) {
	return Shape{Dims: p.Permute(in[0].Dims), Rows: in[0].Rows && p.Order[0] == 0}, nil
}

// Subscripts implements [Subscripted].
func (p Transpose) Subscripts([]Shape, Shape) [][]int {
	return [][]int{p.inverse()}
}

// Prepare implements [Primitive].
func (p Transpose) Prepare(in []Shape, out Shape, _ *parallel.Pool) Kernel {
	if slices.Equal(p.Order, []int{1, 0}) && out.Size() > 0 {
		rows, columns := in[0].Dims[0], in[0].Dims[1]
		return func(dst []float64, in [][]float64) error {
			kernel.Transpose(dst, rows, in[0], columns, rows, columns)
			return nil
		}
	}
	return copying(newCopier(out.Dims, p.Permute(Strides(in[0].Dims))), 0)
}

// Grad implements [Primitive].
func (p Transpose) Grad(_ int, _, grad *Node) *Node { return grad.Apply(Transpose{Order: p.inverse()}) }

func (p Transpose) inverse() []int {
	inverse := make([]int, len(p.Order))
	for i, axis := range p.Order {
		inverse[axis] = i
	}
	return inverse
}

// End stands for the length of an axis in a [Slice].
const End = math.MaxInt

// Slice keeps positions From to To−1 of one axis. A negative position counts from the end.
type Slice struct {
	views
	Axis, From, To int
}

// Bounds resolves the positions for an operand.
func (p Slice) Bounds(s Shape) (from, to int) {
	resolve := func(position int) int {
		switch {
		case position == End:
			return s.Dims[p.Axis]
		case position < 0:
			return s.Dims[p.Axis] + position
		}
		return position
	}
	return resolve(p.From), resolve(p.To)
}

func (Slice) String() string { return "Slice" }

// Shape implements [Primitive].
func (p Slice) Shape(in []Shape) (Shape, error) {
	from, to := p.Bounds(in[0])
	if from < 0 || from > to || to > in[0].Dims[p.Axis] {
		return Shape{}, fmt.Errorf("the range [%d, %d) is not within axis %d", from, to, p.Axis)
	}
	return in[0].With(p.Axis, to-from), nil
}

// Subscripts implements [Subscripted].
func (p Slice) Subscripts(in []Shape, out Shape) [][]int {
	if p.From == 0 && p.To == End {
		return stacked(in, out.Rank(), nil)
	}
	return allBut(p.Axis, in, out)
}

// Prepare implements [Primitive].
func (p Slice) Prepare(in []Shape, out Shape, _ *parallel.Pool) Kernel {
	from, _ := p.Bounds(in[0])
	strides := Strides(in[0].Dims)
	return copying(newCopier(out.Dims, strides), from*strides[p.Axis])
}

// Grad implements [Primitive].
func (p Slice) Grad(_ int, out, grad *Node) *Node {
	from, to := p.Bounds(out.In[0].Shape)
	zeros := func(length int) *Node { return grad.builder.Scalar(0).BroadcastTo(out.Shape.With(p.Axis, length)) }
	parts := []*Node{grad}
	if from > 0 {
		parts = []*Node{zeros(from), grad}
	}
	if rest := out.In[0].Shape.Dims[p.Axis] - to; rest > 0 {
		parts = append(parts, zeros(rest))
	}
	return grad.builder.Apply(Concat{Axis: p.Axis}, parts...)
}

// Concat joins arrays along an axis.
type Concat struct{ Axis int }

func (Concat) String() string { return "Concat" }

// Shape implements [Primitive].
func (p Concat) Shape(in []Shape) (Shape, error) {
	out := in[0].With(p.Axis, 0)
	others := slices.Clone(out.Dims)
	for _, s := range in {
		if s.Rank() != out.Rank() || !slices.Equal(s.With(p.Axis, 0).Dims, others) {
			return Shape{}, fmt.Errorf("they must agree along every axis but %d", p.Axis)
		}
		if p.Axis > 0 && s.Rows != out.Rows {
			return Shape{}, errors.New("a row axis meets only a row axis; AsRows marks an axis as rows")
		}
		out.Dims[p.Axis] += s.Dims[p.Axis]
		out.Rows = out.Rows || s.Rows
	}
	return out, nil
}

// Subscripts implements [Subscripted].
func (p Concat) Subscripts(in []Shape, out Shape) [][]int {
	if len(in) == 1 {
		return stacked(in, out.Rank(), nil)
	}
	return allBut(p.Axis, in, out)
}

// Prepare implements [Primitive].
func (p Concat) Prepare(in []Shape, out Shape, _ *parallel.Pool) Kernel {
	blocks, lengths := Product(out.Dims[:p.Axis]), make([]int, len(in))
	for i, s := range in {
		lengths[i] = Product(s.Dims[p.Axis:])
	}
	return func(dst []float64, in [][]float64) error {
		for block := range blocks {
			for i, n := range lengths {
				dst = dst[copy(dst, in[i][block*n:(block+1)*n]):]
			}
		}
		return nil
	}
}

// Grad implements [Primitive].
func (p Concat) Grad(i int, out, grad *Node) *Node {
	from := 0
	for _, earlier := range out.In[:i] {
		from += earlier.Shape.Dims[p.Axis]
	}
	return grad.Apply(Slice{Axis: p.Axis, From: from, To: from + out.In[i].Shape.Dims[p.Axis]})
}
