package nssm

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/layers"
)

func TestInspectFindsTheNoise(t *testing.T) {
	in := waveModel().Inspect()
	if noise := in.Outputs[0].Noise; math.Abs(noise/0.05-1) > 0.4 {
		t.Errorf("the noise is %.3f, want about 0.05", noise)
	}
	fit := in.Fits[0]
	checkCostValue(t, "the terms' total", fit.Terms.Total(), in.Training.Cost, 1e-9)
	if fit.States != (Usage{2, 2}) || fit.Steps != 100 {
		t.Errorf("%v states are in use over %d steps, but a wave of 100 steps needs two", fit.States, fit.Steps)
	}
	if fit.Rule != layers.Probit {
		t.Errorf("the default rule is %v", fit.Rule)
	}
}

func TestInspectionText(t *testing.T) {
	text := roomModel().Inspect().String()
	for _, want := range []string{"2 sequence", "month, in steps of 1 month", "power, window=open, window=shut", "constant", "states in use", "transitions"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from\n%s", want, text)
		}
	}
}

func TestUsageCountsWhatStandsOutFromUncertainty(t *testing.T) {
	p := newPosterior(architecture{Outputs: 1, States: 3, ObservationHidden: 3, DynamicsLinear: true}, 1)
	// The second state is constant, and nothing reads the third.
	states := must(newStates(mat.NewDense(2, 3, []float64{1, 5, 1, -1, 5, -1}), nil))
	for z, means := range map[*layers.Gaussian][]float64{p.f.HiddenWeights: {1, 1, 0, 1, 1, 0, 1, 1, 0}, p.f.Weights: {1, 0.01, -1}} {
		if err := z.Set(means, -4); err != nil {
			t.Fatal(err)
		}
	}
	got := must(p.describe(series{outputs: mat.NewDense(2, 1, nil), lengths: []int{2}}, states))
	if got.States != (Usage{1, 3}) || got.ObservationUnits != (Usage{2, 3}) || got.DynamicsUnits != (Usage{}) {
		t.Errorf("got %+v", got)
	}
}
