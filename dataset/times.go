package dataset

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/seawhip/seawhip/dataset/internal/calendar"
	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/profile"
)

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

func (s *Series) timeColumns() []*Column {
	if s.Layout.Time == "" {
		return nil
	}
	columns, _ := s.Table.listed(s.Layout.Time) // none, if the table lacks them
	return columns
}

// Time returns a row's time as the file has it, with tabs between the cells of several columns.
func (s *Series) Time(row int) string {
	var cells []string
	for _, c := range s.timeColumns() {
		cells = append(cells, c.Text(row))
	}
	return strings.Join(cells, calendar.Between)
}

// FillMerged takes a value for each row of Table, and copies it to the rows that were averaged into that row.
func (s *Series) FillMerged(values []float64) {
	for row, repeats := range s.repeats {
		for _, repeat := range repeats {
			values[repeat] = values[row]
		}
	}
}

func (s *Series) followTime(maxSkipped int) error {
	t, layout := s.Table, &s.Layout
	columns, err := t.listed(layout.Time)
	if err != nil {
		return err
	}
	times, names := make([]calendar.Column, len(columns)), make([]string, len(columns))
	for j, c := range columns {
		if err := c.asKey().Complete(); err != nil {
			return err
		}
		times[j], names[j] = timeColumn{c.asKey()}, c.name
	}
	if layout.Time = names[0]; len(names) > 1 {
		layout.Time = cell.JoinList(names)
	}
	sequences := make([]calendar.Sequence, len(s.Sequences))
	for i, q := range s.Sequences {
		sequences[i] = calendar.Sequence{Key: q.Key, Rows: q.Rows, Steps: q.Steps}
	}
	measurements := sync.OnceValue(s.measurements)
	arranged, err := calendar.Arrange(times, calendar.Settings{
		Order: calendar.Order(columns[0].store.origin.options.DateOrder), UsualOrder: calendar.Order(layout.DateOrder),
		Format: layout.TimeFormat, Zone: layout.TimeZone,
		Step: calendar.Step(layout.Step), Snap: layout.Snap, Round: layout.Round, MaxSkipped: maxSkipped,
		Measured: func(row int) bool {
			return len(measurements()) == 0 || slices.ContainsFunc(measurements(), func(c *Column) bool { return c.holdsNumber(row) })
		},
	}, sequences)
	if err != nil {
		return err
	}
	for i, q := range arranged.Sequences {
		s.Sequences[i] = Sequence{Key: q.Key, Rows: q.Rows, Steps: q.Steps, Clock: newClock(q.Clock)}
	}
	layout.Step, layout.DateOrder, s.Skipped = Step(arranged.Step), cmp.Or(DateOrder(arranged.Order), layout.DateOrder), arranged.Skipped
	layout.Round = layout.Round || arranged.Round
	for _, note := range arranged.Notes {
		s.Notes = append(s.Notes, t.Source()+": "+note)
	}
	if len(arranged.Repeats) > 0 {
		s.average(arranged.Repeats)
	}
	return nil
}

// average makes the numbers of some rows the means of theirs and their repeats'.
func (s *Series) average(repeats map[int][]int) {
	t, keys := s.Table, s.Keys()
	views := slices.Clone(t.columns)
	var stored map[int][]int
	for j, c := range t.columns {
		if j == 0 || !sameView(c.rows, t.columns[j-1].rows) {
			stored = c.storedRepeats(repeats)
		}
		if !slices.Contains(keys, c) {
			view := *c
			view.repeats, views[j] = stored, &view
		}
	}
	s.Table, s.repeats = t.withColumns(views), repeats
}

func (c *Column) storedRepeats(repeats map[int][]int) map[int][]int {
	if c.rows == nil {
		return repeats
	}
	stored := make(map[int][]int, len(repeats))
	for row, others := range repeats {
		for _, other := range others {
			if i, k := c.rows[row], c.rows[other]; i >= 0 && k >= 0 {
				stored[i] = append(stored[i], k)
			}
		}
	}
	return stored
}

// measurements returns the columns of numbers. It leaves out the keys, and unless they
// are all there is, those that a logger fills in every row: a count, or a serial number.
func (s *Series) measurements() []*Column {
	var varying, even []*Column
	keys := s.Keys()
	for _, c := range s.Table.columns {
		switch {
		case c.unnamed || slices.Contains(keys, c) || !profile.HasNumbers(c):
		case profile.CountsOrStays(c):
			even = append(even, c)
		default:
			varying = append(varying, c)
		}
	}
	if varying == nil {
		return even
	}
	return varying
}

func (c *Column) holdsNumber(row int) bool {
	return !c.Missing(row) && (c.store.numbers != nil || cell.IsNumber(c.Text(row)))
}
