package search

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/models/internal/cdhmm"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/series"
)

// A Fit is a posterior, with the design of its regressors.
type Fit struct {
	*cdhmm.Posterior
	Design *cdhmm.Design
}

// State is all that a search needs to carry on.
type State struct {
	Record
	// Best is a rough fit until Chosen is set. From then on it is the one that is being trained.
	Best Fit
}

// A Record is what a checkpoint holds beside its model. The JSON names here are those of the file, and never change.
type Record struct {
	Trials  []Trial   `json:"trials"`
	Chosen  bool      `json:"chosen"`
	Settled bool      `json:"settled"`
	Curve   []float64 `json:"curve"` // of the chosen fit
}

// A Saver writes a checkpoint: the state, and the outcome if the search were to end there.
type Saver func(path string, state State, best *Outcome) error

// A Search is one training.
type Search struct {
	*task
	folds        [][]series.Span
	heldOutSteps int

	run   *fit.Run
	save  Saver
	state State
	// progress holds the stage, which changes only while no fit is running.
	progress fit.Progress
	// interrupted is the fit that was being trained when the context ended, which is ahead of the state.
	interrupted *State
}

// New checks the data against the settings. labels may be nil.
func New(raw series.Series, labels []int, channels series.Channels, settings Settings) (*Search, error) {
	t, err := newTask(raw, labels, channels, settings)
	if err != nil {
		return nil, err
	}
	s := &Search{task: t}
	s.folds, s.heldOutSteps = t.heldOut()
	return s, nil
}

// Restore takes the state of a checkpoint.
func (s *Search) Restore(state State) error {
	parts, best := len(slices.Concat(s.folds...)), state.Best
	if best.Outputs != s.all.X.Cols || len(best.Design.Centre) != s.regressors(best.Design.Lags) || best.Regimes < len(s.Names) ||
		slices.ContainsFunc(state.Trials, func(t Trial) bool { return len(t.Surprises) != parts }) {
		return errors.New("its search does not match the data")
	}
	s.state = state
	return nil
}

// Run searches until it is done or ctx ends, and returns the best model so far. save is nil without a checkpoint.
func (s *Search) Run(ctx context.Context, run *fit.Run, save Saver) (*Outcome, error) {
	s.run, s.save = run, save
	if s.state.Best.Posterior == nil {
		if err := s.roughFit(ctx); err != nil {
			return nil, err
		}
	}
	gradient, err := run.CheckGradient(ctx, s.objectiveToCheck)
	if err == nil {
		run.SaveIfDue(s.checkpoint)
		err = s.search(ctx)
	}
	status, err := run.Outcome(err)
	if err != nil {
		return nil, err
	}
	run.Save(s.checkpoint)
	outcome, err := s.outcome(*cmp.Or(s.interrupted, &s.state), status)
	if err == nil {
		outcome.Gradient = gradient
	}
	return outcome, err
}

func (s *Search) search(ctx context.Context) error {
	if !s.state.Chosen {
		s.stage("choosing regimes and lags", 0)
		finalists, err := s.choose(ctx)
		if err != nil {
			return err
		}
		s.stage("comparing starts", 0.7)
		best, err := s.bestStart(ctx, finalists, finalLanes)
		if err == nil {
			best, err = s.addRare(ctx, best)
		}
		if err == nil {
			err = best.Chain.Unblock()
		}
		if err == nil {
			err = best.PriceChanges(s.Dwell, best.Design.Data(s.all.Series, s.floor, nil))
		}
		if err == nil {
			best.Posterior, err = s.tidy(best.Fit)
		}
		if err != nil {
			return err
		}
		s.state.Best, s.state.Chosen = best.Fit, true
	}
	s.stage("training", 0.9)
	return s.train(ctx)
}

// roughFit makes one start, so that there is a model however soon the search is stopped.
func (s *Search) roughFit(ctx context.Context) error {
	c := s.opening()
	design, data := s.layOut(c.Lags)
	trainer, err := s.newTrainer(c, data, s.run.Cores.Threads(1))
	if err != nil {
		return err
	}
	if err := trainer.Start(context.WithoutCancel(ctx), s.Seed, 0); err != nil {
		return err
	}
	s.state.Best = Fit{trainer.Posterior, design}
	return trainer.Chain.Unblock()
}

func (s *Search) objectiveToCheck() (*graph.Objective, error) {
	best := s.state.Best
	trainer, err := cdhmm.NewTrainer(best.Posterior, best.Design.Data(s.sample.Series, s.floor, s.sample.labels), s.run.Cores.Threads(1))
	if err != nil {
		return nil, err
	}
	return trainer.Objective, nil
}

// A winner is the best of some starts, with its cost on the sample.
type winner struct {
	Fit
	cost float64
}

// bestStart returns the start that costs least after some training on the sample. The cost bounds the evidence, so
// it also decides among numbers of regimes that held-out data could not tell apart.
func (s *Search) bestStart(ctx context.Context, finalists []Choice, lanes int) (winner, error) {
	n := lanes * len(finalists)
	if s.Quick || finalists[len(finalists)-1].Regimes == 1 {
		n = 1
	}
	design, data := s.layOut(finalists[0].Lags)
	winners, err := fit.Map(ctx, s.run.Cores, n, func(ctx context.Context, i int) (winner, error) {
		c := finalists[i/lanes]
		trainer, err := s.newTrainer(c, data, s.run.Cores.Threads(n))
		if err != nil {
			return winner{}, err
		}
		cost, err := trainer.Best(ctx, s.contest(c, i%lanes), s.iterated)
		return winner{Fit{Posterior: trainer.Posterior}, cost}, err
	})
	if err != nil {
		return winner{}, err
	}
	best := slices.MinFunc(winners, func(a, b winner) int { return cmp.Compare(a.cost, b.cost) })
	best.Design = design
	return best, nil
}

// addRare adds regimes that are too rare for held-out data to judge, for as long as the cost clearly falls.
func (s *Search) addRare(ctx context.Context, best winner) (winner, error) {
	for s.Regimes == 0 && !s.Quick && !s.LeftToRight && !s.scarce() {
		c := Choice{best.Regimes + 1, best.Design.Lags, best.Correlated}
		if c.Regimes > slices.Max(regimeChoices) || !s.affords(c) {
			break
		}
		more, err := s.bestStart(ctx, []Choice{c}, rareLanes)
		if err != nil || more.cost > best.cost-rareGain || more.Chain.Frequent(rareStays) > best.Chain.Frequent(rareStays) {
			return best, err
		}
		best = more
	}
	return best, nil
}

// tidy drops the regimes that the search was free to choose and has left empty, and numbers the others as they appear.
// Under a dwell, one that the path never enters is empty too: it is only the flicker that was priced out.
func (s *Search) tidy(f Fit) (*cdhmm.Posterior, error) {
	if s.LeftToRight || s.all.labels != nil {
		return f.Posterior, nil
	}
	data := f.Design.Data(s.all.Series, s.floor, nil)
	costs, err := f.StepCosts(data)
	if err != nil {
		return nil, err
	}
	found, err := f.Chain.Markov().Segment(costs, data.Lengths)
	if err != nil {
		return nil, err
	}
	return f.Select(slices.DeleteFunc(regimes.ByAppearance(found.Path, f.Regimes), func(i int) bool {
		return s.Regimes == 0 && (floats.Sum(series.Present(found.Probabilities, i)) < emptySteps || s.Dwell > 0 && !slices.Contains(found.Path, i))
	}))
}

// train carries the best fit on, with all the data.
func (s *Search) train(ctx context.Context) error {
	data := s.state.Best.Design.Data(s.all.Series, s.floor, s.all.labels)
	for most := cmp.Or(s.Iterations, usualIterations); !s.state.Settled && len(s.state.Curve) < most; {
		s.run.SaveIfDue(s.checkpoint)
		p, err := s.state.Best.Clone()
		if err != nil {
			return err
		}
		trainer, err := cdhmm.NewTrainer(p, data, s.run.Cores.Threads(1))
		if err != nil {
			return err
		}
		next := s.state
		next.Best.Posterior = p
		iterations, nats := min(roundIterations, most-len(next.Curve)), tolerance+tolerancePerStep*float64(s.all.X.Rows)
		_, next.Settled, err = trainer.Minimise(ctx, iterations, nats, func(cost float64) {
			next.Curve = append(slices.Clip(next.Curve), cost)
			s.iterated(cost)
		})
		if err != nil {
			s.interrupted = &next
			return err
		}
		before := p.Chain.Price
		if err := p.PriceChanges(s.Dwell, data); err != nil {
			return err
		}
		// A price that only rises cannot go round in circles.
		p.Chain.Price = max(p.Chain.Price, before)
		if next.Best.Posterior, err = s.tidy(next.Best); err != nil {
			return err
		}
		next.Settled = next.Settled && p.Chain.Price == before && next.Best.Regimes == p.Regimes
		s.state = next
	}
	return nil
}

func (s *Search) contest(c Choice, lane int) cdhmm.Contest {
	return cdhmm.Contest{
		Seed: s.Seed, First: lane * starts, Starts: starts, Repairs: min(c.Regimes/2+1, mostRepairs),
		Iterations: min(startIterations, cmp.Or(s.Iterations, startIterations)), Nats: startTolerance,
	}
}

func (s *Search) stage(name string, done float64) {
	s.progress.Stage, s.progress.Done = name, max(s.progress.Done, done)
}

func (s *Search) iterated(cost float64) {
	s.run.Iterated(func(p *fit.Progress) { p.Stage, p.Done, p.Cost = s.progress.Stage, s.progress.Done, cost })
}

func (s *Search) checkpoint(path string) error {
	status := fit.Cancelled
	if s.state.Settled {
		status = fit.Finished
	}
	best, err := s.outcome(s.state, status)
	if err != nil {
		return err
	}
	return s.save(path, s.state, best)
}
