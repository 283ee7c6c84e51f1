package optim_test

import (
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/optim"
)

// A releasedRun is one whose checkpoint the first release wrote after six iterations.
type releasedRun struct {
	method            optim.Method
	batches, validate bool
}

var releasedRuns = map[string]releasedRun{
	"lbfgs":          {method: &optim.LBFGS{}},
	"lbfgs_stopping": {method: &optim.LBFGS{Memory: 3}, validate: true},
	"cg":             {method: &optim.ConjugateGradient{}},
	"adam":           {method: &optim.Adam{Rate: 0.1}},
	"adam_batches":   {method: &optim.Adam{Rate: 0.1, WeightDecay: 0.01}, batches: true, validate: true},
	"sgd":            {method: &optim.SGD{Momentum: 0.9, ClipNorm: 1}},
	"sgd_batches":    {method: &optim.SGD{Momentum: 0.9, Nesterov: true}, batches: true, validate: true},
}

func (c releasedRun) setUp(iterations int) (optim.Objective, *optim.Settings) {
	objective, settings := rosenbrock(), &optim.Settings{Iterations: iterations}
	if c.batches {
		objective, settings.BatchSize, settings.Seed = newRegression(23, 1), 5, 7
	}
	if c.validate {
		goal := floats.Span(make([]float64, objective.Dim()), 1, 0)
		settings.EarlyStopping = &optim.EarlyStopping{Validate: distanceTo(objective, goal), Every: 2}
	}
	return objective, settings
}

// The files must never be written again.
func TestReleasedCheckpointsResume(t *testing.T) {
	for name, c := range releasedRuns {
		state, err := optim.LoadState(filepath.Join("..", "testdata", "released", "b4ab2f6", "optim_"+name+".npz"))
		if err != nil {
			t.Fatal(err)
		}
		whole, settings := c.setUp(14)
		want := minimize(t, whole, c.method, settings)
		resumed, settings := c.setUp(14)
		settings.Resume = state
		got := minimize(t, resumed, c.method, settings)
		if state.Iteration != 6 || got.BestIteration != want.BestIteration || !floats.EqualApprox(position(resumed), position(whole), 1e-9) {
			t.Errorf("%s from iteration %d: got %v, want %v", name, state.Iteration, got, want)
		}
	}
}
