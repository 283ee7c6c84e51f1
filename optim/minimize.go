package optim

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seawhip/seawhip/internal/ranks"
)

// A Method is [*LBFGS], [*ConjugateGradient], [*Adam] or [*SGD]. It holds only
// settings, so one value can serve any number of runs at once.
type Method interface {
	// name identifies the method in a State.
	name() string
	// stepper checks the method's settings, and allocates what a run needs.
	stepper(r *run) (stepper, error)
}

// A stepper is a method at work on one run.
type stepper interface {
	// begin takes note of the starting point.
	begin()
	// step makes one iteration, ending in run.advance. If it returns an error it
	// has changed nothing that record lists, so the run can still be resumed.
	step() error
	// record lists the stepper's part of the state.
	record(l *ledger)
}

// Minimize minimises the objective from its current position, and leaves it at
// the best point found. A nil method means [LBFGS].
//
// The best point has the lowest validation score, given [EarlyStopping], and
// otherwise the lowest cost. With mini-batches or weight decay, where costs do
// not rank the points, it is the latest.
//
// Convergence is confirmed by a look at the curvature, which no scaling of the
// parameters misleads. Where that shows a way down, [LBFGS] and [ConjugateGradient]
// go on with the measured curvature as their metric.
//
// A step to a cost or gradient that is not finite is shortened, never taken.
// Reaching a limit and cancellation are not errors: the result's status tells of
// them. An error after the start comes with the result so far.
func Minimize(ctx context.Context, objective Objective, method Method, settings *Settings) (*Result, error) {
	if objective == nil {
		return nil, errors.New("optim: the objective is nil")
	}
	if method == nil {
		method = &LBFGS{}
	}
	split := ranks.SplitOf(objective)
	r, err := newRun(ctx, objective, split, method, settings)
	if err = split.Team.Agree(err); err == nil {
		err = r.joinRanks(method)
	}
	if err != nil {
		return nil, fmt.Errorf("optim: %w", err)
	}
	if err := r.start(); err != nil {
		return nil, fmt.Errorf("optim: %w", errors.Join(err, r.restoreRows()))
	}
	result, err := r.finish(r.iterate())
	if err != nil {
		result.Status, result.Value, result.Threshold, result.Plateau = Failed, 0, 0, ""
		return result, fmt.Errorf("optim: after %d iterations: %w", r.iteration, err)
	}
	return result, nil
}

func (r *run) start() error {
	if r.settings.Resume != nil {
		if err := r.resume(r.settings.Resume); err != nil {
			return fmt.Errorf("cannot resume: %w", err)
		}
		return r.team.Agree(r.writeCheckpointFile())
	}
	r.objective.Position(r.at.x)
	if err := r.deal(0); err != nil {
		return err
	}
	if err := r.evaluate(r.at, nil); err != nil {
		return fmt.Errorf("at the start: %w", err)
	}
	r.evaluations, r.firstNorm, r.lull.cost, r.reviews.firstCost = 1, r.at.norm, r.at.cost, r.at.cost
	r.stepper.begin()
	if _, err := r.judge(); err != nil {
		return fmt.Errorf("at the start: %w", err)
	}
	return r.team.Agree(r.writeCheckpointFile())
}

// iterate runs until an ending or a failure, which it returns.
func (r *run) iterate() error {
	saved := r.began
	for {
		if err := r.finished(); err != nil {
			return err
		}
		if err := r.step(); err != nil {
			return err
		}
		progress, err := r.judge()
		if err != nil {
			return err
		}
		due, err := r.report(progress, saved)
		if err != nil {
			return err
		}
		if due {
			if err := r.team.Agree(r.checkpoint()); err != nil {
				return err
			}
			saved = time.Now()
		}
	}
}

// step makes an iteration by the method or, where that gets no further, by a survey.
func (r *run) step() error {
	if !r.reviewDue() {
		if err := r.stepper.step(); !errors.Is(err, errStuck) {
			return err
		}
	}
	return r.review()
}

// judge weighs the current point against the best, and describes it.
func (r *run) judge() (progress Progress, err error) {
	progress = Progress{
		Iteration: r.iteration, Evaluations: r.evaluations, Epoch: r.epoch(),
		Cost: r.at.cost, GradientNorm: r.at.norm, Validated: r.validationDue(), run: r,
	}
	if progress.Validated {
		progress.Validation, err = r.validate()
	} else if r.settings.EarlyStopping == nil && r.best.x != nil {
		r.offer(r.at.cost)
	}
	progress.Elapsed = time.Since(r.began)
	return progress, err
}

// finish leaves the objective at the best point, given why the iterations ended.
func (r *run) finish(cause error) (*Result, error) {
	r.ended = true
	result := &Result{Iterations: r.iteration, Evaluations: r.evaluations + r.trials}
	err := cause
	if end, ok := errors.AsType[*ending](cause); ok {
		result.Status, result.Value, result.Threshold, result.Plateau = end.status, end.value, end.threshold, end.plateau
		// The checkpoint comes first: an unbroken run would not validate here.
		err = r.team.Agree(r.checkpoint())
		if err == nil && r.settings.EarlyStopping != nil && !r.validationDue() {
			_, err = r.validate()
		}
	}
	if r.cancelledWith(err) {
		result.Status, result.Value, result.Threshold, err = Cancelled, 0, 0, nil
	}

	kept := r.best
	if kept.x == nil {
		kept = best{x: r.at.x, cost: r.at.cost, iteration: r.iteration}
	}
	r.objective.SetPosition(kept.x)
	result.Cost, result.BestIteration = kept.cost, kept.iteration
	if r.settings.EarlyStopping != nil {
		result.Validation = kept.score
	}
	err = errors.Join(err, r.restoreRows())
	if r.batches == nil && kept.iteration == r.iteration {
		result.setGradient(r.at)
	} else if err == nil {
		err = r.evaluateKept(kept.x, result)
	}
	result.Elapsed = time.Since(r.began)
	return result, err
}

// evaluateKept gives the result the cost and gradient at x, on all the rows.
func (r *run) evaluateKept(x []float64, result *Result) error {
	kept := &point{x: x, grad: r.trial.grad}
	err := r.evaluate(kept, nil)
	if err == nil {
		result.setGradient(kept)
	} else if r.batches == nil || errors.Is(err, ErrNotFinite) && finite(kept.cost) {
		return nil // the run stands without its gradient
	}
	if err == nil && r.batches != nil {
		result.Cost = kept.cost
	}
	return err
}

func (r *run) restoreRows() error {
	if r.batches == nil {
		return nil
	}
	return r.team.Agree(r.batches.data.SetBatch(nil))
}
