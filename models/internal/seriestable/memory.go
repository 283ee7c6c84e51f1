package seriestable

import (
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/series"
)

// Memory is what a model remembers of its training data.
type Memory struct {
	Schema *Schema
	// Tails holds the end of each training sequence, in the user's units.
	Tails series.Series
}

// Series returns the tails as a table: their keys and outputs, with the step numbers that they had.
func (m Memory) Series() (*dataset.Series, error) {
	s := m.Schema
	if s == nil {
		return nil, errNoColumns
	}
	if s.Ends == nil {
		return nil, errNoEnds
	}
	split := &dataset.Series{Layout: s.Layout}
	var sequences, times []string
	for i, end := range s.Ends {
		sequence := dataset.Sequence{Key: end.Key, Clock: end.Clock}
		for step := end.Steps - m.Tails.Lengths[i]; step < end.Steps; step++ {
			sequence.Rows, sequence.Steps = append(sequence.Rows, len(times)), append(sequence.Steps, step)
			sequences, times = append(sequences, end.Key), append(times, end.Clock.Text(step))
		}
		split.Sequences = append(split.Sequences, sequence)
	}
	all := s.Layout.Keys(sequences, times)
	for k, name := range s.Outputs {
		all = append(all, dataset.Numbers(name, mat.Col(nil, k, m.Tails.X.Gonum())))
	}
	var err error
	if split.Table, err = dataset.New(all...); err != nil {
		return nil, err
	}
	return split, nil
}
