package main

import (
	"math"
	"testing"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
)

func TestTheFitIsNearThePublishedPosterior(t *testing.T) {
	cost, path := model()
	objective, err := graph.Compile(cost)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := optim.Minimize(t.Context(), objective, nil, nil); err != nil {
		t.Fatal(err)
	}
	// The means and standard deviations of posteriordb's reference draws, under weak priors.
	posterior := map[string][2]struct{ mean, sd float64 }{
		"rate alone":      {{0.547, 0.063}, {0.800, 0.089}},
		"rate of meeting": {{0.0277, 0.0042}, {0.0241, 0.0035}},
		"start":           {{34.0, 2.9}, {5.94, 0.53}},
		"sd":              {{0.248, 0.043}, {0.251, 0.044}},
	}
	for _, p := range objective.Params() {
		for i, want := range posterior[p.Name()] {
			if got := p.Value().Data()[i]; !(math.Abs(got-want.mean) < want.sd) {
				t.Errorf("%s[%d] is %v, want %v", p.Name(), i, got, want)
			}
		}
	}
	if worst, err := path.Error.Max().Eval(nil); err != nil || worst.Float() > 1e-4 {
		t.Errorf("the solver's error is %v (%v)", worst, err)
	}
}
