package score

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
)

// Ridge is the baseline of a cross-validation: linear regression on
// standardised features, with the penalty that generalised cross-validation
// prefers (Golub, Heath and Wahba 1979).
type Ridge struct {
	scaling  field.FeatureScaling
	weights  []float64
	mean, sd float64
}

// FitRidge fits the rows of x that have a label.
func FitRidge(x *graph.Array, y []float64) (*Ridge, error) {
	_, width := x.Dims()
	var values, labels []float64
	for i, label := range y {
		if !math.IsNaN(label) {
			values, labels = append(values, x.Data()[i*width:][:width]...), append(labels, label)
		}
	}
	known, n := graph.NewArray(values, len(labels), width), float64(len(labels))
	r := &Ridge{scaling: field.NewFeatureScaling(known, false), mean: stat.Mean(labels, nil)}
	r.scaling.Apply(known)
	floats.AddConst(-r.mean, labels)

	var svd mat.SVD
	if !svd.Factorize(known.Dense(), mat.SVDThin) {
		return nil, errors.New("ridge regression: the features' singular values did not converge")
	}
	var u, v mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	var along, outside mat.VecDense // the labels in the basis u, and what that leaves of them
	along.MulVec(u.T(), mat.NewVecDense(len(labels), labels))
	outside.MulVec(&u, &along)
	unexplained := math.Pow(floats.Distance(labels, outside.RawVector().Data, 2), 2)

	singular, best, bestLambda := svd.Values(nil), math.Inf(1), n
	for lambda := 1e-8 * n; lambda < 1e3*n; lambda *= 2 {
		squares, freedom := unexplained, n-1
		for j, s := range singular {
			kept := s * s / (s*s + lambda)
			squares, freedom = squares+math.Pow((1-kept)*along.AtVec(j), 2), freedom-kept
		}
		if score := n * squares / (freedom * freedom); score < best {
			best, bestLambda = score, lambda
		}
	}
	for j, s := range singular {
		along.SetVec(j, along.AtVec(j)*s/(s*s+bestLambda))
	}
	r.weights, r.sd = make([]float64, width), math.Sqrt(best)
	mat.NewVecDense(width, r.weights).MulVec(&v, &along)
	return r, nil
}

// HoldOut is [field.Query.HoldOut] for the rows of x.
func (r *Ridge) HoldOut(x *graph.Array, y, given []float64) *field.HeldOut {
	h := &field.HeldOut{}
	for i, label := range y {
		normal := distuv.Normal{Mu: r.mean, Sigma: r.sd}
		for j, weight := range r.weights {
			normal.Mu += weight * (x.At(i, j) - r.scaling.Centre[j]) * r.scaling.Factor[j]
		}
		h.Mean, h.SD = append(h.Mean, normal.Mu), append(h.SD, r.sd)
		if !math.IsNaN(label) && (given == nil || math.IsNaN(given[i])) {
			h.LogLikelihood += normal.LogProb(label)
		}
	}
	return h
}
