package heldout

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/regression"
)

// Stack returns the weights under which the average of some forecasts has the lowest held-out error, held near a prior by their
// relative entropy. Each lead counts by its relative error, so that the far ones, where all fits err alike, do not drown the
// near ones. The more independent errors a lead has, the further it may move the weights.
func (v *Validation) Stack(list []Forecasts, prior []float64) []float64 {
	n, cells := len(list), len(v.origins)*v.X.Cols
	// For each lead, the products of their errors, and the number of its values.
	products, counts := make([]dense.Matrix, len(v.leads)), make([]float64, len(v.leads))
	evidence, errors := make([]float64, len(v.leads)), make([]float64, n)
	for j, f := range list {
		errors[j] = v.RMSE(f.Mean)
	}
	for l := range v.leads {
		r := regression.New(n, 0)
		for i := l * cells; i < (l+1)*cells; i++ {
			if x := v.truth.Data[i]; !math.IsNaN(x) {
				misses, _ := r.Next()
				for j, f := range list {
					misses[j] = x - f.Mean.Data[i]
				}
			}
		}
		products[l], counts[l] = r.Moments(), float64(r.Rows())
		evidence[l] = counts[l] * min(v.independent(list, errors, l, counts[l]), v.policy.StackingTrust*math.Pow(float64(v.Values), 0.25))
	}
	floats.Scale(1/floats.Sum(counts), evidence)
	prior = v.withoutOutclassed(prior, products, evidence)

	// Each sweep moves the log weights a little towards log prior − the loss's gradient, which is where the two balance.
	const sweeps, rate, steepest = 2000, 0.01, 50
	logs, weights, slope, pull := make([]float64, n), slices.Clone(prior), make([]float64, n), make([]float64, n)
	floats.Scale(1/floats.Sum(weights), weights)
	for range sweeps {
		clear(slope)
		for l, product := range products {
			product.Apply(pull, weights)
			if loss := dense.Dot(weights, pull); loss > 0 {
				dense.AddScaled(slope, evidence[l]/loss, pull)
			}
		}
		for j := range logs {
			logs[j] -= rate * (logs[j] + min(max(slope[j], -steepest), steepest))
			weights[j] = prior[j] * math.Exp(logs[j])
		}
		floats.Scale(1/floats.Sum(weights), weights)
	}
	return weights
}

// withoutOutclassed gives no prior weight to a fit that is far less likely than the best. A little of a poor fit hardly raises
// the average's error, so the prior alone would keep some of each, and together they would blur a good one.
func (v *Validation) withoutOutclassed(prior []float64, products []dense.Matrix, evidence []float64) []float64 {
	prior, costs := slices.Clone(prior), make([]float64, len(prior))
	for l, product := range products {
		for j := 0; j < len(costs) && evidence[l] > 0; j++ {
			costs[j] += evidence[l] * math.Log(max(product.At(j, j), math.SmallestNonzeroFloat64)) / 2
		}
	}
	for j, cost := range costs {
		if cost > floats.Min(costs)+v.policy.Outclassed {
			prior[j] = 0
		}
	}
	return prior
}

// independent is the number of independent errors that a lead's are worth, by their correlation from one origin to the next.
// Far ahead on a short series that is about one: any fit may be right there by luck.
func (v *Validation) independent(list []Forecasts, errors []float64, l int, count float64) float64 {
	width := v.X.Cols
	cells := len(v.origins) * width
	var squares, changes float64
	for j, f := range list {
		miss := func(i int) float64 { return v.truth.Data[i] - f.Mean.Data[i] }
		for i := l*cells + width; i < (l+1)*cells; i++ {
			if now, before := miss(i), miss(i-width); !math.IsNaN(now + before) {
				squares, changes = squares+square((now+before)/errors[j]), changes+square((now-before)/errors[j])
			}
		}
	}
	if !(changes < squares) {
		return count
	}
	return max(count*changes/squares, 1) // the ratio is (1 − ρ) / (1 + ρ)
}
