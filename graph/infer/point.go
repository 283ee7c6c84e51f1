package infer

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/optim"
)

// An objective is a compiled cost or a [Marginal].
type objective interface {
	optim.Objective
	optim.Constrained
}

// A point is a place where a cost is examined. The cost is in units of log likelihood, so
// that it rises by ½ over one standard error.
type point struct {
	ctx         context.Context
	objective   objective
	x, gradient []float64
	cost        float64

	// times writes the product of the curvature with a vector, and bend measures stepᵀ H step
	// over the length of a step.
	times func(dst, v []float64) error
	bend  func(step []float64) float64
	// flat is the least curvature that can be told from zero, relative to those of the axes, and
	// blur the error in a direction that is found to be flat.
	flat, blur float64

	err error // the first that is no matter of a bad point
}

func newPoint(ctx context.Context, o objective, x []float64) (*point, error) {
	p := &point{ctx: ctx, objective: o, x: x, gradient: make([]float64, len(x)), flat: 2e-15, blur: 1e-7}
	p.times, p.bend = p.differences, p.secant
	if curved, ok := o.(interface {
		HessianVector(dst, x, v []float64) error
	}); ok {
		p.times = func(dst, v []float64) error { return curved.HessianVector(dst, x, v) }
	} else {
		p.flat, p.blur = 1e-12, 1e-4
	}
	var err error
	p.cost, err = o.Evaluate(x, p.gradient)
	return p, err
}

func (p *point) bounded(i int) bool {
	low, high := p.objective.Bounds(i)
	return finite(low) || finite(high)
}

// nearsBound reports whether a raw value goes towards its nearer bound on some side.
func (p *point) nearsBound(i int, side float64) bool {
	behind, ahead := p.objective.Bounds(i)
	if side < 0 {
		behind, ahead = ahead, behind
	}
	return finite(ahead) && (!finite(behind) || side*p.x[i] > 0)
}

// reach returns the largest move that a step makes in a raw value with a bound.
func (p *point) reach(step []float64) (most float64) {
	for i, d := range step {
		if math.Abs(d) > most && p.bounded(i) {
			most = math.Abs(d)
		}
	}
	return most
}

// at returns the cost some way along a direction, or NaN, and the gradient if that is not nil.
func (p *point) at(length float64, direction, gradient []float64) float64 {
	if p.err == nil {
		p.err = context.Cause(p.ctx)
	}
	if p.err != nil {
		return math.NaN()
	}
	cost, err := p.objective.Evaluate(floats.AddScaledTo(slices.Clone(p.x), p.x, length, direction), gradient)
	if err != nil {
		if cost = math.NaN(); !errors.Is(err, optim.ErrNotFinite) {
			p.err = err
		}
	}
	return cost
}

func (p *point) secant(step []float64) float64 {
	gradient := make([]float64, len(step))
	if math.IsNaN(p.at(1, step, gradient)) {
		return math.NaN()
	}
	floats.Sub(gradient, p.gradient)
	return floats.Dot(gradient, step)
}

// differences multiplies by the Hessian through central differences of the exact gradient,
// over about a thousandth of a standard error. It gives zeros if no such step has a value.
func (p *point) differences(dst, v []float64) error {
	const tries, wanted = 8, 1e-3
	ahead, behind, longest := make([]float64, len(v)), make([]float64, len(v)), 0.5/p.reach(v)
	clear(dst)
	for try, length := 0, min(wanted, longest); try < tries; try++ {
		if math.IsNaN(p.at(length, v, ahead)) || math.IsNaN(p.at(-length, v, behind)) {
			length /= 100
			longest = 10 * length
			continue
		}
		floats.ScaleTo(dst, 0.5/length, floats.SubTo(dst, ahead, behind))
		ratio := wanted / (length * math.Sqrt(math.Abs(floats.Dot(dst, v))))
		if ratio > 0.3 && (ratio < 3 || length == longest) {
			break
		}
		length = min(length*min(max(ratio, 1e-3), 1e3), longest)
	}
	return p.err
}
