package dataset

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/profile"
)

// A Series is a table whose rows are grouped into sequences and ordered in time.
//
// Two kinds of row are in no sequence. One is an event: it has no measurement and is off the step. The
// other met an earlier row on a step, under Layout.Snap, and is averaged into that row's numbers in Table.
type Series struct {
	Table     *Table
	Layout    Layout     // complete: a model keeps it, so that later tables count in the same step
	Sequences []Sequence // in order of first appearance
	EmptyRows int        // rows of empty cells that were taken as missing steps
	Skipped   int        // steps of the time column that have no row
	Notes     []string   // what was moved, left out or doubted; a program should show them to its user

	repeats map[int][]int // for a row of a sequence, those that were averaged into it
}

// A Sequence is the rows of a [Series] that share a key.
type Sequence struct {
	Key   string // "" if there is no sequence column
	Rows  []int  // of the series' Table, in time order
	Steps []int  // each row's step, from 0; it jumps at a gap
	Clock Clock
}

// Len returns the number of steps, those in gaps included.
func (s Sequence) Len() int {
	if len(s.Steps) == 0 {
		return 0
	}
	return s.Steps[len(s.Steps)-1] + 1
}

// RowsByStep returns each step's row, or −1 in a gap, as [Table.Matrix] and [Encoder.Encode] take them.
func (s Sequence) RowsByStep() []int {
	rows := slices.Repeat([]int{-1}, s.Len())
	for k, step := range s.Steps {
		rows[step] = s.Rows[k]
	}
	return rows
}

// Keys returns the sequence column and the time columns, if there are such.
func (s *Series) Keys() []*Column {
	if c, ok := s.Table.exact[s.Layout.Sequence]; ok {
		return append([]*Column{c}, s.timeColumns()...)
	}
	return s.timeColumns()
}

// Split groups a table's rows into sequences, for a model that visits every step.
//
// With a time column, rows may come in any order. Times are numbers, dates or times
// of day, a whole number of steps apart; calendar months and years are regular. A
// skipped step is a gap, and a repeated or irregular time is an error, unless
// layout.Snap is set. Gaps may add a million steps, and ten more for each row.
//
// With no time column, a row of empty cells is a missing step, unless it ends the
// file or lies between two sequences. The series' Table has those rows put back.
func Split(t *Table, layout Layout) (*Series, error) {
	s, err := group(t, layout, min(1_000_000+10*t.Len(), MaxRows-t.Len()))
	if err == nil && s.EmptyRows > 0 {
		s.restoreEmptyRows()
	}
	return s, err
}

// Group is [Split] for a model that visits only the rows: the series' Table has t's rows,
// empty rows are just jumps in Steps, and a gap may be of any length.
func Group(t *Table, layout Layout) (*Series, error) {
	const unlimited = int(^uint(0) >> 2)
	return group(t, layout, unlimited)
}

func group(t *Table, layout Layout, maxSkipped int) (*Series, error) {
	if t.Len() == 0 {
		return nil, fmt.Errorf("%s has no rows", t.Source())
	}
	if layout.Sequence == "" {
		layout.Sequence = t.sequence
	}
	if err := t.CheckRoles(map[string][]string{"sequence": {layout.Sequence}, "time": {layout.Time}}); err != nil {
		return nil, err
	}
	if layout.Time == "" && (layout.TimeFormat != "" || layout.TimeZone != "" || layout.Snap) {
		return nil, errors.New("Columns.TimeFormat, Columns.TimeZone and Columns.Step say how times are read, so name their column with Columns.Time")
	}
	s := &Series{Table: t, Layout: layout}
	keys, codes := []string{""}, make([]int, t.Len())
	if layout.Sequence != "" {
		c, err := t.Column(layout.Sequence)
		if err != nil {
			return nil, err
		}
		if keys, codes, err = c.Levels(); err != nil {
			return nil, err
		}
		s.Layout.Sequence = c.name
	}
	s.gather(keys, codes)
	if err := s.checkKeys(); err != nil {
		return nil, err
	}
	if layout.Time == "" {
		s.countRows(codes)
	} else if err := s.followTime(maxSkipped); err != nil {
		return nil, err
	}
	return s, nil
}

// gather gives each sequence its rows in file order, out of one allocation.
func (s *Series) gather(keys []string, codes []int) {
	sizes := make([]int, len(keys))
	for _, code := range codes {
		sizes[code]++
	}
	rows, steps := make([]int, len(codes)), make([]int, len(codes))
	s.Sequences = make([]Sequence, len(keys))
	for i, n := range sizes {
		s.Sequences[i] = Sequence{Key: keys[i], Rows: rows[:0:n], Steps: steps[:n:n]}
		rows, steps = rows[n:], steps[n:]
	}
	for row, code := range codes {
		s.Sequences[code].Rows = append(s.Sequences[code].Rows, row)
	}
}

// checkKeys refuses a key that stands once and is a longer sequence's but for case or a full stop.
func (s *Series) checkKeys() error {
	if !slices.ContainsFunc(s.Sequences, func(q Sequence) bool { return len(q.Rows) == 1 }) {
		return nil
	}
	longer := map[string]string{}
	for _, q := range s.Sequences {
		if len(q.Rows) > 1 {
			longer[profile.CategoryKey(q.Key)] = q.Key
		}
	}
	for _, q := range s.Sequences {
		if len(q.Rows) > 1 {
			continue
		}
		if key, ok := longer[profile.CategoryKey(q.Key)]; ok {
			return s.Table.exact[s.Layout.Sequence].errorAt(q.Rows[0], "%s stands only here, and would be a sequence of its own; did you mean %s?", cell.Quote(q.Key), cell.Quote(key))
		}
	}
	return nil
}

// countRows numbers the steps of a table with no time column.
func (s *Series) countRows(codes []int) {
	emptyBefore := map[int]int{}
	for _, run := range s.Table.empty {
		if run.before == 0 && s.Layout.Sequence == "" || run.before > 0 && codes[run.before-1] == codes[run.before] {
			emptyBefore[run.before] = run.count
			s.EmptyRows += run.count
		}
	}
	for _, sequence := range s.Sequences {
		step := 0
		for k, row := range sequence.Rows {
			step += emptyBefore[row]
			sequence.Steps[k] = step
			step++
		}
	}
}

// restoreEmptyRows gives each missing step a row in the table, empty but for its sequence's key.
func (s *Series) restoreEmptyRows() {
	n := s.Table.Len()
	emptyBefore, codes := make([]int, n), make([]int, n)
	keys := make([]string, len(s.Sequences))
	for i, sequence := range s.Sequences {
		keys[i] = sequence.Key
		next := 0
		for k, row := range sequence.Rows {
			emptyBefore[row], codes[row], next = sequence.Steps[k]-next, i, sequence.Steps[k]+1
		}
	}
	var rows, keyRows, allCodes []int
	for row, count := range emptyBefore {
		for range count + 1 {
			rows, keyRows, allCodes = append(rows, -1), append(keyRows, row), append(allCodes, codes[row])
		}
		rows[len(rows)-1] = row
	}
	s.Table = s.Table.Take(rows)
	if key, ok := s.Table.exact[s.Layout.Sequence]; ok {
		key.rows = keyRows // only tables fresh from a file have empty rows, so these index the store
	}
	s.gather(keys, allCodes)
	s.countRows(allCodes)
}
