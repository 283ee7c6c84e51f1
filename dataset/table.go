package dataset

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/limit"
	"github.com/seawhip/seawhip/internal/matrix"
)

// MaxRows is the most rows that a table may have. docs/files.md lists the other limits.
const MaxRows = limit.Rows

// A Table is a list of named columns of one length. It never changes, and is
// safe for concurrent use.
//
// A file's rows of empty cells are not among its rows. The table remembers where
// they were, and [Split] turns them into missing steps.
type Table struct {
	columns  []*Column
	exact    map[string]*Column
	folded   map[string][]*Column
	origin   *origin
	empty    []emptyRun
	sequence string // the column that numbers the sequences of a 3-D array
	notes    []string
	doubts   func() []string // notes that take a pass over the cells; may be nil

	numbered   []*Column            // by their places in the file, with nil for those left out; nil: as in columns
	shared     map[string][]*Column // by a folded name that the file gives to several
	otherNames [][]string           // the lines next to the header
	unsure     bool                 // the header may be prose, so x1, x2 and so on stay names
}

// An emptyRun is a number of empty rows that stood before a row.
type emptyRun struct{ before, count int }

// New returns a table of the columns, which must have one length and distinct names.
func New(columns ...*Column) (*Table, error) {
	if len(columns) == 0 || slices.Contains(columns, nil) {
		return nil, errors.New("a table needs at least one column, and none may be nil")
	}
	first := columns[0]
	for i, c := range columns {
		if c.name == "" {
			return nil, fmt.Errorf("column %d has no name", i+1)
		}
		if c.Len() != first.Len() {
			return nil, fmt.Errorf("column %s has %s, but column %s has %d", cell.Quote(c.name), cell.Plural(c.Len(), "row"), cell.Quote(first.name), first.Len())
		}
	}
	t := &Table{origin: first.store.origin}
	if err := t.setColumns(slices.Clone(columns)); err != nil {
		return nil, err
	}
	return t, nil
}

// FromMatrix returns a table of a copy of m's columns. With nil names they are x1, x2 and so on.
func FromMatrix(names []string, m mat.Matrix) (*Table, error) {
	if matrix.IsNil(m) {
		return nil, errors.New("the matrix is nil")
	}
	_, width := m.Dims()
	if names != nil && len(names) != width {
		return nil, fmt.Errorf("%s for a matrix of %s", cell.Plural(len(names), "name"), cell.Plural(width, "column"))
	}
	columns := make([]*Column, width)
	for j := range columns {
		columns[j] = Numbers(cell.DefaultName(j), mat.Col(nil, j, m))
		if names != nil {
			columns[j].name = names[j]
		}
	}
	return New(columns...)
}

func (t *Table) setColumns(columns []*Column) error {
	t.columns, t.exact, t.folded = columns, map[string]*Column{}, map[string][]*Column{}
	for j, c := range columns {
		if first, ok := t.exact[c.name]; ok {
			return fmt.Errorf("the column name %s stands twice, in columns %d and %d", cell.Quote(c.name), slices.Index(columns, first)+1, j+1)
		}
		key := cell.Fold(c.name)
		t.exact[c.name], t.folded[key] = c, append(t.folded[key], c)
	}
	return nil
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.columns[0].Len() }

// Source returns what messages call the table: its file's name, or "the table".
func (t *Table) Source() string { return t.origin.label() }

// Options returns those that the table was read with, for reading the files that go with it.
func (t *Table) Options() Options { return t.origin.options }

// Notes says what the reader left out, such as a title, and what it doubts, such as
// a number that may stand for a missing value. A program should show them to its user.
func (t *Table) Notes() []string {
	if t.doubts == nil {
		return slices.Clone(t.notes)
	}
	return slices.Concat(t.notes, t.doubts())
}

// WithNotes returns the table with more notes, as a model gives with its results.
func (t *Table) WithNotes(notes ...string) *Table {
	noted := *t
	noted.notes = slices.Concat(t.notes, notes)
	return &noted
}

func (t *Table) note(notes ...string) {
	for _, note := range notes {
		t.notes = append(t.notes, t.Source()+": "+note)
	}
}

// Columns returns the columns in order.
func (t *Table) Columns() []*Column { return slices.Clone(t.columns) }

// Names returns the columns' names in order.
func (t *Table) Names() []string {
	names := make([]string, len(t.columns))
	for j, c := range t.columns {
		names[j] = c.name
	}
	return names
}

// Place names a row for a message: data.csv, line 17.
func (t *Table) Place(row int) string { return t.columns[0].rowPlace(row) }

// Take returns a view of the given rows, which keep their places in messages. Row −1 is an empty row.
func (t *Table) Take(rows []int) *Table {
	columns := make([]*Column, len(t.columns))
	for j, c := range t.columns {
		if j > 0 && sameView(c.rows, t.columns[j-1].rows) {
			view := *c
			view.rows, columns[j] = columns[j-1].rows, &view
		} else {
			columns[j] = c.take(rows)
		}
	}
	view := t.withColumns(columns)
	view.empty = nil
	return view
}

// withColumns returns the table with a view in the place of each column.
func (t *Table) withColumns(views []*Column) *Table {
	view := *t
	_ = view.setColumns(views) // the names are t's, so they are distinct
	inView := func(columns []*Column) (found []*Column) {
		for _, c := range columns {
			if c != nil {
				c = view.exact[c.name]
			}
			found = append(found, c)
		}
		return found
	}
	view.numbered, view.shared = inView(t.numbered), map[string][]*Column{}
	for name, columns := range t.shared {
		view.shared[name] = inView(columns)
	}
	return &view
}

func sameView(a, b []int) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// Matrix returns the named columns as numbers, with NaN for a missing value. It
// takes the given rows, or all if rows is nil; row −1 is a row of NaN. The matrix
// is nil if it would be empty.
func (t *Table) Matrix(names []string, rows []int) (*mat.Dense, error) {
	columns, err := t.lookUp(names)
	if err != nil {
		return nil, err
	}
	m, err := t.newMatrix(rows, len(columns))
	if m == nil {
		return nil, err
	}
	for j, c := range columns {
		if err := c.readFloats(m.RawMatrix().Data[j:], len(columns), rows); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (t *Table) newMatrix(rows []int, width int) (*mat.Dense, error) {
	n := t.columns[0].count(rows)
	if i := slices.IndexFunc(rows, func(row int) bool { return row < -1 || row >= t.Len() }); i >= 0 {
		return nil, fmt.Errorf("%s has %s, and none with the index %d", t.Source(), cell.Plural(t.Len(), "row"), rows[i])
	}
	if n == 0 || width == 0 {
		return nil, nil
	}
	if 8*int64(n)*int64(width) > limit.TableBytes {
		return nil, fmt.Errorf("%s: %d rows of %d numbers are more than the limit of %d GiB", t.Source(), n, width, limit.TableBytes>>30)
	}
	return mat.NewDense(n, width, nil), nil
}
