package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/series"
)

// A Search runs in rounds. All the trials in a round are trained to the same iteration and judged,
// and the best go on. Each trial depends on its design alone, so the order in which they run changes nothing.
type Search struct {
	task   *task
	plan   plan
	run    *fit.Run
	save   Saver
	linear []*finalist // the structural fits and the autoregression
	// These are computed when a model is first put together.
	linearError func() (float64, error)
	longRun     func() (mixture.Mixture, error)
	// worked counts the networks' iterations for the progress report, and the run guards it.
	worked int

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
	return &Search{task: t, interrupted: map[int]Trial{}}, nil
}

// Run searches until it has finished or ctx ends, and returns the best model so far. It calls restore,
// which may be nil, once the networks are planned.
func (s *Search) Run(ctx context.Context, run *fit.Run, save Saver, restore func() error) (*Outcome, error) {
	s.run, s.save = run, save
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	// The networks build on the linear fits, so a checkpoint is of use only once those have finished.
	whole := ctx.Err() == nil
	if whole && restore != nil {
		if err := restore(); err != nil {
			return nil, err
		}
	}
	gradient, err := s.open(ctx)
	if err = cmp.Or(err, ctx.Err()); err == nil {
		run.Save(s.saveProgress)
		err = s.rounds(ctx)
	}
	status, err := run.Outcome(err)
	if err != nil {
		return nil, err
	}
	outcome, err := s.conclude(ctx, status)
	if err != nil {
		return nil, err
	}
	if outcome.Gradient = gradient; outcome.Report.Status == fit.Finished {
		run.Report(func(p *fit.Progress) { p.Stage, p.Cost, p.Done = "done", outcome.Report.Cost, 1 })
	}
	if whole {
		run.Save(func(path string) error { return save(path, s.state, outcome) })
	}
	return outcome, nil
}

// prepare settles the scales, fits the linear models and plans the networks.
func (s *Search) prepare(ctx context.Context) (err error) {
	if s.task, err = s.chooseLogs(ctx, s.task); err != nil {
		return err
	}
	t := s.task
	if err := t.settleTrend(); err != nil {
		return err
	}
	if err := s.fitLinear(ctx); err != nil {
		return err
	}
	if err := t.readyNetworks(); err != nil {
		return err
	}
	s.plan = t.newPlan()
	for i, d := range s.plan.designs {
		s.state.Trials, s.state.Running = append(s.state.Trials, Trial{Design: d}), append(s.state.Running, i)
	}
	s.longRun = sync.OnceValues(func() (mixture.Mixture, error) { return longRun(t.all) })
	s.linearError = sync.OnceValues(func() (float64, error) {
		if i := slices.IndexFunc(s.linear, func(f *finalist) bool { return f.order > 0 }); i >= 0 {
			return s.linear[i].error, nil
		}
		f, err := t.bestAutoregression()
		if f == nil {
			return t.validation.NaiveError(1), err // which is one too
		}
		return f.error, err
	})
	return nil
}

// open begins the first trial, so that there is a model however soon the run is cancelled, and checks its gradient.
// Without networks it checks that of a structural model.
func (s *Search) open(ctx context.Context) (_ *gradcheck.Report, err error) {
	t := s.task
	for _, trial := range s.state.Trials {
		s.worked += trial.Iterations
	}
	if len(s.state.Running) == 0 {
		return s.run.CheckGradient(ctx, func() (*graph.Objective, error) {
			p, err := structuralJob{t, t.forms()[0]}.problem(t.groups()[0])
			return p.Objective, err
		})
	}
	first := &s.state.Trials[s.state.Running[0]]
	if first.Posterior == nil {
		if *first, err = t.begin(first.Design); err != nil {
			return nil, err
		}
	}
	return s.run.CheckGradient(ctx, func() (*graph.Objective, error) { return first.Posterior.Objective(t.level, first.States) })
}

func (s *Search) rounds(ctx context.Context) error {
	cores := s.run.Cores.AtMost(s.plan.sideBySide)
	for s.state.Round < len(s.plan.rounds) {
		running := slices.Clone(s.state.Running)
		slices.SortStableFunc(running, func(i, j int) int { return cmp.Compare(s.effortOf(j), s.effortOf(i)) }) // so that none is left to start last
		crew := newCrew(cores, len(running))
		err := fit.Deal(ctx, cores, len(running), func(ctx context.Context, i int) (standing, error) {
			err := s.train(ctx, running[i], crew)
			return s.standingOf(running[i]), err
		}, func(i int, now standing) {
			crew.unfinished.Add(-1)
			s.adopt(running[i], now)
		})
		if err != nil {
			return err
		}
		s.nextRound()
	}
	return nil
}

func (s *Search) effortOf(i int) float64 {
	return effort(s.state.Trials[i].Architecture, s.task.level.X.Rows)
}

// train takes trial i to the end of the round, and judges it.
func (s *Search) train(ctx context.Context, i int, crew *crew) (err error) {
	t, until := s.task, s.plan.rounds[s.state.Round].iterations
	r := trainer{task: t, phases: s.plan.phases, trial: s.state.Trials[i], crew: crew}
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
	stage := "fitting"
	if n := len(s.plan.rounds); n > 1 && len(s.plan.designs) > 1 {
		stage = fmt.Sprintf("round %d of %d, %d fits", s.state.Round+1, n, len(s.state.Running))
	}
	report := func(cost float64) { s.report(stage, cost, 1) }
	for r.trial.Iterations < until {
		if err := r.minimise(ctx, min(until, (r.trial.Iterations/s.plan.restart+1)*s.plan.restart), report); err != nil {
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

// saveProgress writes a checkpoint with the linear fits and the best network as its model.
func (s *Search) saveProgress(path string) error {
	trials := slices.Clone(s.state.Trials)
	if len(s.linear) == 0 && !slices.ContainsFunc(trials, func(trial Trial) bool { return trial.Best != nil }) {
		if err := s.task.judge(&trials[s.state.Running[0]]); err != nil {
			return err
		}
	}
	best, _, err := s.assemble(trials, 1, fit.Cancelled)
	if err != nil {
		return err
	}
	return s.save(path, s.state, best)
}

// report tells of an iteration, which counts for so much of the networks' work.
func (s *Search) report(stage string, cost float64, work int) {
	s.run.Iterated(func(p *fit.Progress) {
		if p.Stage != stage {
			p.Stage, p.Cost = stage, cost
		}
		s.worked += work
		total := s.plan.iterations() + s.plan.refit
		p.Cost, p.Done = min(p.Cost, cost), min(float64(s.worked)/float64(max(total, 1)), 1)
	})
}

// nextRound keeps the best trials, and frees the memory of the others. Linear fits take only
// their share of the places while others are left.
func (s *Search) nextRound() {
	r := &s.state
	if r.Round++; r.Round == len(s.plan.rounds) {
		return
	}
	demerit := func(i int) float64 { return s.task.demerit(r.Trials[i].Error, r.Trials[i].Cost) }
	slices.SortFunc(r.Running, func(i, j int) int { return cmp.Or(cmp.Compare(demerit(i), demerit(j)), i-j) })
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
func (s *Search) conclude(ctx context.Context, status fit.Status) (*Outcome, error) {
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
	outcome, chosen, err := s.assemble(trials, s.plan.networks, status)
	if err != nil {
		return nil, err
	}
	outcome.Judged = new(*outcome.Model)
	for _, rows := range s.task.holdout.heldOut(s.task.all) {
		if rows.Len() > 0 {
			outcome.HeldOut = append(outcome.HeldOut, series.Span{From: s.task.rows[rows.From], To: s.task.rows[rows.To-1] + 1})
		}
	}
	r := &outcome.Report
	if r.Notes = append(r.Notes, s.task.setback(r.Error)...); status == fit.Finished {
		r.Status, err = s.run.Outcome(s.refit(ctx, outcome, chosen))
	}
	if r.Status != fit.Finished {
		r.Notes = append(r.Notes, "Training ended before the fits could learn from the steps that were held out.")
	}
	if err != nil {
		return nil, err
	}
	return outcome, s.task.describeRegimes(outcome)
}
