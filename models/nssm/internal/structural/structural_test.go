package structural

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/ssm"
)

var wide = Prior{Median: 0.3, LogSD: 3}

var testPolicy = Policy{
	LeastCycles: 2, LeastFoundCycles: 2.5, LongestFound: 1000, LeastCorrelation: 0.15, MostTestedRows: 5000, MostSearchedRows: 5000,
	Neighbours: 8, CalendarLevel: 0.02, FoundLevel: 1e-3, TestedHarmonics: 12, ShortSeason: 24, LeastPeak: 2.5, LeastOfDoubt: 0.3,
	HighestHarmonic: 120, MostHarmonics: 64, FittedHarmonics: 6, Work: 1e7, MostRows: 5000, Iterations: 60,
	Noise: wide, Level: wide, SlowLevel: wide, Slope: wide, SlopeStart: wide, Short: wide, Season: wide,
	LeastDamping: 0.8, MostDamping: 0.995, Effect: 3, Delay: Prior{Median: 10, LogSD: 1}, LeastNoise: 1e-4, LevelStart: 10,
}

// walk is a random walk with steps of sd 0.1, a wave of some height and period, twice an input, and noise of sd 0.3.
func walk(steps int, height, period float64, seed uint64) series.Series {
	random, level := rand.New(rand.NewPCG(seed, 1)), 0.0
	data := series.Series{X: dense.New(steps, 1), U: dense.New(steps, 1), Lengths: []int{steps}}
	for t := range steps {
		level, data.U.Data[t] = level+0.1*random.NormFloat64(), 0.1*random.NormFloat64()
		data.X.Data[t] = level + height*math.Sin(2*math.Pi*float64(t)/period) + 2*data.U.Data[t] + 0.3*random.NormFloat64()
	}
	return data
}

func TestAFitRecoversItsNoiseAndEffect(t *testing.T) {
	p := expect.Must(NewProblem(walk(2000, 0, 1, 1), []int{0}, Form{}, Seasons{}, &testPolicy))(t)
	fit := expect.Must(p.Minimise(t.Context(), func(float64) {}))(t)
	expect.Between(t, "the noise", fit.NoiseSD, 0.28, 0.32)
	expect.Between(t, "the level's steps", fit.Blocks[ssm.Level].ProcessSD[0], 0.08, 0.12)
	expect.Between(t, "the input's effect", fit.Direct[0], 1.75, 2.25)
}

func TestAnEffectMayBend(t *testing.T) {
	data := walk(2000, 0, 1, 3)
	for i, u := range data.U.Data {
		data.X.Data[i] += 3 * math.Abs(u)
	}
	p := expect.Must(NewProblem(data, []int{0}, Form{Bent: true}, Seasons{}, &testPolicy))(t)
	fit := expect.Must(p.Minimise(t.Context(), func(float64) {}))(t)
	expect.Between(t, "the slope above zero", fit.Direct[0]+fit.Direct[1], 4.5, 5.5)
	expect.Between(t, "the slope below", fit.Direct[0]-fit.Direct[1], -1.5, -0.5)
}

// The graph and the filter are written apart, so they must agree on the model that was fitted.
func TestTheCostIsTheFiltersSurprise(t *testing.T) {
	data := walk(60, 1, 4, 2)
	data.X.Data[7] = math.NaN()
	seasons := NewDetector(data, &testPolicy).Given(0, []float64{4})
	p := expect.Must(NewProblem(data, []int{0}, Form{Slope: DampedSlope, Short: true, Seasonal: true, Bent: true}, seasons, &testPolicy))(t)
	if report := expect.Must(gradcheck.Check(p.Objective, nil))(t); !report.OK() {
		t.Error(report)
	}
	fit := expect.Must(p.Minimise(t.Context(), func(float64) {}))(t)
	f, surprise := (&ssm.Member{Linear: []ssm.Linear{fit.Linear}}).NewFilter(), 0.0
	for i, x := range data.X.Data {
		if one := f.Step(data.X.Row(i), data.U.Row(i)); i > 0 && !math.IsNaN(x) {
			surprise += one - math.Log(p.unit*math.Sqrt(2*math.Pi))
		}
	}
	expect.Near(t, "the cost", []float64{fit.Cost - expect.Must(p.priors.Eval(nil))(t).Float()}, []float64{surprise}, 1e-6)
}

func TestSeasonsAreFoundWhereThereAreSome(t *testing.T) {
	for _, period := range []float64{7, 12, 52.18} {
		d := NewDetector(walk(500, 1, period, 3), &testPolicy)
		expect.Near(t, "the period found", d.Find(0).Periods, []float64{period}, 0.01*period)
		expect.Near(t, "the calendar's", d.Among(0, []float64{5, period}).Periods, []float64{period}, 0)
	}
	found := 0
	for seed := range uint64(100) {
		d := NewDetector(walk(120, 0, 1, seed), &testPolicy)
		found += len(d.Find(0).Periods) + len(d.Among(0, []float64{12}).Periods)
	}
	expect.Between(t, "the seasons of 100 random walks", float64(found), 0, 10) // the levels allow 2, but differenced noise is not white
}

func TestAFitRecoversADelayedEffect(t *testing.T) {
	data, warmth := walk(1500, 0, 1, 4), 0.0
	for i := range data.U.Data {
		data.X.Data[i] += warmth - 2*data.U.Data[i]
		data.U.Data[i] = math.Copysign(1, math.Sin(float64(i*i)/5000)+data.U.Data[i])
		warmth += 0.2 * (1.5*data.U.Data[i] - warmth)
	}
	p := expect.Must(NewProblem(data, []int{0}, Form{Short: true}, Seasons{}, &testPolicy))(t)
	l := expect.Must(p.Minimise(t.Context(), func(float64) {}))(t).Linear
	f := (&ssm.Member{Linear: []ssm.Linear{l}}).NewFilter()
	for range 50 {
		f.Step([]float64{0}, []float64{0})
	}
	paths := (&ssm.Member{Linear: []ssm.Linear{l}}).NewPaths(4000, 1, 0)
	for i, from := 0, expect.Must(f.Source())(t); i < 4000; i++ {
		paths.Begin(i, from)
	}
	paths.SetInputs(0, 4000, []float64{1})
	for step := range 20 {
		expect.Near(t, "the response to a step", []float64{stat.Mean(paths.Emit().Row(0), nil)}, []float64{1.5 * (1 - math.Pow(0.8, float64(step)))}, 0.15)
		paths.Advance()
	}
}
