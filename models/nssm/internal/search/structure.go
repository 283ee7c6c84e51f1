package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/nssm/internal/structural"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
)

// findSeasons takes the user's periods, else the calendar's that the data show, else any that the data alone show.
func (t *task) findSeasons() {
	given, outputs := t.Seasons, t.all.X.Cols
	if t.From != nil {
		given = append([]float64{}, t.From.Seasons...)
	}
	t.seasons, t.model.Seasons, t.named = make([]structural.Seasons, outputs), nil, false
	if t.Plain {
		return
	}
	d := structural.NewDetector(t.all, &structuralPolicy)
	for k := range t.seasons {
		if given != nil {
			t.seasons[k] = d.Given(k, given)
		} else {
			t.seasons[k] = d.Among(k, t.Calendar)
		}
		t.named = t.named || t.seasons[k].Periods != nil
	}
	for k := range t.seasons {
		if given == nil && !t.named && outputs <= mostSeparate {
			t.seasons[k] = d.Find(k)
		}
		t.model.Seasons = append(t.model.Seasons, t.seasons[k].Periods...)
	}
	slices.Sort(t.model.Seasons)
	t.model.Seasons = slices.Compact(t.model.Seasons)
	if t.From != nil {
		t.model.Seasons, t.named = t.From.Seasons, t.From.Base != nil
	}
}

// forms returns the structural models to try.
func (t *task) forms() []structural.Form {
	forms, states := slices.Clone(structuralForms), 4
	for _, seasons := range t.seasons {
		states = max(states, 4+2*min(len(seasons.Harmonics), structuralPolicy.FittedHarmonics))
	}
	if t.Quick || t.fixesForm() || t.all.X.Cols > mostOutputsForAllForms || states > 4 && t.all.TypicalLength() > longestForAllForms {
		forms = forms[:fewestForms]
	}
	if structural.Quantities(t.standard, &structuralPolicy) != nil {
		forms = append(forms, bentForm)
	}
	for i := range forms {
		forms[i].Seasonal = t.model.Seasons != nil
	}
	if t.model.Seasons != nil && !t.named { // a period found in the data may be a cycle that does not keep time
		forms = append(forms, structural.Form{Short: true})
	}
	return forms
}

// widestForm is the one by which scales are compared. If its effects could not bend, a logarithm would be chosen to bend them.
func (t *task) widestForm() structural.Form {
	forms := t.forms()
	return forms[max(slices.IndexFunc(forms, func(f structural.Form) bool { return f.Bent }), 0)]
}

// A structuralJob is one form, to be fitted to every output of a task.
type structuralJob struct {
	*task
	form structural.Form
}

// groups returns the outputs that share a model. Where there are many, all with the same periods do.
func (t *task) groups() (groups [][]int) {
	for k := range t.seasons {
		same := slices.IndexFunc(groups, func(group []int) bool { return slices.Equal(t.seasons[group[0]].Periods, t.seasons[k].Periods) })
		if len(t.seasons) > mostSeparate && same >= 0 {
			groups[same] = append(groups[same], k)
		} else {
			groups = append(groups, []int{k})
		}
	}
	return groups
}

// fitStructural does some jobs side by side. If ctx ends, the fits are as far as they came.
func (s *Search) fitStructural(ctx context.Context, jobs []structuralJob) ([]*finalist, error) {
	type piece struct {
		job     int
		outputs []int
		fit     *structural.Fit
	}
	var pieces []piece
	for i, job := range jobs {
		for _, group := range job.groups() {
			pieces = append(pieces, piece{job: i, outputs: group})
		}
	}
	err := fit.Deal(context.WithoutCancel(ctx), s.run.Cores, len(pieces), func(_ context.Context, i int) (*structural.Fit, error) {
		problem, err := jobs[pieces[i].job].problem(pieces[i].outputs)
		if err != nil {
			return nil, err
		}
		return problem.Minimise(ctx, func(cost float64) { s.report("structural models", cost, 0) })
	}, func(i int, f *structural.Fit) { pieces[i].fit = f })
	if err != nil {
		return nil, err
	}
	fits := make([]*finalist, len(jobs))
	for i, job := range jobs {
		member := &trained.Member{Kind: trained.Structural, Form: job.form.String(), Linear: make([]ssm.Linear, len(job.seasons)), Weight: 1}
		fits[i] = &finalist{member: member, form: job.form}
	}
	for _, p := range pieces {
		f := fits[p.job]
		for _, k := range p.outputs {
			f.member.Linear[k] = p.fit.Linear
		}
		if f.cost += p.fit.Cost; len(p.fit.Curve) > len(f.curve) {
			f.curve = p.fit.Curve
		}
	}
	return fits, nil
}

func (j structuralJob) problem(outputs []int) (*structural.Problem, error) {
	return structural.NewProblem(j.standard, outputs, j.form, j.seasons[outputs[0]], &structuralPolicy)
}

// fitLinear fits the structural models and the autoregression, and puts the best of the former under the networks
// if the data have named seasons.
func (s *Search) fitLinear(ctx context.Context) error {
	t := s.task
	if t.From != nil {
		t.model.Base, t.model.RestSD = t.From.Base, t.From.RestSD
	}
	if t.From != nil && (t.fixesForm() || !slices.ContainsFunc(t.From.Members, func(m *trained.Member) bool { return m.Kind != trained.Network })) {
		// More training keeps the model's kinds of fit, and what is held stays as it is.
		for _, m := range t.From.Members {
			if m.Kind != trained.Network {
				s.linear = append(s.linear, t.validated(&finalist{member: new(*m), held: true}))
			}
		}
		return nil
	}
	if t.fixesForm() && !t.named {
		return nil
	}
	fits, err := s.fitForms(ctx)
	if err != nil {
		return err
	}
	for _, f := range fits {
		t.validated(f)
	}
	if t.named && t.From == nil {
		// These forms leave the quick changes to their autoregression, whose place the networks take.
		base := slices.MinFunc(fits[:fewestForms], func(a, b *finalist) int { return cmp.Compare(a.error, b.error) })
		if last := fits[len(fits)-1]; last.form.Bent && clearlyWorse*last.error < base.error {
			base = last
		}
		t.setBase(base.member.Linear)
	}
	if t.fixesForm() {
		return nil
	}
	s.linear = fits
	if f, err := t.bestAutoregression(); f != nil || err != nil {
		s.linear = append(s.linear, f)
		return err
	}
	return nil
}

// fitForms fits every form. With seasons it does so again if the first finds wild values.
func (s *Search) fitForms(ctx context.Context) ([]*finalist, error) {
	t := s.task
	fitAll := func() ([]*finalist, error) {
		var jobs []structuralJob
		for _, form := range t.forms() {
			jobs = append(jobs, structuralJob{t, form})
		}
		done := slices.IndexFunc(jobs, func(j structuralJob) bool { return t.fitted != nil && j.form == t.fitted.form })
		if done < 0 {
			return s.fitStructural(ctx, jobs)
		}
		others, err := s.fitStructural(ctx, slices.Delete(jobs, done, done+1))
		if err != nil {
			return nil, err
		}
		return slices.Insert(others, done, t.fitted), nil
	}
	fits, err := fitAll()
	if err != nil || !t.named {
		return fits, err
	}
	wild, err := t.beyondGate(fits[0].member)
	if err != nil || wild == nil {
		return fits, err
	}
	t.setAside(wild)
	if err := t.standardise(); err != nil {
		return nil, err
	}
	return fitAll()
}

// setBase puts a structural model under the networks, unless it leaves them too little to learn from.
func (t *task) setBase(base []ssm.Linear) {
	m := &t.model
	m.Base, m.RestSD = base, slices.Repeat([]float64{1}, len(base))
	rest := t.rest(t.standard)
	for k := range m.RestSD {
		values := series.Present(rest.X, k)
		if len(values) < leastSteps {
			m.Base, m.RestSD = nil, nil
			return
		}
		m.RestSD[k] = max(floats.Norm(values, 2)/math.Sqrt(float64(len(values))), base[k].NoiseSD)
	}
}
