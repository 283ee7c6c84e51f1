package search

import (
	"context"
	"math"
	"slices"

	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/folds"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// candidate is a setting, its fits, and how they did on held-out labels.
type candidate struct {
	Setting
	members    []Key
	validation *validation // without validation, of the training labels
	unaided    *validation // for the errors with no label given: validation, or if that is of single nodes, one of patches
}

func (s *Search) usualSetting() Setting {
	usual := Setting{Mean: FieldMean, Gates: s.options.Gates}
	if s.options.CCRF {
		return usual
	}
	if usual.Gates == 0 {
		usual.Gates = usualGates
	}
	if usual.Theta = usualPenalty * math.Sqrt(s.budget.features); s.options.Theta != nil {
		usual.Theta = *s.options.Theta
	}
	return usual
}

func (t *targetSearch) choose(ctx context.Context) error {
	if !t.split.Validates() {
		return t.fitUnvalidated(ctx)
	}
	best, err := t.tune(ctx, t.usualSetting(), fieldShare)
	if err != nil {
		return err
	}
	from := best.Setting
	if t.split.ByNode() && len(t.types.All) > 0 {
		if err := t.judgeOnPatches(ctx, best); err != nil {
			return err
		}
		from = t.usualSetting() // what suits single nodes is too free for patches
	}
	for _, mean := range t.otherMeans() {
		best, err := t.tune(ctx, Setting{mean, from.Gates, from.Theta, t.split.ByNode()}, meanShare)
		if err != nil {
			return err
		}
		from = best.Setting
	}
	// The budget goes first to the likelier use: new sequences, or the gaps in one graph.
	best, mean := t.chosen()
	order := slices.Compact([]*candidate{mean, best})
	if t.split.ByNode() {
		slices.Reverse(order)
	}
	for _, c := range order {
		if err := t.extend(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// judgeOnPatches finds the errors of a candidate's setting with no label given.
func (t *targetSearch) judgeOnPatches(ctx context.Context, c *candidate) error {
	same := c.Setting
	same.Patches = true
	onPatches, err := t.validate(ctx, same)
	if err != nil {
		return err
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	c.unaided = onPatches.validation
	return nil
}

// otherMeans lists the other means to be validated.
func (t *targetSearch) otherMeans() []Mean {
	switch {
	case len(t.types.All) == 0:
		return nil
	case t.options.Mean == AutoMean || t.options.Mean == SmoothedMean:
		return []Mean{SmoothedMean, EdgeFreeMean}
	}
	return []Mean{EdgeFreeMean}
}

// fitUnvalidated fits the usual setting to all the data.
func (t *targetSearch) fitUnvalidated(ctx context.Context) error {
	means := []Mean{FieldMean}
	if t.options.Mean > FieldMean && len(t.types.All) > 0 {
		means = append(means, t.options.Mean)
	}
	for _, mean := range means {
		c := &candidate{Setting: t.usualSetting()}
		c.Mean = mean
		c.members = restarts(c.Setting, max(t.options.Restarts, 1))
		if err := t.trainAll(ctx, c.members); err != nil {
			return err
		}
		// The training labels at least show how far the errors of the mean are from the field's variances.
		p, err := t.split.Training(c.members[0].fold(), mean != EdgeFreeMean)
		if err != nil {
			return err
		}
		fitted, err := measure(t.averageOf(c).Network(t.scaling), p, tabular.Missing(len(p.Y)), mean == FieldMean)
		if err != nil {
			return err
		}
		c.validation = &validation{fitted, fitted}
		c.unaided = c.validation
		t.promote(c)
	}
	return nil
}

// restarts lists fits to all the data.
func restarts(setting Setting, n int) (keys []Key) {
	for start := range n {
		keys = append(keys, Key{setting, folds.None, start})
	}
	return keys
}

// tune climbs from a setting to a better neighbour for as long as there is
// one, and the search has spent less than the given share of its budget.
func (t *targetSearch) tune(ctx context.Context, from Setting, share float64) (*candidate, error) {
	best, err := t.validate(ctx, from)
	if err != nil {
		return nil, err
	}
	t.enter(best)
	t.promote(best)
	if _, predicting := t.chosen(); from.Mean == EdgeFreeMean && predicting != best {
		return best, nil // it is a special case of the smoothed mean, whose setting it has
	}
	tried := map[Setting]bool{from: true}
	for moves, improved := t.moves(), true; improved; {
		improved = false
		for _, move := range moves {
			for {
				next := Setting{best.Mean, int(float64(best.Gates) * move.gates), best.Theta * move.theta, best.Patches}
				if tried[next] || !t.allowed(next) || t.spent+float64(2*t.budget.judged)*t.budget.fit(next) > share*t.budget.total {
					break
				}
				tried[next] = true
				other, err := t.validate(ctx, next)
				if err != nil {
					return nil, err
				}
				if t.enter(other); !(t.loss(other) < t.loss(best)-move.gain) {
					break
				}
				best, improved = other, true
				t.promote(best)
			}
		}
	}
	return best, nil
}

// move multiplies the gates and the penalty, and is kept if it gains enough.
type move struct{ gates, theta, gain float64 }

func (t *targetSearch) moves() (moves []move) {
	if t.options.CCRF {
		return nil
	}
	if t.options.Theta == nil {
		moves = append(moves, move{1, 1.0 / penaltyStep, clearGain / 2}, move{1, penaltyStep, 0})
	}
	if t.options.Gates == 0 {
		moves = append(moves, move{gateStep, 1, clearGain}, move{1.0 / gateStep, 1, clearGain / 2})
	}
	if t.options.Theta == nil {
		moves = append(moves, move{1, penaltyJumpUp, clearGain}, move{1, 1.0 / penaltyJumpDown, clearGain})
	}
	return moves
}

func (t *targetSearch) allowed(next Setting) bool {
	usual := t.usualSetting()
	return next.Gates*fewerGates >= usual.Gates && next.Gates <= usual.Gates*moreGates && t.fitsInMemory(next.Gates) &&
		next.Theta >= usual.Theta/penaltyRange && next.Theta <= usual.Theta*penaltyRange
}

// validate fits a setting twice to each of the first few folds, and validates it.
func (t *targetSearch) validate(ctx context.Context, setting Setting) (*candidate, error) {
	c := &candidate{Setting: setting, validation: &validation{}}
	for fold := range t.budget.judged {
		c.members = append(c.members, Key{setting, fold, 0}, Key{setting, fold, 1})
	}
	if err := t.trainAll(ctx, c.members); err != nil {
		return nil, err
	}
	// For each fold: its first fit, its second, and their average.
	sums := make([]errorSums, 3*t.budget.judged)
	err := t.run.Cores.Each(ctx, len(sums), func(_ context.Context, i int) error {
		fold := i / 3
		twins := []*field.Weights{t.current(c.members[2*fold]).Weights, t.current(c.members[2*fold+1]).Weights}
		w := append(twins, field.Average(twins...))[i%3]
		p, given, err := t.split.HeldOut(c.members[2*fold].fold(), setting.Mean != EdgeFreeMean)
		if err == nil {
			sums[i], err = measure(w.Network(t.scaling), p, given, setting.Mean == FieldMean)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for three := range slices.Chunk(sums, 3) {
		c.validation.single.merge(three[0])
		c.validation.single.merge(three[1])
		c.validation.pair.merge(three[2])
	}
	c.unaided = c.validation
	return c, nil
}

func (t *targetSearch) loss(c *candidate) float64 {
	return c.validation.expected(t.averaged(), func(t *errorSums) float64 { return t.loss(c.Mean) })
}

// extend gives a chosen candidate its final members: the restarts that were
// asked for, or else fits to the other folds for as long as the budget lasts.
func (t *targetSearch) extend(ctx context.Context, c *candidate) error {
	extended := *c
	if t.options.Restarts > 0 {
		extended.members = restarts(c.Setting, t.options.Restarts)
	} else {
		// An even number keeps two cores busy.
		affordable := max(int((t.budget.total-t.spent)/t.budget.fit(c.Setting))/2*2, 0)
		var others []Key
		for start := range 2 {
			for fold := t.budget.judged; fold < foldCount; fold++ {
				others = append(others, Key{c.Setting, fold, start})
			}
		}
		extended.members = slices.Concat(c.members, others[:min(affordable, len(others))])
	}
	if err := t.trainAll(ctx, extended.members); err != nil {
		return err
	}
	t.promote(&extended)
	return nil
}

// trainAll finishes some fits, and charges their work to the budget.
func (t *targetSearch) trainAll(ctx context.Context, keys []Key) error {
	threads := t.run.Cores.Threads(len(keys) * len(t.targets))
	if err := t.run.Cores.Each(ctx, len(keys), func(ctx context.Context, i int) error { return t.train(ctx, keys[i], threads) }); err != nil {
		return err
	}
	for _, key := range keys {
		if !t.charged[key] {
			t.charged[key] = true
			t.spent += float64(t.current(key).Evaluations) * t.budget.evaluation(key.Setting)
		}
	}
	return nil
}
