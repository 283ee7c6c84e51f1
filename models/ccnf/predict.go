package ccnf

import (
	"cmp"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Prediction holds the mean and the standard deviation of each node's label, noise included.
type Prediction struct {
	Mean, SD []float64
	Notes    []string // what the user should know, in plain words

	logged *field.Prediction // on a log scale, whose intervals are not symmetric; else nil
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
	e := cmp.Or(p.logged, &field.Prediction{Mean: p.Mean, SD: p.SD}).Estimate("", checked)
	return e.Lo, e.Hi, nil
}

// Predict returns the prediction for each node from the features alone. It ignores s.Y.
// The model keeps what it has built for small graphs, so further calls on an equal graph are quick.
func (m *Model) Predict(s Sequence) (*Prediction, error) {
	s.Y = nil
	q, _, err := m.single(s)
	if err != nil {
		return nil, err
	}
	return m.predict(q, nil)
}

// PredictGiven predicts the labels that are missing from s.Y, given the
// others. A known label is its own mean, with a standard deviation of 0.
func (m *Model) PredictGiven(s Sequence) (*Prediction, error) {
	q, y, err := m.single(s)
	if err != nil {
		return nil, err
	}
	return m.predict(q, y)
}

// Sample draws all the labels jointly, given those in s.Y. It returns a row
// for each node, and a column for each sample.
func (m *Model) Sample(s Sequence, samples int, seed uint64) (*mat.Dense, error) {
	q, y, err := m.single(s)
	if err != nil {
		return nil, err
	}
	return q.Whole().Sample(&m.targets[0].Target, y, samples, seed)
}

// LogLikelihood returns the log density of the labels in s.Y, with the missing ones integrated out.
func (m *Model) LogLikelihood(s Sequence) (float64, error) {
	q, y, err := m.single(s)
	if err != nil {
		return 0, err
	}
	return q.Whole().LogLikelihood(&m.targets[0].Target, y, nil)
}

// single prepares one sequence for a model of one target.
func (m *Model) single(s Sequence) (*field.Batch, []float64, error) {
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

func (m *Model) query(sequences []sequence.Sequence) (*field.Batch, error) {
	if len(m.targets) == 0 {
		return nil, errNotFitted
	}
	b, err := field.NewBatch(sequences, len(m.features.Scaling.Centre), m.types, m.features.Filler != nil)
	if err != nil {
		return nil, err
	}
	m.features.Prepare(b)
	return b, nil
}

func (m *Model) predict(b *field.Batch, given []float64) (*Prediction, error) {
	t := m.targets[0]
	p, err := t.server.PredictEither(b, &t.Target, given)
	if err != nil {
		return nil, err
	}
	out := &Prediction{Mean: p.Mean, SD: p.SD, Notes: m.noteReach(t, b, given, nil)}
	if t.Scaling.Log.On() {
		out.logged = p
	}
	return out, nil
}
