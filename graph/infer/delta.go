package infer

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/internal/op"
)

// A linearised is a node's first-order response to the uncertainty in a fit. Each slice has an
// entry for each element of the node.
type linearised struct {
	slopes   [][]float64 // by the raw values of the objective, with any random effects following their mode
	loadings [][]float64 // on the survey's roots
	// With random effects: the variance that is left when the other parameters are known, and
	// the whole Jacobian, unless the node is just some of the effects, from firstEffect on.
	conditional []float64
	jacobian    *mat.Dense
	firstEffect int
}

func (d *linearised) stdErr(j int) float64 {
	return math.Hypot(floats.Norm(d.loadings[j], 2), math.Sqrt(d.conditional[j]))
}

func (r *Result) linearise(n *graph.Node) (*linearised, error) {
	d := &linearised{firstEffect: r.firstEffect(n)}
	size := op.Product(n.Shape())
	if d.firstEffect < 0 {
		var err error
		if d.jacobian, err = r.joint.Jacobian(n, r.whole); err != nil {
			return nil, err
		}
	}
	d.slopes, d.loadings, d.conditional = make([][]float64, size), make([][]float64, size), make([]float64, size)
	if r.marginal != nil {
		if err := r.throughEffects(d); err != nil {
			return nil, err
		}
	}
	for j := range size {
		if r.marginal == nil {
			d.slopes[j] = d.jacobian.RawRowView(j)
		}
		d.loadings[j] = make([]float64, len(r.survey.roots))
		for k, root := range r.survey.roots {
			d.loadings[j][k] = floats.Dot(d.slopes[j], root) * math.Sqrt(r.variance)
		}
	}
	return d, nil
}

// firstEffect returns where a node begins among the random effects, or −1 unless it is such a
// parameter, with no constraint. Its Jacobian would be a large piece of the identity.
func (r *Result) firstEffect(n *graph.Node) int {
	for _, p := range r.joint.Params() {
		if r.marginal != nil && r.graph.Param(p) == n && p.Constraint() == (graph.Constraint{}) {
			return slices.IndexFunc(r.marginal.hessian.places, func(i int) bool {
				name, _ := r.joint.Locate(i)
				return name == p.Name()
			})
		}
	}
	return -1
}

// throughEffects fills in the slopes and the conditional variances, as in Kass and Steffey (1989).
func (r *Result) throughEffects(d *linearised) error {
	m, h := r.marginal, r.marginal.hessian
	if err := m.settle(r.point.x); err != nil {
		return err
	}
	for j := range d.slopes {
		if d.jacobian == nil {
			d.slopes[j], d.conditional[j] = make([]float64, m.Dim()), h.inverse.Diagonal[d.firstEffect+j]
			continue
		}
		row := d.jacobian.RawRowView(j)
		d.slopes[j], d.conditional[j] = pick(row, m.places), max(floats.Dot(h.solve(row), pick(row, h.places)), 0)
	}
	for i, at := range m.places {
		axis, shift := make([]float64, len(r.whole)), make([]float64, len(r.whole))
		axis[at] = 1
		if err := r.joint.HessianVector(shift, r.whole, axis); err != nil {
			return err
		}
		effects := h.solve(shift)
		clear(shift)
		place(shift, h.places, effects)
		for j, slopes := range d.slopes {
			if d.jacobian == nil {
				slopes[i] = -effects[d.firstEffect+j]
			} else {
				slopes[i] -= floats.Dot(d.jacobian.RawRowView(j), shift)
			}
		}
	}
	return nil
}

const nearLimit = "rough: near a limit"

// Of estimates each element of any node of the graph, under a name, by the delta method.
// A quantity that the data identify has an error even if the parameters in it do not.
func (r *Result) Of(name string, n *graph.Node) (Estimates, error) {
	rows, _, err := r.estimate(name, n)
	return rows, err
}

func (r *Result) estimate(name string, n *graph.Node) (Estimates, *linearised, error) {
	value, err := r.joint.EvalAt(n, r.whole)
	if err != nil {
		return nil, nil, err
	}
	rows := unknown(name, value, "no minimum")
	if !r.Converged || len(rows) == 0 {
		return rows, nil, nil
	}
	d, err := r.linearise(n)
	if err != nil {
		return nil, nil, err
	}
	for j, span := range r.spans(n, value.Data()) {
		row, stdErr := &rows[j], d.stdErr(j)
		k := slices.IndexFunc(r.survey.faults, func(f fault) bool { return r.moves(f, d.slopes[j], stdErr) })
		switch {
		case k >= 0:
			row.Note = r.note(r.survey.faults[k])
		case stdErr == 0 && r.variance > 0 && !span.constant:
			row.Note = "no slope"
			if k = slices.IndexFunc(r.survey.faults, func(f fault) bool { return f.kind == runaway }); k >= 0 {
				row.Note = r.note(r.survey.faults[k])
			}
		default:
			if row.StdErr, row.Note = stdErr, ""; stdErr > min(row.Value-span.low, span.high-row.Value) {
				row.Note = nearLimit
			}
			row.Lo, row.Hi = span.move(row.Value, -r.quantile*stdErr), span.move(row.Value, r.quantile*stdErr)
		}
	}
	return rows, d, nil
}

// Covariance returns that of the elements of any node, in row-major order. [graph.Concat]
// joins several. It is an error if any of them has no standard error.
func (r *Result) Covariance(n *graph.Node) (*mat.SymDense, error) {
	const maxElements = 1 << 13
	rows, d, err := r.estimate("element", n)
	if err != nil {
		return nil, err
	}
	if j := slices.IndexFunc(rows, func(e Estimate) bool { return math.IsNaN(e.StdErr) }); j >= 0 {
		return nil, errors.New(rows[j].Name + " has no standard error: " + rows[j].Note)
	}
	if len(rows) == 0 || len(rows) > maxElements {
		return nil, fmt.Errorf("a covariance is of 1 to %d elements, and the node has %d", maxElements, len(rows))
	}
	covariance := mat.NewSymDense(len(rows), nil)
	for j := range rows {
		conditional := r.conditionalRow(d, j)
		for k := range j + 1 {
			covariance.SetSym(j, k, floats.Dot(d.loadings[j], d.loadings[k])+conditional[k])
		}
	}
	return covariance, nil
}

// conditionalRow returns element j's covariances that come from the random effects.
func (r *Result) conditionalRow(d *linearised, j int) []float64 {
	row := make([]float64, len(d.slopes))
	if r.marginal == nil {
		return row
	}
	h, whole := r.marginal.hessian, make([]float64, len(r.whole))
	if d.jacobian == nil {
		whole[h.places[d.firstEffect+j]] = 1
		return h.solve(whole)[d.firstEffect:]
	}
	place(whole, h.places, h.solve(d.jacobian.RawRowView(j)))
	for k := range row {
		row[k] = floats.Dot(d.jacobian.RawRowView(k), whole)
	}
	return row
}
