package cdhmm

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/internal/regimes/regimestest"
	"github.com/seawhip/seawhip/models/internal/series"
)

func TestCostMatchesGoldenFile(t *testing.T) {
	golden := expect.JSON[regimestest.Golden](t, "../../../testdata/golden/cdhmm.json")
	p := expect.Must(NewPosterior(Architecture{Regimes: 3, Outputs: 3, Regressors: 2}))(t)
	data := (&Design{}).Data(series.Series{X: dense.View(golden.X, 8, 3), U: dense.New(8, 0), Lengths: golden.Lengths}, make([]float64, 3), nil)
	data.W = dense.View(golden.W, 8, 2)
	symbols := map[string]graph.Params{"L": p.Weights.Params()}
	for i, symbol := range []string{"b", "vn", "vL"} {
		group := p.groups[i]
		symbols[symbol], symbols["m_"+symbol], symbols["v_"+symbol] = group.members.Params(), group.prior.Centre.Params(), group.prior.LogSD.Params()
	}
	golden.Set(t, p.Chain, symbols)
	r := expect.Must(NewTrainer(p, data, 1))(t)
	golden.CheckObjective(t, r.Objective, symbols)
	golden.CheckChain(t, p.Chain, r.nodes.steps, r.nodes.chain)
}

// randomData has regimes that differ in level, and last 50 steps.
func randomData(steps, outputs, lags int, lengths []int) *Data {
	random, x := rand.New(rand.NewPCG(1, 2)), dense.New(steps, outputs)
	for i := range x.Data {
		x.Data[i] = random.NormFloat64()/2 + math.Sin(float64((i/outputs/50%8+1)*(i%outputs+1)))
	}
	s := series.Series{X: x, U: dense.New(steps, 0), Lengths: lengths}
	return NewDesign(s, lags).Data(s, Floors(x, 1e-3), nil)
}

func startedTrainer(t testing.TB, a Architecture, data *Data, change func(*Posterior)) *Trainer {
	a.Outputs, a.Regressors = data.Y.Cols, data.W.Cols
	p := expect.Must(NewPosterior(a))(t)
	change(p)
	r := expect.Must(NewTrainer(p, data, 1))(t)
	expect.NoError(t, r.Start(t.Context(), 1, 0))
	return r
}

func TestGradientWithBlocksPriceAndLabels(t *testing.T) {
	data := randomData(120, 3, 2, []int{71, 49})
	data.Labels = make([]int, 120)
	for i := range data.Labels {
		data.Labels[i] = -1
	}
	data.Labels[30], data.Labels[60] = 1, 2
	for _, leftToRight := range []bool{false, true} {
		r := startedTrainer(t, Architecture{Regimes: 3, LeftToRight: leftToRight, Correlated: !leftToRight}, data, func(p *Posterior) { p.Chain.Block, p.Chain.Price = 4, 2 })
		expect.Must(gradcheck.Check(r.Objective, nil))(t)
		probabilities, _, err := r.Infer()
		expect.NoError(t, err)
		expect.Near(t, "labelled blocks", []float64{probabilities.At(28, 1), probabilities.At(31, 1), probabilities.At(60, 2)}, []float64{1, 1, 1}, 1e-6)
	}
}

func TestTrainingEndsAtTheThesisUpdate(t *testing.T) {
	r := startedTrainer(t, Architecture{Regimes: 3}, randomData(300, 2, 0, []int{300}), func(*Posterior) {})
	_, _, err := r.Minimise(t.Context(), 300, 1e-10, func(float64) {})
	expect.NoError(t, err)
	_, moves, err := r.Infer()
	expect.NoError(t, err)
	want := expect.Must(layers.NewDirichlet("want", graph.NewArray([]float64{1, 1, 1, 1, 1, 1, 1, 1, 1}, 3, 3)))(t)
	expect.NoError(t, want.Observe(moves.Data))
	expect.Near(t, "W = U + N", r.Chain.Next.Counts(), want.Counts(), 1e-3)
}

func TestRenumberingKeepsTheCost(t *testing.T) {
	data := randomData(200, 2, 1, []int{200})
	r := startedTrainer(t, Architecture{Regimes: 3, Correlated: true}, data, func(*Posterior) {})
	renumbered := expect.Must(r.Select([]int{2, 0, 1}))(t)
	expect.Near(t, "cost", []float64{expect.Must(renumbered.Cost(data))(t)}, []float64{expect.Must(r.Cost(data))(t)}, 1e-12)
	expect.Near(t, "first bias", renumbered.Bias.Means()[:2], r.Bias.Means()[4:], 0)
}

// BenchmarkCost is one cost and gradient on 100,000 steps, 8 regimes and 10 channels, on one core.
func BenchmarkCost(b *testing.B) {
	const steps = 100_000
	for _, c := range []struct {
		name        string
		lags        int
		leftToRight bool
	}{{"gaussian", 0, false}, {"left-to-right", 0, true}, {"one-lag", 1, false}} {
		b.Run(c.name, func(b *testing.B) {
			r := startedTrainer(b, Architecture{Regimes: 8, LeftToRight: c.leftToRight}, randomData(steps, 10, c.lags, []int{steps}), func(*Posterior) {})
			x, gradient := r.Position(), make([]float64, r.Objective.Dim())
			expect.Must(r.Objective.Evaluate(x, gradient))(b)
			for b.Loop() {
				expect.Must(r.Objective.Evaluate(x, gradient))(b)
			}
		})
	}
}
