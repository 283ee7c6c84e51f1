package ccnf

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
)

// frame is a table as sequences.
type frame struct {
	table     *dataset.Table
	schema    *schema
	series    *dataset.Series
	keys      []*dataset.Column
	nodes     []string // by row of the table; nil without the column
	cells     [][2]int // likewise
	sequences []Sequence
	lengths   []int
	rows      []int // the table's row for each row of the stacked sequences
	notes     []string
}

func (s *schema) frame(t *dataset.Table, types edgeTypes) (*frame, error) {
	if t == nil || t.Len() == 0 {
		return nil, errors.New("the table has no rows")
	}
	series, err := dataset.Group(t, s.Layout)
	if err != nil {
		return nil, err
	}
	f := &frame{table: t, schema: s, series: series, keys: series.Keys()}
	if err := errors.Join(f.readNodes(), f.readCells()); err != nil {
		return nil, err
	}
	lags := slices.ContainsFunc(types.all, func(e Edges) bool { return e.rule.Kind == lagKind })
	if lags && series.EmptyRows > 0 {
		f.notes = append(f.notes, fmt.Sprintf("%s: empty rows taken as missing steps: %d.", t.Source(), series.EmptyRows))
	}
	// The folds follow the sequences' order, and a file's order of rows must not change the model.
	for _, sequence := range slices.SortedFunc(slices.Values(series.Sequences), func(a, b dataset.Sequence) int { return compareNames(a.Key, b.Key) }) {
		f.lengths = append(f.lengths, len(sequence.Rows))
		start := len(f.rows)
		f.rows = append(f.rows, sequence.Rows...)
		rows := f.rows[start:]
		one := Sequence{Name: sequence.Key}
		if lags {
			one.Steps = sequence.Steps
		} else {
			slices.SortStableFunc(rows, f.compareRows)
		}
		one.Nodes, one.Cells = take(f.nodes, rows), take(f.cells, rows)
		if i, j, found := repeated(one.Nodes); found {
			return nil, f.repeat(fmt.Sprintf("node %q", one.Nodes[i]), one.Name, rows[i], rows[j])
		}
		if i, j, found := repeated(one.Cells); found {
			return nil, f.repeat(fmt.Sprintf("grid cell (%d, %d)", one.Cells[i][0], one.Cells[i][1]), one.Name, rows[i], rows[j])
		}
		f.sequences = append(f.sequences, one)
	}
	return f, f.readMatrices()
}

// compareRows puts nodes in one order wherever their order means nothing, so
// that sequences with the same nodes share a graph however the file is sorted.
func (f *frame) compareRows(a, b int) int {
	switch {
	case f.cells != nil:
		return cmp.Or(cmp.Compare(f.cells[a][0], f.cells[b][0]), cmp.Compare(f.cells[a][1], f.cells[b][1]))
	case f.nodes != nil:
		return compareNames(f.nodes[a], f.nodes[b])
	}
	return 0
}

// compareNames puts shorter names first, so that 9 comes before 10, and x9 before x10.
func compareNames(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }

func (f *frame) repeat(what, sequence string, a, b int) error {
	where := fmt.Sprintf("sequence %q", sequence)
	if f.series.Layout.Sequence == "" {
		where = "the table, which is one sequence"
	}
	return fmt.Errorf("%s: %s is repeated in %s; it is also at %s", f.table.Place(max(a, b)), what, where, f.table.Place(min(a, b)))
}

// take returns the values at some rows, or nil if there are no values.
func take[T any](values []T, rows []int) []T {
	if values == nil {
		return nil
	}
	taken := make([]T, len(rows))
	for i, row := range rows {
		taken[i] = values[row]
	}
	return taken
}

func (f *frame) readNodes() error {
	if f.schema.Node == "" {
		return nil
	}
	column, err := f.table.Column(f.schema.Node)
	if err != nil {
		return err
	}
	f.keys = append(f.keys, column)
	f.nodes, err = identifiers(column)
	return err
}

func identifiers(column *dataset.Column) ([]string, error) {
	levels, codes, err := column.Levels()
	return take(levels, codes), err
}

func (f *frame) readCells() error {
	for axis, name := range f.schema.Grid {
		column, err := f.table.Column(name)
		if err != nil {
			return err
		}
		places, err := column.Ints()
		if err != nil {
			return err
		}
		if f.keys = append(f.keys, column); f.cells == nil {
			f.cells = make([][2]int, len(places))
		}
		for row, place := range places {
			f.cells[row][axis] = place
		}
	}
	return nil
}

// readMatrices gives each sequence its features and coordinates.
func (f *frame) readMatrices() error {
	x, err := f.schema.Encoder.Encode(f.table, f.rows)
	if err != nil {
		return err
	}
	if x == nil {
		x = mat.NewDense(len(f.rows), 1, nil) // with no features, the gates have only their biases
	}
	coordinates, err := f.table.Matrix(f.schema.Coordinates, f.rows)
	if err != nil {
		return err
	}
	if err := errors.Join(f.checkValues(x, f.schema.Encoder.Names()), f.checkValues(coordinates, f.schema.Coordinates)); err != nil {
		return err
	}
	start := 0
	for i, length := range f.lengths {
		end := start + length
		f.sequences[i].X = x.Slice(start, end, 0, x.RawMatrix().Cols)
		if coordinates != nil {
			f.sequences[i].Coordinates = coordinates.Slice(start, end, 0, len(f.schema.Coordinates))
		}
		start = end
	}
	return nil
}

// checkValues refuses, by its place in the table, a value that is missing or huge.
func (f *frame) checkValues(m *mat.Dense, names []string) error {
	for i := 0; m != nil && i < len(f.rows); i++ {
		if j := slices.IndexFunc(m.RawRowView(i), func(v float64) bool { return !usable(v) }); j >= 0 {
			return f.unusable(f.rows[i], names[j], m.At(i, j))
		}
	}
	return nil
}

func (f *frame) unusable(row int, column string, v float64) error {
	if math.IsNaN(v) {
		return fmt.Errorf("%s, column %q: the value is missing", f.table.Place(row), column)
	}
	return fmt.Errorf("%s, column %q: %g is past the limit of ±%g", f.table.Place(row), column, v, maxMagnitude)
}

// labels returns a target's column, stacked.
func (f *frame) labels(name string) ([]float64, error) {
	column, err := f.table.Column(name)
	if err != nil {
		return nil, err
	}
	y, err := column.Floats()
	if err != nil {
		return nil, err
	}
	if row := slices.IndexFunc(y, func(v float64) bool { return math.Abs(v) > maxMagnitude }); row >= 0 {
		return nil, f.unusable(row, name, y[row])
	}
	return take(y, f.rows), nil
}

// unstack puts values back in the order of the table's rows.
func (f *frame) unstack(stacked []float64) []float64 {
	values := make([]float64, len(stacked))
	for i, row := range f.rows {
		values[row] = stacked[i]
	}
	return values
}
