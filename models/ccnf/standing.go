package ccnf

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph/gradcheck"
)

// standing is how far a search has come. At any moment it makes a model.
type standing struct {
	fits     map[fitKey]*fit
	tried    []*candidate
	best     [EdgeFreeMean + 1]*candidate // by mean
	draft    *fit                         // the most advanced fit of the CCNF, until there is a best one
	worked   float64                      // for the progress report only
	finished bool
	gradient *gradcheck.Report
}

// state returns a fit as it stands, or its start.
func (s *search) state(key fitKey) *fit {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if f := s.fits[key]; f != nil {
		return f
	}
	return &fit{weights: s.start(key)}
}

// record keeps a fit's state at the end of a leg.
func (s *search) record(key fitKey, f *fit) error {
	s.offerDraft(key, f)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.fits[key] = f
	return s.saveIfDue()
}

func (s *search) offerDraft(key fitKey, f *fit) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if key.setting == s.usualSetting() && len(f.curve) > len(s.draft.curve) {
		s.draft = f
	}
}

func (s *search) enter(c *candidate) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.tried = append(s.tried, c)
}

// promote makes c the best candidate for its mean.
func (s *search) promote(c *candidate) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.best[c.Mean] = c
}

// leaders returns the best CCNF, and the candidate whose mean is to predict.
// The plainer mean is kept unless the other is clearly better.
func (s *search) leaders() (field, mean *candidate) {
	field = s.best[FieldMean]
	if asked := s.best[s.config.Mean]; asked != nil {
		return field, asked
	}
	mean = field
	loss := func(c *candidate) float64 { return c.alone.expected(s.averaged(), (*tally).errorLoss) }
	for _, rival := range []*candidate{s.best[EdgeFreeMean], s.best[SmoothedMean]} {
		if rival != nil && s.config.Mean == AutoMean && loss(rival) < loss(mean)-clearGain {
			mean = rival
		}
	}
	return field, mean
}

// outcome returns the best model so far. The caller holds the mutex.
func (s *search) outcome() *target {
	t := &target{Name: s.name, Scaling: s.scaling, Spread: 1, field: s.draft.weights}
	chosen, leading := s.usualSetting(), s.draft
	t.Training = TargetResult{Name: s.name, Labels: countKnown(s.split.y), Fits: 1, Mean: FieldMean}
	if field, mean := s.leaders(); field != nil {
		chosen, leading = field.setting, s.fits[field.members[0]]
		t.field, t.Training.Fits, t.Training.Mean = s.averageOf(field), len(field.members), mean.Mean
		if mean != field {
			t.mean = s.averageOf(mean)
		}
		// Labels that were fitted look more certain than they are, so the held-out ones set both variances.
		held := field.verdict.pair
		t.field = t.field.scaledBy(1 / held.inflation())
		t.Spread = math.Sqrt(mean.alone.pair.meanSquare() / (held.inflation() * held.variances / held.labels))
	}
	t.Importance = importance(s.sample, t.predictor(), s.shell.features, s.scaling)
	t.Training.Gates, t.Training.Penalty = chosen.Gates, chosen.Theta
	if t.Training.Iterations = len(leading.curve); len(leading.curve) > 0 {
		t.Training.Curve, t.Training.Cost = slices.Clone(leading.curve), leading.curve[len(leading.curve)-1]
	}
	s.listCandidates(&t.Training)
	return t
}

func (s *search) averageOf(c *candidate) *weights {
	var members []*weights
	for _, key := range c.members {
		members = append(members, s.fits[key].weights)
	}
	return average(members...)
}

func (s *search) listCandidates(r *TargetResult) {
	for _, c := range s.tried {
		if r.Validation = "sequence"; s.split.byNode {
			r.Validation = "node"
		}
		errorLoss := c.alone.expected(s.averaged(), (*tally).errorLoss)
		r.Candidates = append(r.Candidates, Candidate{
			Mean: c.Mean, Gates: c.Gates, Penalty: c.Theta,
			RMSE:          s.scaling.Width * math.Exp(errorLoss) / math.Sqrt(2*math.Pi*math.E),
			LogLikelihood: -s.loss(c) - math.Log(s.scaling.Width),
			Best:          s.best[c.Mean] != nil && s.best[c.Mean].setting == c.setting,
		})
	}
}

// report tells the user of one more iteration.
func (s *search) report(key fitKey, cost, work float64) {
	if s.config.Progress == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.iterations++
	s.worked += work
	stage := s.name + ": " + key.Mean.String()
	if s.split.foldOf == nil {
		stage = s.name
	}
	s.config.Progress(Progress{Stage: stage, Iteration: s.iterations, Cost: cost, Done: s.done()})
}

// done estimates the share of the run that is over. The caller holds the mutex.
func (r *run) done() (share float64) {
	for _, s := range r.searches {
		total := s.budget.total
		if s.split.foldOf == nil {
			total = s.budget.evaluation(s.usualSetting()) * float64(s.budget.iterations*max(s.config.Restarts, 1))
		}
		if s.finished {
			share++
		} else {
			share += min(s.worked/total, 0.99)
		}
	}
	return share / float64(len(r.searches))
}
