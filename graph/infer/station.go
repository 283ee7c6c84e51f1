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

// A profile traces the least cost at each value of a node.
type profile struct {
	*Result
	ctx    context.Context
	node   *graph.Node
	stride float64 // the first
}

// A station is a point of a profile. Its height is the root of twice the rise in the cost, which
// is nearly linear in the value.
type station struct {
	x             []float64
	value, height float64
	stuck         bool // the node is at the end of its range
}

// visit minimises the cost plus a spring that pulls the node to a target, much stiffer than the
// cost should be over some width. Wherever the node ends, the other parameters are at their best
// for that value, so the point lies on the profile. The spring is tightened until that is near the target.
func (p *profile) visit(from station, target, width float64) (station, error) {
	const rounds, near = 50, 0.01
	at, anchor, lastGain := station{x: slices.Clone(from.x), value: from.value}, target, 0.0
	stiffness := 400 / (width * max(width, min(p.stride, 1000*width)))
	for round := range rounds {
		previous := at.value
		if err := p.pull(&at, stiffness, anchor); err != nil {
			return at, err
		}
		gain := math.Abs(at.value - previous)
		switch short := (target - at.value) * math.Copysign(1, target-from.value); {
		case math.Abs(short) < near*width, short > 0 && at.height >= p.quantile:
			return at, nil
		case round > 2 && gain <= lastGain && gain < near*near*width:
			at.stuck = true
			return at, nil
		}
		anchor, stiffness, lastGain = target+(anchor-at.value)/4, 4*stiffness, gain
	}
	return at, fmt.Errorf("the node cannot be held at %g", target)
}

func (p *profile) pull(at *station, stiffness, anchor float64) error {
	base, failure := optim.Objective(p.objective), error(nil)
	if p.marginal != nil {
		base = &barrier{objective: p.objective, strength: 1e-4, start: p.point.x, last: slices.Clone(at.x)}
	}
	pulled := optim.Func(at.x, func(x, gradient []float64) float64 {
		cost, value, slopes, err := p.evaluate(base, x, gradient)
		if err != nil {
			if !errors.Is(err, optim.ErrNotFinite) {
				failure = err
			}
			return math.NaN()
		}
		floats.AddScaled(gradient, stiffness*(value-anchor), slopes)
		return 1 + cost - p.point.cost + stiffness/2*(value-anchor)*(value-anchor)
	})
	result, err := optim.Minimize(p.ctx, pulled, nil, nil)
	if err := errors.Join(failure, context.Cause(p.ctx), err); err != nil {
		return err
	}
	cost, value, _, err := p.evaluate(p.objective, at.x, nil)
	switch {
	case err != nil:
		return err
	case result.Status == optim.IterationLimit:
		return fmt.Errorf("the fit with the node held near %g does not converge", anchor)
	case cost < p.point.cost-slightRise:
		return fmt.Errorf("the estimate is only a local minimum: the cost is lower by %.3g where the node is %g", p.point.cost-cost, value)
	}
	at.value, at.height = value, math.Sqrt(2*max(cost-p.point.cost, 0))
	return nil
}

// evaluate returns a cost, and the node's value and slopes.
func (p *profile) evaluate(o optim.Objective, x, gradient []float64) (cost, value float64, slopes []float64, err error) {
	if cost, err = o.Evaluate(x, gradient); err != nil {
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
