package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/nssm/internal/heldout"
	"github.com/seawhip/seawhip/models/nssm/internal/structural"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
)

// An Outcome is a model, and how the search came to it.
type Outcome struct {
	Model    *trained.Model
	Report   Report
	Curve    []float64 // of the leading fit's cost
	Gradient *gradcheck.Report
	Wild     []series.Cell // the values that were set aside
	// Judged is the model before it learned from HeldOut, which are rows of the data as given. It is nil until the search concludes.
	Judged  *trained.Model
	HeldOut []series.Span
}

// A Report has the fields of nssm.Result that a model keeps.
type Report struct {
	Status                         fit.Status
	Iterations, Horizon            int
	Cost                           float64
	Error, LinearError, MeanError  float64
	HeldOut, Season                int
	NaiveError, SeasonalNaiveError float64
	Candidates                     []Candidate
	Notes                          []string
}

// A Candidate converts to nssm.Candidate.
type Candidate struct {
	States, Hidden      int
	Linear              bool
	Iterations          int
	Cost, Error, Weight float64
	Kind, Form          string
}

// A finalist is a fit that may become a member, with its held-out forecasts.
type finalist struct {
	member    *trained.Member
	forecasts heldout.Forecasts
	error     float64
	cost      float64
	curve     []float64

	// How to fit it again: by its form, its order, or its trial. One that is held stays as it is.
	form        structural.Form
	order       int
	trial       *Trial
	calibration calibration
	held        bool
}

// validated gives a finalist its forecasts.
func (t *task) validated(f *finalist) *finalist {
	f.forecasts = t.validation.Forecast(t.model.Describe(f.member))
	f.error = t.validation.RMSE(f.forecasts.Mean)
	return f
}

// finalists calibrates the best trials, at most so many, and returns them after the linear fits.
func (s *Search) finalists(trials []Trial, most int) ([]*finalist, error) {
	var judged []*Trial
	for i := range trials {
		if trials[i].Best != nil {
			judged = append(judged, &trials[i])
		}
	}
	slices.SortStableFunc(judged, func(a, b *Trial) int { return s.task.compare(a.Best, b.Best) })
	networks := make([]*finalist, min(len(judged), most))
	err := fit.NewCores().Each(context.Background(), len(networks), func(_ context.Context, i int) (err error) {
		networks[i], err = s.task.calibrate(judged[i])
		return err
	})
	var list []*finalist
	for _, f := range s.linear {
		own := *f
		own.member = new(*f.member) // whose weight is to be set
		list = append(list, &own)
	}
	return append(list, networks...), err
}

func forecastsOf(list []*finalist) (all []heldout.Forecasts) {
	for _, f := range list {
		all = append(all, f.forecasts)
	}
	return all
}

// average gives the forecasts of the mixture of the finalists.
func average(v *heldout.Validation, list []*finalist) heldout.Forecasts {
	var weights []float64
	for _, f := range list {
		weights = append(weights, f.member.Weight)
	}
	return v.Average(forecastsOf(list), weights)
}

// assemble makes a model of the linear fits and of at most so many trials, and returns its members too.
func (s *Search) assemble(trials []Trial, networks int, status fit.Status) (*Outcome, []*finalist, error) {
	t, v := s.task, s.task.validation
	all, err := s.finalists(trials, networks)
	if err != nil {
		return nil, nil, err
	}
	chosen, m := t.mute(all, t.weigh(all, s.plan.fits), s.plan.fits), t.model
	for _, f := range chosen {
		m.Members = append(m.Members, f.member)
	}
	out := average(v, chosen)
	if !t.Plain {
		m.Spread = v.Spread(out)
	}
	if m.LongRun, err = s.longRun(); err != nil {
		return nil, nil, err
	}
	r := Report{
		Status: status, Iterations: len(chosen[0].curve), Cost: chosen[0].cost, Horizon: v.Horizon(), HeldOut: v.Values,
		Error: v.RMSE(out.Mean), MeanError: v.MeanError(t.standard), NaiveError: v.NaiveError(1), Candidates: candidates(trials, all, chosen),
	}
	r.Season, r.SeasonalNaiveError = v.SeasonalError()
	if r.LinearError, err = s.linearError(); err != nil {
		return nil, nil, err
	}
	r.Notes = append(r.verdict(t.fixesForm()), t.describeChannels(&m)...)
	return &Outcome{Model: &m, Report: r, Curve: chosen[0].curve, Wild: t.wild}, chosen, m.Check()
}

// candidates lists every fit that was judged, best first.
func candidates(trials []Trial, finalists, chosen []*finalist) (all []Candidate) {
	for i, trial := range trials {
		if trial.Best != nil && !slices.ContainsFunc(finalists, func(f *finalist) bool { return f.trial == &trials[i] }) {
			finalists = append(finalists, &finalist{member: &trial.Best.Member, trial: &trials[i], error: trial.Best.Error, cost: trial.Best.Summary.Terms.Total()})
		}
	}
	for _, f := range finalists {
		one := Candidate{Kind: trained.KindNames.Of(f.member.Kind), Form: f.member.Form, Linear: true, Iterations: len(f.curve), Cost: f.cost, Error: f.error}
		if one.States = ssm.Parts * len(f.member.Linear); f.member.Posterior != nil {
			a := f.member.Posterior.Architecture
			if one.States, one.Hidden, one.Linear = a.States, a.DynamicsHidden, a.DynamicsLinear; a.Rule == layers.Cubic {
				one.Form = a.Rule.String()
			}
		}
		if f.trial != nil {
			one.Iterations = f.trial.Best.Iterations
		}
		if slices.Contains(chosen, f) {
			one.Weight = f.member.Weight
		}
		all = append(all, one)
	}
	slices.SortStableFunc(all, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.Error, b.Error))
	})
	return all
}
