package score

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/models/ccnf/internal/fieldtest"
	"github.com/seawhip/seawhip/models/internal/expect"
)

func TestRidgeApproachesLeastSquares(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	x, y := fieldtest.RandomMatrix(rng, 500, 4), make([]float64, 500)
	for i := range y {
		x.Set(i, 3, 1)
		y[i] = 7 + 2*x.At(i, 0) - x.At(i, 1) + 0.1*rng.NormFloat64()
	}
	var weights, want mat.VecDense
	expect.NoError(t, weights.SolveVec(x, mat.NewVecDense(500, y)))
	want.MulVec(x, &weights)
	features := graph.NewArray(x.RawMatrix().Data, 500, 4)
	held := expect.Must(FitRidge(features, y))(t).HoldOut(features, y, nil, 0.9)
	expect.Near(t, "mean", held.Mean, want.RawVector().Data, 1e-3)
	expect.Between(t, "sd", held.SD[0], 0.09, 0.11)
}
