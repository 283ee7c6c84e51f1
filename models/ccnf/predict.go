package ccnf

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Prediction holds the mean and the standard deviation of each node's label, noise included.
type Prediction struct {
	Mean, SD []float64
}

// Interval returns for each node the central interval that holds its label
// with the given probability. A level of 0 means 0.9.
func (p *Prediction) Interval(level float64) (lo, hi []float64, err error) {
	checked, err := tabular.NewLevel(level)
	if err != nil {
		return nil, nil, err
	}
	if len(p.SD) < len(p.Mean) {
		return nil, nil, fmt.Errorf("the prediction has %d means but %d standard deviations", len(p.Mean), len(p.SD))
	}
	reach := checked.Reach()
	lo, hi = make([]float64, len(p.Mean)), make([]float64, len(p.Mean))
	for i, mean := range p.Mean {
		lo[i], hi[i] = mean-reach*p.SD[i], mean+reach*p.SD[i]
	}
	return lo, hi, nil
}

// Predict returns the prediction for each node from the features alone. It ignores s.Y.
func (m *Model) Predict(s Sequence) (*Prediction, error) {
	s.Y = nil
	q, _, err := m.single(s)
	if err != nil {
		return nil, err
	}
	return predictionOf(q.Predict(&m.targets[0].Target))
}

// PredictGiven predicts the labels that are missing from s.Y, given the
// others. A known label is its own mean, with a standard deviation of 0.
func (m *Model) PredictGiven(s Sequence) (*Prediction, error) {
	q, y, err := m.single(s)
	if err != nil {
		return nil, err
	}
	return predictionOf(q.PredictGiven(&m.targets[0].Target, y))
}

// Sample draws all the labels jointly, given those in s.Y. It returns a row
// for each node, and a column for each sample.
func (m *Model) Sample(s Sequence, samples int, seed uint64) (*mat.Dense, error) {
	q, y, err := m.single(s)
	if err != nil {
		return nil, err
	}
	return q.Sample(&m.targets[0].Target, y, samples, seed)
}

// LogLikelihood returns the log density of the labels in s.Y, with the missing ones integrated out.
func (m *Model) LogLikelihood(s Sequence) (float64, error) {
	q, y, err := m.single(s)
	if err != nil {
		return 0, err
	}
	return q.LogLikelihood(&m.targets[0].Target, y)
}

// single prepares one sequence for a model of one target.
func (m *Model) single(s Sequence) (*field.Query, []float64, error) {
	if len(m.targets) > 1 {
		return nil, nil, fmt.Errorf("the model has the targets %q: choose one with Target", m.Targets())
	}
	q, err := m.query([]sequence.Sequence{sequence.Sequence(s)})
	if err != nil {
		return nil, nil, err
	}
	y, err := sequence.Labels([]sequence.Sequence{sequence.Sequence(s)})
	return q, y, err
}

func (m *Model) query(sequences []sequence.Sequence) (*field.Query, error) {
	if len(m.targets) == 0 {
		return nil, errNotFitted
	}
	b, err := field.NewBatch(sequences, len(m.features.Centre), m.types)
	if err != nil {
		return nil, err
	}
	m.features.Apply(b.X)
	return field.NewQuery(b)
}

func predictionOf(p *field.Prediction, err error) (*Prediction, error) { return (*Prediction)(p), err }
