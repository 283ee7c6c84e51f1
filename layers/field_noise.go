package layers

import (
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/graph"
)

// With label noise, let W be τ on the diagonal of the labelled nodes, and e = y − μ there and 0 elsewhere.
// The hidden outputs given the labels have the precision P + W and the mean μ + (P + W)⁻¹ W e.

// noisyTerms returns, by Woodbury's identity,
//
//	distance = eᵀ W e − (W e)ᵀ (P + W)⁻¹ (W e)      log |Σ⁻¹| = log |P| − log |P + W| + n log τ.
func (p *FieldDensity) noisyTerms(y fieldLabels) (distance, logDet *graph.Node) {
	posterior, err := p.precision.observing(y.known, p.noise)
	if err != nil {
		failed := p.fail(err).shift
		return failed, failed
	}
	e := p.deviation(y)
	weighted := e.Mul(p.noise)
	distance = e.Mul(weighted).Sum().Sub(posterior.inverseQuadForm(weighted))
	return distance, p.precision.logDet().Sub(posterior.logDet()).Add(p.noise.Log().Scale(y.count()))
}

func (p *FieldDensity) givenNoisy(y fieldLabels) *FieldDensity {
	posterior, err := p.precision.observing(y.known, p.noise)
	if err != nil {
		return p.fail(err)
	}
	mean := p.outputMean().Add(posterior.solve(p.deviation(y).Mul(p.noise)))
	return &FieldDensity{precision: posterior, shift: mean, mean: mean, noise: p.noise, open: &y.missing}
}

// observing returns P + τ diag(known).
func (p *fieldPrecision) observing(known []float64, tau *graph.Node) (*fieldPrecision, error) {
	w := p.weights
	if !slices.Contains(known, 0) {
		w.node = w.node.Add(tau)
		return newFieldPrecision(p.layout, w), nil
	}
	// Sequences with one graph no longer have one matrix.
	layout, err := p.layout.unshared()
	if err != nil {
		return nil, err
	}
	if w.observed = p.g.Data("field/known", graph.Vector(known)).Mul(tau); p.weights.observed != nil {
		w.observed = w.observed.Add(p.weights.observed)
	}
	return newFieldPrecision(layout, w), nil
}

// unshared returns the layout as one group, in which each sequence has a factor of its own.
func (l *FieldLayout) unshared() (*FieldLayout, error) {
	if len(l.groups) == 1 && l.groups[0].copies == 1 {
		return l, nil
	}
	return l.separate()
}

func (l *FieldLayout) newUnshared() (*FieldLayout, error) {
	members := make([]fieldClass, len(l.blocks))
	for i, b := range l.blocks {
		members[i] = fieldClass{block: b, starts: []int{0}}
	}
	group, err := newFieldGroup(members)
	if err != nil {
		return nil, fmt.Errorf("field: %w", err)
	}
	return &FieldLayout{fieldTypes: l.fieldTypes, rows: l.rows, blocks: l.blocks, groups: []*fieldGroup{group}}, nil
}
