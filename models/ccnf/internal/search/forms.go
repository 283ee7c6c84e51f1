package search

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// A part is one field of a form.
type part func(*field.Form) *bool

func residual(f *field.Form) *bool        { return &f.Residual }
func distanceWeights(f *field.Form) *bool { return &f.DistanceWeights }
func curvature(f *field.Form) *bool       { return &f.Curvature }
func labelNoise(f *field.Form) *bool      { return &f.LabelNoise }
func indicators(f *field.Form) *bool      { return &f.Indicators }
func neighbourhood(f *field.Form) *bool   { return &f.Neighbourhood }

// The parts that matter most in a gap come first, in case the allowance runs out.
var (
	fieldParts = []part{residual, curvature, neighbourhood, labelNoise, distanceWeights, indicators}
	inputParts = []part{indicators, neighbourhood}
)

// withPart adds a part to a setting, unless it has it or must not.
func (s *Search) withPart(setting Setting, p part) (next Setting, ok bool) {
	ok = !*p(&setting.Form) && !*p(&s.options.Off)
	*p(&setting.Form) = true
	return setting, ok
}

// limitForms rules out the parts that the data give nothing to act on.
func (s *Search) limitForms() {
	joins := func(degrees []float64) bool {
		return slices.ContainsFunc(degrees, func(d float64) bool { return d > 0 })
	}
	joined := joins(s.Features.Degrees)
	for _, p := range []struct {
		part
		name    string
		applies bool
		need    string
	}{
		{residual, "Residual", joined, "edges"},
		{labelNoise, "LabelNoise", joined, "edges"},
		{curvature, "Curvature", joins(s.Features.Degrees[:s.Types.Similarity]), "similarity edges"},
		{distanceWeights, "DistanceWeights", s.Types.HasFalloff(), "knn edges of different lengths"},
		{neighbourhood, "Neighbourhood", joined && !s.options.CCRF && slices.Max(s.Features.Scaling.Factor) > 0, "edges, gates and a feature that varies"},
		{indicators, "Indicators", len(s.Features.Flagged) > 0 && !s.options.CCRF, "missing features and gates"},
	} {
		if p.applies {
			continue
		}
		if *p.part(&s.options.On) {
			s.idle = append(s.idle, fmt.Sprintf("Config.%s has no effect, since it needs %s.", p.name, p.need))
		}
		*p.part(&s.options.On), *p.part(&s.options.Off) = false, true
	}
}

// asMean returns a setting for another mean, with what that can use of the form.
func asMean(setting Setting, mean Mean) Setting {
	if form := &setting.Form; mean != FieldMean {
		form.Residual, form.Curvature, form.LabelNoise = false, false, false
		form.DistanceWeights = form.DistanceWeights && mean == SmoothedMean
	}
	setting.Mean = mean
	return setting
}

func (t *targetSearch) formShare() float64 {
	if t.split.ByNode() {
		return formShareByNode
	}
	return formShareBySequence
}

// chooseForm chooses the field's parts.
func (t *targetSearch) chooseForm(ctx context.Context) error {
	return t.addParts(ctx, t.field, t.loss, func(_, c *candidate) {
		// For new sequences the plainer field's mean stays a candidate, unless this one's is clearly better.
		if t.split.ByNode() || t.options.Mean == FieldMean || t.unaidedLoss(c) < t.unaidedLoss(t.best[FieldMean])-clearGain {
			t.locked(func() { t.best[FieldMean] = c })
		}
		t.locked(func() { t.field = c })
	}, fieldParts)
}

// chooseInputs chooses the inputs of a mean that is not the field's.
func (t *targetSearch) chooseInputs(ctx context.Context) error {
	if mean := t.predicting(); mean != t.field {
		return t.addParts(ctx, mean, t.unaidedLoss, t.promote, inputParts)
	}
	return nil
}

// addParts adds to a candidate each part that clearly lowers a loss, and goes round again if one did, since
// some help only together. Its work has an allowance of its own, and takes nothing from the tuning or the averaging.
func (t *targetSearch) addParts(ctx context.Context, best *candidate, loss func(*candidate) float64, accept func(before, c *candidate), parts []part) error {
	spent, tried := t.spent, map[Setting]bool{}
	defer func() { t.spent = spent }()
	for improved := true; improved; {
		improved = false
		for _, p := range parts {
			next, ok := t.withPart(best.Setting, p)
			if !ok || tried[next] || !t.affords(next, best, t.formShare()*t.budget.total-(t.spent-spent)) {
				continue
			}
			tried[next] = true
			other, err := t.try(ctx, next, best)
			if err != nil {
				return err
			}
			if loss(other) < loss(best)-t.gainNeeded(best) {
				accept(best, other)
				best, improved = other, true
			}
		}
	}
	return nil
}

// gainNeeded is what a change of form must gain on a candidate, for each label.
func (t *targetSearch) gainNeeded(c *candidate) float64 {
	return max(clearGain, formEvidence/c.validation.pair.labels)
}

func (t *targetSearch) affords(next Setting, from *candidate, work float64) bool {
	if next.Form.Curvature && !from.Form.Curvature && leastCurvedWork*t.validationWork(from.Setting, from) > work {
		return false
	}
	return t.fitsInMemory(next) && t.validationWork(next, from) <= work
}

// maySuitLog reports whether the log scale is worth a trial.
func (s *Search) maySuitLog(y []float64, log tabular.Log) bool {
	if s.options.Off.Log || s.Types.Sparsity() > 0 || s.options.CCRF {
		return false
	}
	skew := func(log tabular.Log) float64 {
		return stat.Skew(field.NewTargetScaling(y, labelShare, false, log).Scaled(present(y)), nil)
	}
	plain := skew(tabular.Log{})
	return plain >= leastSkew && math.Abs(skew(log)) <= logSkewLeft*plain
}

// chooseScale takes the log scale if it gives held-out labels both a higher density and, in the user's units, a lower error.
func (t *targetSearch) chooseScale(ctx context.Context) error {
	if len(t.scales) < 2 {
		return nil
	}
	spent, plain, next := t.spent, t.field, t.field.Setting
	next.Form.Log = true
	logged, err := t.try(ctx, next, nil)
	if t.spent = spent; err != nil {
		return err
	}
	if t.loss(logged) < t.loss(plain)-clearGain && logged.validation.pair.userSquares < plain.validation.pair.userSquares {
		t.promote(plain, logged)
	}
	return nil
}
