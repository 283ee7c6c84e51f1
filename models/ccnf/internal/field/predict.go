package field

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/layers"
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
	Spread  float64 // the factor on the field's marginal sd when no label is given
	Field   *Weights
	Mean    *Weights // nil: the field's own
}

// Prediction holds the mean and the standard deviation of each node's label, in the user's units.
type Prediction struct{ Mean, SD []float64 }

// Predictor returns the weights whose mean predicts when no label is given.
func (t *Target) Predictor() *Weights {
	if t.Mean != nil {
		return t.Mean
	}
	return t.Field
}

// Query is some sequences, scaled and analysed for a model's targets to predict.
type Query struct {
	Batch  *Batch
	layout *layers.FieldLayout
}

// NewQuery analyses a batch whose features are scaled.
func NewQuery(b *Batch) (*Query, error) {
	layout, err := b.Layout(sequence.Indices(len(b.Topologies)), true)
	return &Query{b, layout}, err
}

func (q *Query) field(t *Target) *layers.FieldDensity {
	return t.Field.Network(t.Scaling).Density(graph.New(), Problem{X: q.Batch.X, Layout: q.layout})
}

// evaluate computes some nodes, and refuses a result that is not finite.
func evaluate(t *Target, nodes ...*graph.Node) ([]*graph.Array, error) {
	values, err := graph.Eval(nil, nodes...)
	if err != nil {
		return nil, fmt.Errorf("predicting %q: %w", t.Name, err)
	}
	if slices.ContainsFunc(values, func(a *graph.Array) bool { return !kernel.AllFinite(a.Data()) }) {
		return nil, fmt.Errorf("predicting %q: the result is not finite; look for huge features, labels or edge weights", t.Name)
	}
	return values, nil
}

// Predict predicts from the features alone.
func (q *Query) Predict(t *Target) (*Prediction, error) {
	layout := q.layout
	if t.Mean != nil && !t.Mean.HasEdges() {
		var err error
		if layout, err = q.Batch.Layout(sequence.Indices(len(q.Batch.Topologies)), false); err != nil {
			return nil, err
		}
	}
	mean, err := evaluate(t, t.Predictor().Network(t.Scaling).Density(graph.New(), Problem{X: q.Batch.X, Layout: layout}).Mean())
	if err != nil {
		return nil, err
	}
	variance, err := evaluate(t, q.field(t).Variance())
	if err != nil {
		return nil, err
	}
	p := &Prediction{Mean: mean[0].Data(), SD: variance[0].Data()}
	for i := range p.Mean {
		p.Mean[i], p.SD[i] = t.Scaling.Restore(p.Mean[i]), math.Sqrt(p.SD[i])*t.Spread*t.Scaling.Width
	}
	return p, nil
}

// PredictGiven predicts the missing labels given the others.
func (q *Query) PredictGiven(t *Target, y []float64) (*Prediction, error) {
	p, missing := &Prediction{Mean: slices.Clone(y), SD: make([]float64, len(y))}, sequence.MissingRows(y)
	if len(missing) == 0 {
		return p, nil
	}
	rest := q.field(t).Given(t.Scaling.Scaled(y))
	values, err := evaluate(t, rest.Mean(), rest.Variance())
	if err != nil {
		return nil, err
	}
	for i, row := range missing {
		p.Mean[row], p.SD[row] = t.Scaling.Restore(values[0].Data()[i]), math.Sqrt(values[1].Data()[i])*t.Scaling.Width
	}
	return p, nil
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
func (q *Query) Sample(t *Target, y []float64, samples int, seed uint64) (*mat.Dense, error) {
	if err := CheckSamples(samples, len(y)); err != nil {
		return nil, err
	}
	draws, missing := mat.NewDense(len(y), samples, nil), sequence.MissingRows(y)
	for i, label := range y {
		kernel.Fill(draws.RawRowView(i), label)
	}
	if len(missing) == 0 {
		return draws, nil
	}
	values, err := evaluate(t, q.field(t).Given(t.Scaling.Scaled(y)).Sample(samples, seed))
	if err != nil {
		return nil, err
	}
	for i, row := range missing {
		kernel.Affine(draws.RawRowView(row), values[0].Data()[i*samples:][:samples], t.Scaling.Width, t.Scaling.Origin)
	}
	return draws, nil
}

// LogLikelihood returns the log density of the labels that are present.
func (q *Query) LogLikelihood(t *Target, y []float64) (float64, error) {
	known := tabular.CountPresent(y)
	if known == 0 {
		return 0, nil
	}
	values, err := evaluate(t, q.field(t).NLL(t.Scaling.Scaled(y)))
	if err != nil {
		return 0, err
	}
	return -values[0].Float() - float64(known)*math.Log(t.Scaling.Width), nil
}

// HeldOut is the predictions of some labels, and their joint log density.
type HeldOut struct {
	Prediction
	LogLikelihood float64
}

// HoldOut predicts the labels y. If given is not nil it holds those of them that are known.
func (q *Query) HoldOut(t *Target, y, given []float64) (*HeldOut, error) {
	p, err := q.PredictEither(t, given, given != nil)
	if err != nil {
		return nil, err
	}
	all, err := q.LogLikelihood(t, y)
	if err != nil {
		return nil, err
	}
	known, err := q.LogLikelihood(t, given)
	return &HeldOut{*p, all - known}, err
}

// PredictEither is PredictGiven if given is set, and else Predict.
func (q *Query) PredictEither(t *Target, y []float64, given bool) (*Prediction, error) {
	if given {
		return q.PredictGiven(t, y)
	}
	return q.Predict(t)
}
