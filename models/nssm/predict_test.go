package nssm

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/models/internal/expect"
)

func TestIntervalsCover(t *testing.T) {
	m := oscillator(t)
	var gaps, forecasts tally
	for seed := range uint64(40) {
		x := vanDerPol(70, 100+seed)
		forecast, err := m.Forecast(t.Context(), Sequence{Outputs: rowsOf(x, 0, 40)}, Horizon{Steps: 30, Seed: seed})
		expect.NoError(t, err)
		forecasts.add(forecast.Estimate, rowsOf(x, 40, 70), 0, 30, oscillatorSpread...)
		holed := mat.DenseCopyOf(x)
		hide(holed, 25, 45)
		smoothed, err := m.Smooth(t.Context(), Sequence{Outputs: holed}, 0)
		expect.NoError(t, err)
		gaps.add(smoothed.Estimate, x, 25, 45, oscillatorSpread...)
	}
	expect.Between(t, "coverage in gaps", gaps.coverage(), 0.8, 0.97)
	expect.Between(t, "coverage of forecasts", forecasts.coverage(), 0.8, 0.97)
	expect.Between(t, "error in gaps", gaps.rmse(), 0.1, 0.2)
	expect.Between(t, "error of forecasts", forecasts.rmse(), 0.1, 0.3)
}

// In these gaps the system may change wings more than once, so a smoother must not settle on one path.
func TestIntervalsCoverLongGapsInChaos(t *testing.T) {
	if testing.Short() {
		t.Skip("trains on 800 steps")
	}
	const gap, period, count = 50, 80, 80
	m, _ := fitOne(t, lorenz(800, 1), Config{Quick: true, States: 5, Iterations: 1000})
	x := lorenz(period*count, 2)
	holed := mat.DenseCopyOf(x)
	for i := range count {
		hide(holed, i*period+15, i*period+15+gap)
	}
	smoothed, err := m.Smooth(t.Context(), Sequence{Outputs: holed}, 0)
	expect.NoError(t, err)
	var c tally
	for i := range count {
		c.add(smoothed.Estimate, x, i*period+15, i*period+15+gap, 8.5, 8.5, 8.5)
	}
	expect.Between(t, "coverage", c.coverage(), 0.8, 0.97)
	expect.Between(t, "the error", c.rmse(), 0.1, 0.88) // the mean has 1, and chaos leaves little to say of a gap's middle
}

func TestScoresDependOnThePastAlone(t *testing.T) {
	m, x := oscillator(t), vanDerPol(60, 7)
	before, err := m.Score(t.Context(), Sequence{Outputs: x})
	expect.NoError(t, err)
	for _, from := range []int{1, 5, 40} {
		changed := vanDerPol(75, 8)
		changed.Copy(rowsOf(x, 0, from))
		after, err := m.Score(t.Context(), Sequence{Outputs: changed})
		expect.NoError(t, err)
		if !slices.Equal(before.Surprise[:from], after.Surprise[:from]) || before.Surprise[from] == after.Surprise[from] {
			t.Errorf("changing the rows from %d: surprise went from %v to %v", from, before.Surprise[:from+1], after.Surprise[:from+1])
		}
	}
}

func TestFilterAgreesWithScoreAndForecast(t *testing.T) {
	m, x := oscillator(t), vanDerPol(60, 9)
	hide(x, 20, 24)
	x.Set(30, 1, math.NaN())
	all, err := m.Score(t.Context(), Sequence{Outputs: x})
	expect.NoError(t, err)
	f := m.NewFilter()
	for i := range 60 {
		if _, err := f.Observe([]float64{1, math.Inf(1), 1}, nil); err == nil {
			t.Fatal("an infinity was taken")
		}
		one, err := f.Observe(x.RawRowView(i), nil)
		expect.NoError(t, err)
		if one.Surprise != all.Surprise[i] || one.Novelty != all.Novelty[i] || !slices.Equal(one.SurpriseShares, all.SurpriseShares.RawRowView(i)) {
			t.Fatalf("step %d: the filter gives %v, Score %v and %v", i, one, all.Surprise[i], all.Novelty[i])
		}
		expect.Between(t, "sum of shares", floats.Sum(one.NoveltyShares), one.Novelty-1e-9, one.Novelty+1e-9)
	}
	online, err := f.Forecast(t.Context(), Horizon{Steps: 5})
	expect.NoError(t, err)
	batch, err := m.Forecast(t.Context(), Sequence{Outputs: x}, Horizon{Steps: 5})
	expect.NoError(t, err)
	if !mat.Equal(online.Mean, batch.Mean) || !mat.Equal(online.Hi, batch.Hi) {
		t.Error("the filter's forecast differs from the model's")
	}
}

func TestScoresFindAFaultAndItsChannel(t *testing.T) {
	x := vanDerPol(100, 10)
	for i := 60; i < 100; i++ {
		x.Set(i, 2, x.At(i, 2)+2)
	}
	s, err := oscillator(t).Score(t.Context(), Sequence{Outputs: x})
	expect.NoError(t, err)
	expect.Between(t, "surprise at the fault", s.Surprise[60], slices.Max(s.Surprise[:60])+10, math.MaxFloat64)
	expect.Between(t, "novelty after the fault", stat.Mean(s.Novelty[70:], nil), slices.Max(s.Novelty[:60]), math.MaxFloat64)
	for name, shares := range map[string]*mat.Dense{"surprise": s.SurpriseShares, "novelty": s.NoveltyShares} {
		rise := make([]float64, 3)
		if floats.SubTo(rise, shares.RawRowView(60), shares.RawRowView(38)); floats.MaxIdx(rise) != 2 {
			t.Errorf("the shares of %s rose by %v, but the fault is in the last channel", name, rise)
		}
	}
}

func TestContinueStartsFromTheTrainingData(t *testing.T) {
	m := oscillator(t)
	got, err := m.Continue(t.Context(), 1, Horizon{Steps: 8})
	expect.NoError(t, err)
	want, err := m.Forecast(t.Context(), Sequence{Outputs: vanDerPol(150, 2)}, Horizon{Steps: 8})
	expect.NoError(t, err)
	if !mat.Equal(got.Mean, want.Mean) {
		t.Errorf("got %v, want %v", got.Mean, want.Mean)
	}
}

func TestPathsMakeUpTheForecast(t *testing.T) {
	f, err := oscillator(t).Continue(t.Context(), 0, Horizon{Steps: 10, Paths: 700})
	expect.NoError(t, err)
	if len(f.Paths) != 700 {
		t.Fatalf("got %d paths", len(f.Paths))
	}
	var last []float64
	for _, path := range f.Paths {
		last = append(last, path.At(9, 0))
	}
	mean, sd := stat.MeanStdDev(last, nil)
	expect.Between(t, "the paths' mean", mean, f.Mean.At(9, 0)-0.1*sd, f.Mean.At(9, 0)+0.1*sd)
	expect.Between(t, "the paths' spread", sd, 0.85*f.SD.At(9, 0), 1.15*f.SD.At(9, 0))
}

func TestUnstableDynamicsStayBounded(t *testing.T) {
	system := dampedRotation()
	x, u := system.simulate(1000, 0, 5)
	hide(x, 10, 990)
	system.a.Scale(3, system.a)
	m := system.fenced(t, 3)
	forecast, err := m.Forecast(t.Context(), Sequence{}, Horizon{Inputs: u})
	expect.NoError(t, err)
	smoothed, err := m.Smooth(t.Context(), Sequence{x, u}, 0)
	expect.NoError(t, err)
	expect.Between(t, "the forecast's highest bound", mat.Max(forecast.Hi), 1, 15)
	expect.Between(t, "the gap's highest bound", mat.Max(smoothed.Hi), 1, 50)
}

func TestPredictionsRefuseBadInput(t *testing.T) {
	m, ctx := dampedRotation().model(t), t.Context()
	x, u := dampedRotation().simulate(10, 0, 6)
	forecast := func(h Horizon) error { return errorOf(m.Forecast(ctx, Sequence{x, u}, h)) }
	for want, err := range map[string]error{
		"at every future step: 0 are given for 5": forecast(Horizon{Steps: 5}),
		"3 future inputs":                         forecast(Horizon{Inputs: x}),
		"1 to 1000000 steps":                      forecast(Horizon{Steps: math.MaxInt}),
		"between 0 and 1, not 90":                 errorOf(m.Smooth(ctx, Sequence{x, u}, 90)),
		"1 outputs where 3":                       errorOf(m.Smooth(ctx, Sequence{u, u}, 0)),
		"0 inputs where 1":                        errorOf(m.Score(ctx, Sequence{Outputs: x})),
		"are 0 inputs where":                      errorOf(m.Score(ctx, Sequence{x, (*mat.VecDense)(nil)})),
		"10 steps of inputs but no outputs":       errorOf(m.Forecast(ctx, Sequence{Inputs: u}, Horizon{Inputs: u})),
		"the model is empty":                      new(Model).Save(filepath.Join(t.TempDir(), "empty.npz")),
		"no training sequence 1":                  errorOf(m.Continue(ctx, 1, Horizon{Inputs: u})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestExtremeLevelsGiveIntervals(t *testing.T) {
	m := dampedRotation().model(t)
	x, u := dampedRotation().simulate(3, 0, 6)
	widest := must(m.Smooth(t.Context(), Sequence{x, u}, math.Nextafter(1, 0)))
	narrowest := must(m.Forecast(t.Context(), Sequence{}, Horizon{Inputs: u, Level: 1e-17}))
	for _, e := range []Estimate{widest.Estimate, narrowest.Estimate} {
		if lo, hi := e.Lo.At(0, 0), e.Hi.At(0, 0); !(lo <= hi) {
			t.Errorf("an interval runs from %v to %v", lo, hi)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestFilterCountsMissingStepsButNotRefusedOnes(t *testing.T) {
	m, _ := fitOne(t, vanDerPol(60, 1), Config{Quick: true, Iterations: 10})
	f, nan := m.NewFilter(), math.NaN()
	for _, row := range [][]float64{{1, 2, 3}, {nan, nan, nan}} {
		_, err := f.Observe(row, nil)
		expect.NoError(t, err)
	}
	if _, err := f.Observe([]float64{1}, nil); err == nil || f.Steps() != 2 {
		t.Errorf("after two steps and a short row: %d steps, and error %v", f.Steps(), err)
	}
}

func TestAMissingInputKeepsItsLastValue(t *testing.T) {
	m, ctx := dampedRotation().model(t), t.Context()
	x, u := dampedRotation().simulate(30, 0, 6)
	holed := mat.DenseCopyOf(u)
	holed.Set(3, 0, math.NaN())
	u.Set(3, 0, u.At(2, 0))
	if got, want := must(m.Score(ctx, Sequence{x, holed})), must(m.Score(ctx, Sequence{x, u})); !slices.Equal(got.Surprise, want.Surprise) {
		t.Errorf("the surprises are %v, want %v", got.Surprise, want.Surprise)
	}
	if got, want := must(m.Forecast(ctx, Sequence{}, Horizon{Inputs: holed})), must(m.Forecast(ctx, Sequence{}, Horizon{Inputs: u})); !mat.Equal(got.Mean, want.Mean) {
		t.Error("the forecasts differ")
	}
	_, result, err := Fit(ctx, []Sequence{{x, holed}}, Config{Quick: true, Iterations: 5})
	if expect.NoError(t, err); !strings.Contains(result.String(), "inputs are missing, first in sequence 1") {
		t.Errorf("got\n%v", result)
	}
}
