package search

import (
	"context"
	"slices"

	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
)

// refit lets the chosen fits learn from the held-out steps too. Their weights stay, and so does their calibration unless a filter needs more noise.
// If ctx ends, it changes nothing and returns that error.
func (s *Search) refit(ctx context.Context, outcome *Outcome, chosen []*finalist) error {
	t := s.task.onAllData()
	members, curves := slices.Clone(outcome.Model.Members), make([][]float64, len(chosen))
	costs := make([]float64, len(chosen))
	var jobs []structuralJob
	var places, networks []int
	for i, f := range chosen {
		switch costs[i], curves[i] = f.cost, f.curve; {
		case f.held:
		case f.member.Kind == trained.Structural:
			jobs, places = append(jobs, structuralJob{t, f.form}), append(places, i)
		case f.member.Kind == trained.Autoregression:
			again, err := t.autoregression(f.order)
			if err != nil {
				return err
			}
			members[i] = again.member
		default:
			networks = append(networks, i)
		}
	}
	fits, err := s.fitStructural(ctx, jobs)
	if err != nil {
		return err
	}
	for j, i := range places {
		members[i], costs[i], curves[i] = fits[j].member, fits[j].cost, fits[j].curve
	}
	if len(networks) > 0 {
		if err := t.readyNetworks(); err != nil {
			return err
		}
	}
	cores := s.run.Cores.AtMost(s.plan.sideBySide)
	crew := newCrew(cores, len(networks))
	refitted, err := fit.Map(ctx, cores, len(networks), func(ctx context.Context, j int) (*trained.Member, error) {
		defer crew.unfinished.Add(-1)
		f := chosen[networks[j]]
		snapshot, err := s.trainOnAll(ctx, t, f, crew)
		if err != nil {
			return nil, err
		}
		return t.tracking(snapshot, f.calibration)
	})
	if err != nil {
		return err
	}
	for j, i := range networks {
		members[i], costs[i] = refitted[j], refitted[j].Summary.Terms.Total()
	}
	for i, m := range members {
		m.Weight, m.Mute = chosen[i].member.Weight, chosen[i].member.Mute
	}
	outcome.Model.Members, outcome.Report.Cost, outcome.Report.Iterations, outcome.Curve = members, costs[0], len(curves[0]), curves[0]
	return outcome.Model.Check()
}

// trainOnAll carries a network on from its best snapshot. Nothing is left to judge it on, but a fit whose forecasts
// within the data have got clearly worse is kept as it was.
func (s *Search) trainOnAll(ctx context.Context, t *task, f *finalist, crew *crew) (*Snapshot, error) {
	before, r := f.trial.Best, trainer{task: t, crew: crew}
	until := before.Iterations
	var err error
	if f.trial.from == nil && until <= openingIterations {
		// It is hardly more than its start, which is a regression, so that is made anew.
		r.phases = s.plan.phases
		r.trial, err = t.begin(f.trial.Design)
	} else {
		r.phases, until = s.plan.refitPhases(before, f.member.Weight)
		var member *trained.Member
		if member, err = t.tracking(before, f.calibration); err == nil {
			r.trial, err = t.resume(f.trial.Design, before.Posterior, member)
		}
	}
	for err == nil && r.trial.Iterations < until {
		err = r.minimise(ctx, until, func(cost float64) { s.report("learning from all the data", cost, 1) })
	}
	if err != nil {
		return nil, err
	}
	after, err := t.snapshot(&r.trial)
	if err != nil {
		return nil, err
	}
	if after.Error > clearlyWorse*t.validation.RMSE(t.validation.Forecast(t.model.Describe(&before.Member)).Mean) {
		return before, nil
	}
	return after, nil
}

// refitPhases returns how a snapshot with some weight in the model is trained on all the data, and for how many iterations.
// Under a process noise that is held low the networks hardly learn, so that noise is first set free, and then lowered as before,
// if there is time.
func (p *plan) refitPhases(s *Snapshot, weight float64) (all phases, until int) {
	last := p.phases.at(max(s.Iterations-1, 0)).forError(s)
	if last.hold == variational.AllGroups { // more training was best as it began
		last.hold = 0
	}
	until = max(int(weight*float64(p.refit)), min(p.refit, 2*weightsHeld))
	settling := min(weightsHeld, until/2)
	all = phases{{to: settling, hold: variational.AllGroups, floor: last.floor}, {from: settling, to: until, hold: last.hold, floor: last.floor, ahead: last.ahead}}
	switch {
	case last.ahead > 0: // Its states settle afterwards too, or the cost that is reported would mean nothing.
		return append(all, phase{from: until, to: until + settling, hold: variational.AllGroups, floor: last.floor}), until + settling
	case last.tighten > 0 && until >= shortestReplay:
		again := slices.DeleteFunc(slices.Clone(p.phases), func(one phase) bool { return one.tighten == 0 || one.from >= s.Iterations })
		again = slices.Insert(again, 0, phase{floor: noiseFloor})
		for i := range again {
			again[i].from, again[i].to = settling+(until-settling)*i/len(again), settling+(until-settling)*(i+1)/len(again)
		}
		return append(all[:1], again...), until
	}
	return all, until
}
