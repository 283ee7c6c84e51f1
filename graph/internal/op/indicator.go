package op

import (
	"errors"
	"slices"

	"github.com/seawhip/seawhip/internal/parallel"
)

// flat is embedded by primitives that pass no gradient to their one operand.
type flat struct{}

// Differentiable implements [Partial].
func (flat) Differentiable(int) bool { return false }

// Grad implements [Primitive].
func (flat) Grad(_ int, out, _ *Node) *Node {
	return out.builder.Scalar(0).BroadcastTo(out.In[0].Shape)
}

// Identity is the identity matrix of the size of its operand's last two axes.
type Identity struct{ flat }

func (Identity) String() string { return "Identity" }

// Shape implements [Primitive].
func (Identity) Shape(in []Shape) (Shape, error) {
	s := in[0]
	if s.Rank() < 2 || s.Dims[s.Rank()-2] != s.Last() {
		return Shape{}, errors.New("only a square matrix has a diagonal")
	}
	return Shape{Dims: []int{s.Last(), s.Last()}, Rows: s.Rows && s.Rank() == 2}, nil
}

// Subscripts implements [Subscripted].
func (Identity) Subscripts(in []Shape, _ Shape) [][]int {
	return [][]int{append(span(2, in[0].Rank()-2), Mixed, Mixed)}
}

// Prepare implements [Primitive].
func (Identity) Prepare(_ []Shape, out Shape, pool *parallel.Pool) Kernel {
	n := out.Last()
	return inParts(pool, n, out.Size()/mapChunk, func(dst []float64, _ [][]float64, from, to int) error {
		clear(dst[from*n : to*n])
		for i := from; i < to; i++ {
			dst[i*n+i] = 1
		}
		return nil
	})
}

// OneHot adds a last axis, which holds 1 at the position that its operand gives.
type OneHot struct {
	flat
	Classes int
}

func (OneHot) String() string { return "OneHot" }

// Shape implements [Primitive].
func (p OneHot) Shape(in []Shape) (Shape, error) {
	return Shape{Dims: append(slices.Clone(in[0].Dims), p.Classes), Rows: in[0].Rows}, nil
}

// Subscripts implements [Subscripted].
func (OneHot) Subscripts(in []Shape, _ Shape) [][]int {
	return [][]int{span(0, in[0].Rank())}
}

// Prepare implements [Primitive].
func (p OneHot) Prepare([]Shape, Shape, *parallel.Pool) Kernel {
	return func(dst []float64, in [][]float64) error {
		if err := CheckIndices(in[0], p.Classes); err != nil {
			return err
		}
		clear(dst)
		for i, class := range in[0] {
			dst[i*p.Classes+int(class)] = 1
		}
		return nil
	}
}
