package nssm

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/models/internal/expect"
)

// duffing drives a spring that stiffens as it stretches, and measures it almost exactly.
func duffing(steps int, force float64, seed uint64) Sequence {
	random, x, u := rand.New(rand.NewPCG(seed, 3)), mat.NewDense(steps, 1, nil), mat.NewDense(steps, 1, nil)
	var now, before float64
	for t := range steps {
		x.Set(t, 0, now+1e-3*random.NormFloat64())
		u.Set(t, 0, force*(2*random.Float64()-1))
		now, before = 1.2*now-0.6*before-0.1*now*now*now+u.At(t, 0), now
	}
	return Sequence{Outputs: x, Inputs: u}
}

func TestASpringIsSimulatedBeyondItsTrainingRange(t *testing.T) {
	expect.SkipIfShort(t)
	data, config := []Sequence{duffing(500, 0.4, 1)}, Config{Seed: 1, Iterations: 600, Fits: 2}
	m, result, err := Fit(t.Context(), data, config)
	expect.NoError(t, err)
	if !slices.ContainsFunc(result.Candidates, func(c Candidate) bool { return c.Form == "cubic" && c.Weight > 0 }) {
		t.Errorf("no cubic fit counts:\n%v", result)
	}
	loaded, _ := savedAndLoaded(t, m)
	test := duffing(220, 0.65, 2)
	x, u := test.Outputs.(*mat.Dense), test.Inputs.(*mat.Dense)
	f := expect.Must(loaded.Forecast(t.Context(), Sequence{rowsOf(x, 0, 20), rowsOf(u, 0, 20)}, Horizon{Inputs: rowsOf(u, 20, 220)}))(t)
	var errors tally
	errors.add(f.Estimate, rowsOf(x, 20, 220), 0, 200, 1)
	t.Log(result, errors.rmse(), errors.coverage())
	expect.Between(t, "the RMSE, where the sd is 0.7", errors.rmse(), 0, 0.03)
}

// Models of each channel alone may help the mean, but must not excuse a fault in how the channels move together.
func TestAVagueFitHasNoSayInTheSurprise(t *testing.T) {
	const steps, channels = 300, 8
	random, x, common := rand.New(rand.NewPCG(5, 5)), mat.NewDense(steps+50, channels, nil), 0.0
	for i := range steps + 50 {
		common = 0.9*common + random.NormFloat64()
		for k := range channels {
			x.Set(i, k, common+0.1*random.NormFloat64())
		}
		if i >= steps {
			x.Set(i, 0, x.At(i, 0)+2)
		}
	}
	m, _ := fitOne(t, rowsOf(x, 0, steps), Config{Quick: true, Iterations: 100})
	surprise := expect.Must(m.Score(t.Context(), Sequence{Outputs: x}))(t).Surprise
	expect.Between(t, "the least surprise of the fault, above the most before it", slices.Min(surprise[steps:])-slices.Max(surprise[20:steps]), 30, math.Inf(1))
}
