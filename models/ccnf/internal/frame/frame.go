// Package frame reads a table as the CCNF's sequences, and its edge files as links.
package frame

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Frame is a table as sequences.
type Frame struct {
	Table     *dataset.Table
	schema    *Schema
	Series    *dataset.Series
	Keys      []*dataset.Column
	nodes     []string // by row of the table; nil without the column
	cells     [][2]int // likewise
	Sequences []sequence.Sequence
	lengths   []int
	Rows      []int // the table's row for each row of the stacked sequences; −1 for one from the known table alone
	Notes     []string
	Filled    bool // a feature is missing somewhere

	lags      bool
	elsewhere []sequence.Sequence // the nodes of other ranks' parts
	known     *Frame              // after Join
	knownRows []int               // for each stacked row: that of known, or −1
}

// Frame reads the sequences of a table.
func (s *Schema) Frame(t *dataset.Table, types edges.Types) (*Frame, error) {
	if t == nil || t.Len() == 0 {
		return nil, errors.New("the table has no rows")
	}
	series, err := dataset.Group(t, s.Layout)
	if err != nil {
		return nil, err
	}
	f := &Frame{Table: series.Table, schema: s, Series: series, Keys: series.Keys(), Notes: slices.Clone(series.Notes)}
	if err := errors.Join(f.readNodes(), f.readCells()); err != nil {
		return nil, err
	}
	f.lags = slices.ContainsFunc(types.All, func(e edges.Type) bool { return e.Rule.Kind == edges.Lag })
	if f.lags && series.EmptyRows > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("%s: empty rows taken as missing steps: %d.", t.Source(), series.EmptyRows))
	}
	// The folds follow the sequences' order, and a file's order of rows must not change the model.
	for _, group := range slices.SortedFunc(slices.Values(series.Sequences), func(a, b dataset.Sequence) int { return tabular.CompareKeys(a.Key, b.Key) }) {
		f.lengths = append(f.lengths, len(group.Rows))
		start := len(f.Rows)
		f.Rows = append(f.Rows, group.Rows...)
		rows := f.Rows[start:]
		one := sequence.Sequence{Name: group.Key}
		if f.lags {
			one.Steps = group.Steps
		} else {
			slices.SortStableFunc(rows, f.compareRows)
		}
		one.Nodes, one.Cells = sequence.Take(f.nodes, rows), sequence.Take(f.cells, rows)
		if i, j, found := sequence.Repeated(one.Nodes); found {
			return nil, f.repeat(fmt.Sprintf("node %q", one.Nodes[i]), one.Name, rows[i], rows[j])
		}
		if i, j, found := sequence.Repeated(one.Cells); found {
			return nil, f.repeat(fmt.Sprintf("grid cell (%d, %d)", one.Cells[i][0], one.Cells[i][1]), one.Name, rows[i], rows[j])
		}
		f.Sequences = append(f.Sequences, one)
	}
	return f, f.readMatrices()
}

// compareRows puts nodes in one order wherever their order means nothing, so
// that sequences with the same nodes share a graph however the file is sorted.
func (f *Frame) compareRows(a, b int) int {
	switch {
	case f.cells != nil:
		return cmp.Or(cmp.Compare(f.cells[a][0], f.cells[b][0]), cmp.Compare(f.cells[a][1], f.cells[b][1]))
	case f.nodes != nil:
		return tabular.CompareKeys(f.nodes[a], f.nodes[b])
	}
	return 0
}

func (f *Frame) repeat(what, key string, a, b int) error {
	where := fmt.Sprintf("sequence %q", key)
	if f.Series.Layout.Sequence == "" {
		where = "the table, which is one sequence"
	}
	return fmt.Errorf("%s: %s is repeated in %s; it is also at %s", f.Table.Place(max(a, b)), what, where, f.Table.Place(min(a, b)))
}

func (f *Frame) readNodes() error {
	if f.schema.Node == "" {
		return nil
	}
	column, err := f.Table.Column(f.schema.Node)
	if err != nil {
		return err
	}
	f.Keys = append(f.Keys, column)
	f.nodes, err = identifiers(column)
	return err
}

func identifiers(column *dataset.Column) ([]string, error) {
	levels, codes, err := column.Levels()
	return sequence.Take(levels, codes), err
}

func (f *Frame) readCells() error {
	for axis, name := range f.schema.Grid {
		column, err := f.Table.Column(name)
		if err != nil {
			return err
		}
		places, err := column.Ints()
		if err != nil {
			return err
		}
		if f.Keys = append(f.Keys, column); f.cells == nil {
			f.cells = make([][2]int, len(places))
		}
		for row, place := range places {
			f.cells[row][axis] = place
		}
	}
	return nil
}

// readMatrices gives each sequence its features and coordinates.
func (f *Frame) readMatrices() error {
	x, notes, err := f.schema.Encoder.EncodeLenient(f.Table, f.Rows)
	if err != nil {
		return err
	}
	f.Notes = append(f.Notes, notes...)
	if x == nil {
		x = mat.NewDense(len(f.Rows), 1, nil) // with no features, the gates have only their biases
	}
	coordinates, err := f.Table.Matrix(f.schema.Coordinates, f.Rows)
	if err != nil {
		return err
	}
	if err := errors.Join(f.checkValues(x, f.schema.Encoder.Names(), true), f.checkValues(coordinates, f.schema.Coordinates, false)); err != nil {
		return err
	}
	f.noteMissing(x)
	start := 0
	for i, length := range f.lengths {
		end := start + length
		f.Sequences[i].X = x.Slice(start, end, 0, x.RawMatrix().Cols)
		if coordinates != nil {
			f.Sequences[i].Coordinates = coordinates.Slice(start, end, 0, len(f.schema.Coordinates))
		}
		start = end
	}
	return nil
}

// noteMissing tells of the cells that the model will fill.
func (f *Frame) noteMissing(x *mat.Dense) {
	j := 0
	for _, feature := range f.schema.Encoder.Features {
		rows := sequence.Take(f.Rows, sequence.MissingRows(mat.Col(nil, j, x)))
		if j += max(len(feature.Categories), 1); len(rows) > 0 {
			f.Filled = true
			f.Notes = append(f.Notes, fmt.Sprintf("%s, column %q: the value is missing, and was filled in from the other features. Cells filled in this column: %d of %d.",
				f.Table.Place(slices.Min(rows)), feature.Name, len(rows), len(f.Rows)))
		}
	}
}

// EachUnseen visits each stacked row that has none of a feature's categories, with that feature's columns.
func (f *Frame) EachUnseen(visit func(row int, columns []int)) {
	end := 0
	for _, feature := range f.schema.Encoder.Features {
		if end += max(len(feature.Categories), 1); len(feature.Categories) == 0 {
			continue
		}
		columns, row := sequence.Indices(end)[end-len(feature.Categories):], 0
		for _, s := range f.Sequences {
			for i := range s.Len() {
				if !slices.ContainsFunc(columns, func(j int) bool { return s.X.At(i, j) != 0 }) {
					visit(row, columns)
				}
				row++
			}
		}
	}
}

// checkValues refuses, by its place in the table, a value that is huge, or missing where none may be.
func (f *Frame) checkValues(m *mat.Dense, names []string, mayMiss bool) error {
	refused := func(v float64) bool { return !sequence.Usable(v) && (!mayMiss || !math.IsNaN(v)) }
	for i := 0; m != nil && i < len(f.Rows); i++ {
		if j := slices.IndexFunc(m.RawRowView(i), refused); j >= 0 {
			return f.unusable(f.Rows[i], names[j], m.At(i, j))
		}
	}
	return nil
}

func (f *Frame) unusable(row int, column string, v float64) error {
	if math.IsNaN(v) {
		return fmt.Errorf("%s, column %q: the value is missing", f.Table.Place(row), column)
	}
	return fmt.Errorf("%s, column %q: %g is past the limit of ±%g", f.Table.Place(row), column, v, sequence.MaxMagnitude)
}

// Labels returns a target's column, stacked.
func (f *Frame) Labels(name string) ([]float64, error) {
	column, err := f.Table.Column(name)
	if err == nil && !f.Table.Has(name) { // it was taken for a column's number
		err = fmt.Errorf("%s has no column %q", f.Table.Source(), name)
	}
	if err != nil {
		return nil, err
	}
	y, err := column.Floats()
	if err != nil {
		return nil, err
	}
	if row := slices.IndexFunc(y, func(v float64) bool { return math.Abs(v) > sequence.MaxMagnitude }); row >= 0 {
		return nil, f.unusable(row, name, y[row])
	}
	return takeOrMissing(y, f.Rows), nil
}

func takeOrMissing(values []float64, rows []int) []float64 {
	taken := tabular.Missing(len(rows))
	for i, row := range rows {
		if row >= 0 {
			taken[i] = values[row]
		}
	}
	return taken
}

// Unstack puts values back in the order of the table's rows. A row that is in no sequence gets NaN.
func (f *Frame) Unstack(stacked []float64) []float64 {
	values := tabular.Missing(f.Table.Len())
	for i, row := range f.Rows {
		if row >= 0 {
			values[row] = stacked[i]
		}
	}
	f.Series.FillMerged(values)
	return values
}
