package layers

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
)

// FieldDensity is the Gaussian over a field's outputs. Wherever a method takes
// labels y there is one for each node, and NaN marks a missing one.
type FieldDensity struct {
	precision *fieldPrecision // P; nil after a mistake, which shift then carries
	shift     *graph.Node     // d = P μ; not used if there is a mean
	mean      *graph.Node     // μ, where it needs no solve

	// With label noise, P and μ are those of the hidden outputs of all the layout's nodes.
	noise *graph.Node // τ
	open  *[]int      // the nodes whose labels have not been given; a pointer keeps the struct comparable
}

// openRows lists the nodes that the density is of, or returns nil if that is all of them.
func (p *FieldDensity) openRows() []int {
	if p.open == nil {
		return nil
	}
	return *p.open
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
	labels, failed := p.read(y)
	if failed != nil {
		return failed.shift, failed.shift
	}
	terms := p.exactTerms
	if p.noise != nil {
		terms = p.noisyTerms
	}
	distance, logDet := terms(labels)
	return distance, logDet.Scale(-0.5).AddConst(labels.count() / 2 * math.Log(2*math.Pi))
}

// exactTerms returns the distance, and log |Σ⁻¹|, for labels without noise.
func (p *FieldDensity) exactTerms(y fieldLabels) (distance, logDet *graph.Node) {
	r := p.residual(y)
	if logDet = p.precision.logDet(); p.mean != nil {
		distance = p.deviation(y).Mul(r).Sum().Neg()
	} else {
		distance = p.precision.inverseQuadForm(r)
	}
	if len(y.missing) == 0 {
		return distance, logDet
	}
	// p(y_O) = p(y_O, y_M) / p(y_M | y_O) at any y_M; here at the one in r.
	rest := p.conditional(r, y.missing)
	if rest.precision == nil {
		return rest.shift, rest.shift
	}
	return distance.Sub(rest.precision.inverseQuadForm(rest.shift)), logDet.Sub(rest.precision.logDet())
}

// Given returns the distribution of the nodes whose labels are missing, in
// their order, given the others.
func (p *FieldDensity) Given(y []float64) *FieldDensity {
	labels, failed := p.read(y)
	switch {
	case failed != nil:
		return failed
	case len(labels.missing) == 0:
		return p.fail(errors.New("field: no label is missing, so there is nothing to predict"))
	case len(labels.missing) == len(y):
		return p
	case p.noise != nil:
		return p.givenNoisy(labels)
	}
	rest := p.conditional(p.residual(labels), labels.missing)
	if p.mean != nil && rest.precision != nil {
		rest.mean = gatherRows(p.mean, labels.missing).Add(rest.precision.solve(rest.shift))
	}
	return rest
}

// Mean returns μ, of shape (nodes).
func (p *FieldDensity) Mean() *graph.Node {
	if p.precision == nil {
		return p.shift
	}
	return gatherRows(p.outputMean(), p.openRows())
}

func (p *FieldDensity) outputMean() *graph.Node {
	if p.mean != nil {
		return p.mean
	}
	return p.precision.solve(p.shift)
}

// Variance returns each node's marginal variance, label noise included. It can be evaluated, but not differentiated.
func (p *FieldDensity) Variance() *graph.Node {
	if p.precision == nil {
		return p.shift
	}
	variance := gatherRows(p.precision.inverseDiagonal(), p.openRows())
	if p.noise != nil {
		return variance.Add(p.precision.g.Scalar(1).Div(p.noise))
	}
	return variance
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
	rng := rand.New(rand.NewPCG(seed, 0))
	draws := p.precision.draw(samples, rng).Add(p.outputMean().ExpandDims(1))
	if p.noise != nil {
		draws = draws.Add(withRows(standardNormal(p.precision.g, rng, p.precision.layout.rows, samples)).Div(p.noise.Sqrt()))
	}
	return gatherRows(draws, p.openRows())
}

// fieldLabels is some labels, over all the nodes of a layout.
type fieldLabels struct {
	values, known []float64 // both 0 at a node without a label; known is 1 elsewhere
	missing       []int     // the nodes for which the caller gave NaN
}

func (y fieldLabels) count() float64 { return floats.Sum(y.known) }

// read checks the caller's labels. After a mistake, failed carries it.
func (p *FieldDensity) read(y []float64) (labels fieldLabels, failed *FieldDensity) {
	if p.precision == nil {
		return labels, p
	}
	rows := p.precision.layout.rows
	if want := cmp.Or(len(p.openRows()), rows); len(y) != want {
		return labels, p.fail(fmt.Errorf("field: %d labels for %d nodes", len(y), want))
	}
	labels = fieldLabels{values: make([]float64, rows), known: make([]float64, rows)}
	for i, v := range y {
		row := i
		if p.open != nil {
			row = (*p.open)[i]
		}
		switch {
		case math.IsInf(v, 0):
			return labels, p.fail(fmt.Errorf("field: label %d is %v", i, v))
		case math.IsNaN(v):
			labels.missing = append(labels.missing, row)
		default:
			labels.values[row], labels.known[row] = v, 1
		}
	}
	return labels, nil
}

// deviation returns y − μ, with 0 where there is no label.
func (p *FieldDensity) deviation(y fieldLabels) *graph.Node {
	g := p.precision.g
	return g.Data("field/labels", graph.Vector(y.values)).Sub(p.outputMean()).Mul(g.Data("field/known", graph.Vector(y.known)))
}

// residual returns r = P (μ − y), with the missing labels at μ if that needs no solve, and else at 0.
func (p *FieldDensity) residual(y fieldLabels) *graph.Node {
	if p.mean != nil {
		return p.precision.timesNode(p.deviation(y)).Neg()
	}
	return p.shift.Sub(p.precision.times(y.values))
}

// gatherRows picks some rows, or all if there is no list.
func gatherRows(n *graph.Node, rows []int) *graph.Node {
	if rows == nil {
		return n
	}
	return n.Gather(n.Graph().Indices("field/missing", rows))
}

// conditional has the precision P_MM and the shift r_M. It is the distribution of y_M less its values in r.
func (p *FieldDensity) conditional(r *graph.Node, missing []int) *FieldDensity {
	layout, err := p.precision.layout.restrict(missing)
	if err != nil {
		return p.fail(err)
	}
	return &FieldDensity{
		precision: newFieldPrecision(layout, p.precision.weights),
		shift:     gatherRows(r, missing),
	}
}

func (p *FieldDensity) fail(err error) *FieldDensity {
	return &FieldDensity{shift: p.shift.Graph().Fail(err)}
}
