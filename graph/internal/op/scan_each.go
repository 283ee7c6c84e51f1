package op

import (
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/internal/parallel"
)

// RepeatRows broadcasts its first operand to as many rows as its second has, each with the given lengths.
type RepeatRows struct{ Dims []int }

func (RepeatRows) String() string { return "Broadcast" }

// Differentiable implements [Partial].
func (RepeatRows) Differentiable(i int) bool { return i == 0 }

// Shape implements [Primitive].
func (p RepeatRows) Shape(in []Shape) (Shape, error) {
	return Broadcast{To: withRows(in[1].Dims[0], p.Dims)}.Shape(in)
}

// Subscripts implements [Subscripted].
func (RepeatRows) Subscripts(in []Shape, out Shape) [][]int {
	return [][]int{stacked(in[:1], out.Rank(), nil)[0], append([]int{0}, span(out.Rank(), in[1].Rank()-1)...)}
}

// Prepare implements [Primitive].
func (RepeatRows) Prepare(in []Shape, out Shape, pool *parallel.Pool) Kernel {
	return Broadcast{}.Prepare(in, out, pool)
}

// Grad implements [Primitive].
func (RepeatRows) Grad(_ int, out, grad *Node) *Node { return grad.SumTo(out.In[0].Shape) }

func withRows(rows int, dims []int) Shape {
	return Shape{Dims: slices.Concat([]int{rows}, dims), Rows: true}
}

// rowOf returns the shape of one row.
func rowOf(s Shape) Shape { return Shape{Dims: s.Dims[1:]} }

// rowRelabel relabels each row.
type rowRelabel struct {
	relabels
	inner Relabel
}

func (p rowRelabel) String() string { return p.inner.String() }

// Shape implements [Primitive].
func (p rowRelabel) Shape(in []Shape) (Shape, error) {
	row, err := p.inner.Shape([]Shape{rowOf(in[0])})
	return withRows(in[0].Dims[0], row.Dims), err
}

// EachRow applies any primitive to one row after another.
type EachRow struct {
	prim     Primitive
	operands []rowOperand
}

type rowOperand struct {
	stepwise bool // it has a row for each step; otherwise every step reads all of it
	tagged   bool // what one step reads has a row axis of its own
}

func (p EachRow) String() string { return p.prim.String() }

// Differentiable implements [Partial].
func (p EachRow) Differentiable(i int) bool { return differentiable(p.prim, i) }

// step returns the shapes that the primitive sees, and the number of rows.
func (p EachRow) step(in []Shape) (shapes []Shape, rows int) {
	shapes = slices.Clone(in)
	for i, operand := range p.operands {
		if operand.stepwise {
			shapes[i], rows = Shape{Dims: in[i].Dims[1:], Rows: operand.tagged}, in[i].Dims[0]
		}
	}
	return shapes, rows
}

// Shape implements [Primitive].
func (p EachRow) Shape(in []Shape) (Shape, error) {
	shapes, rows := p.step(in)
	for i, operand := range p.operands {
		if operand.stepwise && in[i].Dims[0] != rows {
			return Shape{}, errRowsDiffer
		}
	}
	row, err := p.prim.Shape(shapes)
	return withRows(rows, row.Dims), err
}

// Subscripts implements [Subscripted].
func (p EachRow) Subscripts(in []Shape, _ Shape) [][]int {
	labels := make([][]int, len(in))
	for i, s := range in {
		if labels[i] = mixed(s.Rank()); p.operands[i].stepwise {
			labels[i][0] = 0
		}
	}
	return labels
}

// Prepare implements [Primitive].
func (p EachRow) Prepare(in []Shape, out Shape, _ *parallel.Pool) Kernel {
	row := p.Row(in)
	return p.Repeat(row.Prim.Prepare(row.InShapes(), row.Shape, nil), in, out)
}

// Row returns the op of one row, on placeholders.
func (p EachRow) Row(in []Shape) *Node {
	b := NewBuilder(nil)
	b.At(Site{})
	shapes, _ := p.step(in)
	return b.Apply(p.prim, b.placeholders(shapes)...)
}

// Repeat returns the kernel that runs the kernel of one row on each.
func (p EachRow) Repeat(kernel Kernel, in []Shape, out Shape) Kernel {
	shapes, rows := p.step(in)
	width := out.Width()
	operands, widths := make([][]float64, len(in)), make([]int, len(in))
	for i, s := range shapes {
		widths[i] = s.Size()
	}
	return func(dst []float64, in [][]float64) error {
		copy(operands, in)
		for row := range rows {
			for i, operand := range p.operands {
				if operand.stepwise {
					operands[i] = in[i][row*widths[i]:][:widths[i]]
				}
			}
			if err := kernel(dst[row*width:][:width], operands); err != nil {
				return &StepError{row, err}
			}
		}
		return nil
	}
}

// Grad implements [Primitive].
func (p EachRow) Grad(i int, out, grad *Node) *Node { return onlyGrad(p, i, out, grad) }

func onlyGrad(rule JointRule, i int, out, grad *Node) *Node {
	wanted := make([]bool, len(out.In))
	wanted[i] = true
	return rule.Grads(out, grad, wanted)[i]
}

// Grads implements [JointRule], by the primitive's own rule in each row.
func (p EachRow) Grads(out, grad *Node, wanted []bool) []*Node {
	b, site := NewBuilder(nil), out.Site
	site.Stepwise = false
	b.At(site)
	shapes, _ := p.step(out.InShapes())
	in := b.placeholders(shapes)
	result := b.Apply(p.prim, in...)
	seed := b.Placeholder("gradient", result.Shape)
	rule := &Body{Args: []*Node{seed}, Results: b.Pullback([]*Node{result}, []*Node{seed}, choose(in, wanted))}
	if b.err != nil {
		return out.builder.adoptError(b.err, len(wanted))
	}
	stepwise := make([]bool, len(in))
	for i, operand := range p.operands {
		stepwise[i] = operand.stepwise
	}
	rule.Args = slices.Concat(rule.Args, choose(in, stepwise), choose(in, not(stepwise)))
	args := slices.Concat([]*Node{grad}, choose(out.In, stepwise))
	grads := scatter(rule.OverRows(StepsOf(out), append(args, choose(out.In, not(stepwise))...), len(args)), wanted)
	for i, g := range grads {
		if g != nil && !stepwise[i] {
			grads[i] = g.Apply(Sum{Axes: 1})
		}
	}
	return grads
}

// adoptError records another builder's mistake, and returns that many invalid nodes.
func (b *Builder) adoptError(err error, count int) []*Node {
	if b.err == nil {
		b.err = err
	}
	return slices.Repeat([]*Node{b.invalid}, count)
}

// choose returns the nodes at the marked positions.
func choose(nodes []*Node, marked []bool) (chosen []*Node) {
	for i, n := range nodes {
		if marked[i] {
			chosen = append(chosen, n)
		}
	}
	return chosen
}

// scatter is the reverse of choose, with nil at the other positions.
func scatter(chosen []*Node, marked []bool) []*Node {
	nodes := make([]*Node, len(marked))
	for i := range marked {
		if marked[i] {
			nodes[i], chosen = chosen[0], chosen[1:]
		}
	}
	return nodes
}

func not(marked []bool) []bool {
	others := make([]bool, len(marked))
	for i := range marked {
		others[i] = !marked[i]
	}
	return others
}

// A StepError is a failure in one step of a scan.
type StepError struct {
	Row int
	Err error
}

func (e *StepError) Error() string { return fmt.Sprintf("at step %d: %v", e.Row, e.Err) }
func (e *StepError) Unwrap() error { return e.Err }
