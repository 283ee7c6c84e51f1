package graph

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestHessiansOfRandomGraphs(t *testing.T) {
	for seed := range randomGraphCount() / 4 {
		o, x := mustCompile(t, randomCost(seed, smallGraphs))
		rng, v, product, moved := rand.New(rand.NewPCG(seed, 2)), make([]float64, len(x)), make([]float64, len(x)), make([]float64, len(x))
		for i := range v {
			v[i] = rng.NormFloat64()
		}
		if err := o.HessianVector(product, x, v); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		gap := math.Inf(1)
		for _, step := range []float64{1e-6, 2e-8} { // a step may cross a kink
			change := costAndGradient(t, o, floats.AddScaledTo(moved, x, step, v))[1:]
			floats.Sub(change, costAndGradient(t, o, floats.AddScaledTo(moved, x, -step, v))[1:])
			floats.Scale(1/(2*step), change)
			gap = min(gap, floats.Distance(change, product, math.Inf(1)))
		}
		if gap > 1e-6*(1+floats.Norm(product, math.Inf(1))) {
			t.Errorf("seed %d: the product and finite differences differ by %g", seed, gap)
		}
	}
}
