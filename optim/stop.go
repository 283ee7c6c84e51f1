package optim

import (
	"cmp"
	"errors"
	"math"
)

// errStuck is a step that calls for a survey.
var errStuck = errors.New("the method finds no lower cost")

// lullLength is the number of iterations over which the cost must stay level.
const lullLength = 10

// A lull is the latest stretch of iterations with nearly one cost.
type lull struct {
	cost   float64 // where it began
	length int
}

func (p *lull) extend(cost, tolerance float64) {
	if p.change(cost) <= tolerance {
		p.length++
	} else {
		*p = lull{cost: cost}
	}
}

func (p *lull) change(cost float64) float64 {
	if cost == p.cost {
		return 0
	}
	return math.Abs(cost-p.cost) / max(math.Abs(cost), math.Abs(p.cost))
}

func (r *run) gradientTolerance() float64 {
	return cmp.Or(r.settings.GradientTolerance, defaultGradientTolerance*min(1, r.firstNorm))
}

func (r *run) costTolerance() float64 {
	return cmp.Or(r.settings.CostTolerance, defaultCostTolerance)
}

// met returns the convergence that the tolerances alone would grant, if any.
func (r *run) met() *ending {
	if r.batches != nil {
		return nil
	}
	if tolerance := r.gradientTolerance(); r.at.norm <= tolerance {
		return &ending{status: GradientConverged, value: r.at.norm, threshold: tolerance}
	}
	if change := r.lull.change(r.at.cost); r.lull.length >= lullLength && change <= r.costTolerance() {
		return &ending{status: CostConverged, value: change, threshold: r.costTolerance()}
	}
	return nil
}

// granted ends a run on its tolerances alone.
func (r *run) granted(converged *ending) error {
	if r.settings.SkipCurvature {
		return converged
	}
	return r.unlessAtBound(converged)
}

// finished returns the ending that is due between two iterations, if any. The
// tests that depend on the state alone come first, so that they give the same
// answer after a resumption.
func (r *run) finished() error {
	if r.reviewed() && r.iteration > 0 && r.reviews.confirmed == r.iteration {
		return r.converged(&r.reviews)
	}
	rough := r.settings.GradientTolerance > defaultGradientTolerance && r.at.norm <= r.settings.GradientTolerance
	if rough || !r.reviewed() {
		if converged := r.met(); converged != nil {
			return r.granted(converged)
		}
	}
	return cmp.Or(
		reached(EarlyStopped, r.sinceImproved, r.settings.EarlyStopping.patience()),
		reached(IterationLimit, r.iteration, r.iterationLimit()),
		reached(EpochLimit, r.epoch(), r.settings.Epochs),
		r.interrupted(),
	)
}

func (r *run) iterationLimit() int {
	s := &r.settings
	if s.Evaluations == 0 && s.Epochs == 0 && s.TimeLimit == 0 {
		return cmp.Or(s.Iterations, defaultIterations)
	}
	return s.Iterations
}

func reached(status Status, count, limit int) error {
	if limit > 0 && count >= limit {
		return &ending{status: status, value: float64(count), threshold: float64(limit)}
	}
	return nil
}

// stuck deals with a line search that found nothing. With no survey to tell, that is
// convergence if the fall that the gradient promised was too small to matter.
func (r *run) stuck(promised float64) error {
	if r.reviewed() {
		return errStuck
	}
	if change := promised / math.Abs(r.at.cost); change <= r.costTolerance() {
		return r.granted(&ending{status: CostConverged, value: change, threshold: r.costTolerance()})
	}
	return r.stalled()
}

func (r *run) stalled() error {
	return &ending{status: Stalled, value: r.at.norm, threshold: max(0, r.gradientTolerance())}
}
