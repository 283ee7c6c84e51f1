package optim

import (
	"cmp"
	"errors"
	"fmt"
)

const defaultPatience = 10

// EarlyStopping ends a run when a validation score stops falling. However the
// run ends, the parameters with the lowest score are restored.
type EarlyStopping struct {
	// Validate scores the objective's current parameters; lower is better. It is
	// also called at the start and at the end.
	Validate func() (float64, error)
	// Every is the number of iterations between validations. Zero means an epoch.
	Every int
	// Patience is the number of validations in a row without an improvement that
	// ends the run. Zero means 10, and a negative value never ends it.
	Patience int
	// MinDelta is how far the score must fall to count as an improvement.
	MinDelta float64
}

func (e *EarlyStopping) check() error {
	if e == nil {
		return nil
	}
	if e.Validate == nil {
		return errors.New("EarlyStopping.Validate is nil")
	}
	return checkSpans("EarlyStopping", nonNegative("Every", e.Every), nonNegative("MinDelta", e.MinDelta))
}

func (e *EarlyStopping) patience() int {
	if e == nil {
		return 0
	}
	return cmp.Or(e.Patience, defaultPatience)
}

// best is the point with the lowest score so far: the validation score or, for
// a method whose cost can rise, the cost. If x is nil the latest point is best.
type best struct {
	x           []float64
	score, cost float64
	iteration   int
}

// offer keeps the current point if its score is the lowest.
func (r *run) offer(score float64) {
	if r.iteration == 0 || score < r.best.score {
		copy(r.best.x, r.at.x)
		r.best.score, r.best.cost, r.best.iteration = score, r.at.cost, r.iteration
	}
}

func (r *run) validationDue() bool {
	e := r.settings.EarlyStopping
	return e != nil && r.iteration%cmp.Or(e.Every, r.batches.perEpoch()) == 0
}

// validate scores the current point, and keeps it if it is the best.
func (r *run) validate() (float64, error) {
	e := r.settings.EarlyStopping
	r.objective.SetPosition(r.at.x)
	score, err := e.Validate()
	if err == nil && !finite(score) {
		err = fmt.Errorf("the score is %v, which is %w", score, ErrNotFinite)
	}
	mean := [1]float64{score / float64(r.team.Size())}
	if err := r.team.Combine(mean[:], nil, err); err != nil {
		return 0, fmt.Errorf("validation: %w", err)
	}
	score = mean[0]
	r.offer(score)
	r.sinceImproved++
	if r.iteration == 0 || score < r.improved-e.MinDelta {
		r.improved, r.sinceImproved = score, 0
	}
	return score, nil
}
