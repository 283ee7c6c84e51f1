package ccnf

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/layers"
)

// Prediction holds the mean and the standard deviation of each node's label, noise included.
type Prediction struct {
	Mean, SD []float64
}

// Interval returns for each node the central interval that holds its label
// with the given probability. A level of 0 means 0.9.
func (p *Prediction) Interval(level float64) (lo, hi []float64, err error) {
	reach, err := intervalReach(level)
	if err != nil {
		return nil, nil, err
	}
	if len(p.SD) < len(p.Mean) {
		return nil, nil, fmt.Errorf("the prediction has %d means but %d standard deviations", len(p.Mean), len(p.SD))
	}
	lo, hi = make([]float64, len(p.Mean)), make([]float64, len(p.Mean))
	for i, mean := range p.Mean {
		lo[i], hi[i] = mean-reach*p.SD[i], mean+reach*p.SD[i]
	}
	return lo, hi, nil
}

// intervalReach returns half an interval's width, in standard deviations.
func intervalReach(level float64) (float64, error) {
	if level == 0 {
		level = 0.9
	}
	if !(level > 0 && level < 1) {
		return 0, fmt.Errorf("the level of an interval must lie between 0 and 1, as 0.9 does, not %v", level)
	}
	return -distuv.UnitNormal.Quantile((1 - level) / 2), nil
}

// Predict returns the prediction for each node from the features alone. It ignores s.Y.
func (m *Model) Predict(s Sequence) (*Prediction, error) {
	s.Y = nil
	q, _, err := m.single(s)
	if err != nil {
		return nil, err
	}
	return q.predict(m.targets[0])
}

// PredictGiven predicts the labels that are missing from s.Y, given the
// others. A known label is its own mean, with a standard deviation of 0.
func (m *Model) PredictGiven(s Sequence) (*Prediction, error) {
	q, y, err := m.single(s)
	if err != nil {
		return nil, err
	}
	return q.predictGiven(m.targets[0], y)
}

// Sample draws all the labels jointly, given those in s.Y. It returns a row
// for each node, and a column for each sample.
func (m *Model) Sample(s Sequence, samples int, seed uint64) (*mat.Dense, error) {
	q, y, err := m.single(s)
	if err != nil {
		return nil, err
	}
	return q.sample(m.targets[0], y, samples, seed)
}

// LogLikelihood returns the log density of the labels in s.Y, with the missing ones integrated out.
func (m *Model) LogLikelihood(s Sequence) (float64, error) {
	q, y, err := m.single(s)
	if err != nil {
		return 0, err
	}
	return q.logLikelihood(m.targets[0], y)
}

// single prepares one sequence for a model of one target.
func (m *Model) single(s Sequence) (*query, []float64, error) {
	if len(m.targets) > 1 {
		return nil, nil, fmt.Errorf("the model has the targets %q: choose one with Target", m.Targets())
	}
	q, err := m.query([]Sequence{s})
	if err != nil {
		return nil, nil, err
	}
	y, err := stackLabels([]Sequence{s})
	return q, y, err
}

// query is some sequences, scaled and analysed for a model's targets to predict.
type query struct {
	corpus *corpus
	layout *layers.FieldLayout
}

func (m *Model) query(sequences []Sequence) (*query, error) {
	if len(m.targets) == 0 {
		return nil, errNotFitted
	}
	c, err := stack(sequences, len(m.features.Centre), m.types)
	if err != nil {
		return nil, err
	}
	m.features.apply(c.x)
	layout, err := c.layout(indices(len(sequences)), true)
	return &query{c, layout}, err
}

func (q *query) field(t *target) *layers.FieldDensity {
	return t.field.network(t.Scaling).density(graph.New(), problem{x: q.corpus.x, layout: q.layout})
}

// evaluate computes some nodes, and refuses a result that is not finite.
func evaluate(t *target, nodes ...*graph.Node) ([]*graph.Array, error) {
	values, err := graph.Eval(nil, nodes...)
	if err != nil {
		return nil, fmt.Errorf("predicting %q: %w", t.Name, err)
	}
	if slices.ContainsFunc(values, func(a *graph.Array) bool { return !kernel.AllFinite(a.Data()) }) {
		return nil, fmt.Errorf("predicting %q: the result is not finite; look for huge features, labels or edge weights", t.Name)
	}
	return values, nil
}

func (q *query) predict(t *target) (*Prediction, error) {
	layout := q.layout
	if t.Training.Mean == EdgeFreeMean {
		var err error
		if layout, err = q.corpus.layout(indices(len(q.corpus.topologies)), false); err != nil {
			return nil, err
		}
	}
	mean, err := evaluate(t, t.predictor().network(t.Scaling).density(graph.New(), problem{x: q.corpus.x, layout: layout}).Mean())
	if err != nil {
		return nil, err
	}
	variance, err := evaluate(t, q.field(t).Variance())
	if err != nil {
		return nil, err
	}
	p := &Prediction{Mean: mean[0].Data(), SD: variance[0].Data()}
	for i := range p.Mean {
		p.Mean[i], p.SD[i] = t.Scaling.restore(p.Mean[i]), math.Sqrt(p.SD[i])*t.Spread*t.Scaling.Width
	}
	return p, nil
}

func missingRows(y []float64) []int {
	return slices.DeleteFunc(indices(len(y)), func(i int) bool { return !math.IsNaN(y[i]) })
}

func (q *query) predictGiven(t *target, y []float64) (*Prediction, error) {
	p, missing := &Prediction{Mean: slices.Clone(y), SD: make([]float64, len(y))}, missingRows(y)
	if len(missing) == 0 {
		return p, nil
	}
	rest := q.field(t).Given(t.Scaling.scaled(y))
	values, err := evaluate(t, rest.Mean(), rest.Variance())
	if err != nil {
		return nil, err
	}
	for i, row := range missing {
		p.Mean[row], p.SD[row] = t.Scaling.restore(values[0].Data()[i]), math.Sqrt(values[1].Data()[i])*t.Scaling.Width
	}
	return p, nil
}

func checkSamples(samples, values int) error {
	if samples < 1 || samples > maxSamples || samples*values > maxSampleValues {
		return fmt.Errorf("cannot draw %d samples of %d values: the limits are 1 to %d samples, and %d values in all",
			samples, values, maxSamples, maxSampleValues)
	}
	return nil
}

func (q *query) sample(t *target, y []float64, samples int, seed uint64) (*mat.Dense, error) {
	if err := checkSamples(samples, len(y)); err != nil {
		return nil, err
	}
	draws, missing := mat.NewDense(len(y), samples, nil), missingRows(y)
	for i, label := range y {
		kernel.Fill(draws.RawRowView(i), label)
	}
	if len(missing) == 0 {
		return draws, nil
	}
	values, err := evaluate(t, q.field(t).Given(t.Scaling.scaled(y)).Sample(samples, seed))
	if err != nil {
		return nil, err
	}
	for i, row := range missing {
		kernel.Affine(draws.RawRowView(row), values[0].Data()[i*samples:][:samples], t.Scaling.Width, t.Scaling.Origin)
	}
	return draws, nil
}

func (q *query) logLikelihood(t *target, y []float64) (float64, error) {
	known := countKnown(y)
	if known == 0 {
		return 0, nil
	}
	values, err := evaluate(t, q.field(t).NLL(t.Scaling.scaled(y)))
	if err != nil {
		return 0, err
	}
	return -values[0].Float() - float64(known)*math.Log(t.Scaling.Width), nil
}
