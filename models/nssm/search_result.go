package nssm

import (
	"cmp"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/seawhip/seawhip/internal/kernel"
)

// conclude makes the model and its report.
func (s *search) conclude(status Status) (*Model, *Result, error) {
	trials := slices.Clone(s.race.Trials)
	for _, i := range s.race.Running {
		fit, cut := s.cut[i]
		if cut {
			trials[i] = fit
		}
		if cut || (trials[i].Best == nil && trials[i].weights != nil) {
			if err := s.consider(&trials[i]); err != nil {
				return nil, nil, err
			}
		}
	}
	m, result, err := s.assemble(trials, s.plan.fits, status)
	if err != nil {
		return nil, nil, err
	}
	result.Gradient = s.gradient
	if s.Progress != nil && status == Finished {
		s.progress.Stage, s.progress.Cost, s.progress.Done = "done", result.Cost, 1
		s.Progress(s.progress)
	}
	return m, result, s.save(m)
}

// consider judges a trial as it is now, and keeps it if it is at its best.
func (t *task) consider(fit *trial) error {
	now, err := t.snapshot(*fit)
	if err == nil {
		if fit.Error = now.Error; fit.Best == nil || now.Error <= fit.Best.Error {
			fit.Best = now
		}
	}
	return err
}

// An entrant is a trial's best snapshot, calibrated.
type entrant struct {
	trial   *trial
	member  *member
	outlook outlook
	weight  float64
}

// shortlist calibrates the best trials, a few more than the model may take, and orders them by their error.
func (t *task) shortlist(trials []trial, fits int) ([]entrant, error) {
	// A fit whose error is this many times the lowest has missed something, and stays out.
	const tolerance = 2
	var list []entrant
	for i := range trials {
		if trials[i].Best != nil {
			list = append(list, entrant{trial: &trials[i]})
		}
	}
	slices.SortStableFunc(list, func(a, b entrant) int { return cmp.Compare(a.trial.Best.Error, b.trial.Best.Error) })
	limit := tolerance * list[0].trial.Best.Error
	list = slices.DeleteFunc(list[:min(len(list), fits+fits/2)], func(e entrant) bool { return e.trial.Best.Error > limit })
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range list {
		group.Go(func() (err error) {
			list[i].member, list[i].outlook, err = t.calibrate(list[i].trial.Best)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	slices.SortStableFunc(list, func(a, b entrant) int {
		return cmp.Compare(t.course.rmse(a.outlook.mean), t.course.rmse(b.outlook.mean))
	})
	return list, nil
}

// elect hands out equal votes, and returns the entrants that got any, with their shares as weights. Each vote goes to
// the entrant that most improves the average (Caruana's ensemble selection). The first few go to the best entrants
// regardless: the course is in the training data, and would otherwise trust one fit too far.
func (c *course) elect(list []entrant, fits int) []entrant {
	const votes, seeded, nearlyBest = 12, 6, 1.5
	sum, mean, elected := c.table(), c.table(), 0
	for vote := range votes {
		choice, lowest := 0, math.Inf(1)
		for i, e := range list {
			kernel.Linear(mean.data, sum.data, e.outlook.mean.data, 1/float64(vote+1), 1/float64(vote+1))
			if err := c.rmse(mean); err < lowest && (e.weight > 0 || elected < fits) {
				choice, lowest = i, err
			}
		}
		if vote < min(seeded, fits, len(list)) && c.rmse(list[vote].outlook.mean) <= nearlyBest*c.rmse(list[0].outlook.mean) {
			choice = vote
		}
		if list[choice].weight == 0 {
			elected++
		}
		list[choice].weight++
		kernel.Add(sum.data, sum.data, list[choice].outlook.mean.data)
	}
	list = slices.DeleteFunc(list, func(e entrant) bool { return e.weight == 0 })
	for i := range list {
		list[i].weight /= votes
	}
	slices.SortStableFunc(list, func(a, b entrant) int { return cmp.Compare(b.weight, a.weight) })
	return list
}

// average is the outlook of the mixture of the entrants.
func (c *course) average(list []entrant) outlook {
	out := outlook{c.table(), c.table()}
	for _, e := range list {
		addScaled(out.mean.data, e.weight, e.outlook.mean.data)
	}
	for _, e := range list {
		for i, mean := range e.outlook.mean.data {
			out.variance.data[i] += e.weight * (e.outlook.variance.data[i] + square(mean-out.mean.data[i]))
		}
	}
	return out
}

// assemble makes a model of at most so many of the trials, of which one at least has been judged.
func (t *task) assemble(trials []trial, fits int, status Status) (*Model, *Result, error) {
	list, err := t.shortlist(trials, fits)
	if err != nil {
		return nil, nil, err
	}
	list = t.course.elect(list, fits)
	m := &Model{columns: t.columns, tails: t.tails, summary: t.summary}
	for _, e := range list {
		e.member.tuning.Weight = e.weight
		m.members = append(m.members, e.member)
	}
	out, leader := t.course.average(list), list[0].trial
	m.summary.LongRun = t.longRun()
	if !t.Plain {
		m.summary.Spread = t.course.spread(out)
	}
	report := func() *Result {
		r := &Result{
			Status: status, Iterations: len(leader.curve), Cost: leader.Best.Cost,
			Horizon: t.course.horizon(), Error: t.course.rmse(out.mean), Candidates: t.course.candidates(trials, list),
		}
		r.LinearError, r.MeanError = t.baselines()
		r.Notes = append(r.verdict(), t.notes()...)
		return r
	}
	// The caller's copy may be changed without changing the model.
	result := report()
	m.summary.Report, result.Curve = report(), leader.curve
	return m, result, m.prepare()
}

func (c *course) candidates(trials []trial, elected []entrant) (all []Candidate) {
	for i, fit := range trials {
		if fit.Best == nil {
			continue
		}
		a := fit.Architecture
		one := Candidate{
			States: a.States, Hidden: a.DynamicsHidden, Linear: a.DynamicsLinear,
			Iterations: fit.Best.Iterations, Cost: fit.Best.Cost, Error: fit.Best.Error,
		}
		if j := slices.IndexFunc(elected, func(e entrant) bool { return e.trial == &trials[i] }); j >= 0 {
			one.Weight, one.Error = elected[j].weight, c.rmse(elected[j].outlook.mean)
		}
		all = append(all, one)
	}
	slices.SortStableFunc(all, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.Error, b.Error))
	})
	return all
}
