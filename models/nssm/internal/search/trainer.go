package search

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/fit"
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
	// ahead, if not 0, is the steps whose error is minimised in place of the variational cost.
	ahead int
}

// forError returns the phase of a trial with some held-out error. One that forecasts better than the floor would only lose
// by it: its system is nearly free of noise, so its own runs can be fitted to the data.
func (p phase) forError(best *Snapshot) phase {
	if p.tighten > 0 && best != nil && best.Error < p.floor {
		return phase{from: p.from, to: p.to, floor: noiseFloor, ahead: stepsAhead}
	}
	return p
}

type phases []phase

func (p phases) at(iteration int) phase {
	return p[slices.IndexFunc(p, func(one phase) bool { return iteration < one.to })]
}

// A crew shares the cores among the fits of a round. Those of a fit that has finished go to the others.
type crew struct {
	cores      *fit.Cores
	unfinished atomic.Int64
}

func newCrew(cores *fit.Cores, fits int) *crew {
	c := &crew{cores: cores}
	c.unfinished.Store(int64(fits))
	return c
}

// threads rounds up, since a thread that finds no core gives way.
func (c *crew) threads() int {
	each, all := c.cores.Threads(int(c.unfinished.Load())), c.cores.Threads(1)
	sideBySide := min(all/each, max(int(c.unfinished.Load()), 1))
	return (all + sideBySide - 1) / sideBySide
}

// A trainer minimises one trial's cost. The optimiser restarts now and then, and at those points
// the parameters are all that a checkpoint needs.
type trainer struct {
	*task
	phases phases
	trial  Trial
	crew   *crew

	threads   int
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
	if p.ahead > 0 {
		r.objective, err = posterior.ErrorAhead(r.level, r.trial.stateMeans(), p.ahead)
	} else {
		r.objective, err = posterior.Objective(r.level, states)
	}
	if err == nil {
		r.threads = r.crew.threads()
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
	if p := r.phases.at(r.trial.Iterations).forError(r.trial.Best); p != r.compiled {
		if err := r.enter(p); err != nil {
			return err
		}
	}
	until = min(until, r.compiled.to)
	iterations := until - r.trial.Iterations
	result, err := optim.Minimize(ctx, r.objective, &optim.LBFGS{MaxStep: longestStep}, &optim.Settings{
		Iterations: iterations, Threads: r.threads, SkipCurvature: true,
		Callback: func(p optim.Progress) error {
			r.trial.Curve = append(r.trial.Curve, p.Cost)
			report(p.Cost)
			if more := r.crew.threads(); more >= 2*r.threads && effort(r.trial.Architecture, r.level.X.Rows)*float64(iterations-p.Iteration) > worthMoreThreads {
				r.threads = more
				r.objective.SetThreads(more)
			}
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
