package main

import (
	"math"
	"testing"

	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/optim"
)

func TestGradient(t *testing.T) {
	objective, err := model()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := gradcheck.Check(objective, nil); err != nil {
		t.Error(err)
	}

	// The same by hand, at the starting values.
	const start, rate, sd = 5, 1, 1
	want := gradcheck.Gradient{"start": {0}, "rate": {0}, "sd": {0}}
	for i, h := range hours {
		decay := math.Exp(-rate * h)
		z := (levels[i] - start*decay) / sd
		want["start"][0] -= z / sd * decay
		want["rate"][0] += z / sd * start * h * decay
		want["sd"][0] += (1 - z*z) / sd
	}
	if _, err := gradcheck.Compare(objective, want, nil); err != nil {
		t.Error(err)
	}
}

func TestLearnsTheCurve(t *testing.T) {
	objective, err := model()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := optim.Minimize(t.Context(), objective, nil, nil); err != nil {
		t.Fatal(err)
	}
	// Each margin is about two standard errors.
	truth := map[string]struct{ value, margin float64 }{"start": {10, 0.15}, "rate": {0.5, 0.015}, "sd": {0.1, 0.04}}
	for _, p := range objective.Params() {
		if got, want := p.Value().Float(), truth[p.Name()]; math.Abs(got-want.value) > want.margin {
			t.Errorf("%s is %v, want %v", p.Name(), got, want.value)
		}
	}
}
