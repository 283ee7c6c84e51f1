package optim

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A State is all that a run needs to carry on: see [Settings.Resume]. To keep one
// in a file of your own, store its JSON and, beside that, its arrays.
type State struct {
	// Method is the name of the method's type, such as "LBFGS".
	Method      string `json:"method"`
	Iteration   int    `json:"iteration"`
	Evaluations int    `json:"evaluations"`

	// BatchSize, Rows and Seed fix the mini-batches, and are zero without them.
	BatchSize int    `json:"batch_size,omitempty"`
	Rows      int    `json:"rows,omitempty"`
	Seed      uint64 `json:"seed,omitempty"`
	// EarlyStopping is whether the best point is judged by validation.
	EarlyStopping bool `json:"early_stopping,omitempty"`

	// Arrays holds the position as "x". The rest is the method's own.
	Arrays map[string][]float64 `json:"-"`
}

// Position returns the best point so far, as [Objective.SetPosition] takes it.
func (s *State) Position() []float64 {
	if x, ok := s.Arrays["best/x"]; ok {
		return slices.Clone(x)
	}
	return slices.Clone(s.Arrays["x"])
}

// clone gives the state its own copy of the arrays.
func (s *State) clone() *State {
	for name, values := range s.Arrays {
		s.Arrays[name] = slices.Clone(values)
	}
	return s
}

// state returns the run's state, whose arrays are the run's own memory.
func (r *run) state() *State {
	s := &State{
		Method: r.method, Iteration: r.iteration, Evaluations: r.evaluations,
		EarlyStopping: r.settings.EarlyStopping != nil, Arrays: map[string][]float64{},
	}
	if b := r.batches; b != nil {
		s.BatchSize, s.Rows, s.Seed = b.size, len(b.order), b.seed
	}
	r.record(&ledger{arrays: s.Arrays})
	return s
}

func (r *run) resume(s *State) error {
	if err := r.team.Agree(r.restore(s)); err != nil {
		return err
	}
	return r.checkSameCost()
}

func (r *run) restore(s *State) error {
	now := r.state()
	if err := errors.Join(
		same("the method", s.Method, now.Method),
		same("the number of parameters", len(s.Arrays["x"]), r.space.dim),
		same("the batch size", s.BatchSize, now.BatchSize),
		same("the number of rows", s.Rows, now.Rows),
		same("the seed", s.Seed, now.Seed),
		same("early stopping", s.EarlyStopping, now.EarlyStopping),
		checkSpans("State", nonNegative("Iteration", s.Iteration), nonNegative("Evaluations", s.Evaluations)),
	); err != nil {
		return err
	}
	r.iteration, r.evaluations = s.Iteration, s.Evaluations
	book := &ledger{arrays: s.Arrays, reading: true}
	r.record(book)
	return book.err
}

// checkSameCost refuses a state that was made on other data, whose gradients and
// costs would mislead the method. It allows for another machine's rounding.
func (r *run) checkSameCost() error {
	copy(r.trial.x, r.at.x)
	if err := r.deal(r.iteration); err != nil {
		return err
	}
	if err := r.evaluate(r.trial, nil); err != nil {
		return err
	}
	if math.Abs(r.trial.cost-r.at.cost) > 1e-8*max(1, math.Abs(r.at.cost)) {
		return fmt.Errorf("the cost at the state's parameters was %.10g and is now %.10g: the data or the model differ",
			r.at.cost, r.trial.cost)
	}
	return nil
}

func same[T comparable](what string, was, now T) error {
	if was != now {
		return fmt.Errorf("%s was %v and is now %v", what, was, now)
	}
	return nil
}

// record lists the state's arrays.
func (r *run) record(book *ledger) {
	book.vector("x", r.at.x)
	book.vector("gradient", r.at.grad)
	book.numbers("cost", &r.at.cost)
	book.numbers("gradient_norms", &r.firstNorm, &r.at.norm)
	book.numbers("plateau/cost", &r.lull.cost)
	book.count("plateau/length", &r.lull.length, r.iteration)
	if r.best.x != nil {
		book.vector("best/x", r.best.x)
		book.numbers("best/scores", &r.best.cost, &r.best.score, &r.improved)
		book.count("best/iteration", &r.best.iteration, r.iteration)
		book.count("best/since_improved", &r.sinceImproved, r.iteration)
	}
	r.stepper.record(book)
	r.recordReviews(book)
}

// A ledger writes named values into a state's arrays or reads them back, so that
// one list serves both ways. It keeps the first error.
type ledger struct {
	arrays  map[string][]float64
	reading bool
	err     error
}

// lacks reports whether a state that is being read has no such array.
func (l *ledger) lacks(name string) bool { return l.reading && l.arrays[name] == nil }

func (l *ledger) vector(name string, v []float64) {
	switch stored := l.arrays[name]; {
	case !l.reading:
		l.arrays[name] = v
	case l.err != nil:
	case len(stored) != len(v):
		l.err = fmt.Errorf("the state's %q has %d values where this method's settings need %d", name, len(stored), len(v))
	default:
		copy(v, stored)
	}
}

func (l *ledger) numbers(name string, places ...*float64) {
	values := make([]float64, len(places))
	for i, p := range places {
		values[i] = *p
	}
	l.vector(name, values)
	for i, p := range places {
		*p = values[i]
	}
}

func (l *ledger) count(name string, place *int, most int) {
	value := float64(*place)
	l.numbers(name, &value)
	if value >= 0 && value <= float64(most) {
		*place = int(value)
	} else if l.err == nil {
		l.err = fmt.Errorf("the state's %q is %v, outside [0, %d]", name, value, most)
	}
}
