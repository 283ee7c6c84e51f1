package search

import (
	"math"

	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
)

// Outcome is the best model so far for one target, and the evidence for it. ccnf.TargetResult describes the figures.
type Outcome struct {
	field.Target
	Importance []float64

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

// chosen returns the best CCNF, and the candidate whose mean is to predict.
// The plainer mean is kept unless the other is clearly better.
func (t *targetSearch) chosen() (best, mean *candidate) {
	best = t.best[FieldMean]
	if asked := t.best[t.options.Mean]; asked != nil {
		return best, asked
	}
	mean = best
	loss := func(c *candidate) float64 { return c.unaided.expected(t.averaged(), (*errorSums).errorLoss) }
	for _, other := range []*candidate{t.best[EdgeFreeMean], t.best[SmoothedMean]} {
		if other != nil && t.options.Mean == AutoMean && loss(other) < loss(mean)-clearGain {
			mean = other
		}
	}
	return best, mean
}

func (t *targetSearch) outcome() Outcome {
	o := Outcome{
		Target: field.Target{Name: t.name, Scaling: t.scaling, Spread: 1, Field: t.provisional.Weights},
		Labels: t.labels, Fits: 1, Setting: t.usualSetting(), Predicts: FieldMean, Curve: t.provisional.Curve, Gradient: t.gradient,
	}
	if best, mean := t.chosen(); best != nil {
		o.Setting, o.Curve, o.Fits, o.Predicts = best.Setting, t.fits[best.members[0]].Curve, len(best.members), mean.Mean
		if mean != best {
			o.Mean = t.averageOf(mean)
		}
		// Labels that were fitted look more certain than they are, so the held-out ones set both variances.
		held := best.validation.pair
		o.Field = t.averageOf(best).ScaledBy(1 / held.inflation())
		o.Spread = math.Sqrt(mean.unaided.pair.meanSquare() / (held.inflation() * held.variances / held.labels))
	}
	o.Importance = t.sample.Importance(o.Predictor(), t.Features, t.scaling)
	if len(o.Curve) > 0 {
		o.Cost = o.Curve[len(o.Curve)-1]
	}
	t.listCandidates(&o)
	return o
}

func (t *targetSearch) averageOf(c *candidate) *field.Weights {
	var members []*field.Weights
	for _, key := range c.members {
		members = append(members, t.fits[key].Weights)
	}
	return field.Average(members...)
}

func (t *targetSearch) listCandidates(o *Outcome) {
	for _, c := range t.tried {
		if o.Validation = "sequence"; t.split.ByNode() {
			o.Validation = "node"
		}
		errorLoss := c.unaided.expected(t.averaged(), (*errorSums).errorLoss)
		o.Candidates = append(o.Candidates, Candidate{
			Setting:       c.Setting,
			RMSE:          t.scaling.Width * math.Exp(errorLoss) / math.Sqrt(2*math.Pi*math.E),
			LogLikelihood: -t.loss(c) - math.Log(t.scaling.Width),
			Best:          t.best[c.Mean] != nil && t.best[c.Mean].Setting == c.Setting,
		})
	}
}
