package ccnf

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/fieldtest"
	"github.com/seawhip/seawhip/models/internal/expect"
)

// unitFeatures leaves two features as they are.
var unitFeatures = field.Features{Scaling: field.FeatureScaling{Centre: []float64{0, 0}, Factor: []float64{1, 1}}}

var chainLags = []Edges{Lag(1), Lag(2)}

// chains samples sequences of unequal length from fieldtest.KnownChain.
func chains(seed uint64, count int) (sequences []Sequence) {
	rng := rand.New(rand.NewPCG(seed, 7))
	for i := range count {
		n := 12 + i%7
		x := fieldtest.RandomMatrix(rng, n, 2)
		sequences = append(sequences, Sequence{X: x, Y: fieldtest.NewDense(fieldtest.KnownChain, x, 0, [][]Edge{fieldtest.ChainEdges(n, 1), fieldtest.ChainEdges(n, 2)}).Draw(rng)})
	}
	return sequences
}

func fitted(t *testing.T, sequences []Sequence, config Config) (*Model, *Result) {
	t.Helper()
	model, result, err := Fit(t.Context(), sequences, config)
	expect.NoError(t, err)
	return model, result
}

func hideSome(rng *rand.Rand, sequences []Sequence, share float64) []Sequence {
	sequences = slices.Clone(sequences)
	for q := range sequences {
		sequences[q].Y = fieldtest.HideSome(rng, sequences[q].Y, share)
	}
	return sequences
}
