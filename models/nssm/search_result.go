package nssm

import (
	"cmp"
	"slices"

	"github.com/seawhip/seawhip/internal/kernel"
)

// conclude makes the model of the best trials, and its report.
func (s *search) conclude(status Status) (*Model, *Result, error) {
	trials := slices.Clone(s.race.Trials)
	for i, fit := range s.cut {
		trials[i] = fit
	}
	m, result, err := s.assemble(trials, status)
	if err != nil {
		return nil, nil, err
	}
	result.Gradient = s.gradient
	if s.Progress != nil && status == Finished {
		s.progress.Stage, s.progress.Cost, s.progress.Done = "done", result.Cost, 1
		s.Progress(s.progress)
	}
	return m, result, nil
}

// assemble makes a model of the best of the running trials.
func (s *search) assemble(trials []trial, status Status) (*Model, *Result, error) {
	order := ranked(trials, s.race.Running)
	weights := s.weigh(trials, order)
	m := &Model{columns: s.columns, tails: s.tails, summary: s.summary}
	mean := s.course.table()
	for rank, weight := range weights {
		fit := &trials[order[rank]]
		one := s.member(*fit)
		out := s.course.run(one, s.course.sources(one))
		summary, err := fit.weights.describe(s.level, fit.states)
		if err != nil {
			return nil, nil, err
		}
		one.tuning.Weight, one.tuning.Summary = weight, summary
		fit.Error, fit.Judged = s.course.rmse(out.mean), max(fit.Iterations, 1)
		kernel.Linear(mean.data, mean.data, out.mean.data, 1, weight)
		m.members = append(m.members, one)
	}
	m.summary.LongRun = s.longRun()

	leader := trials[order[0]]
	result := &Result{
		Status: status, Iterations: len(leader.curve), Cost: leader.Cost,
		Horizon: s.course.horizon(), Error: s.course.rmse(mean),
	}
	result.LinearError, result.MeanError = s.baselines()
	result.Notes = append(result.verdict(), s.notes()...)
	for i, fit := range trials {
		a := fit.Architecture
		c := Candidate{States: a.States, Hidden: a.DynamicsHidden, Linear: a.DynamicsLinear, Iterations: fit.Iterations, Cost: fit.Cost, Error: fit.Error}
		if rank := slices.Index(order[:len(weights)], i); rank >= 0 {
			c.Weight = weights[rank]
		}
		if fit.Judged > 0 {
			result.Candidates = append(result.Candidates, c)
		}
	}
	slices.SortStableFunc(result.Candidates, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.Error, b.Error))
	})
	kept := *result
	kept.Candidates, kept.Notes = slices.Clone(result.Candidates), slices.Clone(result.Notes)
	m.summary.Report, result.Curve = &kept, leader.curve
	return m, result, m.prepare()
}

// weigh returns the weights of the leading trials.
func (s *search) weigh(trials []trial, order []int) []float64 {
	return []float64{1}
}
