// Package sparsity finds which elements of some nodes depend on which elements of some leaves, and
// how few products with vectors reveal a symmetric matrix of that pattern.
//
// The answer holds at all values of the parameters, for the graph's present data. Where a
// primitive does not say what it reads, it is taken to read everything.
package sparsity

import (
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// Jacobian lists, for each element of the outs, the elements of the leaves by which it may
// have a derivative. Both are counted end to end. The lists share memory, and have no order.
func Jacobian(outs, leaves []*op.Node) ([][]int32, error) {
	t, variables := &tracer{sets: map[*op.Node][]set{}, known: map[*op.Node][]float64{}}, 0
	for _, leaf := range leaves {
		t.sets[leaf] = make([]set, leaf.Shape.Size())
		for i := range t.sets[leaf] {
			variables++
			t.sets[leaf][i] = set(variables)
		}
	}
	t.store = newStore(variables)
	if err := t.run(op.Sorted(outs...), outs); err != nil {
		return nil, err
	}
	var rows [][]int32
	for _, out := range outs {
		for _, id := range t.setsOf(out) {
			rows = append(rows, t.members[int(id)])
		}
	}
	return rows, nil
}

// A tracer carries a set for each element through one graph.
type tracer struct {
	*store
	sets  map[*op.Node][]set     // nil where all are empty
	known map[*op.Node][]float64 // the values that were asked for; nil for those that vary
}

func (t *tracer) run(nodes, kept []*op.Node) error {
	lastReader := map[*op.Node]*op.Node{}
	for _, n := range nodes {
		for _, in := range n.In {
			lastReader[in] = n
		}
	}
	for _, n := range nodes {
		if n.Source != nil {
			continue
		}
		sets, err := t.through(n)
		if err == nil && t.full() {
			err = fmt.Errorf("%v: %w", n.Site, ErrTooDense)
		}
		if err != nil {
			return err
		}
		if slices.ContainsFunc(sets, func(s set) bool { return s != 0 }) {
			t.sets[n] = sets
		}
		for _, in := range n.In {
			if lastReader[in] == n && !slices.Contains(kept, in) {
				delete(t.sets, in)
			}
		}
	}
	return nil
}

func (t *tracer) setsOf(n *op.Node) []set {
	if sets := t.sets[n]; sets != nil {
		return sets
	}
	return make([]set, n.Shape.Size())
}

// passes reports whether an operand passes any dependence on.
func (t *tracer) passes(n *op.Node, i int) bool {
	partial, ok := n.Prim.(op.Partial)
	return t.sets[n.In[i]] != nil && (!ok || partial.Differentiable(i))
}

// value returns the elements of a node that depends on no parameter, and otherwise nil.
func (t *tracer) value(n *op.Node) []float64 {
	values, asked := t.known[n]
	if asked {
		return values
	}
	if n.Source == nil {
		in := make([][]float64, len(n.In))
		for i, operand := range n.In {
			if readsOnlyShape(n.Prim, i) {
				in[i] = make([]float64, operand.Shape.Size())
			} else if in[i] = t.value(operand); in[i] == nil {
				t.known[n] = nil
				return nil
			}
		}
		values, _ = apply(n.Prim, n.InShapes(), n.Shape, in) // the evaluation will report a failure
	} else if n.Source.Kind != op.Parameter {
		values = n.Source.Values
	}
	t.known[n] = values
	return values
}

func readsOnlyShape(p op.Primitive, operand int) bool {
	switch p.(type) {
	case op.Identity, op.Length:
		return true
	case op.RepeatRows:
		return operand == 1
	}
	return false
}

func apply(p op.Primitive, shapes []op.Shape, out op.Shape, in [][]float64) (_ []float64, err error) {
	defer op.Recover(&err)
	result := make([]float64, out.Size())
	if err := p.Prepare(shapes, out, nil)(result, in); err != nil {
		return nil, err
	}
	return result, nil
}
