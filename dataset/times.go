package dataset

import "github.com/seawhip/seawhip/dataset/internal/calendar"

// A timeColumn shows a column to package calendar.
type timeColumn struct{ *Column }

func (c timeColumn) Position(row int) string { return c.position(row) }

func (c timeColumn) Errorf(row int, format string, args ...any) error {
	return c.errorAt(row, format, args...)
}

func (c timeColumn) Numbers() ([]float64, rune, error) {
	mark, err := c.decimalMark()
	if err != nil {
		return nil, 0, err
	}
	values, err := c.Floats()
	return values, mark, err
}

func (s *Series) followTime(c *Column, maxSkipped int) error {
	if err := c.Complete(); err != nil {
		return err
	}
	sequences := make([]calendar.Sequence, len(s.Sequences))
	for i, q := range s.Sequences {
		sequences[i] = calendar.Sequence{Key: q.Key, Rows: q.Rows, Steps: q.Steps}
	}
	step, skipped, err := calendar.Arrange(timeColumn{c}, calendar.Order(c.store.origin.options.DateOrder), calendar.Step(s.Layout.Step), sequences, maxSkipped)
	if err != nil {
		return err
	}
	for i, q := range sequences {
		s.Sequences[i].Clock = newClock(q.Clock)
	}
	s.Layout.Time, s.Layout.Step, s.Skipped = c.name, Step(step), skipped
	return nil
}
