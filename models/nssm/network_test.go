package nssm

import (
	"fmt"
	"slices"
	"testing"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

// The filter must see the network that training saw.
func TestTangentMatchesTheLayer(t *testing.T) {
	a := costForms["everything"]
	mean, variance, inputs := []float64{0.4, -1.1, 0.2}, []float64{0.01, 0.5, 9}, []float64{0.7, -0.3}
	around := belief{mean: mean, cov: newMatrix(a.States, a.States)}
	for k, v := range variance {
		around.cov.row(k)[k] = v
	}
	for _, a.Rule = range []layers.MomentRule{layers.GaussHermite, layers.Probit} {
		weights := newCostProblem(t, a, []int{1}, noGaps, 5).weights
		f, _ := weights.networks()
		got := newTangent(f)
		got.fit(around, inputs)

		g := graph.New()
		row := func(name string, values []float64) *graph.Node {
			return g.Data(name, graph.NewArray(values, 1, len(values)))
		}
		out := weights.f.Propagate(layers.Moments{Mean: row("mean", mean), Var: row("variance", variance)}, row("inputs", inputs))
		want, err := graph.Concat(1, out.Mean, out.WeightVariance(), out.Jacobian().Reshape(-1, a.Outputs*a.States)).Eval(nil)
		if err != nil {
			t.Fatal(err)
		}
		for i, value := range slices.Concat(got.mean, got.rest, got.slope.data) {
			checkCostValue(t, fmt.Sprintf("%v: element %d of the mean, the rest and the slope", a.Rule, i), value, want.Data()[i], 1e-10)
		}
	}
}
