package nssm

import (
	"math"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/expect"
)

func TestInspectFindsTheNoise(t *testing.T) {
	in := waveModel().Inspect()
	if noise := in.Outputs[0].Noise; math.Abs(noise/0.05-1) > 0.4 {
		t.Errorf("the noise is %.3f, want about 0.05", noise)
	}
	fit := in.Fits[0]
	expect.Near(t, "the terms' total", []float64{fit.Terms.Total()}, []float64{in.Training.Cost}, 1e-9)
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
