package ssm

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/models/internal/expect"
)

// walk is a random walk that is seen with a noise of 0.01.
func walk(processSD, gate float64) *Member {
	f, g := NewNetwork(1, 0, 0, 1), NewNetwork(1, 0, 0, 1)
	f.Outer.Data[0], g.Outer.Data[0] = 1, 1
	return &Member{Weight: 0.5, Gate: gate, Network: &System{
		Observation: f, Dynamics: g, NoiseSD: []float64{0.01}, ProcessSD: []float64{processSD},
		Regions: mixture.Mixture{{Weight: 1, Mean: []float64{0}, Cov: []float64{1}}}, Visited: Box{Centre: []float64{0}, Radius: []float64{1}},
	}}
}

func TestASmootherThatHasLostTheStateHasNoSay(t *testing.T) {
	const steps, stiff, loose = 100, 1e-6, 0.1
	x := dense.New(steps, 1)
	for i := range x.Data {
		x.Data[i] = math.Sin(float64(i) / 8)
	}
	worst := func(e ...*Member) float64 {
		return floats.Distance(expect.Must(Ensemble(e).Smooth(t.Context(), x, dense.New(steps, 0)))(t).Signal.Data, x.Data, math.Inf(1))
	}
	expect.Between(t, "the error beside one that follows", worst(walk(stiff, 8), walk(loose, 8)), 0, 0.01)
	expect.Between(t, "the error if both are lost", worst(walk(stiff, 8), walk(stiff, 8)), 0.9, 1.1)
	expect.Between(t, "the error of a model without a gate", worst(walk(stiff, 0), walk(loose, 0)), 0.45, 0.55)
}
