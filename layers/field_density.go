package layers

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/seawhip/seawhip/graph"
)

// FieldDensity is the Gaussian over a field's outputs. Wherever a method takes
// labels y there is one for each node, and NaN marks a missing one.
type FieldDensity struct {
	precision *fieldPrecision // P; nil after a mistake, which shift then carries
	shift     *graph.Node     // d = P μ
}

// NLL returns −log p(y), summed over the sequences. Missing labels are
// integrated out exactly.
func (p *FieldDensity) NLL(y []float64) *graph.Node {
	distance, normaliser := p.Terms(y)
	return distance.Scale(0.5).Add(normaliser)
}

// Terms returns the two parts of NLL = ½ distance + normaliser: the squared
// Mahalanobis distance of the known labels from their mean, and ½ log |2π Σ|
// for their covariance Σ.
func (p *FieldDensity) Terms(y []float64) (distance, normaliser *graph.Node) {
	r, missing, ok := p.residual(y)
	if !ok {
		return r, r
	}
	distance, logDet := p.precision.inverseQuadForm(r), p.precision.logDet()
	if len(missing) > 0 {
		// p(y_O) = p(y_O, y_M) / p(y_M | y_O) at any y_M; here at 0.
		rest := p.conditional(r, missing)
		if rest.precision == nil {
			return rest.shift, rest.shift
		}
		distance = distance.Sub(rest.precision.inverseQuadForm(rest.shift))
		logDet = logDet.Sub(rest.precision.logDet())
	}
	known := float64(len(y) - len(missing))
	return distance, logDet.Scale(-0.5).AddConst(known / 2 * math.Log(2*math.Pi))
}

// Given returns the distribution of the nodes whose labels are missing, in
// their order, given the others.
func (p *FieldDensity) Given(y []float64) *FieldDensity {
	r, missing, ok := p.residual(y)
	switch {
	case !ok:
		return &FieldDensity{shift: r}
	case len(missing) == 0:
		return p.fail(errors.New("field: no label is missing, so there is nothing to predict"))
	case len(missing) == len(y):
		return p
	}
	return p.conditional(r, missing)
}

// Mean returns μ, of shape (nodes).
func (p *FieldDensity) Mean() *graph.Node {
	if p.precision == nil {
		return p.shift
	}
	return p.precision.solve(p.shift)
}

// Variance returns each node's marginal variance. It can be evaluated, but not differentiated.
func (p *FieldDensity) Variance() *graph.Node {
	if p.precision == nil {
		return p.shift
	}
	return p.precision.inverseDiagonal()
}

// Sample returns joint draws, of shape (nodes, samples). It can be evaluated,
// but not differentiated.
func (p *FieldDensity) Sample(samples int, seed uint64) *graph.Node {
	if p.precision == nil {
		return p.shift
	}
	if samples < 1 {
		return p.fail(fmt.Errorf("field: cannot draw %d samples", samples)).shift
	}
	return p.precision.noise(samples, rand.New(rand.NewPCG(seed, 0))).Add(p.Mean().ExpandDims(1))
}

// residual returns d − P y with the missing labels at 0, and their rows.
// After a mistake ok is false, and r carries it.
func (p *FieldDensity) residual(y []float64) (r *graph.Node, missing []int, ok bool) {
	if p.precision == nil {
		return p.shift, nil, false
	}
	if rows := p.precision.layout.rows; len(y) != rows {
		return p.fail(fmt.Errorf("field: %d labels for %d nodes", len(y), rows)).shift, nil, false
	}
	filled := slices.Clone(y)
	for i, v := range y {
		if math.IsInf(v, 0) {
			return p.fail(fmt.Errorf("field: label %d is %v", i, v)).shift, nil, false
		}
		if math.IsNaN(v) {
			filled[i], missing = 0, append(missing, i)
		}
	}
	return p.shift.Sub(p.precision.times(filled)), missing, true
}

// conditional has the precision P_MM and the shift r_M = d_M − P_MO y_O.
func (p *FieldDensity) conditional(r *graph.Node, missing []int) *FieldDensity {
	layout, err := p.precision.layout.restrict(missing)
	if err != nil {
		return p.fail(err)
	}
	return &FieldDensity{
		precision: newFieldPrecision(layout, p.precision.weights),
		shift:     r.Gather(r.Graph().Indices("field/missing", missing)),
	}
}

func (p *FieldDensity) fail(err error) *FieldDensity {
	return &FieldDensity{shift: p.shift.Graph().Fail(err)}
}
