package seriestable

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/dense"
)

// A Stream reads a table that arrives in pieces. It splits each piece together with the last row of each of its
// sequences, so that gaps and times mean what they would in the whole table.
type Stream struct {
	schema *Schema
	last   map[string]arrival // by key
	latest string             // the key of the last row of all, after which empty rows may follow
	// waiting holds the rows of each sequence's last step, if later rows may still be averaged into it.
	waiting []arrival
	rows    int
}

// An arrival is one row, as a view of the piece that it came in, and its number in the stream.
type arrival struct {
	row    *dataset.Table
	number int
}

// NewStream returns a stream that has read nothing yet.
func (s *Schema) NewStream() (*Stream, error) {
	if s == nil {
		return nil, errNoColumns
	}
	return &Stream{schema: s, last: map[string]arrival{}}, nil
}

// A Batch is the steps that a piece has completed. Missing inputs are still NaN.
type Batch struct {
	*Table
	// Rows lists the rows of the table that those steps have. The others were there to place them, or must wait.
	Rows []int
}

// Next takes the next piece, or nil at the end. It returns nil if no step is complete. After an error the stream is as it was.
func (s *Stream) Next(piece *dataset.Table) (*Batch, error) {
	known, err := s.lastRows(piece)
	if err != nil || piece == nil && s.waiting == nil {
		return nil, err
	}
	before := slices.Concat(known, s.waiting)
	joined, err := join(before, piece)
	if err != nil {
		return nil, err
	}
	split, err := s.schema.Split(joined)
	if err != nil {
		return nil, err
	}
	held, err := s.heldBack(split, len(known), piece == nil)
	if err != nil {
		return nil, err
	}
	batch := &Batch{Table: &Table{Series: split, schema: s.schema}}
	if err := batch.read(len(known), held); err != nil {
		return nil, err
	}
	if split.EmptyRows > 0 { // which have moved the rows
		if split, err = dataset.Group(joined, s.schema.Layout); err != nil {
			return nil, err
		}
	}
	s.remember(split, held, func(row int) arrival {
		if row < len(before) {
			return before[row]
		}
		return arrival{piece.Take([]int{row - len(before)}), s.rows + row - len(before)}
	})
	if s.rows += joined.Len() - len(before); len(batch.Rows) == 0 {
		return nil, nil
	}
	return batch, nil
}

// lastRows returns the last row read of each sequence that may go on, in the order of their arrival.
func (s *Stream) lastRows(piece *dataset.Table) ([]arrival, error) {
	if s.schema.Layout.Snap || s.schema.Layout.Sequence == "" {
		return byNumber(slices.Collect(maps.Values(s.last))), nil
	}
	if piece == nil {
		return nil, nil
	}
	column, err := piece.Column(s.schema.Layout.Sequence)
	if err != nil {
		return nil, err
	}
	keys, _, err := column.Levels()
	if !slices.Contains(keys, s.latest) {
		keys = append(slices.Clip(keys), s.latest)
	}
	var known []arrival
	for _, key := range keys {
		if last, ok := s.last[key]; ok {
			known = append(known, last)
		}
	}
	return byNumber(known), err
}

func byNumber(rows []arrival) []arrival {
	slices.SortFunc(rows, func(a, b arrival) int { return cmp.Compare(a.number, b.number) })
	return rows
}

func join(before []arrival, piece *dataset.Table) (*dataset.Table, error) {
	if len(before) == 0 {
		return piece, nil
	}
	var parts []*dataset.Table
	for _, a := range before {
		parts = append(parts, a.row)
	}
	if piece != nil {
		parts = append(parts, piece)
	}
	return dataset.Concat(parts...)
}

// heldBack marks the rows that must wait, and refuses those that come too late. The first rows are known already.
func (s *Stream) heldBack(split *dataset.Series, known int, atEnd bool) ([]bool, error) {
	const done, waits = 1, 2
	late := func(row int) error {
		return fmt.Errorf("%s: the time %s is earlier than one before it, and rows that are followed must arrive in order", split.Table.Place(row), split.Time(row))
	}
	marks := make([]float64, split.Table.Len())
	for _, q := range split.Sequences {
		for i, row := range q.Rows {
			switch {
			case i > 0 && row < q.Rows[i-1]:
				return nil, late(q.Rows[i-1])
			case row < known:
				marks[row] = done
			case split.Layout.Snap && !atEnd && i == len(q.Rows)-1:
				marks[row] = waits
			}
		}
	}
	split.FillMerged(marks)
	held := make([]bool, len(marks))
	for row, mark := range marks {
		if held[row] = mark == waits; mark == done && row >= known {
			return nil, late(row)
		}
	}
	return held, nil
}

// read cuts each sequence down to its new steps, which begin with any gap after the known row.
func (b *Batch) read(known int, held []bool) error {
	s, table := b.schema, b.Series.Table
	if err := s.checkOutputs(table); err != nil {
		return err
	}
	for row := known; row < table.Len(); row++ {
		if !held[row] {
			b.Rows = append(b.Rows, row)
		}
	}
	for _, q := range b.Series.Sequences {
		if n := len(q.Rows); n > 0 && held[q.Rows[n-1]] {
			q.Rows, q.Steps = q.Rows[:n-1], q.Steps[:n-1]
		}
		if len(q.Rows) > 0 && q.Rows[0] < known {
			q.Rows, q.Steps = q.Rows[1:], slices.Clone(q.Steps[1:])
			for i := range q.Steps {
				q.Steps[i]--
			}
		}
		rows := q.RowsByStep()
		if len(rows) == 0 {
			continue
		}
		outputs, err := table.Matrix(s.Outputs, rows)
		if err != nil {
			return err
		}
		inputs, unknown, err := s.Inputs.EncodeLenient(table, rows)
		if err != nil {
			return err
		}
		u := dense.Of(inputs, len(rows))
		b.Sequences = append(b.Sequences, Sequence{q, dense.Of(outputs, len(rows)), u})
		b.Filled = slices.Concat(b.Filled, unknown, s.missingInputs(table, u, rows))
	}
	return nil
}

func (s *Stream) remember(split *dataset.Series, held []bool, arrivalOf func(row int) arrival) {
	var waiting []arrival
	for row, waits := range held {
		if waits {
			waiting = append(waiting, arrivalOf(row))
		}
	}
	newest := -1
	for _, q := range split.Sequences {
		rows := q.Rows
		if len(rows) > 0 && held[rows[len(rows)-1]] {
			rows = rows[:len(rows)-1]
		}
		if len(rows) > 0 {
			last := arrivalOf(rows[len(rows)-1])
			if s.last[q.Key] = last; last.number > newest {
				s.latest, newest = q.Key, last.number
			}
		}
	}
	s.waiting = waiting
}

// Values returns the outputs and the inputs of every step.
func (s Sequence) Values() (x, u dense.Matrix) { return s.x, s.u }
