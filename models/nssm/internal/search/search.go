package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/series"
)

// A Search runs in rounds. All the trials in a round are trained to the same iteration and judged,
// and the best go on. Each trial depends on its design alone, so the order in which they run changes nothing.
type Search struct {
	task *task
	plan plan
	run  *fit.Run
	save Saver
	// lowest is the cost in the progress report, which the run guards.
	lowest float64

	mutex sync.Mutex // guards all that follows
	state State
	// interrupted holds the trials that were stopped between two restarts. They may serve in the model,
	// but a checkpoint must keep the last restart.
	interrupted map[int]Trial
}

// State is all that a checkpoint needs.
type State struct {
	Trials []Trial
	Round  int
	// Running indexes the trials that are in this round.
	Running []int
}

// A Saver writes a checkpoint, with the best model so far.
type Saver func(path string, state State, best *Outcome) error

// New prepares a search on data in the user's units.
func New(raw series.Series, channels series.Channels, settings Settings) (*Search, error) {
	t, err := newTask(raw, channels, settings)
	if err != nil {
		return nil, err
	}
	s := &Search{task: t, plan: t.newPlan(), interrupted: map[int]Trial{}, lowest: math.Inf(1)}
	for i, d := range s.plan.designs {
		s.state.Trials, s.state.Running = append(s.state.Trials, Trial{Design: d}), append(s.state.Running, i)
	}
	return s, nil
}

// Data returns the data in standard units, and their scaling.
func (s *Search) Data() (series.Series, series.Scaling) { return s.task.standard, s.task.model.Scaling }

// Run searches until it has finished or ctx ends, and returns the best model so far.
func (s *Search) Run(ctx context.Context, run *fit.Run, save Saver) (*Outcome, error) {
	s.run, s.save = run, save
	// The first trial begins at once, so that there is a model however soon the run is cancelled.
	first := &s.state.Trials[s.state.Running[0]]
	if first.Posterior == nil {
		var err error
		if *first, err = s.task.begin(first.Design); err != nil {
			return nil, err
		}
	}
	gradient, err := run.CheckGradient(ctx, func() (*graph.Objective, error) { return first.Posterior.Objective(s.task.level, first.States) })
	if err == nil {
		run.Save(s.saveProgress)
		err = s.rounds(ctx)
	}
	status, err := run.Outcome(err)
	if err != nil {
		return nil, err
	}
	outcome, err := s.conclude(status)
	if err != nil {
		return nil, err
	}
	if outcome.Gradient = gradient; status == fit.Finished {
		run.Report(func(p *fit.Progress) { p.Stage, p.Cost, p.Done = "done", outcome.Report.Cost, 1 })
	}
	run.Save(func(path string) error { return save(path, s.state, outcome) })
	return outcome, nil
}

func (s *Search) rounds(ctx context.Context) error {
	cores := s.run.Cores.AtMost(s.plan.sideBySide)
	for s.state.Round < len(s.plan.rounds) {
		running := s.state.Running
		err := cores.Each(ctx, len(running), func(ctx context.Context, i int) error {
			return s.train(ctx, running[i], cores.Threads(len(running)))
		})
		if err != nil {
			return err
		}
		s.nextRound()
	}
	return nil
}

// train takes trial i to the end of the round, and judges it.
func (s *Search) train(ctx context.Context, i, threads int) (err error) {
	t, until := s.task, s.plan.rounds[s.state.Round].iterations
	r := trainer{task: t, phases: s.plan.phases, trial: s.state.Trials[i], threads: threads}
	switch {
	case r.trial.Judged == until:
		return nil
	case r.trial.Posterior == nil:
		r.trial, err = t.begin(r.trial.Design)
	default:
		r.trial, err = t.clone(r.trial)
	}
	if err != nil {
		return err
	}
	for r.trial.Iterations < until {
		if err := r.minimise(ctx, min(until, (r.trial.Iterations/s.plan.restart+1)*s.plan.restart), s.report); err != nil {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			s.interrupted[i] = r.trial
			return fmt.Errorf("training a fit with %d states: %w", r.trial.Architecture.States, err)
		}
		if s.run.Checkpointing() && r.trial.Iterations < until {
			copied, err := t.clone(r.trial)
			if err != nil {
				return err
			}
			s.publish(i, copied)
		}
	}
	if err := t.judge(&r.trial); err != nil {
		return err
	}
	r.trial.Judged = until
	s.publish(i, r.trial)
	return nil
}

func (s *Search) publish(i int, trial Trial) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.state.Trials[i] = trial
	s.run.SaveIfDue(s.saveProgress)
}

// saveProgress writes a checkpoint with the best single fit as its model.
func (s *Search) saveProgress(path string) error {
	trials := slices.Clone(s.state.Trials)
	if !slices.ContainsFunc(trials, func(trial Trial) bool { return trial.Best != nil }) {
		if err := s.task.judge(&trials[s.state.Running[0]]); err != nil {
			return err
		}
	}
	best, err := s.task.assemble(trials, 1, fit.Cancelled)
	if err != nil {
		return err
	}
	return s.save(path, s.state, best)
}

func (s *Search) report(cost float64) {
	s.run.Iterated(func(p *fit.Progress) {
		s.lowest = min(s.lowest, cost)
		p.Stage, p.Cost, p.Done = "fitting", s.lowest, min(float64(p.Iteration)/float64(s.plan.iterations()), 1)
		if n := len(s.plan.rounds); n > 1 && len(s.plan.designs) > 1 {
			p.Stage = fmt.Sprintf("round %d of %d, %d fits", s.state.Round+1, n, len(s.state.Running))
		}
	})
}

// nextRound keeps the best trials, and frees the memory of the others. Linear fits take only
// their share of the places while others are left.
func (s *Search) nextRound() {
	r := &s.state
	if r.Round++; r.Round == len(s.plan.rounds) {
		return
	}
	slices.SortFunc(r.Running, func(i, j int) int { return cmp.Or(cmp.Compare(r.Trials[i].Error, r.Trials[j].Error), i-j) })
	keep, linear := s.plan.rounds[r.Round].fits, 0
	var ahead, behind []int
	for _, i := range r.Running {
		if r.Trials[i].Architecture.DynamicsHidden == 0 {
			if linear++; linear > max(1, keep/linearShare) {
				behind = append(behind, i)
				continue
			}
		}
		ahead = append(ahead, i)
	}
	order := slices.Concat(ahead, behind)
	for _, i := range order[keep:] {
		r.Trials[i].Posterior, r.Trials[i].States = nil, nil
	}
	r.Running = order[:keep]
}

// conclude judges what is left unjudged, and makes the model.
func (s *Search) conclude(status fit.Status) (*Outcome, error) {
	trials := slices.Clone(s.state.Trials)
	for _, i := range s.state.Running {
		trial, interrupted := s.interrupted[i]
		if interrupted {
			trials[i] = trial
		}
		if interrupted || (trials[i].Best == nil && trials[i].Posterior != nil) {
			if err := s.task.judge(&trials[i]); err != nil {
				return nil, err
			}
		}
	}
	outcome, err := s.task.assemble(trials, s.plan.fits, status)
	if err != nil {
		return nil, err
	}
	outcome.Report.Notes = append(outcome.Report.Notes, s.task.setback(outcome.Report.Error)...)
	return outcome, nil
}
