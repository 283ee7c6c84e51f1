package seriestable

import (
	"slices"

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

// A Precedent is the remembered training steps that came before a sequence's first.
type Precedent struct {
	series.Series
	// Gap counts the steps between the two by the wall clock, which daily habits follow.
	Gap float64
	// Own says that they had the sequence's name. Otherwise they are those of the only training sequence.
	Own bool
}

// Before finds the precedent of a sequence by its name and its times, if it has one.
func (m Memory) Before(key string, clock dataset.Clock) (p Precedent, found bool) {
	const longestGap = 100_000
	s := m.Schema
	if s == nil || s.Layout.Time == "" {
		return p, false
	}
	i := slices.IndexFunc(s.Ends, func(end End) bool { return end.Key == key })
	if p.Own = i >= 0; !p.Own && len(s.Ends) != 1 {
		return p, false
	}
	i = max(i, 0)
	start, rows := s.Ends[i], m.Tails.Spans()[i]
	start.Steps -= rows.Len()
	steps, found := start.stepsTo(clock, s.Layout.Snap, rows.Len()+longestGap)
	rows.To = min(rows.To, rows.From+steps)
	p.Series, p.Gap = m.Tails.Part(rows), float64(steps-rows.Len())
	if seconds := clock.Step.Seconds; seconds > 0 && !clock.Wall {
		_, then := start.Clock.Date(start.Steps + rows.Len() - 1).Zone()
		_, now := clock.Date(0).Zone()
		p.Gap += float64(now-then) / seconds
	}
	return p, found && steps > 0
}
