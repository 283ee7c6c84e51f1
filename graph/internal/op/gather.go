package op

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/internal/parallel"
)

// indexed is embedded by primitives whose second operand holds positions along axis 0.
type indexed struct{}

// Differentiable implements [Partial].
func (indexed) Differentiable(i int) bool { return i == 0 }

// LinearIn implements [Linear].
func (indexed) LinearIn(i int) bool { return i == 0 }

// CheckIndices reports the first value that is not a position along an axis.
func CheckIndices(indices []float64, length int) error {
	for i, v := range indices {
		if j := int(v); float64(j) != v || j < 0 || j >= length {
			return fmt.Errorf("index %d is %v, not a whole number from 0 to %d", i, v, length-1)
		}
	}
	return nil
}

// Gather takes the slices of its first operand at the positions in its second.
type Gather struct{ indexed }

func (Gather) String() string { return "Gather" }

// Shape implements [Primitive].
func (Gather) Shape(in []Shape) (Shape, error) {
	if in[0].Rank() == 0 {
		return Shape{}, errors.New("a scalar has no axis to gather from")
	}
	return Shape{Dims: slices.Concat(in[1].Dims, in[0].Dims[1:]), Rows: in[1].Rows}, nil
}

// Subscripts implements [Subscripted].
func (Gather) Subscripts(in []Shape, out Shape) [][]int {
	rank := in[1].Rank()
	return [][]int{append(mixed(1), span(rank, out.Rank()-rank)...), span(0, rank)}
}

// Prepare implements [Primitive].
func (Gather) Prepare(in []Shape, _ Shape, _ *parallel.Pool) Kernel {
	length, width := in[0].Dims[0], in[0].Width()
	return func(dst []float64, in [][]float64) error {
		for i, v := range in[1] {
			switch j := int(v); {
			case float64(j) != v || j < 0 || j >= length:
				return CheckIndices(in[1], length)
			case width == 1:
				dst[i] = in[0][j]
			default:
				copy(dst[i*width:(i+1)*width], in[0][j*width:])
			}
		}
		return nil
	}
}

// Grad implements [Primitive].
func (Gather) Grad(_ int, out, grad *Node) *Node {
	return grad.Apply(ScatterAdd{Length: out.In[0].Shape.Dims[0]}, out.In[1])
}

// ScatterAdd is the transpose of [Gather]: it adds slices into zeros at the given positions.
type ScatterAdd struct {
	indexed
	Length int
}

func (ScatterAdd) String() string { return "ScatterAdd" }

// Shape implements [Primitive].
func (p ScatterAdd) Shape(in []Shape) (Shape, error) {
	rank := in[1].Rank()
	if in[0].Rank() < rank || !slices.Equal(in[0].Dims[:rank], in[1].Dims) {
		return Shape{}, errors.New("each slice needs one index")
	}
	return Shape{Dims: slices.Concat([]int{p.Length}, in[0].Dims[rank:])}, nil
}

// Subscripts implements [Subscripted].
func (ScatterAdd) Subscripts(in []Shape, out Shape) [][]int {
	summed := span(out.Rank(), in[1].Rank())
	return [][]int{slices.Concat(summed, span(1, out.Rank()-1)), summed}
}

// Prepare implements [Primitive].
func (p ScatterAdd) Prepare(_ []Shape, out Shape, _ *parallel.Pool) Kernel {
	width := out.Width()
	return func(dst []float64, in [][]float64) error {
		clear(dst)
		for i, v := range in[1] {
			j := int(v)
			if float64(j) != v || j < 0 || j >= p.Length {
				return CheckIndices(in[1], p.Length)
			}
			sums := dst[j*width : (j+1)*width]
			for k, term := range in[0][i*width : (i+1)*width] {
				sums[k] += term
			}
		}
		return nil
	}
}

// Grad implements [Primitive].
func (ScatterAdd) Grad(_ int, out, grad *Node) *Node { return grad.Apply(Gather{}, out.In[1]) }
