package graph

import (
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
	"github.com/seawhip/seawhip/optim"
)

// An Objective is a compiled cost and its gradient, as a function of one flat vector:
// the raw values of the free parameters, one after another, each in row-major order.
//
// After its first evaluation it allocates nothing, and its results do not depend on
// the number of threads. It is not safe for concurrent use.
type Objective struct {
	graph   *Graph
	cost    *op.Node
	free    Params
	offsets []int        // of each free parameter in the vector, and then its length
	trial   []*op.Source // each free parameter's part of the vector being evaluated
	data    []*dataLeaf
	units   *batchUnits // what a batch is made of; nil until it is needed
	order   *orderCheck // made for the first shuffled batch
	metric  optim.Metric
	pool    *parallel.Pool

	programs []*program // one for each recent shape of the data; the last is current
	total    [1]float64
	results  [][]float64
}

var _ interface {
	optim.Objective
	optim.Preconditioned
	optim.Batched
	optim.Locator
} = (*Objective)(nil)

// Compile returns the objective for a scalar cost, or the first mistake in its graph.
// The free parameters are those that the cost uses and that are not frozen now.
// Any number of costs can be compiled from one graph.
func Compile(cost *Node) (*Objective, error) {
	g, roots, err := rootsOf(cost)
	if err != nil {
		return nil, err
	}
	if cost.rank() != 0 {
		return nil, fmt.Errorf("%v: the cost has shape %v, and must be a scalar; use Sum or Mean", cost.node.Site, cost.node.Shape)
	}
	o := &Objective{graph: g, cost: roots[0], offsets: []int{0}, pool: parallel.NewPool(0)}
	used := map[*op.Source]bool{}
	for _, n := range op.Sorted(o.cost) {
		used[n.Source] = true
		if n.Source != nil && n.Source.Kind == op.Data {
			o.data = append(o.data, newDataLeaf(n))
		}
	}
	for _, p := range g.params {
		if used[&p.raw] && !p.frozen {
			o.free, o.offsets = append(o.free, p), append(o.offsets, o.Dim()+len(p.raw.Values))
			o.trial = append(o.trial, &op.Source{Name: p.Name(), Kind: op.Parameter})
		}
	}
	o.results = make([][]float64, 1+len(o.free))
	o.results[0] = o.total[:]
	o.metric = newMetric(o, g.blocks)
	if err := o.useData(func(d *dataLeaf) standIn { return d.all }); err != nil {
		return nil, err
	}
	return o, nil
}

// Params returns the free parameters, in the order of the flat vector.
func (o *Objective) Params() Params { return slices.Clone(o.free) }

// Dim returns the length of the flat vector.
func (o *Objective) Dim() int { return o.offsets[len(o.offsets)-1] }

// part returns free parameter i's share of a flat vector.
func (o *Objective) part(v []float64, i int) []float64 { return v[o.offsets[i]:o.offsets[i+1]] }

// Position copies the parameters' raw values into x, which has length Dim.
func (o *Objective) Position(x []float64) {
	for i, p := range o.free {
		copy(o.part(x, i), p.raw.Values)
	}
}

// SetPosition copies x, which has length Dim, into the parameters' raw values.
func (o *Objective) SetPosition(x []float64) {
	for i, p := range o.free {
		copy(p.raw.Values, o.part(x, i))
	}
}

// Locate returns the parameter that holds element i of the flat vector, and the
// element's index in it.
func (o *Objective) Locate(i int) (name string, index []int) {
	if i < 0 || i >= o.Dim() {
		return "", nil
	}
	after, _ := slices.BinarySearch(o.offsets, i+1)
	p := o.free[after-1]
	return p.Name(), p.shape.Position(i - o.offsets[after-1])
}

// Metric returns the metric that the graph's blocks make up, or nil if there are none.
func (o *Objective) Metric() optim.Metric { return o.metric }

// SetThreads sets how many threads an evaluation may use. The default, 0, is GOMAXPROCS.
func (o *Objective) SetThreads(threads int) {
	o.pool = parallel.NewPool(threads)
	for _, p := range o.programs {
		p.forgetPlans()
	}
}

// Evaluate returns the cost at x and, unless grad is nil, writes the gradient there.
// It leaves the parameters as they are. If either is not finite, the error wraps
// [optim.ErrNotFinite] and names the first op that went wrong.
func (o *Objective) Evaluate(x, grad []float64) (float64, error) {
	if len(x) != o.Dim() || grad != nil && len(grad) != o.Dim() {
		return math.NaN(), fmt.Errorf("the objective has %d values, the point %d and the gradient %d", o.Dim(), len(x), len(grad))
	}
	results := o.results[:1]
	for i, source := range o.trial {
		if source.Values = o.part(x, i); grad != nil {
			results = append(results, o.part(grad, i))
		}
	}
	p := o.programs[len(o.programs)-1]
	switch finite, err := p.run(results, o.pool); {
	case err != nil:
		return math.NaN(), err
	case !kernel.AllFinite(o.total[:]):
		return o.total[0], &notFinite{what: "cost", roots: p.roots[:1], values: snapshot(p.roots[0])}
	case !finite:
		return o.total[0], &notFinite{what: "gradient", roots: p.roots[1:], values: snapshot(p.roots[0])}
	}
	return o.total[0], nil
}
