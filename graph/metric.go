package graph

import (
	"slices"

	"github.com/seawhip/seawhip/internal/parallel"
	"github.com/seawhip/seawhip/optim"
)

// A MetricBlock approximates the inverse Hessian for some parameters. Both methods
// take one slice for each of Params, in raw (unconstrained) coordinates.
type MetricBlock interface {
	Params() Params
	// Update moves the block to the given values, which it must not keep or change.
	Update(raw [][]float64)
	// Apply multiplies v by the block, in place. A parameter that is not free has nil.
	Apply(v [][]float64)
}

// AddMetric adds a block to the metric of the objectives compiled from the graph.
// Parameters in no block get the identity. A block is ignored if an earlier one
// covers any of its parameters, as when a layer is applied twice.
func (g *Graph) AddMetric(block MetricBlock) {
	if block == nil {
		g.failf("the block is nil")
		return
	}
	params := block.Params()
	for _, earlier := range g.blocks {
		if slices.ContainsFunc(earlier.Params(), func(p *Param) bool { return slices.Contains(params, p) }) {
			return
		}
	}
	g.blocks = append(g.blocks, block)
}

// A blockMetric is block diagonal over an objective's flat vector.
type blockMetric struct {
	objective *Objective
	blocks    []boundBlock
}

type boundBlock struct {
	MetricBlock
	params Params
	free   []int // each parameter's position among the free ones, or −1
	parts  [][]float64
}

func newMetric(o *Objective, blocks []MetricBlock) optim.Metric {
	m := &blockMetric{objective: o}
	for _, block := range blocks {
		b := boundBlock{MetricBlock: block, params: block.Params()}
		for _, p := range b.params {
			b.free, b.parts = append(b.free, slices.Index(o.free, p)), append(b.parts, nil)
		}
		if slices.ContainsFunc(b.free, func(i int) bool { return i >= 0 }) {
			m.blocks = append(m.blocks, b)
		}
	}
	if len(m.blocks) == 0 {
		return nil
	}
	return m
}

func (m *blockMetric) Update(x []float64) {
	for _, b := range m.blocks {
		for i, free := range b.free {
			if b.parts[i] = b.params[i].raw.Values; free >= 0 {
				b.parts[i] = m.objective.part(x, free)
			}
		}
		if sharing, ok := b.MetricBlock.(interface{ SetPool(*parallel.Pool) }); ok {
			sharing.SetPool(m.objective.pool)
		}
		b.Update(b.parts)
	}
}

func (m *blockMetric) Apply(v []float64) {
	for _, b := range m.blocks {
		for i, free := range b.free {
			if b.parts[i] = nil; free >= 0 {
				b.parts[i] = m.objective.part(v, free)
			}
		}
		b.Apply(b.parts)
	}
}
