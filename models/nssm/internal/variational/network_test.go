package variational

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/internal/ssm"
)

// The filter must see the network that training saw: its first surprise is under the layer's own moments.
func TestFilterMatchesTheLayer(t *testing.T) {
	a := costForms["everything"]
	mean, variance, inputs, outputs := []float64{0.4, -1.1, 0.2}, []float64{0.01, 0.5, 9}, []float64{0.7, -0.3}, []float64{0.3, -2, 1}
	cov := mat.DenseCopyOf(mat.NewDiagDense(a.States, variance))
	for _, a.Rule = range []layers.MomentRule{layers.GaussHermite, layers.Probit, layers.Cubic} {
		p := newCostProblem(t, a, []int{1}, noGaps, 5).weights
		box := ssm.BoxAround(dense.New(1, a.States))
		system := &ssm.System{
			NoiseSD: p.NoiseSD(), ProcessSD: p.ProcessSD(), Visited: box, InputRange: ssm.BoxAround(dense.New(1, a.Inputs)),
			Regions: mixture.Mixture{{Weight: 1, Mean: mean, Cov: cov.RawMatrix().Data}},
		}
		system.Observation, system.Dynamics = p.Networks()

		g := graph.New()
		row := func(name string, values []float64) *graph.Node {
			return g.Data(name, graph.NewArray(values, 1, len(values)))
		}
		out := p.F.Propagate(layers.Moments{Mean: row("mean", mean), Var: row("variance", variance)}, row("inputs", inputs))
		values := expect.Must(graph.Eval(nil, out.Mean, out.WeightVariance(), out.Jacobian()))(t)
		slope, spread := mat.NewDense(a.Outputs, a.States, values[2].Data()), &mat.Dense{}
		spread.Product(slope, cov, slope.T())
		for k, sd := range system.NoiseSD {
			spread.Set(k, k, spread.At(k, k)+values[1].Data()[k]+sd*sd)
		}
		want, _ := distmv.NewNormal(values[0].Data(), mat.NewSymDense(a.Outputs, spread.RawMatrix().Data), nil)
		checkCostValue(t, fmt.Sprint("the surprise by ", a.Rule), (&ssm.Member{Network: system}).NewFilter().Step(outputs, inputs), -want.LogProb(outputs), 1e-10)
	}
}
