package sparsity

import (
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// through returns the sets of a node, given those of its operands.
func (t *tracer) through(n *op.Node) ([]set, error) {
	var passing []int
	for i := range n.In {
		if t.passes(n, i) {
			passing = append(passing, i)
		}
	}
	if passing == nil {
		return nil, nil
	}
	switch p := n.Prim.(type) {
	case op.Relabel:
		return t.sets[n.In[0]], nil
	case op.Slice, op.Concat, op.Lag:
		return t.move(n, -1)
	case op.Gather:
		if t.value(n.In[1]) != nil {
			return t.move(n, 1)
		}
	case op.Where:
		if t.value(n.In[0]) != nil {
			return t.move(n, 0)
		}
	case op.Recurrence:
		return t.throughRecurrence(n, p.Backward), nil
	case op.Scan:
		if lengths := t.value(n.In[op.LengthsOperand]); lengths != nil {
			return t.throughScan(n, p, lengths)
		}
	}
	sets := make([]set, n.Shape.Size())
	for _, i := range passing {
		t.include(sets, t.from(n, i))
	}
	return sets, nil
}

func broadcast(values []float64, from, to op.Shape) []float64 {
	spread, _ := apply(op.Broadcast{}, []op.Shape{from}, to, [][]float64{values}) // a copy cannot fail
	return spread
}

// move runs a primitive's kernel on sets, but for the one operand that says where they go.
func (t *tracer) move(n *op.Node, guide int) ([]set, error) {
	in := make([][]float64, len(n.In))
	for i, operand := range n.In {
		if in[i] = t.setsOf(operand); i == guide {
			in[i] = t.value(operand)
		}
	}
	sets, err := apply(n.Prim, n.InShapes(), n.Shape, in)
	if err != nil {
		return nil, fmt.Errorf("%v: %w", n.Site, err)
	}
	return sets, nil
}

// from returns the sets that a node gets from operand i.
func (t *tracer) from(n *op.Node, i int) []set {
	var links func(visit func(result, operand int))
	switch p := n.Prim.(type) {
	case op.Linker:
		if p.Links(i, n.InShapes(), n.Shape, func(int, int) {}) {
			links = func(visit func(int, int)) { p.Links(i, n.InShapes(), n.Shape, visit) }
		}
	case op.ScatterAdd:
		if indices, width := t.value(n.In[1]), n.Shape.Width(); indices != nil && op.CheckIndices(indices, p.Length) == nil {
			links = func(visit func(int, int)) {
				for at := range n.In[0].Shape.Size() {
					visit(int(indices[at/width])*width+at%width, at)
				}
			}
		}
	case op.Project, op.Contract:
		if other := t.value(n.In[1-i]); slices.Contains(other, 0) {
			links = productLinks(n, i, other)
		}
	case op.Arithmetic:
		if p.Product && i < 2 && slices.Contains(t.value(n.In[1-i]), 0) {
			shapes := []op.Shape{n.In[1-i].Shape, n.In[i].Shape, {}}
			if sets, err := apply(op.Where{}, shapes, n.Shape, [][]float64{t.value(n.In[1-i]), t.sets[n.In[i]], {0}}); err == nil {
				return sets
			}
		}
	}
	if links != nil {
		return t.collect(n.Shape.Size(), t.sets[n.In[i]], links)
	}
	return t.bySubscripts(n, i)
}

// productLinks links a matrix product to operand i, wherever the other operand is not zero.
func productLinks(n *op.Node, i int, other []float64) func(visit func(result, operand int)) {
	// The axes are those of out[r, c] = Σₖ a[r, k] b[k, c].
	columns := n.Shape.Last()
	rows := n.Shape.Size() / columns
	inner := n.In[0].Shape.Size() / rows
	strides := [2][2]int{{inner, 1}, {1, columns}} // along each operand's own axis, and along k
	if p, ok := n.Prim.(op.Project); !ok {
		strides[0] = [2]int{1, rows}
	} else if p.Transposed {
		strides[1] = [2]int{inner, 1}
	}
	lengths, steps := [2]int{rows, columns}, [2]int{columns, 1}
	return func(visit func(int, int)) {
		for theirs := range lengths[1-i] {
			for k := range inner {
				if other[theirs*strides[1-i][0]+k*strides[1-i][1]] == 0 {
					continue
				}
				for own := range lengths[i] {
					visit(own*steps[i]+theirs*steps[1-i], own*strides[i][0]+k*strides[i][1])
				}
			}
		}
	}
}

// bySubscripts joins an operand's sets along the axes that the result does not keep.
func (t *tracer) bySubscripts(n *op.Node, i int) []set {
	sets, dims, labels := t.sets[n.In[i]], n.In[i].Shape.Dims, n.Subscripts()[i]
	if _, ok := n.Prim.(op.Elementwise); ok && len(sets) == n.Shape.Size() {
		return sets
	}
	kept, strides := op.Shape{Dims: slices.Repeat([]int{1}, n.Shape.Rank())}, make([]int, len(dims))
	isKept := func(label int) bool { return label >= 0 && label < kept.Rank() }
	for axis, label := range labels {
		if isKept(label) {
			kept.Dims[label] = dims[axis]
		}
	}
	for axis, label := range labels {
		if isKept(label) {
			strides[axis] = op.Strides(kept.Dims)[label]
		}
	}
	joined := t.collect(kept.Size(), sets, func(visit func(int, int)) {
		walk := op.NewWalk(dims, strides, op.Strides(dims))
		walk.Each(func(at []int) {
			for k := range walk.Run {
				visit(at[0]+k*walk.Steps[0], at[1]+k*walk.Steps[1])
			}
		})
	})
	return broadcast(joined, kept, n.Shape)
}
