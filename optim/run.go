package optim

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/seawhip/seawhip/internal/ranks"
)

// A point is a position with its cost and gradient.
type point struct {
	x, grad []float64
	cost    float64
	norm    float64 // the gradient's largest magnitude
	slope   float64 // along the latest direction
}

func newPoint(dim int) *point {
	return &point{x: make([]float64, dim), grad: make([]float64, dim)}
}

// A run is one call of Minimize: all that the methods have in common.
type run struct {
	ctx       context.Context
	objective Objective
	settings  Settings
	method    string
	stepper   stepper
	space     *space
	team      *ranks.Team // nil in one process
	batches   *batches
	began     time.Time
	ended     bool
	decays    bool    // weight decay leads away from the cost's minimum
	product   float64 // where dot has its result put

	// After advance, trial holds the point that was left.
	at, trial *point
	trials    int // evaluations in the iteration under way

	iteration, evaluations int
	firstNorm              float64
	lull                   lull
	reviews                reviews
	best                   best
	improved               float64 // the validation score at the last improvement
	sinceImproved          int
}

func newRun(ctx context.Context, objective Objective, split *ranks.Split, method Method, settings *Settings) (*run, error) {
	dim := objective.Dim()
	if dim <= 0 {
		return nil, errors.New("the objective has no free parameters")
	}
	r := &run{
		ctx: ctx, objective: objective, settings: orZero(settings), method: method.name(),
		team: split.Team, began: time.Now(), at: newPoint(dim), trial: newPoint(dim),
	}
	err := r.settings.check()
	if err != nil {
		return nil, err
	}
	r.space = newSpace(dim, r.settings.Threads, split)
	// A survey goes through the parameters one by one, and no rank has all the local ones.
	r.settings.SkipCurvature = r.settings.SkipCurvature || split.AnyLocal
	if r.settings.BatchSize > 0 {
		if r.batches, err = newBatches(objective, r.settings.BatchSize, r.settings.Seed); err != nil {
			return nil, err
		}
	}
	if r.settings.EarlyStopping != nil {
		r.keepBest()
	}
	r.stepper, err = method.stepper(r)
	return r, err
}

// keepBest makes room for a best point other than the latest.
func (r *run) keepBest() {
	if r.best.x == nil {
		r.best.x = r.space.vector()
	}
}

func (r *run) epoch() int { return r.iteration / r.batches.perEpoch() }

// evaluate fills in p from p.x. It does not rely on the objective to report
// values that are not finite.
func (r *run) evaluate(p *point, direction []float64) (err error) {
	r.space.flush()
	if p.cost, err = r.objective.Evaluate(p.x, p.grad); err != nil {
		return err
	}
	if err := checkCost(p.cost); err != nil {
		return err
	}
	r.space.maxAbs(&p.norm, p.grad)
	if direction != nil {
		r.space.dot(&p.slope, p.grad, direction)
	}
	r.space.flush()
	if !finite(p.norm) {
		return r.team.Agree(checkGradient(p.grad))
	}
	return nil
}

// try evaluates the trial point at.x + length·direction, unless the run must end.
func (r *run) try(direction []float64, length float64) error {
	if err := r.interrupted(); err != nil {
		return err
	}
	r.trials++
	r.space.linear(r.trial.x, r.at.x, direction, 1, length)
	return r.evaluate(r.trial, direction)
}

// advance completes an iteration by moving to the trial point.
func (r *run) advance() {
	r.at, r.trial = r.trial, r.at
	r.iteration++
	r.evaluations, r.trials = r.evaluations+r.trials, 0
	r.lull.extend(r.at.cost, r.costTolerance())
}

func checkCost(cost float64) error {
	if !finite(cost) {
		return fmt.Errorf("the cost is %v, which is %w", cost, ErrNotFinite)
	}
	return nil
}

func checkGradient(grad []float64) error {
	if i := slices.IndexFunc(grad, func(g float64) bool { return !finite(g) }); i >= 0 {
		return fmt.Errorf("element %d of the gradient is %v, which is %w", i, grad[i], ErrNotFinite)
	}
	return nil
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// orZero lets a nil pointer stand for default settings.
func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
