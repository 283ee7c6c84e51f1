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
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Ridge is the baseline of a cross-validation: linear regression on
// standardised features, with the penalty that generalised cross-validation
// prefers (Golub, Heath and Wahba 1979).
type Ridge struct {
	scaling  field.FeatureScaling
	weights  []float64
	mean, sd float64
}

// FitRidge fits the rows of x that have a label. A missing feature counts as its mean.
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
	for i, v := range values {
		if math.IsNaN(v) {
			values[i] = 0
		}
	}
	floats.AddConst(-r.mean, labels)
	unit := floats.Norm(labels, math.Inf(1))
	floats.Scale(1/unit, labels)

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
		along.SetVec(j, unit*along.AtVec(j)*s/(s*s+bestLambda))
	}
	r.weights, r.sd = make([]float64, width), unit*math.Sqrt(best)
	mat.NewVecDense(width, r.weights).MulVec(&v, &along)
	return r, nil
}

// HoldOut predicts the rows of x, and scores the labels y that are not among those given, which may be nil.
func (r *Ridge) HoldOut(x *graph.Array, y, given []float64, level tabular.Level) *HeldOut {
	p, logLikelihood := &field.Prediction{}, 0.0
	for i, label := range y {
		mean := r.mean
		for j, weight := range r.weights {
			if v := x.At(i, j); !math.IsNaN(v) {
				mean += weight * ((v - r.scaling.Centre[j]) * r.scaling.Factor[j])
			}
		}
		p.Mean, p.SD = append(p.Mean, mean), append(p.SD, r.sd)
		if !math.IsNaN(label) && (given == nil || math.IsNaN(given[i])) {
			logLikelihood += distuv.UnitNormal.LogProb((label-mean)/r.sd) - math.Log(r.sd)
		}
	}
	return &HeldOut{p.Estimate("", level), logLikelihood}
}
