package nssm

import (
	"context"
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/optim"
)

// A phase is a stretch of iterations with the same things held.
type phase struct {
	from, to   int
	hold       Group
	holdStates bool
	// floor is under the observation noise. The process noise is multiplied by tighten as the phase begins.
	floor, tighten float64
}

type phases []phase

func (p phases) at(iteration int) phase {
	return p[slices.IndexFunc(p, func(one phase) bool { return iteration < one.to })]
}

// A trainer minimises one trial's cost in legs. The optimiser starts afresh with each leg, so between two
// the parameters are all that a checkpoint needs.
type trainer struct {
	*task
	phases  phases
	fit     trial
	threads int

	objective *graph.Objective
	compiled  phase
}

// enter compiles the cost of a phase.
func (r *trainer) enter(p phase) (err error) {
	weights := r.fit.weights
	if r.fit.Iterations == p.from && p.tighten > 0 {
		if err := scaleSD(weights.vm, p.tighten); err != nil {
			return err
		}
	}
	weights.NoiseFloor = p.floor
	(r.Hold | p.hold).freeze(weights)
	r.fit.states.Params().Unfreeze()
	if p.holdStates {
		r.fit.states.Mean.Freeze()
	}
	r.objective, r.compiled = nil, p // the last phase's buffers go first
	if r.objective, err = weights.objective(r.level, r.fit.states); err == nil {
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

// leg trains up to the given iteration, or to the end of the phase. It reports whether it got there before ctx ended.
func (r *trainer) leg(ctx context.Context, until int, report func(cost float64)) (whole bool, err error) {
	if p := r.phases.at(r.fit.Iterations); p != r.compiled {
		if err := r.enter(p); err != nil {
			return false, err
		}
	}
	until = min(until, r.compiled.to)
	result, err := optim.Minimize(ctx, r.objective, &optim.LBFGS{MaxStep: 2}, &optim.Settings{
		Iterations: until - r.fit.Iterations, Threads: r.threads, SkipCurvature: true,
		Callback: func(p optim.Progress) error {
			r.fit.curve = append(r.fit.curve, p.Cost)
			report(p.Cost)
			return nil
		},
	})
	if err != nil {
		return false, err
	}
	r.fit.Cost = result.Cost
	if ctx.Err() != nil {
		r.fit.Iterations += result.Iterations
		return false, nil //nolint:nilerr // A cancelled fit still serves.
	}
	r.fit.Iterations = until
	return true, nil
}
