package sparsity

import (
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// throughScan traces the body at each step, so that only what a carry really keeps is passed on.
func (t *tracer) throughScan(n *op.Node, p op.Scan, lengths []float64) ([]set, error) {
	f, err := p.BodyFor(n.InShapes())
	if err == nil {
		err = op.CheckLengths(lengths, n.Shape.Dims[0])
	}
	if err != nil {
		return nil, fmt.Errorf("%v: %w", n.Site, err)
	}
	in, values, varies := make([][]set, len(n.In)), make([][]float64, len(n.In)), make([]bool, len(n.In))
	for i, operand := range n.In {
		in[i], values[i] = t.setsOf(operand), t.value(operand)
		if varies[i] = values[i] == nil || i < op.FirstArgument+p.Carries(); varies[i] {
			values[i] = in[i] // stands in, to be cut into steps like the others
		}
	}
	result, nodes := make([]set, n.Shape.Size()), op.Sorted(f.Results...)
	args, argValues := make([][]set, len(f.Args)), make([][]float64, len(f.Args))
	body := &tracer{store: t.store, sets: map[*op.Node][]set{}, known: map[*op.Node][]float64{}}
	op.EachSequence(lengths, p.Backward, func(s op.Sequence) {
		for step := 0; step < s.Length && err == nil; step++ {
			p.Arguments(f, args, in, result, s, step)
			p.Arguments(f, argValues, values, result, s, step)
			clear(body.sets)
			clear(body.known)
			for i, arg := range f.Args {
				if body.sets[arg] = args[i]; !varies[op.FirstArgument+i] {
					body.sets[arg], body.known[arg] = nil, argValues[i]
				}
			}
			err = body.run(nodes, f.Results)
			row := result[s.Row(step)*n.Shape.Last():]
			for _, carry := range f.Results {
				row = row[copy(row, body.setsOf(carry)):]
			}
		}
	})
	return result, err
}

// throughRecurrence passes sets from step to step, but where the gain is always zero.
func (t *tracer) throughRecurrence(n *op.Node, backward bool) []set {
	sets, width := slices.Clone(t.setsOf(n.In[0])), n.Shape.Width()
	gains, open := broadcast(t.setsOf(n.In[1]), n.In[1].Shape, n.Shape), broadcast(t.support(n.In[1]), n.In[1].Shape, n.Shape)
	for k := width; k < len(sets); k++ {
		gain, from, to := k, k-width, k
		if backward {
			gain = len(sets) - 1 - k + width
			from, to = gain, gain-width
		}
		if open[gain] != 0 {
			sets[to] = t.union(sets[to], sets[from], gains[gain])
		}
	}
	return sets
}

// support returns an array that is zero wherever a node always is.
func (t *tracer) support(n *op.Node) []float64 {
	if values := t.value(n); values != nil {
		return values
	}
	var shapes []op.Shape
	var in [][]float64
	switch p := n.Prim.(type) {
	case op.Relabel:
		return t.support(n.In[0])
	case op.Where:
		if condition := t.value(n.In[0]); condition != nil {
			shapes, in = n.InShapes(), [][]float64{condition, t.support(n.In[1]), t.support(n.In[2])}
		}
	case op.Arithmetic:
		if mask := slices.IndexFunc(n.In, func(in *op.Node) bool { return t.value(in) != nil }); p.Product && p.Beta == 0 && !p.Addend && mask >= 0 {
			shapes, in = []op.Shape{n.In[mask].Shape, {}, {}}, [][]float64{t.value(n.In[mask]), {1}, {0}}
		}
	}
	if in == nil {
		return slices.Repeat([]float64{1}, n.Shape.Size())
	}
	support, _ := apply(op.Where{}, shapes, n.Shape, in) // a choice cannot fail
	return support
}
