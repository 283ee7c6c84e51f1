package parallel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRecurrenceGivesTheBitsOfOnePass(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var r Recurrence
	for trial := range 60 {
		rows, width, backward := 1+rng.IntN(9000), 1+rng.IntN(4), trial%2 == 1
		size := []float64{0.5, 0.97, 1, 1.001}[trial/2%4]
		a, b := make([]float64, rows*width), make([]float64, rows*width)
		for i := range a {
			a[i], b[i] = rng.NormFloat64(), size*float64(1-2*rng.IntN(2))
		}
		want := slices.Clone(a)
		for i := width; i < len(a); i++ {
			if j := len(a) - 1 - i; backward {
				want[j] += float64(b[j+width] * want[j+width])
			} else {
				want[i] += float64(b[i] * want[i-width])
			}
		}
		for _, pool := range []*Pool{nil, NewPool(2), NewPool(7)} {
			got := make([]float64, len(a))
			if r.Solve(pool, got, a, b, width, backward); !slices.Equal(got, want) {
				t.Fatalf("%d rows of %d with gains of %v, on %d workers: other bits", rows, width, size, pool.Workers())
			}
		}
	}
}
