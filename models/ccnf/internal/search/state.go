package search

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/folds"
	"github.com/seawhip/seawhip/models/internal/fit"
)

// state is how far a target's search has come. At any moment it makes a model.
type state struct {
	fits        map[Key]*Fit
	tried       []*candidate
	field       *candidate                   // the best field, for given labels, samples and likelihoods
	best        [EdgeFreeMean + 1]*candidate // by mean, for predictions from the features alone
	gaps        field.Calibration
	provisional *Fit    // the most advanced fit of the CCNF, until there is a best one
	worked      float64 // for the progress report only
	finished    bool
	gradient    *gradcheck.Report
}

func (t *targetSearch) offerProvisional(key Key, f *Fit) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if key.Setting == t.usualSetting() && len(f.Curve) > len(t.provisional.Curve) {
		t.provisional = f
	}
}

// promote puts c in the place of the candidate before, which may be nil: as the field, as the best for its mean, or as both.
func (t *targetSearch) promote(before, c *candidate) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.best[c.Mean] == before {
		t.best[c.Mean] = c
	}
	if t.field == before && c.Mean == FieldMean {
		t.field = c
	}
}

// locked changes the state.
func (t *targetSearch) locked(change func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	change()
}

// record keeps a fit's state at the end of a cycle.
func (t *targetSearch) record(key Key, f *Fit) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.fits[key] = f
}

// keep records a fit, and says so.
func (t *targetSearch) keep(key Key, f *Fit) {
	t.record(key, f)
	t.offerProvisional(key, f)
	t.recorded()
}

// Recorded is one fit of a search, as a checkpoint needs it.
type Recorded struct {
	Target int
	Key
	*Fit
}

// Fits lists every fit so far, in a fixed order.
func (s *Search) Fits() (all []Recorded) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i, t := range s.targets {
		for _, key := range slices.SortedFunc(maps.Keys(t.fits), Key.compare) {
			all = append(all, Recorded{i, key, t.fits[key]})
		}
	}
	return all
}

func (k Key) compare(other Key) int {
	text := func(k Key) string { return fmt.Sprint(MeanNames[Mean]().Of(k.Mean), k) }
	return cmp.Compare(text(k), text(other))
}

// Restore takes over a fit of an earlier run, before [Search.Run]. It refuses one that this search could not have made.
func (s *Search) Restore(r Recorded) error {
	switch {
	case r.Target < 0 || r.Target >= len(s.targets):
		return fmt.Errorf("is for target %d of %d", r.Target, len(s.targets))
	case r.Mean == AutoMean || r.Theta < 0 || r.Fold < folds.None || r.Fold >= foldCount || r.Start < 0:
		return fmt.Errorf("has no such setting: mean %s, penalty %v, fold %d, start %d", MeanNames[Mean]().Of(r.Mean), r.Theta, r.Fold, r.Start)
	case s.targets[r.Target].scales[r.Form.Log] == nil:
		return errors.New("is on a scale that its target cannot have")
	case r.Evaluations < len(r.Curve):
		return fmt.Errorf("has %d evaluations in %d iterations", r.Evaluations, len(r.Curve))
	case len(r.Weights.Bias) != r.Gates || !r.Finished && len(r.Curve) >= s.budget.iterations:
		return errors.New("does not match its arrays")
	}
	t := s.targets[r.Target]
	t.record(r.Key, r.Fit)
	t.offerProvisional(r.Key, r.Fit)
	t.worked += float64(len(r.Curve)) * s.budget.evaluation(r.Setting)
	return nil
}

// report tells the user of one more iteration.
func (t *targetSearch) report(key Key, cost, work float64) {
	t.run.Iterated(func(p *fit.Progress) {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.worked += work
		if p.Stage, p.Cost, p.Done = t.name, cost, t.done(); t.split.Validates() {
			p.Stage += ": " + MeanNames[Mean]().Of(key.Mean)
		}
	})
}

// done estimates the share of the search that is over. The caller holds the mutex.
func (s *Search) done() (share float64) {
	for _, t := range s.targets {
		total := s.budget.total * (1 + t.formShare()/2)
		if !t.split.Validates() {
			total = s.budget.evaluation(t.usualSetting()) * float64(s.budget.iterations*max(s.options.Restarts, 1))
		}
		if t.finished {
			share++
		} else {
			share += min(t.worked/total, 0.99)
		}
	}
	return share / float64(len(s.targets))
}
