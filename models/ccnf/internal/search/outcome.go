package search

import (
	"cmp"
	"math"

	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
)

// Outcome is the best model so far for one target, and the evidence for it. ccnf.TargetResult describes the figures.
type Outcome struct {
	field.Target
	Importance  []float64
	NonNegative bool // no training label was below 0

	Labels, Fits int
	Setting      Setting // of the field
	Predicts     Mean
	Validation   string
	Candidates   []Candidate
	Cost         float64
	Curve        []float64
	Gradient     *gradcheck.Report
}

// Candidate is a setting that was validated, with its figures in the user's units.
type Candidate struct {
	Setting
	RMSE, LogLikelihood float64
	Best                bool
}

// Outcomes returns the best model so far for each target.
func (s *Search) Outcomes() (all []Outcome) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, t := range s.targets {
		all = append(all, t.outcome())
	}
	return all
}

// predicting returns the candidate whose mean is to predict. The plainer mean is kept unless another is clearly better.
func (t *targetSearch) predicting() *candidate {
	if asked := t.best[t.options.Mean]; asked != nil {
		return asked
	}
	mean := t.best[FieldMean]
	for _, other := range []*candidate{t.best[EdgeFreeMean], t.best[SmoothedMean]} {
		if other != nil && t.options.Mean == AutoMean && t.unaidedLoss(other) < t.unaidedLoss(mean)-clearGain {
			mean = other
		}
	}
	return mean
}

// outcome needs the mutex.
func (t *targetSearch) outcome() Outcome {
	o := Outcome{
		Target: field.Target{Name: t.name, Spread: 1, Gaps: t.gaps, Field: t.provisional.Weights},
		Labels: t.labels, Fits: 1, Setting: t.usualSetting(), Predicts: FieldMean, Curve: t.provisional.Curve, Gradient: t.gradient,
		NonNegative: t.nonNegative,
	}
	if best, mean := t.field, t.predicting(); best != nil {
		o.Setting, o.Curve, o.Fits, o.Predicts = best.Setting, t.fits[best.members[0]].Curve, len(best.members), mean.Mean
		if mean != best {
			o.Mean = t.average(mean.members)
		}
		// Labels that were fitted look more certain than they are, so the held-out ones set both variances.
		held := best.validation.pair
		o.Field = lengthened(t.average(best.members), best.rangeSteps).ScaledBy(1 / held.inflation())
		unaided, ceiling := t.unaidedErrors()
		if o.Spread = unaided / math.Sqrt(held.inflation()*held.variances/held.labels); best.Form.Multiscale() {
			o.Gaps.Unaided = unaided
		}
		if best.Form.Multiscale() || o.Gaps.Factors != nil {
			o.Gaps.Ceiling = ceiling
		}
	}
	o.Scaling = t.scales[o.Setting.Form.Log].TargetScaling
	importance := func(w *field.Weights) []float64 { return t.samples[w.Form.Inputs()]().Importance(w, o.Scaling) }
	// The CCRF is linear in predictions of the target, which hold as well outside their range.
	if o.Importance = importance(o.Predictor()); !t.options.CCRF {
		if o.Span = t.span.WithSlopes(&t.Features, o.Predictor().Form, o.Importance, o.Scaling); o.Mean != nil {
			o.Span = o.Span.WithSlopes(&t.Features, o.Field.Form, importance(o.Field), o.Scaling)
		}
	}
	if len(o.Curve) > 0 {
		o.Cost = o.Curve[len(o.Curve)-1]
	}
	t.listCandidates(&o)
	return o
}

func (t *targetSearch) averageOf(members []Key) *field.Weights {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.average(members)
}

// average needs the mutex.
func (t *targetSearch) average(members []Key) *field.Weights {
	var all []*field.Weights
	for _, key := range members {
		all = append(all, t.fits[key].Weights)
	}
	return field.Average(all...)
}

func (t *targetSearch) listCandidates(o *Outcome) {
	for _, c := range t.tried {
		if o.Validation = "sequence"; t.split.ByNode() {
			o.Validation = "node"
		}
		errorLoss := cmp.Or(c.unaided, c.validation).expected(t.averaged(), (*errorSums).errorLoss)
		o.Candidates = append(o.Candidates, Candidate{
			Setting:       c.Setting,
			RMSE:          t.scales[c.Form.Log].Width * math.Exp(errorLoss) / math.Sqrt(2*math.Pi*math.E),
			LogLikelihood: -t.loss(c),
			Best:          t.best[c.Mean] != nil && t.best[c.Mean].Setting == c.Setting || t.field != nil && t.field.Setting == c.Setting,
		})
	}
}
