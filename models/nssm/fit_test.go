package nssm

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/models/internal/expect"
)

func fitOne(t *testing.T, x *mat.Dense, config Config) (*Model, *Result) {
	t.Helper()
	m, result, err := Fit(t.Context(), []Sequence{{Outputs: x}}, config)
	expect.NoError(t, err)
	return m, result
}

func onward(t *testing.T, m *Model, steps int) *Forecast {
	t.Helper()
	f, err := m.Continue(t.Context(), 0, Horizon{Steps: steps})
	expect.NoError(t, err)
	return f
}

func TestTwentySeedsLearnTheDynamics(t *testing.T) {
	x, seeds := vanDerPol(140, 3), uint64(20)
	if testing.Short() {
		seeds = 2
	}
	for seed := range seeds {
		m, result := fitOne(t, rowsOf(x, 0, 120), Config{Seed: seed, Quick: true, Iterations: 400})
		var c tally
		c.add(onward(t, m, 20).Estimate, rowsOf(x, 120, 140), 0, 20, oscillatorSpread...)
		expect.Between(t, "the forecast's error", c.rmse(), 0.05, 0.4) // the mean has 1
		expect.Between(t, "the reported error", result.Error, 0.05, 0.7*result.MeanError)
	}
}

func TestInputsAndMissingCells(t *testing.T) {
	system := dampedRotation()
	system.process = []float64{0.02, 0.02}
	system.noise = []float64{0.05, 0.05, 0.05}
	x, u := system.simulate(200, 0.25, 1)
	m, _, err := Fit(t.Context(), []Sequence{{x, u}}, Config{Quick: true, Iterations: 500})
	expect.NoError(t, err)
	x, u = system.simulate(120, 0, 2)
	f, err := m.Forecast(t.Context(), Sequence{rowsOf(x, 0, 20), rowsOf(u, 0, 20)}, Horizon{Inputs: rowsOf(u, 20, 120)})
	expect.NoError(t, err)
	var c tally
	c.add(f.Estimate, rowsOf(x, 20, 120), 0, 100, 1, 1, 1)
	expect.Between(t, "the error of a free run", c.rmse(), 0.05, 0.13) // the truth has 0.09, and the mean 0.35
}

func TestTrendAndSeasonCarryOn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	x := mat.NewDense(240, 1, nil)
	for i := range 240 {
		x.Set(i, 0, 300+0.2*float64(i)+3*math.Sin(2*math.Pi*float64(i)/12)+0.3*random.NormFloat64())
	}
	m, result := fitOne(t, rowsOf(x, 0, 180), Config{Quick: true, Iterations: 600})
	var c tally
	c.add(onward(t, m, 60).Estimate, rowsOf(x, 180, 240), 0, 60, 1)
	expect.Between(t, "the forecast's error", c.rmse(), 0.2, 0.8)
	expect.Between(t, "coverage", c.coverage(), 0.8, 1)
	if !strings.Contains(result.String(), "trend in: output 1") {
		t.Errorf("the trend is not reported:\n%v", result)
	}
}

func TestShortSeasonIsLearned(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	season := []float64{0, -1, 2, 1, 1, 4, 6, 6, 3, 0, -3, -1}
	x := mat.NewDense(144, 1, nil)
	x.Apply(func(i, _ int, _ float64) float64 { return season[i%12] + 0.3*random.NormFloat64() }, x)
	m, _ := fitOne(t, rowsOf(x, 0, 120), Config{Iterations: 100})
	var c tally
	c.add(onward(t, m, 24).Estimate, rowsOf(x, 120, 144), 0, 24, 1)
	expect.Between(t, "the forecast's error", c.rmse(), 0.2, 0.7) // the noise has 0.3, and the mean 2.7
}

func TestNoiseIsReportedAsUnpredictable(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	x := mat.NewDense(200, 2, nil)
	x.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, x)
	m, result := fitOne(t, x, Config{Quick: true, Iterations: 300})
	if !strings.Contains(result.String(), "no better than the mean") {
		t.Errorf("got:\n%v", result)
	}
	expect.Between(t, "the forecast's sd", onward(t, m, 5).SD.At(4, 0), 0.85, 1.25)
}

func TestConstantChannel(t *testing.T) {
	x := vanDerPol(80, 4)
	x.SetCol(1, slices.Repeat([]float64{0.1}, 80))
	m, _ := fitOne(t, x, Config{Quick: true, Iterations: 120})
	if f := onward(t, m, 3); f.Mean.At(2, 1) != 0.1 || f.Lo.At(2, 1) != 0.1 || f.SD.At(2, 1) != 0 {
		t.Errorf("the constant is forecast as %v ± %v", f.Mean.At(2, 1), f.SD.At(2, 1))
	}
	x.Set(50, 1, 0.11)
	s, err := m.Score(t.Context(), Sequence{Outputs: x})
	expect.NoError(t, err)
	expect.Between(t, "its share while constant", s.NoveltyShares.At(49, 1), 0, 0)
	expect.Between(t, "its share when it moves", s.NoveltyShares.At(50, 1), 100, 1e6)

	for rows, want := range map[int]bool{50: false, 80: true} {
		_, result := fitOne(t, rowsOf(x, 0, rows), Config{From: m, Iterations: 4})
		if strings.Contains(result.String(), "only a new model can learn: output 2") != want {
			t.Errorf("more training on %d rows says:\n%v", rows, result)
		}
	}
}

func TestPlainModel(t *testing.T) {
	m, _ := fitOne(t, vanDerPol(80, 4), Config{Plain: true, Taylor: true, States: 3, Hidden: 7, Iterations: 150, CheckGradient: true})
	p := m.trained.Members[0].Posterior
	if len(m.ensemble) != 1 || p.F.Linear != nil || p.G.Linear != nil || m.States() != 3 || p.ObservationHidden != 7 || p.DynamicsHidden != 7 {
		t.Errorf("got %d fits, the first %+v", len(m.ensemble), p.Architecture)
	}
	loaded, _ := savedAndLoaded(t, m)
	more, _ := fitOne(t, vanDerPol(80, 5), Config{From: loaded, Iterations: 4})
	if m.trained.Spread != nil || more.trained.Spread != nil {
		t.Errorf("the plain model is calibrated by %v, and after more training by %v", m.trained.Spread, more.trained.Spread)
	}
}

func TestMoreTrainingHoldsGroups(t *testing.T) {
	first, _ := fitOne(t, vanDerPol(100, 5), Config{Quick: true, Iterations: 150, Noise: []float64{150, 0, 0}})
	before := onward(t, first, 3)
	second, _ := fitOne(t, vanDerPol(100, 6), Config{From: first, Hold: Dynamics | ProcessNoise, Iterations: 100})
	a, b := first.ensemble[0].Network, second.ensemble[0].Network
	if !slices.Equal(a.Dynamics.Outer.Data, b.Dynamics.Outer.Data) || !slices.Equal(a.ProcessSD, b.ProcessSD) || slices.Equal(a.Observation.Outer.Data, b.Observation.Outer.Data) {
		t.Error("the dynamics and their noise should stay, and the observation mapping move")
	}
	expect.Between(t, "the known noise", b.NoiseSD[0]*second.trained.Scaling.Scale[0], 150-1e-9, 150+1e-9)
	if !mat.Equal(before.Mean, onward(t, first, 3).Mean) {
		t.Error("more training changed the first model")
	}
}

func TestShortMoreTrainingKeepsTheDynamics(t *testing.T) {
	x := vanDerPol(120, 3)
	first, before := fitOne(t, x, Config{Quick: true, Iterations: 400})
	for _, iterations := range []int{8, 30} {
		_, after := fitOne(t, x, Config{From: first, Iterations: iterations})
		expect.Between(t, "the error after more training", after.Error, 0.05, 1.15*before.Error)
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var means []*mat.Dense
	for _, threads := range []int{1, 3} {
		runtime.GOMAXPROCS(threads)
		m, _ := fitOne(t, vanDerPol(40, 5), Config{Seed: 3, Iterations: 40, Fits: 2})
		means = append(means, onward(t, m, 3).Mean)
	}
	if !mat.Equal(means[0], means[1]) {
		t.Errorf("one thread gives %v, three give %v", means[0], means[1])
	}
}

func TestStoppingEarlyGivesAModel(t *testing.T) {
	data := []Sequence{{Outputs: vanDerPol(100, 5)}}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, ctx := range map[Status]context.Context{Cancelled: cancelled, TimeLimit: t.Context()} {
		m, result, err := Fit(ctx, data, Config{TimeLimit: 50 * time.Millisecond, Iterations: 1_000_000})
		expect.NoError(t, err)
		if result.Status != want {
			t.Errorf("the status is %v, want %v", result.Status, want)
		}
		expect.Between(t, "the first step", onward(t, m, 1).Mean.At(0, 0), 1000, 9000)
	}
}

func TestFitRefusesBadInput(t *testing.T) {
	x := vanDerPol(30, 1)
	with := func(value float64, steps ...int) *mat.Dense {
		changed := mat.DenseCopyOf(x)
		for _, step := range steps {
			changed.Set(step, 1, value)
		}
		return changed
	}
	empty := mat.DenseCopyOf(x)
	empty.SetCol(2, slices.Repeat([]float64{math.NaN()}, 30))
	for want, c := range map[string]struct {
		data   []Sequence
		config Config
	}{
		"no sequences":                        {},
		"sequence 2: there are no steps":      {data: []Sequence{{Outputs: x}, {}}},
		"too few steps: 5 have values":        {data: []Sequence{{Outputs: rowsOf(x, 0, 5)}}},
		"a step is a row":                     {data: []Sequence{{Outputs: x.ColView(0).T()}}},
		"too few steps for the sizes asked":   {[]Sequence{{Outputs: x}}, Config{States: 20}},
		"output 3 has no value at all":        {data: []Sequence{{Outputs: empty}}},
		"3 has no value at all":               {[]Sequence{{empty, mat.NewDense(30, 1, nil)}}, Config{From: dampedRotation().model(t)}},
		"sequence 1: input 3 has no value":    {data: []Sequence{{x, empty}}},
		"step 3: output 2 is +Inf":            {data: []Sequence{{Outputs: with(math.Inf(1), 2)}}},
		"30 steps of outputs but 5 of inputs": {data: []Sequence{{x, rowsOf(x, 0, 5)}}},
		"every output is constant":            {data: []Sequence{{Outputs: mat.NewDense(30, 2, nil)}}},
		"1 known noise levels for 3":          {[]Sequence{{Outputs: x}}, Config{Noise: []float64{1}}},
		"number of states must be":            {[]Sequence{{Outputs: x}}, Config{States: -1}},
		"held only in more training":          {[]Sequence{{Outputs: x}}, Config{Hold: Dynamics}},
	} {
		if _, _, err := Fit(t.Context(), c.data, c.config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}
