package nssm

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/optim"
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

	weights *posterior
	states  *layers.MarkovChain
	curve   []float64
}

// A new fit holds its states, and for longer its priors, while the weights catch up with them.
const (
	statesHeld = 20
	priorsHeld = 100
)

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

// A trainer minimises one trial's cost in legs. The optimiser starts afresh with each leg, so between two
// the parameters are all that a checkpoint needs.
type trainer struct {
	*task
	fit       trial
	threads   int
	objective *graph.Objective
	phase     int // the iteration up to which the objective serves
}

// compile freezes what the trial holds at its present iteration.
func (r *trainer) compile() (err error) {
	held, done := r.Hold, r.fit.Iterations
	r.fit.states.Params().Unfreeze()
	switch {
	case r.fit.from != nil && done < statesHeld:
		// Here it is the states that must catch up.
		held, r.phase = ^Group(0), statesHeld
	case done < statesHeld:
		r.fit.states.Mean.Freeze()
		held, r.phase = Priors, statesHeld
	case r.fit.from == nil && done < priorsHeld:
		held, r.phase = Priors, priorsHeld
	default:
		r.phase = math.MaxInt
	}
	held.freeze(r.fit.weights)
	if r.objective, err = r.fit.weights.objective(r.level, r.fit.states); err == nil {
		r.objective.SetThreads(r.threads)
	}
	return err
}

// leg trains up to the given iteration, or to the end of a phase. It reports whether it got there before ctx ended.
func (r *trainer) leg(ctx context.Context, until int, report func(cost float64)) (whole bool, err error) {
	if r.objective == nil || r.fit.Iterations >= r.phase {
		r.objective = nil
		if err := r.compile(); err != nil {
			return false, err
		}
	}
	until = min(until, r.phase)
	result, err := optim.Minimize(ctx, r.objective, &optim.LBFGS{MaxStep: 2}, &optim.Settings{
		Iterations: until - r.fit.Iterations,
		Callback: func(p optim.Progress) error {
			r.fit.curve = append(r.fit.curve, p.Cost)
			report(p.Cost)
			return nil
		},
	})
	if err != nil {
		return false, err
	}
	r.fit.Cost = result.Cost
	if ctx.Err() != nil {
		r.fit.Iterations += result.Iterations
		return false, nil
	}
	r.fit.Iterations = until
	return true, nil
}

// member readies a trial for prediction.
func (t *task) member(fit trial) *member {
	const mostPoints, mostRegions, pointsInRegion = 2048, 12, 40
	n := fit.weights.States
	means := matrixOf(fit.states.Mean.Value().Data(), t.course.x.rows, n)
	doubt := make([]float64, n)
	for i, v := range fit.states.Variances() {
		doubt[i%n] += v / float64(means.rows)
	}
	m := &member{weights: fit.weights, tuning: tuning{Weight: 1, Visited: extentOf(means)}}
	for k, v := range doubt {
		m.tuning.Visited.Radius[k] += 2 * math.Sqrt(v)
	}
	if fit.from != nil {
		m.tuning.Visited.include(fit.from.tuning.Visited)
	}
	m.tuning.Regions = newMixture(thinned(means, mostPoints), min(mostRegions, means.rows/pointsInRegion), doubt)
	m.prepare(&t.summary)
	return m
}
