package search

import "github.com/seawhip/seawhip/models/internal/fit"

// A standing is how far a trial has come, as one rank tells the others.
type standing struct {
	trial       Trial
	interrupted *Trial
}

func (s *Search) standingOf(i int) standing {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if interrupted, found := s.interrupted[i]; found {
		return standing{s.state.Trials[i], &interrupted}
	}
	return standing{trial: s.state.Trials[i]}
}

// adopt takes in a trial that another rank may have trained.
func (s *Search) adopt(i int, now standing) {
	if work := now.trial.Iterations - s.standingOf(i).trial.Iterations; work > 0 {
		s.run.Report(func(*fit.Progress) { s.worked += work })
	}
	if now.interrupted != nil {
		s.mutex.Lock()
		s.interrupted[i] = *now.interrupted
		s.mutex.Unlock()
	}
	s.publish(i, now.trial)
}
