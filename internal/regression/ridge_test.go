package regression

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestRidgeMatchesAugmentedLeastSquares(t *testing.T) {
	const rows, penalty = 300, 2.0
	rng, r := rand.New(rand.NewPCG(1, 1)), New(3, 1)
	// The oracle lacks the middle feature, and has a further row for each penalty.
	x, y := mat.NewDense(rows+2, 2, nil), mat.NewVecDense(rows+2, nil)
	for i := range rows {
		features, target := r.Next()
		features[0], features[1], features[2] = rng.NormFloat64(), 1e20*rng.NormFloat64(), 1
		target[0] = 2*features[0] + features[1]/1e20 - 1
		x.SetRow(i, []float64{features[0], features[2]})
		y.SetVec(i, target[0])
	}
	x.Set(rows, 0, math.Sqrt(penalty))
	x.Set(rows+1, 1, math.Sqrt(penalty))
	var want, miss mat.VecDense
	weights, residual, err := r.Solve(func(j int) float64 { return []float64{penalty, Dropped, penalty}[j] })
	if err := errors.Join(err, want.SolveVec(x, y)); err != nil {
		t.Fatal(err)
	}
	miss.MulVec(x, &want)
	miss.SubVec(&miss, y)
	meanSquare := math.Pow(mat.Norm(miss.SliceVec(0, rows), 2), 2) / rows
	if !floats.EqualApprox(append(weights.Data, residual...), []float64{want.AtVec(0), 0, want.AtVec(1), meanSquare}, 1e-12) {
		t.Errorf("got %v and %v, want %v and %v", weights.Data, residual, want.RawVector().Data, meanSquare)
	}
}
