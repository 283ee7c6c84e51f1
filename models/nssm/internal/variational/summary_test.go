package variational

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/internal/series"
)

func TestUsageCountsWhatStandsOutFromUncertainty(t *testing.T) {
	p := NewPosterior(Architecture{Outputs: 1, States: 3, ObservationHidden: 3, DynamicsLinear: true}, 1)
	// The second state is constant, and nothing reads the third.
	states := expect.Must(NewStates(mat.NewDense(2, 3, []float64{1, 5, 1, -1, 5, -1}), nil))(t)
	for z, means := range map[*layers.Gaussian][]float64{p.F.HiddenWeights: {1, 1, 0, 1, 1, 0, 1, 1, 0}, p.F.Weights: {1, 0.01, -1}} {
		if err := z.Set(means, -4); err != nil {
			t.Fatal(err)
		}
	}
	got := expect.Must(p.Describe(series.Series{X: dense.New(2, 1), U: dense.New(2, 0), Lengths: []int{2}}, states))(t)
	if got.States != (Usage{1, 3}) || got.ObservationUnits != (Usage{2, 3}) || got.DynamicsUnits != (Usage{}) {
		t.Errorf("got %+v", got)
	}
}
