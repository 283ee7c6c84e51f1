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
	steps := []func(context.Context) error{
		t.begin, t.chooseScale, t.tuneField, t.tuneMeans, t.chooseForm, t.chooseInputs, t.extendMean, t.extendField, t.calibrate,
	}
	if t.split.ByNode() {
		steps = []func(context.Context) error{
			t.begin, t.chooseScale, t.chooseForm, t.tuneField, t.tuneMeans, t.chooseInputs, t.extendField, t.extendMean, t.chooseRange, t.calibrate,
		}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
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
	from := t.field.Setting
	if t.split.ByNode() {
		from = t.usualSetting() // what suits nodes near labels is too free for patches
		from.Scheme, from.Form = folds.Patches, t.field.Form
		if err := t.judgeOnPatches(ctx); err != nil {
			return err
		}
	}
	means := []Mean{EdgeFreeMean}
	if t.options.Mean == SmoothedMean || t.options.Mean == AutoMean && !t.frugal() {
		means = []Mean{SmoothedMean, EdgeFreeMean}
	}
	for _, mean := range means {
		from.Mean, from.Form = mean, meanForm(from.Form, mean)
		c, err := t.try(ctx, from, nil)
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

// frugal reports whether the data are one graph, so dear to factorise that only the field is worth that.
func (t *targetSearch) frugal() bool { return t.split.ByNode() && t.budget.scarce }

// judgeOnPatches finds the errors of the field's setting with no label given. If
// that cannot be afforded they stay unknown, and another mean will predict.
func (t *targetSearch) judgeOnPatches(ctx context.Context) error {
	if t.frugal() && t.options.Mean != FieldMean {
		t.locked(func() { t.field.unaided = nil })
		return nil
	}
	same := t.field.Setting
	same.Scheme = folds.Patches
	onPatches, err := t.validate(ctx, same, t.field)
	if err == nil {
		t.locked(func() { t.field.unaided = onPatches.validation })
	}
	return err
}

// fitUnvalidated fits the usual setting to all the data.
func (t *targetSearch) fitUnvalidated(ctx context.Context) error {
	means := []Mean{FieldMean}
	if t.options.Mean > FieldMean && len(t.Types.All) > 0 {
		means = append(means, t.options.Mean)
	}
	for _, mean := range means {
		c := &candidate{Setting: t.usualSetting()}
		c.Mean, c.Form = mean, meanForm(c.Form, mean)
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

// extend gives a chosen candidate its final members: the restarts that were
// asked for, or else fits to the other folds for as long as the budget lasts.
func (t *targetSearch) extend(ctx context.Context, c *candidate) error {
	if c.extended {
		return nil
	}
	extended := *c
	if extended.extended = true; t.options.Restarts > 0 {
		extended.members = restarts(c.Setting, t.options.Restarts)
	} else {
		// Fits come in pairs, which keep two cores busy.
		affordable := max(int((t.budget.total-t.spent)/t.budget.fit(c.Setting))/t.starts*t.starts, 0)
		var others []Key
		for start := range t.starts {
			for fold := t.budget.judged; fold < foldCount; fold++ {
				others = append(others, Key{c.Setting, fold, start})
			}
		}
		extended.members = slices.Concat(c.members, others[:min(affordable, len(others))])
	}
	t.startFrom(c, extended.members)
	if err := t.trainAll(ctx, extended.members); err != nil {
		return err
	}
	t.promote(c, &extended)
	return nil
}
