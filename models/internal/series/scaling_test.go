package series

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// logged has the standard units log y, and has seen y = 10 at most.
func logged() Scaling {
	return Scaling{Centre: []float64{0}, Scale: []float64{1}, Active: []int{0}, Log: []tabular.Log{{Offset: 1e-300}}, Highest: []float64{math.Log(10)}}
}

func TestTheMeanOnALogScaleIsThatOfCappedDraws(t *testing.T) {
	s, random := logged(), rand.New(rand.NewPCG(1, 1))
	for _, c := range [][2]float64{{0, 0.1}, {0, 1}, {1, 3}, {2.2, 0.5}, {4, 1}} {
		const draws = 200_000
		want, mean, sd := 0.0, []float64{0}, []float64{0}
		for range draws {
			want += min(math.Exp(c[0]+c[1]*random.NormFloat64()), 10) / draws
		}
		s.RestoreMoments(mean, sd, c[:1], []float64{c[1] * c[1]})
		expect.Between(t, "the mean, as a share of the draws' or the median", mean[0]/max(want, math.Exp(c[0])), 0.99, 1.01)
	}
}

func TestALogScaleGoesStraightOnBeyondItsData(t *testing.T) {
	s := logged()
	higher := s.Including(dense.View([]float64{100}, 1, 1))
	for _, c := range []struct {
		scaling             *Scaling
		value, median, want float64
	}{{&s, 14, 1, 14}, {&s, 15 * math.E, 1, 30}, {&s, 15 * math.E, 40, 15 * math.E}, {&higher, 15 * math.E, 1, 15 * math.E}} {
		got := []float64{0}
		c.scaling.RestoreAbout(got, []float64{math.Log(c.value)}, []float64{math.Log(c.median)})
		expect.Between(t, "the error", got[0]-c.want, -1e-9, 1e-9)
	}
}
