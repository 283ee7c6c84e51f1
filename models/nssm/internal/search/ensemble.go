package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/tabular"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
)

// An Outcome is a model, and how the search came to it.
type Outcome struct {
	Model    *trained.Model
	Report   Report
	Curve    []float64 // of the leading fit's cost
	Gradient *gradcheck.Report
}

// A Report has the fields of nssm.Result that a model keeps.
type Report struct {
	Status                        fit.Status
	Iterations, Horizon           int
	Cost                          float64
	Error, LinearError, MeanError float64
	Candidates                    []Candidate
	Notes                         []string
}

// A Candidate converts to nssm.Candidate.
type Candidate struct {
	States, Hidden      int
	Linear              bool
	Iterations          int
	Cost, Error, Weight float64
}

// A finalist is a trial's best snapshot, calibrated.
type finalist struct {
	trial     *Trial
	member    *trained.Member
	forecasts forecasts
	error     float64
}

// choose calibrates the best trials, and weighs at most so many by a power of their errors.
func (t *task) choose(trials []Trial, fits int) ([]finalist, error) {
	var list []finalist
	for i := range trials {
		if best := trials[i].Best; best != nil {
			list = append(list, finalist{trial: &trials[i], error: best.Error * t.handicap(best)})
		}
	}
	list = leading(list, fits+fits/2)
	err := fit.NewCores().Each(context.Background(), len(list), func(_ context.Context, i int) (err error) {
		f := &list[i]
		if f.member, f.forecasts, err = t.calibrate(f.trial.Best); err == nil {
			f.error = t.validation.rmse(f.forecasts.mean) * t.handicap(f.trial.Best)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	const exact = 1e-9
	list = leading(list, fits)
	power, total := weightPower*math.Pow(float64(tabular.CountPresent(t.standard.X.Data))/weightValues, 0.25), 0.0
	for _, f := range list {
		f.member.Weight = math.Pow(max(list[0].error, exact)/max(f.error, exact), power)
		total += f.member.Weight
	}
	for _, f := range list {
		f.member.Weight /= total
	}
	return list, nil
}

// leading returns the best finalists in order, n at most.
func leading(list []finalist, n int) []finalist {
	slices.SortStableFunc(list, func(a, b finalist) int { return cmp.Compare(a.error, b.error) })
	limit := worstMember * list[0].error
	return slices.DeleteFunc(list[:min(len(list), n)], func(f finalist) bool { return f.error > limit })
}

// average gives the forecasts of the mixture of the finalists.
func (v *validation) average(list []finalist) forecasts {
	out := forecasts{v.table(), v.table()}
	for _, f := range list {
		dense.AddScaled(out.mean.Data, f.member.Weight, f.forecasts.mean.Data)
	}
	for _, f := range list {
		for i, mean := range f.forecasts.mean.Data {
			out.variance.Data[i] += f.member.Weight * (f.forecasts.variance.Data[i] + square(mean-out.mean.Data[i]))
		}
	}
	return out
}

// assemble makes a model of at most so many of the trials, of which one at least has been judged.
func (t *task) assemble(trials []Trial, fits int, status fit.Status) (*Outcome, error) {
	list, err := t.choose(trials, fits)
	if err != nil {
		return nil, err
	}
	m, v := t.model, t.validation
	for _, f := range list {
		m.Members = append(m.Members, f.member)
	}
	out, leader := v.average(list), list[0].trial
	if !t.Plain {
		m.Spread = v.spread(out)
	}
	r := Report{
		Status: status, Iterations: len(leader.Curve), Cost: leader.Best.Summary.Terms.Total(),
		Horizon: v.horizon(), Error: v.rmse(out.mean), MeanError: v.meanError(), Candidates: v.candidates(trials, list),
	}
	if m.LongRun, err = t.longRun(); err != nil {
		return nil, err
	}
	if r.LinearError, err = t.linearError(); err != nil {
		return nil, err
	}
	r.Notes = append(r.verdict(), t.notes...)
	return &Outcome{Model: &m, Report: r, Curve: leader.Curve}, m.Check()
}

func (v *validation) candidates(trials []Trial, chosen []finalist) (all []Candidate) {
	for i, trial := range trials {
		if trial.Best == nil {
			continue
		}
		a := trial.Architecture
		one := Candidate{
			States: a.States, Hidden: a.DynamicsHidden, Linear: a.DynamicsLinear,
			Iterations: trial.Best.Iterations, Cost: trial.Best.Summary.Terms.Total(), Error: trial.Best.Error,
		}
		if j := slices.IndexFunc(chosen, func(f finalist) bool { return f.trial == &trials[i] }); j >= 0 {
			one.Weight, one.Error = chosen[j].member.Weight, v.rmse(chosen[j].forecasts.mean)
		}
		all = append(all, one)
	}
	slices.SortStableFunc(all, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.Error, b.Error))
	})
	return all
}
