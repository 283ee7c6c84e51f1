package infer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph"
)

// Profile returns the likelihood-ratio interval of a node with one element: the values at which
// the other parameters can still bring the cost near enough to its minimum. It follows a skewed
// likelihood, and needs no standard error. On a side where the cost never rises enough, it gives
// the node's limit, which may be infinite. Each side takes about ten fits.
func (r *Result) Profile(ctx context.Context, n *graph.Node) (low, high float64, err error) {
	nan := math.NaN()
	rows, d, err := r.estimate("", n)
	switch {
	case err != nil:
		return nan, nan, err
	case len(rows) != 1:
		return nan, nan, fmt.Errorf("a profile is of one number, and the node has shape %v; use Index", n.Shape())
	case !r.Converged:
		return nan, nan, errors.New("the fit reached no minimum")
	case r.method == sandwichMethod:
		return nan, nan, errors.New("a profile trusts the model, as sandwich errors do not: ask the first result for it")
	case r.variance != 1:
		return nan, nan, errors.New("the residuals are too near rounding for a profile")
	case d.conditional[0] > 0:
		return nan, nan, errors.New("the node depends on random effects, which have no profile")
	}
	span := r.spans(n, []float64{rows[0].Value})[0]
	if span.constant {
		return rows[0].Value, rows[0].Value, nil
	}
	p := &profile{Result: r, ctx: ctx, node: n}
	origin, first, err := p.origin(rows[0], d)
	if p.stride = first; err == nil {
		low, err = p.end(origin, -first, span.low)
	}
	if err == nil {
		high, err = p.end(origin, first, span.high)
	}
	if err != nil {
		return nan, nan, err
	}
	return min(low, rows[0].Value), max(high, rows[0].Value), nil
}

// origin returns the station to start from, and the distance to try first. A value that has run
// off would feel no pull, so it is brought back to where it begins to matter.
func (p *profile) origin(e Estimate, d *linearised) (station, float64, error) {
	at, first := station{x: slices.Clone(p.point.x), value: e.Value}, p.quantile*e.StdErr
	var leading []int
	for _, f := range p.survey.faults {
		if f.kind == runaway {
			at.x[f.axis] = p.backFrom(f)
			if d.stdErr(0) == 0 || p.moves(f, d.slopes[0], d.stdErr(0)) {
				leading = append(leading, f.axis)
			}
		}
	}
	if leading != nil {
		gradient := make([]float64, len(at.x))
		_, value, slopes, err := p.evaluate(p.objective, at.x, gradient)
		if err != nil {
			return at, 0, err
		}
		at.value, first = value, 0
		for _, i := range leading { // over the distance in which the cost's rise grows e-fold
			first = max(first, 2*math.Abs(slopes[i]*slightRise/gradient[i]))
		}
	}
	if !(first > 0 && finite(first)) {
		first = max(math.Abs(e.Value), 1) / 2
	}
	return at, first, nil
}

const slightRise = 0.01

// backFrom returns the raw value at which a runaway has raised the cost slightly.
func (p *profile) backFrom(f fault) float64 {
	x, level, risen := slices.Clone(p.point.x), 0.0, math.Inf(1)
	for range 60 {
		distance := min(2*level+1, (level+risen)/2)
		x[f.axis] = p.point.x[f.axis] - f.side*distance
		switch cost, err := p.objective.Evaluate(x, nil); {
		case err != nil || cost > p.point.cost+2*slightRise:
			risen = distance
		case cost < p.point.cost+slightRise/2:
			level = distance
		default:
			return x[f.axis]
		}
	}
	return p.point.x[f.axis]
}

// end goes out in growing strides until the height passes the quantile, or the node can go no further.
func (p *profile) end(origin station, stride, limit float64) (float64, error) {
	const strides, level = 30, 1e-3
	inner, side := origin, math.Copysign(1, stride)
	for i := range strides {
		target := inner.value + stride
		if stride *= 3; side*(target-limit) >= 0 {
			target = limit + (inner.value-limit)/10
		}
		if target == inner.value {
			break
		}
		next, err := p.visit(inner, target, math.Abs(target-inner.value))
		switch left := math.Abs(limit - next.value); {
		case err != nil:
			return 0, err
		case next.height >= p.quantile:
			return p.crossing(inner, next)
		case left <= level*math.Abs(limit-origin.value) && finite(limit) && math.Abs(next.height-inner.height) < level:
			return limit, nil
		case next.stuck && left < 0.01*math.Abs(target-origin.value), next.stuck && i > strides/3 && !finite(limit):
			return limit, nil
		case next.stuck:
			return next.value, nil
		}
		inner = next
	}
	return limit, nil
}

// crossing closes in on the value at which the height is the quantile.
func (p *profile) crossing(inner, outer station) (float64, error) {
	const refinements, tolerance = 60, 1e-6
	span := math.Abs(outer.value - inner.value)
	for i := range refinements {
		share, width := (p.quantile-inner.height)/(outer.height-inner.height), outer.value-inner.value
		if (p.quantile-inner.height)*(outer.height-p.quantile) < tolerance || math.Abs(width) < tolerance*tolerance*span {
			return inner.value + share*width, nil
		}
		// Aiming a little past the crossing makes both ends move.
		if share += (0.5 - share) * 0.05; i%3 == 2 && outer.height-inner.height > 0.5 {
			share = 0.5
		}
		next, err := p.visit(inner, inner.value+share*width, math.Abs(width))
		switch {
		case err != nil:
			return 0, err
		case next.height >= p.quantile:
			outer = next
		default:
			inner = next
		}
	}
	return 0, fmt.Errorf("the profile is not smooth between %g and %g", inner.value, outer.value)
}
