package nssm

import (
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestShortDataRepeatsNoLinearFit(t *testing.T) {
	x := mat.DenseCopyOf(vanDerPol(80, 1).ColView(0))
	task, err := newTask([]Sequence{{Outputs: x}}, Config{})
	noError(t, err)
	type kind struct {
		states int
		start  embedding
	}
	seen := map[kind]bool{}
	for i, d := range task.designs(16) {
		if k := (kind{d.Architecture.States, d.Start}); d.Architecture.DynamicsHidden == 0 {
			if seen[k] {
				t.Errorf("design %d repeats %+v", i, k)
			}
			seen[k] = true
		}
	}
}

func TestShortMoreTrainingKeepsEachFitAtItsBest(t *testing.T) {
	x := vanDerPol(120, 3)
	first, _ := fitOne(t, x, Config{Quick: true, Iterations: 400})
	task, err := newTask([]Sequence{{Outputs: x}}, Config{From: first})
	noError(t, err)
	fit, err := task.begin(t.Context(), task.designs(1)[0])
	noError(t, err)
	fit.Iterations = openingIterations
	noError(t, task.consider(&fit))
	fit.Best.Error *= 0.95 // the opening was a little better than what follows
	fit.Iterations = 80
	noError(t, task.consider(&fit))
	if fit.Best.Iterations != openingIterations {
		t.Errorf("kept iteration %d, which is worse than the opening", fit.Best.Iterations)
	}
}
