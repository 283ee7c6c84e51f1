package op

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/internal/kernel"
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
func (Gather) Prepare(in []Shape, out Shape, pool *parallel.Pool) Kernel {
	length, width, count := in[0].Dims[0], in[0].Width(), in[1].Size()
	return inParts(pool, count, min(out.Size()/mapChunk, count), func(dst []float64, in [][]float64, from, to int) error {
		for i := from; i < to; i++ {
			switch j := int(in[1][i]); {
			case float64(j) != in[1][i] || j < 0 || j >= length:
				return CheckIndices(in[1], length)
			case width == 1:
				dst[i] = in[0][j]
			default:
				copy(dst[i*width:(i+1)*width], in[0][j*width:])
			}
		}
		return nil
	})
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

// vectorWidth is the least width of a slice that repays a call of a kernel.
const vectorWidth = 8

// Prepare implements [Primitive]. Each worker reads all the indices, and adds the slices that
// go to its own part of the result. So the order of each sum is the same for any number of them.
func (p ScatterAdd) Prepare(in []Shape, out Shape, pool *parallel.Pool) Kernel {
	width, parts := out.Width(), 1
	if width >= vectorWidth {
		parts = min(pool.Workers(), in[0].Size()/mapChunk)
	}
	return inParts(pool, p.Length, parts, func(dst []float64, in [][]float64, from, to int) error {
		clear(dst[from*width : to*width])
		return p.add(dst, in[0], in[1], width, from, to)
	})
}

// PrepareAdding implements [Additive].
func (p ScatterAdd) PrepareAdding(_ []Shape, out Shape) Kernel {
	width := out.Width()
	return func(dst []float64, in [][]float64) error { return p.add(dst, in[0], in[1], width, 0, p.Length) }
}

// add adds the slices whose indices lie in a range.
func (p ScatterAdd) add(dst, terms, indices []float64, width, from, to int) error {
	const cachedSize, ahead, firstElements = 1 << 17, 16, 32
	fetches := len(dst) > cachedSize // a slice of so large a table would be a wait for memory
	for i, v := range indices {
		if fetches && i+ahead < len(indices) {
			if j := int(indices[i+ahead]); from <= j && j < to {
				kernel.Prefetch(dst[j*width:][:min(width, firstElements)])
			}
		}
		switch j := int(v); {
		case float64(j) != v || j < 0 || j >= p.Length:
			return CheckIndices(indices, p.Length)
		case j < from || j >= to:
		case width >= vectorWidth:
			kernel.Add(dst[j*width:][:width], dst[j*width:], terms[i*width:])
		default:
			sums := dst[j*width:][:width]
			for k, term := range terms[i*width:][:width] {
				sums[k] += term
			}
		}
	}
	return nil
}

// Grad implements [Primitive].
func (ScatterAdd) Grad(_ int, out, grad *Node) *Node { return grad.Apply(Gather{}, out.In[1]) }
