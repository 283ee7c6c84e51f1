package optim

import (
	"cmp"
	"math"
	"time"
)

// plateauLength is the number of iterations over which the cost must stay level.
const plateauLength = 10

// A plateau is the latest stretch of iterations with nearly one cost.
type plateau struct {
	cost   float64 // where it began
	length int
}

func (p *plateau) extend(cost, tolerance float64) {
	if p.change(cost) <= tolerance {
		p.length++
	} else {
		*p = plateau{cost: cost}
	}
}

func (p *plateau) change(cost float64) float64 {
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

// finished returns the ending that is due between two iterations, if any. The
// tests that depend on the state alone come first, so that they give the same
// answer after a resumption.
func (r *run) finished() error {
	if r.batches == nil {
		if tolerance := r.gradientTolerance(); r.at.norm <= tolerance {
			return &ending{GradientConverged, r.at.norm, tolerance}
		}
		if change := r.plateau.change(r.at.cost); r.plateau.length >= plateauLength && change <= r.costTolerance() {
			return &ending{CostConverged, change, r.costTolerance()}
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

// interrupted returns the ending that forbids another evaluation, if any.
func (r *run) interrupted() error {
	if r.ctx.Err() != nil {
		return &ending{status: Cancelled}
	}
	if limit := r.settings.TimeLimit; limit > 0 {
		if elapsed := time.Since(r.began); elapsed >= limit {
			return &ending{TimeLimit, elapsed.Seconds(), limit.Seconds()}
		}
	}
	return reached(EvaluationLimit, r.evaluations+r.trials, r.settings.Evaluations)
}

func reached(status Status, count, limit int) error {
	if limit > 0 && count >= limit {
		return &ending{status, float64(count), float64(limit)}
	}
	return nil
}

// stalled returns the ending for a line search that found nothing. That is
// convergence if the fall that the gradient promised was too small to matter.
func (r *run) stalled(promised float64) error {
	if change := promised / math.Abs(r.at.cost); change <= r.costTolerance() {
		return &ending{CostConverged, change, r.costTolerance()}
	}
	return &ending{Stalled, r.at.norm, max(0, r.gradientTolerance())}
}
