package op

import (
	"errors"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
)

var errNoSteps = errors.New("a scalar has no steps")

// Lag gives position t of axis 0 the value at t − Steps, or zero where there is none.
type Lag struct {
	multilinear
	Steps int
}

func (Lag) String() string { return "Lag" }

// Shape implements [Primitive].
func (Lag) Shape(in []Shape) (Shape, error) {
	if in[0].Rank() == 0 {
		return Shape{}, errNoSteps
	}
	return in[0], nil
}

// Subscripts implements [Subscripted].
func (p Lag) Subscripts(in []Shape, out Shape) [][]int {
	if p.Steps == 0 {
		return stacked(in, out.Rank(), nil)
	}
	return allBut(0, in, out)
}

// Prepare implements [Primitive].
func (p Lag) Prepare(_ []Shape, out Shape, _ *parallel.Pool) Kernel {
	shift := max(-out.Dims[0], min(p.Steps, out.Dims[0])) * out.Width()
	return func(dst []float64, in [][]float64) error {
		if shift >= 0 {
			clear(dst[:shift])
			copy(dst[shift:], in[0])
		} else {
			clear(dst[copy(dst, in[0][-shift:]):])
		}
		return nil
	}
}

// Grad implements [Primitive].
func (p Lag) Grad(_ int, _, grad *Node) *Node { return grad.Apply(Lag{Steps: -p.Steps}) }

// Recurrence solves v[t] = a[t] + b[t]·v[t−1] along axis 0. Its transpose, which is
// also its derivative, runs backwards: v[t] = a[t] + b[t+1]·v[t+1].
type Recurrence struct{ Backward bool }

func (Recurrence) String() string { return "Recurrence" }

// LinearIn implements [Linear].
func (Recurrence) LinearIn(i int) bool { return i == 0 }

// Shape implements [Primitive].
func (Recurrence) Shape(in []Shape) (Shape, error) {
	joint, err := Joint(in...)
	if err == nil && joint.Rank() == 0 {
		err = errNoSteps
	}
	return joint, err
}

// Subscripts implements [Subscripted].
func (Recurrence) Subscripts(in []Shape, out Shape) [][]int {
	return allBut(0, in, out)
}

// Prepare implements [Primitive].
func (p Recurrence) Prepare(in []Shape, out Shape, pool *parallel.Pool) Kernel {
	operands, solver, width := newExpander(in, out), &parallel.Recurrence{}, out.Width()
	return func(v []float64, in [][]float64) error {
		in = operands.expand(in)
		solver.Solve(pool, v, in[0], in[1], width, p.Backward)
		return nil
	}
}

// Grad implements [Primitive].
func (p Recurrence) Grad(i int, v, grad *Node) *Node {
	adjoint := grad.Apply(Recurrence{Backward: !p.Backward}, v.In[1])
	switch {
	case i == 0:
	case p.Backward:
		adjoint = v.Mul(adjoint.Apply(Lag{Steps: 1}))
	default:
		adjoint = adjoint.Mul(v.Apply(Lag{Steps: 1}))
	}
	return adjoint.SumTo(v.In[i].Shape)
}

// CumSum gives each position of an axis the sum up to it, or from it on.
type CumSum struct {
	multilinear
	Axis     int
	Backward bool
}

func (CumSum) String() string { return "CumSum" }

// Shape implements [Primitive].
func (CumSum) Shape(in []Shape) (Shape, error) { return in[0], nil }

// Subscripts implements [Subscripted].
func (p CumSum) Subscripts(in []Shape, out Shape) [][]int { return allBut(p.Axis, in, out) }

// Prepare implements [Primitive].
func (p CumSum) Prepare(_ []Shape, out Shape, pool *parallel.Pool) Kernel {
	size, width := Product(out.Dims[p.Axis:]), Product(out.Dims[p.Axis+1:])
	blocks := out.Size() / max(size, 1)
	return inParts(pool, blocks, min(out.Size()/mapChunk, blocks), func(dst []float64, in [][]float64, from, to int) error {
		for block := from; block < to; block++ {
			p.accumulate(dst[block*size:][:size], in[0][block*size:][:size], width)
		}
		return nil
	})
}

// accumulate writes the running sums of rows of some width.
func (p CumSum) accumulate(sums, terms []float64, width int) {
	first, step := 0, width
	if p.Backward {
		first, step = len(sums)-width, -width
	}
	copy(sums[first:][:width], terms[first:])
	if width >= vectorWidth {
		for i := first + step; uint(i) < uint(len(sums)); i += step {
			kernel.Add(sums[i:][:width], sums[i-step:], terms[i:])
		}
		return
	}
	for start := first; start < first+width; start++ {
		for i, sum := start+step, sums[start]; uint(i) < uint(len(sums)); i += step {
			sum += terms[i]
			sums[i] = sum
		}
	}
}

// Grad implements [Primitive].
func (p CumSum) Grad(_ int, _, grad *Node) *Node {
	return grad.Apply(CumSum{Axis: p.Axis, Backward: !p.Backward})
}
