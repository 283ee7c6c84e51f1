package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/folds"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/fit"
)

// errorSums sums up how well some weights predict held-out labels, in the model's units.
type errorSums struct {
	labels    float64
	squares   float64 // of the errors of the mean, with no label given
	logSlopes float64 // see [field.TargetScaling.LogSlope]
	// For the CCNF only:
	variances   float64 // marginal
	joint, each terms   // given the other labels: together, and one by one; whole sequences are only judged together
	userSquares float64 // of the errors given those labels, on the user's scale, over the plain scale's width
}

// terms are those of −log p = ½ distance + normaliser.
type terms struct{ distance, normaliser float64 }

func (t terms) plus(other terms) terms {
	return terms{t.distance + other.distance, t.normaliser + other.normaliser}
}

// inflation is the factor on the covariance that makes so many labels most likely.
func (t terms) inflation(labels float64) float64 { return max(t.distance/labels, leastVariance) }

// loss is −log p for each label, at that inflation.
func (t terms) loss(labels float64) float64 {
	return (1+math.Log(t.inflation(labels)))/2 + t.normaliser/labels
}

// leastVariance keeps an exact fit's figures finite.
const leastVariance = 1e-24

func (e *errorSums) meanSquare() float64 { return max(e.squares/e.labels, leastVariance) }

func (e *errorSums) inflation() float64 { return e.each.inflation(e.labels) }

// errorLoss is the negative log-likelihood of each label, if errors are independent.
func (e *errorSums) errorLoss() float64 { return math.Log(2*math.Pi*math.E*e.meanSquare()) / 2 }

// loss is the negative log-likelihood of each label, at the best variance, in the user's units.
// The joint density of a hole is mostly that of each label given its neighbours: precise, but silent on depth. Each
// label's own density shows depth, but a few deep holes make it noisy. A field is judged by the mean of the two.
func (e *errorSums) loss(mean Mean) float64 {
	if mean != FieldMean {
		return e.errorLoss() + e.logSlopes/e.labels
	}
	return (e.joint.loss(e.labels)+e.each.loss(e.labels))/2 + e.logSlopes/e.labels
}

func (e *errorSums) merge(other errorSums) {
	*e = errorSums{
		e.labels + other.labels, e.squares + other.squares, e.logSlopes + other.logSlopes, e.variances + other.variances,
		e.joint.plus(other.joint), e.each.plus(other.each), e.userSquares + other.userSquares,
	}
}

// measure sums up a test.
func (t *targetSearch) measure(w *field.Weights, test folds.Test, mean Mean) (e errorSums, err error) {
	scale := t.scales[w.Form.Log]
	p, err := test.Problem(w)
	if err != nil {
		return e, err
	}
	density := w.Network(scale.TargetScaling).Density(graph.New(), p)
	nodes, missing := []*graph.Node{density.Mean()}, sequence.MissingRows(test.Given)
	if mean == FieldMean {
		rest := density.Given(test.Given)
		distance, normaliser := rest.Terms(sequence.Take(test.Scored, missing))
		nodes = append(nodes, density.Variance(), rest.Mean(), rest.Variance(), distance, normaliser)
	}
	values, err := graph.Eval(nil, nodes...)
	if err != nil {
		return e, err
	}
	for i, row := range missing {
		label := test.Scored[row]
		if math.IsNaN(label) {
			continue
		}
		e.labels++
		e.squares += square(label - values[0].Data()[row])
		if e.logSlopes += scale.LogSlope(label); mean != FieldMean {
			continue
		}
		centre, variance := values[2].Data()[i], values[3].Data()[i]
		e.variances += values[1].Data()[row]
		e.each.distance += square(label-centre) / variance
		e.each.normaliser += math.Log(2*math.Pi*variance) / 2
		predicted, _ := scale.Moments(centre, math.Sqrt(variance))
		e.userSquares += square((predicted - scale.Restore(label)) / cmp.Or(t.scales[false], scale).Width)
	}
	if mean == FieldMean {
		if e.joint = (terms{values[4].Float(), values[5].Float()}); len(missing) == len(test.Given) {
			e.each = e.joint
		}
	}
	return field.Pool(t.batch, e, func(a, b errorSums) errorSums { a.merge(b); return a }), nil
}

func square(v float64) float64 { return v * v }

// validation is what validation found of a setting. Each fold is fitted twice,
// because averaging removes an error that a single fit would charge to too
// many gates or too small a penalty.
type validation struct {
	single, pair errorSums // of the fits alone, and of each fold's average
}

// expected extrapolates a loss to an average of so many fits: the part that is owed to the start falls as 1/fits.
func (v *validation) expected(fits int, loss func(*errorSums) float64) float64 {
	single, pair := loss(&v.single), loss(&v.pair)
	return pair + (pair-single)*(1-2/float64(fits))
}

func (t *targetSearch) loss(c *candidate) float64 {
	return c.validation.expected(t.averaged(), func(e *errorSums) float64 { return e.loss(c.Mean) })
}

// unaidedLoss is the loss of a candidate's mean with no label given, in the model's units.
func (t *targetSearch) unaidedLoss(c *candidate) float64 {
	if c.unaided == nil {
		return math.Inf(1)
	}
	return c.unaided.expected(t.averaged(), (*errorSums).errorLoss)
}

// validationWork is the work to expect of validating a setting, after a candidate.
func (t *targetSearch) validationWork(setting Setting, from *candidate) float64 {
	work := t.budget.fit(setting)
	if warm(setting, from.Setting) {
		work = t.budget.evaluation(setting) * float64(min(t.budget.iterations, warmIterations))
	}
	return float64(t.starts*t.budget.judged) * work
}

// try validates a setting, and lists it in the result.
func (t *targetSearch) try(ctx context.Context, setting Setting, from *candidate) (*candidate, error) {
	c, err := t.validate(ctx, setting, from)
	if err == nil {
		t.locked(func() { t.tried = append(t.tried, c) })
	}
	return c, err
}

// validate fits a setting to each of the first few folds, with what it can use of a candidate that may be nil.
func (t *targetSearch) validate(ctx context.Context, setting Setting, from *candidate) (*candidate, error) {
	c := t.supposed(setting)
	t.startFrom(from, c.members)
	if err := t.trainAll(ctx, c.members); err != nil {
		return nil, err
	}
	var err error
	c.validation, err = t.assess(ctx, setting, 0)
	c.unaided = c.validation
	return c, err
}

// assess measures a setting's judged fits, with their range lengthened by so many steps.
func (t *targetSearch) assess(ctx context.Context, setting Setting, steps int) (*validation, error) {
	// For each fold: each fit alone, and then, of two, their average.
	var groups [][]Key
	for fold := range slices.Chunk(t.judgedFits(setting), t.starts) {
		if groups = slices.AppendSeq(groups, slices.Chunk(fold, 1)); len(fold) > 1 {
			groups = append(groups, fold)
		}
	}
	sums, err := fit.Map(ctx, t.run.Cores, len(groups), func(_ context.Context, i int) (errorSums, error) {
		return t.measure(lengthened(t.averageOf(groups[i]), steps), t.split.HeldOut(groups[i][0].fold(), t.scales[setting.Form.Log].y), setting.Mean)
	})
	if err != nil {
		return nil, err
	}
	v := &validation{}
	for i, group := range groups {
		if len(group) == 1 {
			v.single.merge(sums[i])
		}
		if len(group) == t.starts {
			v.pair.merge(sums[i])
		}
	}
	return v, nil
}

func (t *targetSearch) judgedFits(setting Setting) (keys []Key) {
	for fold := range t.budget.judged {
		for start := range t.starts {
			keys = append(keys, Key{setting, fold, start})
		}
	}
	return keys
}
