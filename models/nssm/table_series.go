package nssm

import (
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
)

// Series cuts a table into sequences as the model's table methods do. The rows
// of a smoothed or scored table are those of the result's Table.
//
// With a nil table it returns the ends of the training sequences that the model
// remembers: their keys and outputs, with the step numbers that they had.
func (m *Model) Series(table *dataset.Table) (*dataset.Series, error) {
	c := m.columns
	if c == nil || table != nil {
		return c.split(table)
	}
	if c.Ends == nil {
		return nil, errNoEnds
	}
	series := &dataset.Series{Layout: c.Layout}
	var sequences, times []string
	for i, end := range c.Ends {
		sequence := dataset.Sequence{Key: end.Key, Clock: end.Clock}
		for step := end.Steps - m.tails.lengths[i]; step < end.Steps; step++ {
			sequence.Rows, sequence.Steps = append(sequence.Rows, len(times)), append(sequence.Steps, step)
			sequences, times = append(sequences, end.Key), append(times, end.Clock.Text(step))
		}
		series.Sequences = append(series.Sequences, sequence)
	}
	all := c.keyColumns(sequences, times)
	for k, name := range c.Outputs {
		all = append(all, dataset.Numbers(name, mat.Col(nil, k, m.tails.outputs)))
	}
	var err error
	if series.Table, err = dataset.New(all...); err != nil {
		return nil, err
	}
	return series, nil
}
