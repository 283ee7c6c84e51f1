package search

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
)

// A Trial is a fit in progress. Once the search holds one it is never changed, only replaced.
type Trial struct {
	Design
	// Iterations counts those allotted so far. The Curve of costs is shorter if the optimiser converged.
	Iterations int
	Cost       float64
	Curve      []float64
	// Error is the validation error when the trial was last judged, which was after Judged iterations; 0: never.
	Error  float64
	Judged int
	// Best is the trial as it was when it was judged best.
	Best *Snapshot

	// These are nil before a trial has begun, and after it has dropped out.
	Posterior *variational.Posterior
	States    *layers.MarkovChain
}

func (t *Trial) stateMeans() dense.Matrix {
	means := t.States.Mean.Value().Data()
	return dense.View(means, len(means)/t.Architecture.States, t.Architecture.States)
}

// A Snapshot is a trial at one moment, without its states: a possible member of the model.
type Snapshot struct {
	trained.Member
	Iterations int
	Error      float64
}

// begin returns a trial with its weights and states at their start.
func (t *task) begin(d Design) (trial Trial, err error) {
	if d.from != nil {
		return t.resume(d, d.from.Posterior, d.from)
	}
	trial = Trial{Design: d, Posterior: variational.NewPosterior(d.Architecture, d.Seed)}
	states, err := t.sketch.States(d.Start, d.Architecture.States, d.Seed)
	if err == nil {
		err = t.sketch.Regress(trial.Posterior, states, d.Seed)
	}
	if err == nil {
		trial.States, err = variational.NewStates(states.Gonum(), t.level.Lengths)
	}
	return trial, err
}

// resume returns a trial with some weights, and the states that an earlier fit infers for this task's data.
// It cannot be cancelled, as there may be no model without it.
func (t *task) resume(d Design, weights *variational.Posterior, earlier *trained.Member) (trial Trial, err error) {
	trial = Trial{Design: d, Posterior: weights.Clone()}
	trial.Posterior.Architecture, trial.from = d.Architecture, earlier
	m, states := t.model.Describe(earlier), dense.New(t.standard.X.Rows, d.Architecture.States)
	for _, rows := range t.standard.Spans() {
		part := t.standard.Part(rows)
		s, err := m.Smooth(context.Background(), part.X, part.U, true)
		if err != nil {
			return trial, err
		}
		states.Span(rows.From, rows.To).CopyFrom(s.States)
	}
	trial.States, err = variational.NewStates(states.Gonum(), t.level.Lengths)
	return trial, err
}

// clone returns a trial that shares nothing that training changes.
func (t *task) clone(trial Trial) (Trial, error) {
	states, err := variational.NewStates(trial.States.Mean.Value(), t.level.Lengths)
	if err != nil {
		return trial, err
	}
	for i, p := range trial.States.Params() {
		err = errors.Join(err, states.Params()[i].Set(p.Value()))
	}
	trial.Posterior, trial.States, trial.Curve = trial.Posterior.Clone(), states, slices.Clone(trial.Curve)
	return trial, err
}

// judge validates a trial as it is now, and keeps it if it is at its best.
func (t *task) judge(trial *Trial) error {
	now, err := t.snapshot(trial)
	if err == nil {
		if trial.Error = now.Error; trial.Best == nil || t.compare(now, trial.Best) <= 0 {
			trial.Best = now
		}
	}
	return err
}

func (t *task) snapshot(trial *Trial) (*Snapshot, error) {
	summary, err := trial.Posterior.Describe(t.level, trial.States)
	if err != nil {
		return nil, err
	}
	n := trial.Posterior.States
	means := trial.stateMeans()
	doubt := make([]float64, n)
	for i, v := range trial.States.Variances() {
		doubt[i%n] += v / float64(means.Rows)
	}
	visited := ssm.BoxAround(means)
	for k, v := range doubt {
		visited.Radius[k] += 2 * math.Sqrt(v)
	}
	if trial.from != nil {
		visited.Include(trial.from.Visited)
	}
	s := &Snapshot{Iterations: trial.Iterations, Member: trained.Member{
		Posterior: trial.Posterior.Clone(), Weight: 1, Summary: summary, Visited: visited, PathNoise: 1,
		Regions: mixture.Fit(mixture.Thinned(means, regionPoints), min(mostRegions, means.Rows/pointsInRegion), doubt),
	}}
	s.Error = t.validation.RMSE(t.validation.Forecast(t.model.Describe(&s.Member)).Mean)
	return s, nil
}
