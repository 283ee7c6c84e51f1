package search

import (
	"cmp"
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
	unaided    *validation // for the errors with no label given: validation, or for a field on nodes, one of patches; nil if unknown
	extended   bool        // it has its final members
	rangeSteps int         // by which its members' range is lengthened
}

func (t *targetSearch) usualSetting() Setting {
	usual := Setting{Mean: FieldMean, Gates: t.options.Gates, Scheme: t.split.FieldScheme(), Form: t.options.On}
	// Edges on the residuals are seldom worse in one graph, and take fewer iterations.
	usual.Form.Residual = usual.Form.Residual || t.frugal() && !t.options.Off.Residual
	if usual.Form.Log = t.scales[false] == nil; t.options.CCRF {
		return usual
	}
	usual.Gates = cmp.Or(usual.Gates, usualGates)
	if usual.Theta = usualPenalty * math.Sqrt(float64(t.Features.Width(field.Form{}))); t.options.Theta != nil {
		usual.Theta = *t.options.Theta
	}
	return usual
}

// choose is the whole search. The likelier use comes first, and has first call on the
// budget: for one graph that is filling its gaps, and for many sequences predicting new ones.
func (t *targetSearch) choose(ctx context.Context) error {
	if !t.split.Validates() {
		return t.fitUnvalidated(ctx)
	}
	begin, scale, calibrate := step{t.begin, nil}, step{t.chooseScale, t.foreseeScale}, step{t.calibrate, nil}
	form, inputs := step{t.chooseForm, t.foreseeForm}, step{t.chooseInputs, t.foreseeInputs}
	field, means := step{t.tuneField, t.foreseeField}, step{t.tuneMeans, t.foreseeMeans}
	extendField, extendMean := step{t.extendField, t.foreseeMembers}, step{t.extendMean, t.foreseeMembers}
	if t.steps = []step{begin, scale, field, means, form, inputs, extendMean, extendField, calibrate}; t.split.ByNode() {
		t.steps = []step{begin, scale, form, field, means, inputs, extendField, extendMean, {t.chooseRange, nil}, calibrate}
	}
	defer t.allowGuesses(ctx)()
	for ; len(t.steps) > 0; t.steps = t.steps[1:] {
		if err := t.steps[0].take(ctx); err != nil {
			return err
		}
	}
	return nil
}

// A step is one stage of the search.
type step struct {
	take    func(context.Context) error
	foresee func() []trial // nil if it has no fits that could start early
}

func (t *targetSearch) begin(ctx context.Context) error {
	c, err := t.try(ctx, t.usualSetting(), nil)
	if err == nil {
		t.promote(nil, c)
	}
	return err
}

func (t *targetSearch) tuneField(ctx context.Context) error { return t.tune(ctx, t.field, fieldShare) }

// tuneMeans validates the ways to predict from the features alone.
func (t *targetSearch) tuneMeans(ctx context.Context) error {
	if len(t.Types.All) == 0 {
		return nil
	}
	if err := t.judgeOnPatches(ctx); err != nil {
		return err
	}
	from := t.firstMean(t.field)
	for _, mean := range t.otherMeans() {
		c, err := t.try(ctx, asMean(from, mean), nil)
		if err != nil {
			return err
		}
		t.promote(nil, c)
		if mean == EdgeFreeMean && t.predicting() != c {
			break // it is a special case of the smoothed mean, whose setting it has
		}
		if err := t.tune(ctx, c, meanShare); err != nil {
			return err
		}
		from = t.best[mean].Setting
	}
	return nil
}

// firstMean returns the setting from which the other means are tuned.
func (t *targetSearch) firstMean(field *candidate) Setting {
	if !t.split.ByNode() {
		return field.Setting
	}
	first := onPatches(t.usualSetting()) // what suits nodes near labels is too free for patches
	first.Form = field.Form
	return first
}

func (t *targetSearch) otherMeans() []Mean {
	if t.options.Mean == SmoothedMean || t.options.Mean == AutoMean && !t.frugal() {
		return []Mean{SmoothedMean, EdgeFreeMean}
	}
	return []Mean{EdgeFreeMean}
}

func onPatches(setting Setting) Setting {
	setting.Scheme = folds.Patches
	return setting
}

// frugal reports whether the data are one graph, so dear to factorise that only the field is worth that.
func (t *targetSearch) frugal() bool { return t.split.ByNode() && t.budget.scarce }

// judgeOnPatches finds the errors of the field's setting with no label given. If
// that cannot be afforded they stay unknown, and another mean will predict.
func (t *targetSearch) judgeOnPatches(ctx context.Context) error {
	if !t.split.ByNode() {
		return nil
	}
	if !t.judgesOnPatches() {
		t.locked(func() { t.field.unaided = nil })
		return nil
	}
	same, err := t.validate(ctx, onPatches(t.field.Setting), t.field)
	if err == nil {
		t.locked(func() { t.field.unaided = same.validation })
	}
	return err
}

func (t *targetSearch) judgesOnPatches() bool {
	return t.split.ByNode() && (!t.frugal() || t.options.Mean == FieldMean)
}

// fitUnvalidated fits the usual setting to all the data.
func (t *targetSearch) fitUnvalidated(ctx context.Context) error {
	means := []Mean{FieldMean}
	if t.options.Mean > FieldMean && len(t.Types.All) > 0 {
		means = append(means, t.options.Mean)
	}
	for _, mean := range means {
		c := &candidate{Setting: asMean(t.usualSetting(), mean)}
		c.members = restarts(c.Setting, max(t.options.Restarts, 1))
		if err := t.trainAll(ctx, c.members); err != nil {
			return err
		}
		// The training labels at least show how far the errors of the mean are from the field's variances.
		part, y := t.split.Training(c.members[0].fold(), t.scales[c.Form.Log].y)
		fitted, err := t.measure(t.averageOf(c.members), folds.Test{Part: part, Scored: y, Given: tabular.Missing(len(y))}, mean)
		if err != nil {
			return err
		}
		c.validation = &validation{fitted, fitted}
		c.unaided = c.validation
		t.promote(nil, c)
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

func (t *targetSearch) extendField(ctx context.Context) error { return t.extend(ctx, t.field) }
func (t *targetSearch) extendMean(ctx context.Context) error  { return t.extend(ctx, t.predicting()) }

// finalMembers returns the restarts that were asked for, or else a candidate's fits and as many to the other folds as the budget allows.
func (t *targetSearch) finalMembers(c *candidate) []Key {
	if t.options.Restarts > 0 {
		return restarts(c.Setting, t.options.Restarts)
	}
	var others []Key
	for start := range t.starts {
		for fold := t.budget.judged; fold < foldCount; fold++ {
			others = append(others, Key{c.Setting, fold, start})
		}
	}
	// Further inputs were compared as an average of equally many fits, so they must not cost it any.
	plain := c.Setting
	plain.Form.Neighbourhood, plain.Form.Indicators = false, false
	affordable := max(int((t.budget.total-t.spent)/t.budget.fit(plain)), 0)
	return slices.Concat(c.members, others[:min(affordable, len(others))])
}

// extend gives a chosen candidate its final members.
func (t *targetSearch) extend(ctx context.Context, c *candidate) error {
	if c.extended {
		return nil
	}
	extended := *c
	extended.extended, extended.members = true, t.finalMembers(c)
	t.startFrom(c, extended.members)
	if err := t.trainAll(ctx, extended.members); err != nil {
		return err
	}
	t.promote(c, &extended)
	return nil
}
