package infer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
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
	p := &profile{Result: r, node: n, value: rows[0].Value, span: r.spans(n, []float64{rows[0].Value})[0], first: r.quantile * rows[0].StdErr}
	p.slopes, p.stdErr, p.cost = d.slopes[0], d.stdErr(0), r.objective
	if r.marginal != nil {
		p.cost = &barrier{objective: r.objective, strength: barrierStrengths[len(barrierStrengths)-1], start: r.point.x}
	}
	if p.span.constant {
		return p.value, p.value, nil
	}
	if !(p.first > 0) {
		p.first = max(math.Abs(p.value), 1) / 2
	}
	if low, err = p.end(ctx, -1, p.span.low); err == nil {
		high, err = p.end(ctx, 1, p.span.high)
	}
	if err != nil {
		return nan, nan, err
	}
	return low, high, nil
}

// A profile traces the least cost at each value of a node.
type profile struct {
	*Result
	node   *graph.Node
	value  float64
	span   span
	slopes []float64
	stdErr float64 // leaving the faults aside
	cost   optim.Objective
	first  float64 // the distance to try first
}

// A station is a point of a profile. Its height is the root of twice the rise in the cost, which
// is nearly linear in the value.
type station struct {
	x             []float64
	value, height float64
}

// end brackets the value on one side at which the height reaches the quantile, and then closes in.
func (p *profile) end(ctx context.Context, side, limit float64) (float64, error) {
	const expansions, refinements, tolerance = 30, 60, 1e-6
	inner, outer := station{x: p.point.x, value: p.value}, station{}
	if p.value == limit || p.runsTo(side, limit) {
		return limit, nil
	}
	for i, distance := 0, p.first; outer.x == nil; i, distance = i+1, distance*3 {
		target := p.value + side*distance
		if side*(target-limit) >= 0 {
			target = limit + (inner.value-limit)/10
		}
		if i == expansions || math.Abs(target-limit) < 1e-8*math.Abs(p.value-limit) || target == inner.value {
			return limit, nil
		}
		next, err := p.visit(ctx, inner, target, math.Abs(target-inner.value))
		switch {
		case err != nil:
			return 0, err
		case next.height >= p.quantile:
			outer = next
		case side*(next.value-inner.value) > 0:
			inner = next
		}
	}
	for i := range refinements {
		share := (p.quantile - inner.height) / (outer.height - inner.height)
		crossing := inner.value + share*(outer.value-inner.value)
		if (p.quantile-inner.height)*(outer.height-p.quantile) < tolerance || math.Abs(outer.value-inner.value) < tolerance*math.Abs(crossing-p.value) {
			return crossing, nil
		}
		// Aiming a little past the crossing makes both ends move.
		if share += (0.5 - share) * 0.05; i%3 == 2 && outer.height-inner.height > 0.5 {
			share = 0.5
		}
		next, err := p.visit(ctx, inner, inner.value+share*(outer.value-inner.value), math.Abs(outer.value-inner.value))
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

// runsTo reports whether a runaway carries the node to its limit on one side.
func (p *profile) runsTo(side, limit float64) bool {
	return slices.ContainsFunc(p.survey.faults, func(f fault) bool {
		if f.kind != runaway || !p.moves(f, p.slopes, p.stdErr) {
			return false
		}
		pace := side * f.side * p.slopes[f.axis]
		return pace > 0 && (math.Abs(limit-p.value) < 2*pace || !finite(limit) && !finite(p.limit(f)))
	})
}

// visit minimises the cost plus a spring that pulls the node to a target, much stiffer than the
// cost is over some width. Wherever the node ends, the other parameters are at their best for that
// value, so the point lies on the profile. The spring's anchor is moved until it ends near the target.
func (p *profile) visit(ctx context.Context, from station, target, width float64) (station, error) {
	at := station{x: slices.Clone(from.x)}
	for _, f := range p.survey.faults {
		if f.kind == runaway && from.height == 0 { // so far out, no pull would be felt
			at.x[f.axis] = p.backFrom(f)
		}
	}
	stiffness, anchor := 400/(width*math.Max(width, math.Min(math.Abs(target-p.value), p.first))), target
	var failure error
	for range 8 {
		pulled := optim.Func(at.x, func(x, gradient []float64) float64 {
			cost, value, slopes, err := p.evaluate(x, gradient)
			if err != nil {
				if !errors.Is(err, optim.ErrNotFinite) {
					failure = err
				}
				return math.NaN()
			}
			floats.AddScaled(gradient, stiffness*(value-anchor), slopes)
			return 1 + cost - p.point.cost + stiffness/2*(value-anchor)*(value-anchor)
		})
		result, err := optim.Minimize(ctx, pulled, nil, nil)
		if err := errors.Join(failure, context.Cause(ctx), err); err != nil {
			return at, err
		}
		if result.Status == optim.IterationLimit {
			return at, fmt.Errorf("the fit with the node held at %g does not converge", target)
		}
		_, value, _, err := p.evaluate(at.x, nil)
		cost, failure := p.objective.Evaluate(at.x, nil)
		if err := errors.Join(err, failure); err != nil {
			return at, err
		}
		if cost < p.point.cost-0.01 {
			return at, fmt.Errorf("the estimate is only a local minimum: the cost is lower by %.3g where the node is %g", p.point.cost-cost, value)
		}
		at.value, at.height = value, math.Sqrt(2*max(cost-p.point.cost, 0))
		if math.Abs(value-target) < 0.01*width {
			break
		}
		anchor, stiffness = target+(anchor-value)/4, 4*stiffness
	}
	return at, nil
}

// backFrom returns the raw value at which a runaway begins to matter to the cost.
func (p *profile) backFrom(f fault) float64 {
	x := slices.Clone(p.point.x)
	step := max(math.Abs(x[f.axis])/32, 0.5)
	for range 200 {
		x[f.axis] -= f.side * step
		if cost, err := p.objective.Evaluate(x, nil); err != nil || cost > p.point.cost+0.01 {
			break
		}
	}
	return x[f.axis] + f.side*step
}

// evaluate returns the cost and the node's value, and given room for the cost's gradient, the node's too.
func (p *profile) evaluate(x, gradient []float64) (cost, value float64, slopes []float64, err error) {
	if cost, err = p.cost.Evaluate(x, gradient); err != nil {
		return 0, 0, nil, err
	}
	whole := x
	if p.marginal != nil {
		whole = p.marginal.mode
	}
	at, err := p.joint.EvalAt(p.node, whole)
	if err != nil {
		return 0, 0, nil, err
	}
	jacobian, err := p.joint.Jacobian(p.node, whole)
	if err != nil {
		return 0, 0, nil, err
	}
	if slopes = jacobian.RawRowView(0); p.marginal != nil {
		slopes = pick(slopes, p.marginal.places)
	}
	return cost, at.Float(), slopes, nil
}
