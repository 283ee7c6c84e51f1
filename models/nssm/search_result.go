package nssm

import (
	"cmp"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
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
		if fit.Error = now.Error; fit.Best == nil || now.Error*t.handicap(now) <= fit.Best.Error*t.handicap(fit.Best) {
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
	error   float64
	weight  float64
}

// handicap multiplies a snapshot's error when it is ranked. One from a new fit's opening has pruned nothing yet,
// so the training data flatter it, and it denoises less well.
func (t *task) handicap(s *snapshot) float64 {
	if t.From == nil && s.Iterations <= openingIterations {
		return 1.15
	}
	return 1
}

// elect calibrates the best trials, and weighs at most so many by a power of their errors.
// Weights fitted to the course would trust one fit too far, since it is in the training data.
func (t *task) elect(trials []trial, fits int) ([]entrant, error) {
	var list []entrant
	for i := range trials {
		if best := trials[i].Best; best != nil {
			list = append(list, entrant{trial: &trials[i], error: best.Error * t.handicap(best)})
		}
	}
	list = leading(list, fits+fits/2)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range list {
		group.Go(func() (err error) {
			e := &list[i]
			if e.member, e.outlook, err = t.calibrate(e.trial.Best); err == nil {
				e.error = t.course.rmse(e.outlook.mean) * t.handicap(e.trial.Best)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	list = leading(list, fits)
	// The more values there are, the less a difference in error can be chance.
	power, total := 4*math.Pow(float64(countPresent(t.course.x.data))/1000, 0.25), 0.0
	for i := range list {
		list[i].weight = math.Pow(max(list[0].error, 1e-9)/max(list[i].error, 1e-9), power)
		total += list[i].weight
	}
	for i := range list {
		list[i].weight /= total
	}
	return list, nil
}

// leading returns the best entrants in order, n at most.
func leading(list []entrant, n int) []entrant {
	// A fit whose error is this many times the lowest has missed something, and stays out.
	const tolerance = 2
	slices.SortStableFunc(list, func(a, b entrant) int { return cmp.Compare(a.error, b.error) })
	limit := tolerance * list[0].error
	return slices.DeleteFunc(list[:min(len(list), n)], func(e entrant) bool { return e.error > limit })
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
	list, err := t.elect(trials, fits)
	if err != nil {
		return nil, nil, err
	}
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
