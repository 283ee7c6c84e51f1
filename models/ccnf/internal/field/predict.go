package field

import (
	"cmp"
	"fmt"
	"math"
	"slices"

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
	Gaps    Calibration // the factors on its sd given some labels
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

// restore fills in the user's units, from a Gaussian in the model's and the labels that are given.
func (t *Target) restore(centre, width, given []float64) (*Prediction, error) {
	p := &Prediction{Mean: slices.Clone(given), SD: make([]float64, len(given)), scaling: t.Scaling, centre: centre, width: width}
	for _, i := range sequence.MissingRows(given) {
		p.Mean[i], p.SD[i] = t.Scaling.Moments(centre[i], width[i])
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

// factors returns the factor on each node's sd.
func (p *Part) factors(t *Target, given []float64) []float64 {
	factors := slices.Repeat([]float64{1}, len(given))
	if t.Gaps.Factors == nil || !tabular.AnyPresent(given) {
		return factors
	}
	for i, depth := range p.Adjacency().Depths(given) {
		if depth == edges.Unreached {
			factors[i] = t.Spread
		} else if depth > 0 {
			factors[i] = t.Gaps.At(depth)
		}
	}
	return factors
}

// PredictGiven predicts the missing labels given the others.
func (p *Part) PredictGiven(t *Target, y []float64) (*Prediction, error) {
	centre, width, err := p.Conditional(t, t.Scaling.Scaled(y))
	if err != nil {
		return nil, err
	}
	for i, factor := range p.factors(t, y) {
		width[i] = math.Sqrt(width[i]) * factor
	}
	return t.restore(centre, width, y)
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
	values, err := p.evaluate(t, func(d *layers.FieldDensity) []*graph.Node {
		rest := d.Given(t.Scaling.Scaled(y))
		return []*graph.Node{rest.Sample(samples, seed), rest.Mean()}
	})
	if err != nil {
		return nil, err
	}
	factors := p.factors(t, y)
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
	all, known := t.Scaling.Scaled(y), t.Scaling.Scaled(given)
	factors, centre := p.factors(t, given), make([]float64, len(y))
	if slices.ContainsFunc(factors, func(f float64) bool { return f != 1 }) {
		var err error
		if centre, _, err = p.Conditional(t, known); err != nil {
			return 0, err
		}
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
