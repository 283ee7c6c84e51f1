package nssm

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/seawhip/seawhip/layers"
)

// A design is all that sets one fit of the search apart.
type design struct {
	Architecture architecture `json:"architecture"`
	Start        embedding    `json:"start"`
	Seed         uint64       `json:"seed"`
	// from is the fit that more training starts from.
	from *member
}

// A trial is a fit in progress. Once the search holds one it is never changed, only replaced.
type trial struct {
	design
	// Iterations counts those allotted so far. The curve is shorter if the optimiser converged.
	Iterations int     `json:"iterations"`
	Cost       float64 `json:"cost"`
	// Error is on the course, when the trial was last judged, which was after Judged iterations; 0: never.
	Error  float64 `json:"error"`
	Judged int     `json:"judged"`
	// Best is the trial as it was when it was judged best.
	Best *snapshot `json:"best,omitempty"`

	weights *posterior
	states  *layers.MarkovChain
	curve   []float64
}

// A snapshot is a trial at one moment, without its states: a possible member of the model.
type snapshot struct {
	Iterations int     `json:"iterations"`
	Cost       float64 `json:"cost"`
	Error      float64 `json:"error"`
	// Floor is the floor under the observation noise with which it was trained.
	Floor  float64 `json:"floor"`
	Tuning tuning  `json:"tuning"`

	weights *posterior
}

// begin returns a trial with its weights and states at their start.
func (t *task) begin(ctx context.Context, d design) (fit trial, err error) {
	fit.design = d
	var states matrix
	if d.from == nil {
		fit.weights = newPosterior(d.Architecture, d.Seed)
		states = d.Start.states(t.sketch, d.Architecture.States, d.Seed)
		err = regress(fit.weights, t.level, states)
	} else {
		fit.weights = d.from.weights.clone()
		fit.weights.architecture = d.Architecture
		states, err = t.statesUnder(ctx, d.from)
	}
	if err != nil {
		return fit, err
	}
	fit.states, err = newStates(states.dense(), t.level.lengths)
	return fit, err
}

// statesUnder smooths the training data with an earlier fit.
func (t *task) statesUnder(ctx context.Context, m *member) (matrix, error) {
	x, u := t.standard.views()
	states := newMatrix(x.rows, m.weights.States)
	for _, rows := range t.standard.stretches() {
		s, err := smooth(ctx, m, x.span(rows.from, rows.to), u.span(rows.from, rows.to))
		if err != nil {
			return states, err
		}
		states.span(rows.from, rows.to).copyFrom(s.states)
	}
	return states, nil
}

// clone returns a trial that shares nothing that training changes.
func (t *task) clone(fit trial) (trial, error) {
	states, err := newStates(fit.states.Mean.Value(), t.level.lengths)
	if err != nil {
		return fit, err
	}
	for i, p := range fit.states.Params() {
		err = errors.Join(err, states.Params()[i].Set(p.Value()))
	}
	fit.weights, fit.states, fit.curve = fit.weights.clone(), states, slices.Clone(fit.curve)
	return fit, err
}

// snapshot copies a trial and judges it.
func (t *task) snapshot(fit trial) (*snapshot, error) {
	const mostPoints, mostRegions, pointsInRegion = 2048, 12, 40
	summary, err := fit.weights.describe(t.level, fit.states)
	if err != nil {
		return nil, err
	}
	n := fit.weights.States
	means := matrixOf(fit.states.Mean.Value().Data(), t.course.x.rows, n)
	doubt := make([]float64, n)
	for i, v := range fit.states.Variances() {
		doubt[i%n] += v / float64(means.rows)
	}
	visited := extentOf(means)
	for k, v := range doubt {
		visited.Radius[k] += 2 * math.Sqrt(v)
	}
	if fit.from != nil {
		visited.include(fit.from.tuning.Visited)
	}
	s := &snapshot{
		Iterations: fit.Iterations, Cost: summary.Terms.Total(), Floor: fit.weights.NoiseFloor, weights: fit.weights.clone(),
		Tuning: tuning{
			Weight: 1, Summary: summary, Visited: visited, PathNoise: 1,
			Regions: newMixture(thinned(means, mostPoints), min(mostRegions, means.rows/pointsInRegion), doubt),
		},
	}
	s.Error = t.course.rmse(t.course.outlook(t.member(s)).mean)
	return s, nil
}

// member readies a snapshot for prediction.
func (t *task) member(s *snapshot) *member {
	m := &member{weights: s.weights, tuning: s.Tuning}
	m.prepare(&t.summary)
	return m
}
