package ccnf

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/seawhip/seawhip/models/ccnf/internal/fieldtest"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// The oracle knows the feature's effect, and joins the labels' residuals by straight lines.
func TestLabelsThatAreFarApartTeachTheField(t *testing.T) {
	expect.SkipIfShort(t)
	const labels, effect = 100, 0.5
	for spacing, lags := range map[int][]Edges{4: {Lag(1)}, 9: {Lag(1)}, 12: {Lag(1), Lag(12)}, 20: {Lag(1)}} {
		t.Run(fmt.Sprint(spacing), func(t *testing.T) {
			rng, n := rand.New(rand.NewPCG(1, uint64(spacing))), (labels-1)*spacing+1
			truth := Sequence{X: fieldtest.RandomMatrix(rng, n, 1), Y: make([]float64, n)}
			asked, rest := Sequence{X: truth.X, Y: tabular.Missing(n)}, make([]float64, n)
			level, keep := rng.NormFloat64(), math.Exp(-0.2/float64(spacing))
			for i := range rest {
				level = keep*level + math.Sqrt(1-keep*keep)*rng.NormFloat64()
				rest[i] = level + 0.2*rng.NormFloat64()
				if truth.Y[i] = rest[i] + effect*truth.X.At(i, 0); i%spacing == 0 {
					asked.Y[i] = truth.Y[i]
				}
			}
			model, result := fitted(t, []Sequence{asked}, Config{Similarity: lags, Gates: 4, Penalty: Penalty{Theta: new(3.0)}})
			expect.Notes(t, result.Notes, fmt.Sprintf("usually %d edges apart", spacing))
			var ours, oracle float64
			for i, mean := range expect.Must(model.PredictGiven(asked))(t).Mean[:n-1] {
				before, along := i-i%spacing, float64(i%spacing)/float64(spacing)
				ours = math.Hypot(ours, truth.Y[i]-mean)
				oracle = math.Hypot(oracle, rest[i]-(1-along)*rest[before]-along*rest[before+spacing])
			}
			expect.Between(t, "the RMSE over the oracle's", ours/oracle, 0.9, 1.1)
			expect.Between(t, "coverage", coverage(t, []Sequence{truth}, []Sequence{asked}, model.PredictGiven), 0.85, 0.97)
		})
	}
}
