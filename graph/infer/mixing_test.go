package infer

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestDiagnosticsOfKnownChains(t *testing.T) {
	const chains, draws = 4, 10000
	random := rand.New(rand.NewPCG(1, 2))
	summarise := func(memory, shift, stretch float64) Summary {
		values, x := make([]float64, chains*draws), 0.0
		for i := range values {
			x = memory*x + math.Sqrt(1-memory*memory)*random.NormFloat64()
			if values[i] = x; i < draws {
				values[i] = shift + stretch*x
			}
		}
		return newSummariser(chains, draws, 0.95).summarise("x", values)
	}
	for _, memory := range []float64{-0.3, 0, 0.8} {
		got, size := summarise(memory, 0, 1), chains*draws*(1-memory)/(1+memory)
		if math.Abs(got.ESS/size-1) > 0.12 || math.Abs(got.MeanError*math.Sqrt(size)-1) > 0.08 || got.RHat > 1.003 || math.Abs(got.Hi-1.96) > 0.1 {
			t.Errorf("memory %v: got %+v, want a size of %v", memory, got, size)
		}
	}
	if shifted, wider := summarise(0, 0.5, 1), summarise(0, 0, 2); shifted.RHat < 1.02 || wider.RHat < 1.02 {
		t.Errorf("R-hat is %v with a chain shifted, and %v with one wider", shifted.RHat, wider.RHat)
	}
}
