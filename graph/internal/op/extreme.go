package op

import (
	"errors"
	"math"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
)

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
	const block = 2048 // elements that are transposed at once
	s := broadcastSheets(in[0].Dims, p.Axes.Collapse(in[0]).Dims, in[0])
	start, combine := p.Fold()
	result, height := &s.operands[0], min(s.height, kernel.Lanes)
	length := block / max(height, 1)
	columns := make([]float64, height*min(length, s.Run))
	// ofRows takes in whole runs. Once they are transposed, the halves of all can be combined at once.
	ofRows := func(best, runs []float64) {
		for from := 0; from < s.Run; from += length {
			n, rows := min(length, s.Run-from), len(best)
			kernel.Transpose(columns, rows, runs[from:], max(s.operands[1].Step, n), rows, n)
			for ; n > 1; n -= n / 2 {
				combine(columns[:n/2*rows], columns, columns[(n-n/2)*rows:])
			}
			combine(best, best, columns)
		}
	}
	return func(dst []float64, in [][]float64) error {
		kernel.Fill(dst, start)
		s.Each(func(at []int) {
			// With one operand, neighbouring axes merge unless just one of them is kept.
			for row, best := 0, dst[at[0]:]; row < s.height; row++ {
				if runs := s.operand(in, 0, at, row).Data; !result.Scalar {
					combine(best[:s.Run], best, runs)
				} else if row%height == 0 {
					ofRows(best[row:min(row+height, s.height)], runs)
				}
			}
		})
		return nil
	}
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
