package predict

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

// The tail stands in for a Gaussian whose log sd is itself Gaussian, which is integrated here by the midpoint rule.
func TestTailIsNearTheMixtureOverTheNoiseLevel(t *testing.T) {
	const logSD = -0.7
	for _, steps := range []float64{10, 50, 1e4, 1e9} {
		doubt := 1 / (2 * steps)
		variance := math.Exp(2*logSD + 2*doubt)
		for _, miss := range []float64{0, 0.5, 1, 1.5} {
			density := 0.0
			for z := -8.0; z < 8; z += 0.01 {
				density += 0.01 * distuv.UnitNormal.Prob(z) * distuv.Normal{Sigma: math.Exp(logSD + z*math.Sqrt(doubt))}.Prob(miss)
			}
			if got := newTail(logSD, doubt, variance).cost(miss, variance); math.Abs(got+math.Log(density)) > 1e-4+0.5/steps {
				t.Errorf("%g steps, a miss of %g: got %g, want %g", steps, miss, got, -math.Log(density))
			}
		}
	}
}
