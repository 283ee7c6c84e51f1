package ccnf

import (
	"context"
	"math"
	"slices"
)

// search chooses and fits the model of one target. Every step follows from
// the seed and from the fits before it, so a resumed search replays itself,
// and finds finished fits where it would have trained.
type search struct {
	*run
	name    string
	scaling targetScaling
	split   *split
	starter starter

	spent   float64 // the work of the fits asked for so far
	charged map[fitKey]bool

	standing // guarded by the run's mutex
}

// candidate is a setting, its fits, and how they did on held-out labels.
type candidate struct {
	setting
	members []fitKey
	verdict *verdict // without validation, of the training labels
	alone   *verdict // for the errors with no label given: verdict, or if that is of single nodes, one of patches
}

// The shares of the budget that may be spent when the tuning of each mean ends. The rest is for averaging.
const fieldShare, meanShare = 0.35, 0.7

// clearGain is the gain in log-likelihood for each label, about the same share
// of the RMSE, that justifies another setting or another mean.
const clearGain = 0.002

func (s *search) usualSetting() setting {
	usual := setting{Mean: FieldMean, Gates: s.config.Gates}
	if s.config.CCRF {
		return usual
	}
	if usual.Gates == 0 {
		usual.Gates = usualGates
	}
	if usual.Theta = 3 * math.Sqrt(s.budget.features); s.config.Penalty.Theta != nil {
		usual.Theta = *s.config.Penalty.Theta
	}
	return usual
}

func (s *search) choose(ctx context.Context) error {
	if s.split.foldOf == nil {
		return s.fitUnjudged(ctx)
	}
	field, err := s.tune(ctx, s.usualSetting(), fieldShare)
	if err != nil {
		return err
	}
	from := field.setting
	if s.split.byNode && len(s.types.all) > 0 {
		if err := s.judgeOnPatches(ctx, field); err != nil {
			return err
		}
		from = s.usualSetting() // what suits single nodes is too free for patches
	}
	for _, mean := range s.rivals() {
		best, err := s.tune(ctx, setting{mean, from.Gates, from.Theta, s.split.byNode}, meanShare)
		if err != nil {
			return err
		}
		from = best.setting
	}
	// The budget goes first to the likelier use: new sequences, or the gaps in one graph.
	field, mean := s.leaders()
	order := slices.Compact([]*candidate{mean, field})
	if s.split.byNode {
		slices.Reverse(order)
	}
	for _, c := range order {
		if err := s.widen(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// judgeOnPatches finds the errors of a candidate's setting with no label given.
func (s *search) judgeOnPatches(ctx context.Context, c *candidate) error {
	setting := c.setting
	setting.Patches = true
	onPatches, err := s.probe(ctx, setting)
	if err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	c.alone = onPatches.verdict
	return nil
}

// rivals lists the other means to be validated.
func (s *search) rivals() []Mean {
	switch {
	case len(s.types.all) == 0:
		return nil
	case s.config.Mean == AutoMean || s.config.Mean == SmoothedMean:
		return []Mean{SmoothedMean, EdgeFreeMean}
	}
	return []Mean{EdgeFreeMean}
}

// fitUnjudged fits the usual setting to all the data.
func (s *search) fitUnjudged(ctx context.Context) error {
	means := []Mean{FieldMean}
	if s.config.Mean > FieldMean && len(s.types.all) > 0 {
		means = append(means, s.config.Mean)
	}
	for _, mean := range means {
		c := &candidate{setting: s.usualSetting()}
		c.Mean = mean
		c.members = restarts(c.setting, max(s.config.Restarts, 1))
		if err := s.trainAll(ctx, c.members); err != nil {
			return err
		}
		// The training labels at least show how far the errors of the mean are from the field's variances.
		p, err := s.split.training(c.members[0])
		if err != nil {
			return err
		}
		fitted, err := measure(s.averageOf(c).network(s.scaling), p, unknown(len(p.y)), mean == FieldMean)
		if err != nil {
			return err
		}
		c.verdict = &verdict{fitted, fitted}
		c.alone = c.verdict
		s.promote(c)
	}
	return nil
}

// restarts lists fits to all the data.
func restarts(setting setting, n int) (keys []fitKey) {
	for start := range n {
		keys = append(keys, fitKey{setting, noFold, start})
	}
	return keys
}

// tune climbs from a setting to a better neighbour for as long as there is
// one, and the search has spent less than the given share of its budget.
func (s *search) tune(ctx context.Context, from setting, share float64) (*candidate, error) {
	best, err := s.probe(ctx, from)
	if err != nil {
		return nil, err
	}
	s.enter(best)
	s.promote(best)
	if _, leader := s.leaders(); from.Mean == EdgeFreeMean && leader != best {
		return best, nil // it is a special case of the smoothed mean, whose setting it has
	}
	tried := map[setting]bool{from: true}
	for moves, improved := s.moves(), true; improved; {
		improved = false
		for _, move := range moves {
			for {
				next := setting{best.Mean, int(float64(best.Gates) * move.gates), best.Theta * move.theta, best.Patches}
				if tried[next] || !s.allowed(next) || s.spent+float64(2*s.budget.probed)*s.budget.fit(next) > share*s.budget.total {
					break
				}
				tried[next] = true
				rival, err := s.probe(ctx, next)
				if err != nil {
					return nil, err
				}
				if s.enter(rival); !(s.loss(rival) < s.loss(best)-move.gain) {
					break
				}
				best, improved = rival, true
				s.promote(best)
			}
		}
	}
	return best, nil
}

// move multiplies the gates and the penalty, and is kept if it gains enough.
type move struct{ gates, theta, gain float64 }

func (s *search) moves() (moves []move) {
	if s.config.CCRF {
		return nil
	}
	if s.config.Penalty.Theta == nil {
		moves = append(moves, move{1, 0.25, clearGain / 2}, move{1, 4, 0})
	}
	if s.config.Gates == 0 {
		moves = append(moves, move{2, 1, clearGain}, move{0.5, 1, clearGain / 2})
	}
	if s.config.Penalty.Theta == nil {
		// Among penalties that all overfit, or all flatten the gates, neighbours differ only by chance.
		moves = append(moves, move{1, 256, clearGain}, move{1, 1.0 / 64, clearGain})
	}
	return moves
}

func (s *search) allowed(next setting) bool {
	usual := s.usualSetting()
	return next.Gates*4 >= usual.Gates && next.Gates <= usual.Gates*8 && s.fitsInMemory(next.Gates) &&
		next.Theta >= usual.Theta/5000 && next.Theta <= usual.Theta*5000
}

// probe fits a setting twice to each of the first few folds, and validates it.
func (s *search) probe(ctx context.Context, setting setting) (*candidate, error) {
	c := &candidate{setting: setting, verdict: &verdict{}}
	for fold := range s.budget.probed {
		c.members = append(c.members, fitKey{setting, fold, 0}, fitKey{setting, fold, 1})
	}
	if err := s.trainAll(ctx, c.members); err != nil {
		return nil, err
	}
	// For each fold: its first fit, its second, and their average.
	tallies := make([]tally, 3*s.budget.probed)
	err := s.sideBySide(ctx, len(tallies), func(_ context.Context, i int) error {
		fold := i / 3
		twins := []*weights{s.state(c.members[2*fold]).weights, s.state(c.members[2*fold+1]).weights}
		w := append(twins, average(twins...))[i%3]
		p, given, err := s.split.heldOut(c.members[2*fold])
		if err == nil {
			tallies[i], err = measure(w.network(s.scaling), p, given, setting.Mean == FieldMean)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for three := range slices.Chunk(tallies, 3) {
		c.verdict.single.merge(three[0])
		c.verdict.single.merge(three[1])
		c.verdict.pair.merge(three[2])
	}
	c.alone = c.verdict
	return c, nil
}

// averaged is about how many fits the model will average.
func (s *search) averaged() int {
	if s.config.Restarts > 0 {
		return s.config.Restarts
	}
	return mostAveraged
}

func (s *search) loss(c *candidate) float64 {
	return c.verdict.expected(s.averaged(), func(t *tally) float64 { return t.loss(c.Mean) })
}

// widen gives a chosen candidate its final members: the restarts that were
// asked for, or else fits to the other folds for as long as the budget lasts.
func (s *search) widen(ctx context.Context, c *candidate) error {
	wider := *c
	if s.config.Restarts > 0 {
		wider.members = restarts(c.setting, s.config.Restarts)
	} else {
		// An even number keeps two cores busy.
		affordable := max(int((s.budget.total-s.spent)/s.budget.fit(c.setting))/2*2, 0)
		var others []fitKey
		for start := range 2 {
			for fold := s.budget.probed; fold < validationFolds; fold++ {
				others = append(others, fitKey{c.setting, fold, start})
			}
		}
		wider.members = slices.Concat(c.members, others[:min(affordable, len(others))])
	}
	if err := s.trainAll(ctx, wider.members); err != nil {
		return err
	}
	s.promote(&wider)
	return nil
}

// trainAll finishes some fits, and charges their work to the budget.
func (s *search) trainAll(ctx context.Context, keys []fitKey) error {
	threads := s.threadsFor(len(keys))
	if err := s.sideBySide(ctx, len(keys), func(ctx context.Context, i int) error { return s.train(ctx, keys[i], threads) }); err != nil {
		return err
	}
	for _, key := range keys {
		if !s.charged[key] {
			s.charged[key] = true
			s.spent += float64(s.state(key).Evaluations) * s.budget.evaluation(key.setting)
		}
	}
	return nil
}
