package op

import (
	"errors"
	"fmt"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
)

// The three arrays of a convolution.
const (
	convolved = iota // (…, positions, outputs)
	signal           // (…, length, inputs)
	filter           // (taps, inputs, outputs)
)

// Convolution is y[t] = Σₖ x[t·Stride + k·Dilation − Before] w[k], for a signal x that is zero
// outside its length and a filter w. The sum Σ y·ȳ is linear in each of ȳ, x and w, and its
// gradient for any of them is this primitive on the other two.
type Convolution struct {
	multilinear
	Stride, Dilation, Before, After int

	result int   // which of the three arrays; the operands are the others, in order
	shape  Shape // of a result that is a gradient
}

func (Convolution) String() string { return "Conv1D" }

// Shape implements [Primitive].
func (p Convolution) Shape(in []Shape) (Shape, error) {
	if p.result != convolved {
		return p.shape, nil
	}
	x, w := in[0], in[1]
	if x.Rank() < 2 || w.Rank() != 3 || w.Dims[0] == 0 || w.Dims[1] != x.Last() {
		return Shape{}, errors.New("a signal of shape (…, length, inputs) needs a filter of shape (taps, inputs, outputs), and a vector a vector")
	}
	axis := x.Rank() - 2
	padded := int64(x.Dims[axis]) + int64(p.Before) + int64(p.After)
	reach := int64(w.Dims[0]-1)*int64(p.Dilation) + 1
	if reach > padded {
		return Shape{}, fmt.Errorf("the filter spans %d positions, and the padded signal only %d", reach, padded)
	}
	return x.With(axis, int((padded-reach)/int64(p.Stride))+1).With(axis+1, w.Last()), nil
}

// arrange puts the result and the operands in the order of the three arrays.
func arrange[T any](place int, result T, operands []T) (y, x, w T) {
	switch place {
	case convolved:
		return result, operands[0], operands[1]
	case signal:
		return operands[0], result, operands[1]
	}
	return operands[0], operands[1], result
}

// Subscripts implements [Subscripted].
func (p Convolution) Subscripts(in []Shape, out Shape) [][]int {
	stack := in[0].Rank() - 2
	if p.result == filter {
		labels := append(span(out.Rank(), stack), Mixed, Mixed)
		return [][]int{labels, labels}
	}
	return [][]int{append(span(0, stack), Mixed, Mixed), mixed(3)}
}

// Prepare implements [Primitive]: each tap is one matrix product. Threads share out the
// signals, or for the filter's gradient the taps, so each sum keeps its order.
func (p Convolution) Prepare(in []Shape, out Shape, pool *parallel.Pool) Kernel {
	const productsPerElement = 8 // that take as long as an element-wise op
	ys, xs, ws := arrange(p.result, out, in)
	positions, length := ys.Dims[ys.Rank()-2], xs.Dims[xs.Rank()-2]
	signals, taps, inputs, outputs := stackOf(xs, 2).Size(), ws.Dims[0], ws.Dims[1], ws.Dims[2]
	steps := func(distance int) int { return (max(distance, 0) + p.Stride - 1) / p.Stride }
	add := func(dst []float64, in [][]float64, member, tap int) {
		shift := tap*p.Dilation - p.Before
		first := steps(-shift)
		if n := min(steps(length-shift), positions) - first; n > 0 && inputs*outputs > 0 {
			y, x, w := arrange(p.result, dst, in)
			p.addTap(y[(member*positions+first)*outputs:], x[(member*length+first*p.Stride+shift)*inputs:], w[tap*inputs*outputs:], n, inputs, outputs)
		}
	}
	pieces := signals
	if p.result == filter {
		pieces = taps
	}
	size, work := out.Size()/max(pieces, 1), float64(ys.Size())*float64(taps*inputs)/productsPerElement
	parts := int(min(work/mapChunk, float64(pieces), float64(4*pool.Workers()-3)))
	return inParts(pool, pieces, parts, func(dst []float64, in [][]float64, from, to int) error {
		if p.result == filter {
			clear(dst[from*size : to*size])
			for i := range signals * (to - from) {
				add(dst, in, i/(to-from), from+i%(to-from))
			}
			return nil
		}
		for member := from; member < to; member++ {
			clear(dst[member*size:][:size])
			for tap := range taps {
				add(dst, in, member, tap)
			}
		}
		return nil
	})
}

// addTap adds one tap's terms, at n positions, to the array that is the result.
func (p Convolution) addTap(y, x, w []float64, n, inputs, outputs int) {
	stride := p.Stride * inputs
	switch plain := stride == 1 && outputs == 1; { // the matrix kernel is slow on vectors
	case p.result == convolved && plain:
		kernel.Linear(y[:n], y, x, 1, w[0])
	case p.result == convolved:
		kernel.Gemm(false, false, n, outputs, inputs, 1, x, stride, w, outputs, 1, y, outputs)
	case p.result == signal && plain:
		kernel.Linear(x[:n], x, y, 1, w[0])
	case p.result == signal:
		kernel.Gemm(false, true, n, inputs, outputs, 1, y, outputs, w, outputs, 1, x, stride)
	case plain:
		w[0] += kernel.Dot(x[:n], y[:n])
	default:
		kernel.Gemm(true, false, inputs, outputs, n, 1, x, stride, y, outputs, 1, w, outputs)
	}
}

// Grad implements [Primitive].
func (p Convolution) Grad(i int, out, grad *Node) *Node {
	y, x, w := arrange(p.result, grad, out.In)
	if p.shape = out.In[i].Shape; i >= p.result {
		i++
	}
	p.result = i
	return out.builder.Apply(p, [][]*Node{convolved: {x, w}, signal: {y, w}, filter: {y, x}}[i]...)
}
