package field

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Samples are refused past these limits, before the memory for them is taken.
const (
	maxSamples      = 100_000
	maxSampleValues = 50_000_000 // nodes × samples
)

// Target is the part of a model that predicts one column. It never changes.
type Target struct {
	Name    string
	Scaling TargetScaling
	Spread  float64     // the factor on the field's marginal sd when no label is given
	Gaps    Calibration // of its sds
	Span    Span
	Field   *Weights
	Mean    *Weights // nil: the field's own
}

// Predictor returns the weights whose mean predicts when no label is given.
func (t *Target) Predictor() *Weights { return cmp.Or(t.Mean, t.Field) }

// Prediction holds the mean and the standard deviation of each node's label, in the user's units.
type Prediction struct {
	Mean, SD []float64

	scaling       TargetScaling
	centre, width []float64 // the Gaussian in the model's units; width is 0 at a given label
}

// Estimate returns the prediction with its central intervals.
func (p *Prediction) Estimate(name string, level tabular.Level) dataset.Estimate {
	reach := level.Reach()
	lo, hi := make([]float64, len(p.Mean)), make([]float64, len(p.Mean))
	for i, mean := range p.Mean {
		if lo[i], hi[i] = mean-reach*p.SD[i], mean+reach*p.SD[i]; p.scaling.Log.On() && p.width[i] > 0 {
			lo[i], hi[i] = p.scaling.Restore(p.centre[i]-reach*p.width[i]), p.scaling.Restore(p.centre[i]+reach*p.width[i])
		}
	}
	return dataset.Estimate{Name: name, Mean: p.Mean, SD: p.SD, Lo: lo, Hi: hi}
}

// restore fills in the user's units, from a Gaussian in the model's and the labels that are given. The sds in
// beyond, which may be nil, add to the width alone: on the log scale so rough a figure must not raise the mean.
func (t *Target) restore(centre, width, beyond, given []float64) (*Prediction, error) {
	p := &Prediction{Mean: slices.Clone(given), SD: make([]float64, len(given)), scaling: t.Scaling, centre: centre, width: width}
	if beyond != nil {
		p.width = slices.Clone(width)
	}
	for _, i := range sequence.MissingRows(given) {
		if p.Mean[i], p.SD[i] = t.Scaling.Moments(centre[i], width[i]); beyond != nil {
			p.width[i] = math.Hypot(width[i], beyond[i])
			_, p.SD[i] = t.Scaling.Moments(centre[i], p.width[i])
		}
	}
	return p, t.checkFinite(p.Mean, p.SD)
}

func (t *Target) checkFinite(results ...[]float64) error {
	if slices.ContainsFunc(results, func(values []float64) bool { return !kernel.AllFinite(values) }) {
		return fmt.Errorf("predicting %q: the result is not finite; look for huge features, labels or edge weights", t.Name)
	}
	return nil
}

// evaluate computes some nodes of the density that the target's field gives.
func (p *Part) evaluate(t *Target, nodes func(*layers.FieldDensity) []*graph.Node) ([][]float64, error) {
	problem, err := p.Problem(t.Field)
	if err != nil {
		return nil, err
	}
	return t.evaluate(nil, nodes(t.Field.Network(t.Scaling).Density(graph.New(), problem))...)
}

// evaluate refuses a result that is not finite.
func (t *Target) evaluate(feed graph.Feed, nodes ...*graph.Node) ([][]float64, error) {
	arrays, err := graph.Eval(feed, nodes...)
	if err != nil {
		return nil, fmt.Errorf("predicting %q: %w", t.Name, err)
	}
	values := make([][]float64, len(arrays))
	for i, a := range arrays {
		values[i] = a.Data()
	}
	return values, t.checkFinite(values...)
}

// Conditional returns the field's own mean and variance for each node, given labels in the model's units.
func (p *Part) Conditional(t *Target, given []float64) (mean, variance []float64, err error) {
	mean, variance = slices.Clone(given), make([]float64, len(given))
	missing := sequence.MissingRows(given)
	if len(missing) == 0 {
		return mean, variance, nil
	}
	values, err := p.evaluate(t, func(d *layers.FieldDensity) []*graph.Node {
		rest := d.Given(given)
		return []*graph.Node{rest.Mean(), rest.Variance()}
	})
	if err != nil {
		return nil, nil, err
	}
	for i, row := range missing {
		mean[row], variance[row] = values[0][i], values[1][i]
	}
	return mean, variance, nil
}

// calibrated returns, for labels in the model's units, the field's conditional mean and sd, and the factor on that sd.
func (p *Part) calibrated(t *Target, given []float64) (mean, sd, factors []float64, err error) {
	if mean, sd, err = p.Conditional(t, given); err != nil {
		return nil, nil, nil, err
	}
	for i, variance := range sd {
		sd[i] = math.Sqrt(variance)
	}
	widths := slices.Clone(sd)
	if t.Gaps.Factors != nil && tabular.AnyPresent(given) {
		p.calibrate(t, given, widths)
	}
	for i, width := range widths {
		widths[i] = t.Gaps.limit(width)
	}
	factors, widths = slices.Repeat([]float64{1}, len(given)), p.widen(widths, t.Field, t.Scaling, t.Gaps.FieldDoubt)
	for _, i := range sequence.MissingRows(given) {
		factors[i] = widths[i] / sd[i]
	}
	return mean, sd, factors, nil
}

// calibrate changes the field's sds to what held-out labels had in such gaps.
func (p *Part) calibrate(t *Target, given, widths []float64) {
	var reached []int
	for i, depth := range p.Adjacency().Depths(given) {
		if depth == edges.Unreached {
			widths[i] *= t.Spread
		} else if depth > 0 {
			widths[i], reached = t.Gaps.limit(widths[i]*t.Gaps.At(depth)), append(reached, i)
		}
	}
	if t.Gaps.Map.Errors != nil && len(reached) > 0 {
		onMap := sequence.Take(widths, reached)
		t.Gaps.onMap(onMap, sequence.Take(p.Distances(given), reached))
		for j, i := range reached {
			widths[i] = onMap[j]
		}
	}
}

// factors returns the field's conditional mean, and the factors that take its sds to those
// of a prediction. Where all are 1 it spares the work, and gives a mean of 0.
func (p *Part) factors(t *Target, given []float64) (mean, factors []float64, err error) {
	beyond := p.beyond(t, given, len(given))
	if t.Gaps.Factors == nil && t.Gaps.Ceiling == 0 && p.batch.filled == nil && t.Gaps.FieldDoubt == 0 && beyond == nil {
		return make([]float64, len(given)), slices.Repeat([]float64{1}, len(given)), nil
	}
	mean, sd, factors, err := p.calibrated(t, given)
	if err != nil || beyond == nil {
		return mean, factors, err
	}
	for _, i := range sequence.MissingRows(given) {
		factors[i] = math.Hypot(factors[i], beyond[i]/sd[i])
	}
	return mean, factors, nil
}

// anchored returns the target for a joint density of sequences with no label given. Their common level has the variance
// 1/(2 n Σα), which for a long range and few nodes is far past any error that was seen. Σα is raised to hold it to the ceiling.
func (p *Part) anchored(t *Target, given []float64) *Target {
	if !t.Field.Form.Residual || t.Gaps.Ceiling == 0 || tabular.AnyPresent(given) {
		return t
	}
	held, w := *t, *t.Field
	least := 1 / (2 * float64(slices.Max(p.lengths())) * t.Gaps.Ceiling * t.Gaps.Ceiling)
	w.Alpha = floats.ScaleTo(make([]float64, len(w.Alpha)), max(least/floats.Sum(w.Alpha), 1), w.Alpha)
	held.Field = &w
	return &held
}

// PredictGiven predicts the missing labels given the others. In a validated model,
// a node that no path joins to a label is predicted as if none were given.
func (p *Part) PredictGiven(t *Target, y []float64) (*Prediction, error) {
	centre, width, factors, err := p.calibrated(t, t.Scaling.Scaled(y))
	if err != nil {
		return nil, err
	}
	floats.Mul(width, factors)
	out, err := t.restore(centre, width, p.beyond(t, y, len(y)), y)
	if err != nil || t.Gaps.Factors == nil {
		return out, err
	}
	if depths := p.Adjacency().Depths(y); slices.Contains(depths, edges.Unreached) {
		unaided, err := p.Predict(t)
		if err != nil {
			return nil, err
		}
		for i, depth := range depths {
			if depth == edges.Unreached {
				out.centre[i], out.width[i], out.Mean[i], out.SD[i] = unaided.centre[i], unaided.width[i], unaided.Mean[i], unaided.SD[i]
			}
		}
	}
	return out, nil
}

// PredictEither is PredictGiven, or Predict if y is nil.
func (p *Part) PredictEither(t *Target, y []float64) (*Prediction, error) {
	if y == nil {
		return p.Predict(t)
	}
	return p.PredictGiven(t, y)
}

// CheckSamples refuses too many samples of so many values.
func CheckSamples(samples, values int) error {
	if samples < 1 || samples > maxSamples || samples*values > maxSampleValues {
		return fmt.Errorf("cannot draw %d samples of %d values: the limits are 1 to %d samples, and %d values in all",
			samples, values, maxSamples, maxSampleValues)
	}
	return nil
}

// Sample draws the missing labels jointly: a row for each node, and a column for each sample.
func (p *Part) Sample(t *Target, y []float64, samples int, seed uint64) (*mat.Dense, error) {
	missing := sequence.MissingRows(y)
	if err := CheckSamples(samples, len(y)); err != nil {
		return nil, err
	}
	draws := mat.NewDense(len(y), samples, nil)
	for i, label := range y {
		kernel.Fill(draws.RawRowView(i), label)
	}
	if len(missing) == 0 {
		return draws, nil
	}
	t = p.anchored(t, y)
	values, err := p.evaluate(t, func(d *layers.FieldDensity) []*graph.Node {
		rest := d.Given(t.Scaling.Scaled(y))
		return []*graph.Node{rest.Sample(samples, seed), rest.Mean()}
	})
	if err != nil {
		return nil, err
	}
	_, factors, err := p.factors(t, t.Scaling.Scaled(y))
	if err != nil {
		return nil, err
	}
	for i, row := range missing {
		for j, v := range values[0][i*samples:][:samples] {
			draws.Set(row, j, t.Scaling.Restore(values[1][i]+factors[row]*(v-values[1][i])))
		}
	}
	return draws, t.checkFinite(draws.RawMatrix().Data)
}

// LogLikelihood returns the joint log density of the labels in y that are not
// among those given, which may be nil, given those. It is that of [Part.Sample]'s draws.
func (p *Part) LogLikelihood(t *Target, y, given []float64) (float64, error) {
	if given == nil {
		given = tabular.Missing(len(y))
	}
	t = p.anchored(t, given)
	all, known := t.Scaling.Scaled(y), t.Scaling.Scaled(given)
	centre, factors, err := p.factors(t, known)
	if err != nil {
		return 0, err
	}
	// Each label is taken back to where the uncalibrated field would have drawn it.
	var scored []float64
	logSlope := 0.0
	for _, i := range sequence.MissingRows(given) {
		if scored = append(scored, centre[i]+(all[i]-centre[i])/factors[i]); !math.IsNaN(all[i]) {
			logSlope += t.Scaling.LogSlope(all[i]) + math.Log(factors[i])
		}
	}
	if !tabular.AnyPresent(scored) {
		return 0, nil
	}
	values, err := p.evaluate(t, func(d *layers.FieldDensity) []*graph.Node { return []*graph.Node{d.Given(known).NLL(scored)} })
	if err != nil {
		return 0, err
	}
	return -values[0][0] - logSlope, nil
}
