package search

import (
	"context"
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
	"github.com/seawhip/seawhip/optim"
)

// A phase is a run of iterations with the same things held.
type phase struct {
	from, to   int
	hold       variational.Group
	holdStates bool
	// floor is under the observation noise. The process noise is multiplied by tighten as the phase begins.
	floor, tighten float64
}

type phases []phase

func (p phases) at(iteration int) phase {
	return p[slices.IndexFunc(p, func(one phase) bool { return iteration < one.to })]
}

// A trainer minimises one trial's cost. The optimiser restarts now and then, and at those points
// the parameters are all that a checkpoint needs.
type trainer struct {
	*task
	phases  phases
	trial   Trial
	threads int

	objective *graph.Objective
	compiled  phase
}

// enter compiles the cost of a phase.
func (r *trainer) enter(p phase) (err error) {
	posterior, states := r.trial.Posterior, r.trial.States
	if r.trial.Iterations == p.from && p.tighten > 0 {
		if err := scaleSD(posterior.ProcessLogSD, p.tighten); err != nil {
			return err
		}
	}
	posterior.NoiseFloor = p.floor
	posterior.Hold(r.Hold | p.hold)
	states.Params().Unfreeze()
	if p.holdStates {
		states.Mean.Freeze()
	}
	r.objective, r.compiled = nil, p // the last phase's buffers go first
	if r.objective, err = posterior.Objective(r.level, states); err == nil {
		r.objective.SetThreads(r.threads)
	}
	return err
}

// scaleSD multiplies the standard deviations whose logarithms are given.
func scaleSD(logSD *layers.Gaussian, factor float64) error {
	means := logSD.Means()
	kernel.Affine(means, means, 1, math.Log(factor))
	return logSD.Mean.Set(graph.Vector(means))
}

// minimise trains up to the given iteration, or to the end of the phase. If ctx ends first, it returns that error.
func (r *trainer) minimise(ctx context.Context, until int, report func(cost float64)) error {
	if p := r.phases.at(r.trial.Iterations); p != r.compiled {
		if err := r.enter(p); err != nil {
			return err
		}
	}
	until = min(until, r.compiled.to)
	result, err := optim.Minimize(ctx, r.objective, &optim.LBFGS{MaxStep: longestStep}, &optim.Settings{
		Iterations: until - r.trial.Iterations, Threads: r.threads, SkipCurvature: true,
		Callback: func(p optim.Progress) error {
			r.trial.Curve = append(r.trial.Curve, p.Cost)
			report(p.Cost)
			return nil
		},
	})
	if err != nil {
		return err
	}
	r.trial.Cost = result.Cost
	if err := ctx.Err(); err != nil {
		r.trial.Iterations += result.Iterations
		return err
	}
	r.trial.Iterations = until
	return nil
}
