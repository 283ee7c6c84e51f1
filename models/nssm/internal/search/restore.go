package search

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/models/internal/series"
)

// Designs returns those of the trials, in order.
func (s *Search) Designs() []Design { return s.plan.designs }

// Lengths returns those of the sequences that the trials learn from.
func (s *Search) Lengths() []int { return s.task.standard.Lengths }

// Restore carries on from a checkpoint, whose trials have the search's designs. It refuses one that makes no sense.
func (s *Search) Restore(state State) error {
	rounds := s.plan.rounds
	if len(rounds) == 0 {
		return nil
	}
	if state.Round < 0 || state.Round > len(rounds) || len(state.Running) != rounds[min(state.Round, len(rounds)-1)].fits {
		return errors.New("its search does not fit the settings")
	}
	for n, i := range state.Running {
		if i < 0 || i >= len(state.Trials) || slices.Index(state.Running, i) != n {
			return fmt.Errorf("its search lists a fit %d", i)
		}
	}
	for i, trial := range state.Trials {
		if err := trial.check(s.task.all, slices.Contains(state.Running, i), rounds[len(rounds)-1].iterations); err != nil {
			return fmt.Errorf("fit %d of its search: %w", i+1, err)
		}
		if trial.Posterior != nil {
			trial.Posterior.NoiseFloor = s.plan.phases.at(max(trial.Iterations-1, 0)).forError(trial.Best).floor
		}
	}
	s.state = state
	return nil
}

func (t *Trial) check(data series.Series, running bool, mostIterations int) error {
	switch {
	case t.Iterations < 0 || t.Iterations > mostIterations || t.Judged < 0 || t.Judged > t.Iterations:
		return fmt.Errorf("it was judged after %d of %d iterations", t.Judged, t.Iterations)
	case running && t.Iterations > 0 && t.Posterior == nil:
		return errors.New("its weights are missing")
	case t.Error < 0:
		return fmt.Errorf("its error is negative: %g", t.Error)
	case t.Best == nil && t.Judged > 0:
		return errors.New("it was judged, but its best weights are missing")
	case t.Best == nil:
		return nil
	case t.Best.Error < 0:
		return fmt.Errorf("its best error is negative: %g", t.Best.Error)
	}
	return t.Best.Check(data.X.Cols, data.U.Cols)
}
