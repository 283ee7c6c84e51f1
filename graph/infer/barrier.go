package infer

import (
	"math"

	"github.com/seawhip/seawhip/optim"
)

// A barrier adds to a cost a steady push away from each bound.
//
// Near a bound a raw value has almost no slope, so a search that strays there stays, whether
// or not the minimum is there. A variance at 0 also frees its correlations to go wrong, and makes
// a marginal cost noisy. With a push that is eased by stages, as in an interior-point method, a
// value gets to its bound only if it belongs there, and no nearer than it needs to.
type barrier struct {
	objective
	strength float64
	start    []float64
	last     []float64 // where the stage before ended, or nil
}

// barrierStrengths end with about the cost that is given up for staying off a bound.
var barrierStrengths = []float64{0.3, 1e-2, 1e-4, 1e-6}

// Evaluate implements [optim.Objective].
func (b *barrier) Evaluate(x, gradient []float64) (float64, error) {
	// With one bound, the push fades so far from the start, in case the cost never pushes back.
	const reach = 20
	// A stage moves a value by less than this, so a wall there only stops a leap into the noise.
	const stride = 5
	cost, err := b.objective.Evaluate(x, gradient)
	if err != nil {
		return cost, err
	}
	for i, v := range x {
		push := func(side, from float64) {
			depth := side * (v - from)
			cost += b.strength * (max(depth, 0) + math.Log1p(math.Exp(-math.Abs(depth))))
			past := 0.0
			if b.last != nil {
				past = max(depth-max(side*(b.last[i]-from), 0)-stride, 0)
			}
			cost += past * past / 2
			if gradient != nil {
				gradient[i] += side * (b.strength/(1+math.Exp(-depth)) + past)
			}
		}
		switch low, high := b.Bounds(i); {
		case finite(low) && finite(high):
			push(-1, 0)
			push(1, 0)
		case finite(low):
			push(-1, b.start[i]+reach)
		case finite(high):
			push(1, b.start[i]-reach)
		}
	}
	return cost, nil
}

func hasBounds(o optim.Constrained, dim int) bool {
	for i := range dim {
		if low, high := o.Bounds(i); finite(low) || finite(high) {
			return true
		}
	}
	return false
}
