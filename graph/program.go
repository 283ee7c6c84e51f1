package graph

import (
	"slices"

	"github.com/seawhip/seawhip/graph/internal/engine"
	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
)

// keptPrograms allows for all the rows, a batch, a short last batch, and validation data.
const keptPrograms = 4

// A program is an objective's cost and gradient for one shape of the data.
type program struct {
	rows            []int      // of each data leaf
	roots           []*op.Node // the cost, then each free parameter's gradient
	value, gradient *engine.Plan
	asWritten       *engine.Plan // the gradient with no rewriting, for when that has overflowed
	check           finiteCheck
	sweeps          map[sweepKey]*sweep // for Hessians and Jacobians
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
		roots, err := o.differentiate(rows)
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
	p.dataChanged()
	return nil
}

func (p *program) dataChanged() {
	for _, plan := range []*engine.Plan{p.value, p.gradient} {
		if plan != nil {
			plan.DataChanged()
		}
	}
	for _, s := range p.sweeps {
		s.dataChanged()
	}
}

// differentiate derives the gradient for data with the given numbers of rows.
func (o *Objective) differentiate(rows []int) ([]*op.Node, error) {
	roots, err := o.instance(o.cost, rows)
	if err != nil {
		return nil, err
	}
	return op.Differentiate(roots[0], roots[1:])
}

// instance rebuilds a node on the leaves that the plans read. The free parameters' leaves follow it.
func (o *Objective) instance(n *op.Node, rows []int) ([]*op.Node, error) {
	leaves := standIns{}
	for i, d := range o.data {
		leaves[d.built] = standIn{d.current, d.all.shape.With(0, rows[i])}
	}
	roots := []*op.Node{n}
	for i, p := range o.free {
		leaves[&p.raw] = standIn{o.trial[i], p.shape}
		roots = append(roots, o.graph.builder.Leaf(&p.raw, p.shape))
	}
	return substitute(roots, leaves)
}

// run writes the cost and, if results has room for them, the gradients. It reports whether they
// are finite. They are not declared otherwise until they have been computed as written.
func (p *program) run(results [][]float64, pool *parallel.Pool) (finite bool, err error) {
	plan := &p.value
	if len(results) > 1 {
		plan = &p.gradient
	}
	if *plan == nil {
		if *plan, err = engine.New(p.roots[:len(results)], pool, engine.Repeated); err != nil {
			return false, err
		}
	}
	if err = (*plan).Run(results); err != nil || p.check.all(results, pool) {
		return err == nil, err
	}
	if err = (*plan).RunWithDenormals(results); err != nil || p.check.all(results, pool) || !kernel.AllFinite(results[0]) {
		return err == nil && p.check.all(results, pool), err
	}
	if p.asWritten == nil {
		if p.asWritten, err = engine.New(p.roots, pool, engine.Once); err != nil {
			return false, err
		}
	}
	err = p.asWritten.Run(results)
	return err == nil && p.check.all(results, pool), err
}

func (p *program) forgetPlans() { p.value, p.gradient, p.asWritten, p.sweeps = nil, nil, nil, nil }
