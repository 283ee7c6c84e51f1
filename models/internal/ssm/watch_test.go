package ssm

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/seawhip/seawhip/models/internal/expect"
)

// A random walk without noise is forecast by its last value, with a variance that grows with the lead.
func TestWatchOfARandomWalk(t *testing.T) {
	const lag = 4
	walk := Linear{Blocks: []Block{{Transition: [4]float64{1}, ProcessSD: [2]float64{1}, StartSD: [2]float64{10}}, {}}, NoiseSD: 1e-5}
	filter := Ensemble{{Linear: []Linear{walk}, Weight: 1}}.NewFilter()
	watch, random, x := filter.NewWatch(lag), rand.New(rand.NewPCG(1, 2)), []float64{0}
	for step := range 30 {
		sudden, lasting := watch.Look(x[step:], nil)
		from := func(origin int) float64 { return math.Abs(x[step]-x[origin]) / math.Sqrt(float64(step-origin)) }
		if last := step/lag*lag - 1; step >= 3*lag {
			expect.Near(t, "the distances", []float64{sudden, lasting}, []float64{from(step - 1), min(from(last-lag), from(last-2*lag))}, 1e-6)
		}
		expect.Must(filter.Step(x[step:], nil))(t)
		x = append(x, x[step]+random.NormFloat64())
	}
}
