package nssm

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seawhip/seawhip/graph/gradcheck"
)

// A search is a race in rounds. All the trials in a round are trained to the same iteration and judged,
// and the best go on. Each trial depends on its design alone, so the order in which they run changes nothing.
type search struct {
	*task
	plan     plan
	gradient *gradcheck.Report

	mutex sync.Mutex // guards all that follows
	race  race
	// cut holds the trials that cancellation stopped within a leg. They may serve in the model, but a
	// checkpoint must keep the start of the leg.
	cut        map[int]trial
	progress   Progress
	identity   identity
	lastSaved  time.Time
	saveEffort time.Duration
}

// A race is the state of a search.
type race struct {
	Trials []trial `json:"trials"`
	Round  int     `json:"round"`
	// Running indexes the trials that are in this round.
	Running []int `json:"running"`
}

func newSearch(t *task) *search {
	s := &search{task: t, plan: t.newPlan(), cut: map[int]trial{}}
	for i, d := range s.plan.designs {
		s.race.Trials, s.race.Running = append(s.race.Trials, trial{design: d}), append(s.race.Running, i)
	}
	return s
}

func (s *search) finished() bool { return s.race.Round == len(s.plan.rounds) }

func (s *search) run(ctx context.Context) error {
	if err := s.open(ctx); err != nil {
		return err
	}
	for !s.finished() && ctx.Err() == nil {
		s.progress.Stage = "fitting"
		if n := len(s.plan.rounds); n > 1 && len(s.race.Trials) > 1 {
			s.progress.Stage = fmt.Sprintf("round %d of %d, %d fits", s.race.Round+1, n, len(s.race.Running))
		}
		group, groupCtx := errgroup.WithContext(ctx)
		workers := min(runtime.GOMAXPROCS(0), len(s.race.Running), s.plan.sideBySide)
		group.SetLimit(workers)
		for _, i := range s.race.Running {
			group.Go(func() error { return s.train(groupCtx, i, runtime.GOMAXPROCS(0)/workers) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		if ctx.Err() == nil {
			s.nextRound()
		}
	}
	return nil
}

// open resumes the race or starts its first trial, so that there is a model to return however soon it is cancelled.
func (s *search) open(ctx context.Context) (err error) {
	resumed, err := s.resume()
	if err != nil {
		return err
	}
	first := &s.race.Trials[s.race.Running[0]]
	if !resumed {
		if *first, err = s.begin(context.WithoutCancel(ctx), first.design); err != nil {
			return err
		}
	}
	s.progress.Cost = math.Inf(1)
	for _, fit := range s.race.Trials {
		s.progress.Iteration += fit.Iterations
	}
	if s.CheckGradient {
		objective, err := first.weights.objective(s.level, first.states)
		if err != nil {
			return err
		}
		if s.gradient, err = gradcheck.CheckContext(ctx, objective, &gradcheck.Settings{Seed: s.Seed}); err != nil && ctx.Err() == nil {
			return fmt.Errorf("checking the gradient: %w", err)
		}
	}
	return s.saveProgress()
}

// train takes trial i to the end of the round, and judges it.
func (s *search) train(ctx context.Context, i, threads int) (err error) {
	r, until := trainer{task: s.task, phases: s.plan.phases, fit: s.race.Trials[i], threads: threads}, s.plan.rounds[s.race.Round].iterations
	switch {
	case ctx.Err() != nil || r.fit.Judged == until:
		return nil
	case r.fit.weights == nil:
		if r.fit, err = s.begin(context.WithoutCancel(ctx), r.fit.design); err != nil {
			return err
		}
	default:
		if r.fit, err = s.clone(r.fit); err != nil {
			return err
		}
	}
	for r.fit.Iterations < until {
		whole, err := r.leg(ctx, min(until, (r.fit.Iterations/s.plan.leg+1)*s.plan.leg), s.report)
		if err != nil {
			return fmt.Errorf("training a fit with %d states: %w", r.fit.Architecture.States, err)
		}
		if !whole {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			s.cut[i] = r.fit
			return nil
		}
		if s.Checkpoint != "" && r.fit.Iterations < until {
			snapshot, err := s.clone(r.fit)
			if err := cmp.Or(err, s.publish(i, snapshot)); err != nil {
				return err
			}
		}
	}
	if err := s.consider(&r.fit); err != nil {
		return err
	}
	r.fit.Judged = until
	return s.publish(i, r.fit)
}

func (s *search) publish(i int, fit trial) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.race.Trials[i] = fit
	// The clock decides only when a state is saved, never what the states are.
	if time.Since(s.lastSaved) < max(time.Second, 20*s.saveEffort) {
		return nil
	}
	return s.saveProgress()
}

func (s *search) report(cost float64) {
	if s.Progress == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	p := &s.progress
	p.Iteration++
	p.Cost, p.Done = min(p.Cost, cost), min(float64(p.Iteration)/float64(s.plan.iterations()), 1)
	s.Progress(*p)
}

// nextRound keeps the best trials, and frees the memory of the others. Linear fits learn soonest,
// so they may take a third of the places at most while others are left.
func (s *search) nextRound() {
	r := &s.race
	if r.Round++; s.finished() {
		return
	}
	slices.SortFunc(r.Running, func(i, j int) int { return cmp.Or(cmp.Compare(r.Trials[i].Error, r.Trials[j].Error), i-j) })
	keep, linear := s.plan.rounds[r.Round].fits, 0
	var ahead, behind []int
	for _, i := range r.Running {
		if r.Trials[i].Architecture.DynamicsHidden == 0 {
			if linear++; linear > max(1, keep/3) {
				behind = append(behind, i)
				continue
			}
		}
		ahead = append(ahead, i)
	}
	order := slices.Concat(ahead, behind)
	for _, i := range order[keep:] {
		r.Trials[i].weights, r.Trials[i].states = nil, nil
	}
	r.Running = order[:keep]
}
