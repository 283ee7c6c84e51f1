package graph

import (
	"slices"

	"github.com/seawhip/seawhip/graph/internal/engine"
	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/parallel"
)

// keptPrograms allows for all the rows, a batch, a short last batch, and validation data.
const keptPrograms = 4

// A program is an objective's cost and gradient for one shape of the data.
type program struct {
	rows            []int      // of each data leaf
	roots           []*op.Node // the cost, then each free parameter's gradient
	value, gradient *engine.Plan
}

// useData points the objective at other values for each of its data leaves.
func (o *Objective) useData(choose func(*dataLeaf) standIn) error {
	chosen, rows := make([]standIn, len(o.data)), make([]int, len(o.data))
	for i, d := range o.data {
		chosen[i] = choose(d)
		rows[i] = chosen[i].shape.Dims[0]
	}
	var p *program
	if i := slices.IndexFunc(o.programs, func(p *program) bool { return slices.Equal(p.rows, rows) }); i >= 0 {
		p = o.programs[i]
		o.programs = slices.Delete(o.programs, i, i+1)
	} else {
		roots, err := o.differentiate(chosen)
		if err != nil {
			return err
		}
		p = &program{rows: rows, roots: roots}
		o.programs = slices.Delete(o.programs, 0, max(len(o.programs)+1-keptPrograms, 0))
	}
	o.programs = append(o.programs, p)
	for i, d := range o.data {
		d.current.Values = chosen[i].source.Values
	}
	for _, plan := range []*engine.Plan{p.value, p.gradient} {
		if plan != nil {
			plan.DataChanged()
		}
	}
	return nil
}

// differentiate derives the gradient for data of the given shapes.
func (o *Objective) differentiate(data []standIn) ([]*op.Node, error) {
	leaves := standIns{}
	for i, d := range o.data {
		leaves[d.built] = standIn{d.current, data[i].shape}
	}
	roots := []*op.Node{o.cost}
	for i, p := range o.free {
		leaves[&p.raw] = standIn{o.trial[i], p.shape}
		roots = append(roots, o.graph.builder.Leaf(&p.raw, p.shape))
	}
	roots, err := substitute(roots, leaves)
	if err != nil {
		return nil, err
	}
	return op.Differentiate(roots[0], roots[1:])
}

// plan returns the plan with or without the gradient, which is made when first needed.
func (p *program) plan(withGradient bool, pool *parallel.Pool) *engine.Plan {
	plan, roots := &p.value, p.roots[:1]
	if withGradient {
		plan, roots = &p.gradient, p.roots
	}
	if *plan == nil {
		*plan = engine.New(roots, pool, true)
	}
	return *plan
}

func (p *program) forgetPlans() { p.value, p.gradient = nil, nil }
