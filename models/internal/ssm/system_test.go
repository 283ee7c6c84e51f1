package ssm

import (
	"math"
	"testing"

	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/models/internal/expect"
)

// cubic is x = s + u³/10 and s′ = s/2 + s³/4, which runs away beyond √2. It knows the states and the inputs within ±1.
func cubic() Ensemble {
	f, g := NewNetwork(1, 1, 1, 1), NewNetwork(1, 1, 1, 1)
	f.Units, g.Units = Cubic, Cubic
	copy(f.Inner.Data, []float64{0, 1, 0})
	copy(f.Outer.Data, []float64{0.1, 1, 0, 0})
	copy(g.Inner.Data, []float64{1, 0, 0})
	copy(g.Outer.Data, []float64{0.25, 0.5, 0, 0})
	unit := Box{Centre: []float64{0}, Radius: []float64{1}}
	return Ensemble{{Weight: 1, Network: &System{
		Observation: f, Dynamics: g, NoiseSD: []float64{0.01}, ProcessSD: []float64{0.05}, PathNoise: 1,
		Regions: mixture.Mixture{{Weight: 1, Mean: []float64{0}, Cov: []float64{0.1}}}, Visited: unit, InputRange: unit,
	}}}
}

func TestACubicSystemComesBackFromItsFence(t *testing.T) {
	f := cubic()[0].NewFilter()
	for range 20 {
		f.Step([]float64{3}, []float64{0})
	}
	source := expect.Must(f.Source())(t)
	paths := cubic()[0].NewPaths(1, 1, 0)
	paths.Begin(0, source)
	for range 20 {
		f.Step([]float64{math.NaN()}, []float64{0})
		paths.Advance()
	}
	mean, _ := f.State()
	expect.Between(t, "the filter's state", mean[0], -0.01, 0.01)
	expect.Between(t, "the path's", paths.Emit().At(0, 0), -0.3, 0.3)
}

func TestACubicSystemLevelsOffFarBeyondItsInputs(t *testing.T) {
	for u, want := range map[float64]float64{1.4: 0.2744, 4: 0.3375, -40: -0.3375} {
		paths, f := cubic()[0].NewPaths(1, 1, 0), cubic()[0].NewFilter()
		paths.SetInputs(0, 1, []float64{u})
		expect.Between(t, "the error of a path", paths.Emit().At(0, 0)-want, -1e-12, 1e-12)
		f.Step([]float64{want}, []float64{u})
		mean, _ := f.State()
		expect.Between(t, "the state that the filter infers", mean[0], -1e-6, 1e-6)
	}
}
