package heldout

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/ssm"
)

var testPolicy = Policy{
	MostOrigins: 500, MostLeads: 2, LeadSpacing: 1, PathsPerOrigin: 400, TrendRunUp: 50, StackingTrust: 5, Outclassed: 100,
	PriorSpread: 1.15, PriorMisses: 10, LeastSpread: 0.1, MostSpread: 10,
}

// walk holds out the later half of a random walk with steps of sd 1, and forecasts one and two steps ahead.
func walk(steps int) *Validation {
	random, x := rand.New(rand.NewPCG(1, 1)), dense.New(steps, 1)
	for t := 1; t < steps; t++ {
		x.Data[t] = x.Data[t-1] + random.NormFloat64()
	}
	data := series.Series{X: x, U: dense.New(steps, 0), Lengths: []int{steps}}
	return New(data, []series.Span{{From: steps / 2, To: steps}}, 2, nil, &testPolicy)
}

func level(stepSD, noiseSD float64) *ssm.Member {
	block := ssm.Block{Transition: [4]float64{1}, ProcessSD: [2]float64{stepSD}, StartSD: [2]float64{100}}
	return &ssm.Member{Linear: []ssm.Linear{{Blocks: []ssm.Block{block, {}}, NoiseSD: noiseSD}}}
}

func TestTheTrueModelOfAWalkIsTheNaiveForecast(t *testing.T) {
	v := walk(1000)
	expect.Near(t, "the errors", []float64{v.RMSE(v.Forecast(level(1, 1e-6)).Mean)}, []float64{v.NaiveError(1)}, 1e-6)
	expect.Between(t, "the naive error", v.NaiveError(1), 0.9*math.Sqrt(1.5), 1.1*math.Sqrt(1.5))
}

func TestStackingPrefersTheTrueModel(t *testing.T) {
	v := walk(1000)
	weights := v.Stack([]Forecasts{v.Forecast(level(1, 10)), v.Forecast(level(1, 1e-6))}, []float64{1, 1})
	expect.Between(t, "its weight", weights[1], 0.8, 1)
}

func TestSpreadMendsAModelThatIsTooSure(t *testing.T) {
	v := walk(1000)
	for _, knot := range v.Spread(v.Forecast(level(0.5, 1e-6))) {
		expect.Between(t, "the factor", knot.Factor, 1.8, 2.2)
	}
}
