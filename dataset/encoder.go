package dataset

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/profile"
)

// An Encoder turns columns into a matrix of features. It can be saved as JSON,
// so that later tables are encoded as the training table was.
type Encoder struct {
	Features []Feature `json:"features"`
}

// A Feature is a column of numbers, or of text with one 0/1 matrix column for each category.
type Feature struct {
	Name       string   `json:"name"`
	Categories []string `json:"categories,omitempty"` // sorted; none for numbers
}

// NewEncoder returns an encoder for the named columns of t.
//
// A column is text if most of its cells are words, or if it has identifiers such
// as 01001. Otherwise it is numbers, and Encode reports any word in it. Dates, and
// text that never repeats, are errors: no later row would share a category.
func NewEncoder(t *Table, names []string) (*Encoder, error) {
	columns, err := t.lookUp(names)
	if err != nil {
		return nil, err
	}
	e := &Encoder{Features: make([]Feature, len(columns))}
	for j, c := range columns {
		e.Features[j].Name = c.name
		if c.store.numbers == nil && profile.IsText(c) {
			if e.Features[j].Categories, err = profile.Categories(c); err != nil {
				return nil, err
			}
		}
	}
	return e, nil
}

// Width returns the number of columns in the matrix.
func (e *Encoder) Width() int {
	width := 0
	for _, f := range e.Features {
		width += max(1, len(f.Categories))
	}
	return width
}

// Names returns a name for each column of the matrix, such as temp or season=winter.
func (e *Encoder) Names() []string {
	var names []string
	for _, f := range e.Features {
		if len(f.Categories) == 0 {
			names = append(names, f.Name)
		}
		for _, category := range f.Categories {
			names = append(names, f.Name+"="+category)
		}
	}
	return names
}

// Columns returns the names of the columns that a table must have.
func (e *Encoder) Columns() []string {
	var names []string
	for _, f := range e.Features {
		names = append(names, f.Name)
	}
	return names
}

// Encode returns the features of the given rows, or of all if rows is nil. A missing
// value or an unknown category is an error, but row −1 and the empty rows of a
// [Series] become NaN. The matrix is nil if it would be empty.
func (e *Encoder) Encode(t *Table, rows []int) (*mat.Dense, error) {
	m, _, err := e.encode(t, rows, false)
	return m, err
}

// EncodeLenient is [Encoder.Encode] for a model that can do without some values. A missing one is NaN in
// all its feature's columns. An unknown category is 0 in them all, and there is a note for each feature that has any.
func (e *Encoder) EncodeLenient(t *Table, rows []int) (m *mat.Dense, notes []string, err error) {
	return e.encode(t, rows, true)
}

func (e *Encoder) encode(t *Table, rows []int, lenient bool) (m *mat.Dense, notes []string, err error) {
	columns, err := t.lookUpBy(t.columnNamed, e.Columns())
	if err != nil {
		return nil, nil, err
	}
	width := e.Width()
	if m, err = t.newMatrix(rows, width); m == nil {
		return nil, nil, err
	}
	dst := m.RawMatrix().Data
	for j, f := range e.Features {
		c, unknown := columns[j], []int(nil)
		if len(f.Categories) > 0 {
			unknown = f.encodeCategories(c, dst, width, rows)
		} else if err := c.readFloats(dst, width, rows); err != nil {
			return nil, nil, err
		}
		for k := 0; !lenient && k < c.count(rows); k++ {
			if row := rowAt(rows, k); math.IsNaN(dst[k*width]) && c.stored(row) >= 0 {
				return nil, nil, c.missingAt(row)
			}
		}
		if unknown != nil {
			text := c.Text(unknown[0])
			fault := fmt.Sprintf("%s: the category %s was not in the training data", c.Place(unknown[0]), cell.Quote(text))
			advice := cell.Suggest(text, f.Categories, "categories")
			if !lenient {
				return nil, nil, fmt.Errorf("%s; %s", fault, advice)
			}
			notes = append(notes, fmt.Sprintf("%s, so it counts as none of them (%s with unknown categories); %s", fault, cell.Plural(len(unknown), "row"), advice))
		}
		dst = dst[max(1, len(f.Categories)):]
	}
	return m, notes, nil
}

// encodeCategories returns the rows whose category is unknown.
func (f Feature) encodeCategories(c *Column, dst []float64, stride int, rows []int) (unknown []int) {
	byKey, byText := map[string]int{}, map[string]int{}
	for i, category := range f.Categories {
		byKey[profile.CategoryKey(category)] = i
	}
	for k := range c.count(rows) {
		row, out := rowAt(rows, k), dst[k*stride:][:len(f.Categories)]
		text := c.filledText(row)
		if text == "" {
			for i := range out {
				out[i] = math.NaN()
			}
			continue
		}
		i, known := byText[text]
		if !known {
			if i, known = byKey[profile.CategoryKey(text)]; !known {
				unknown = append(unknown, row)
				continue
			}
			byText[text] = i
		}
		out[i] = 1
	}
	return unknown
}

// filledText returns the first cell that is not missing among a row and its repeats, or "".
func (c *Column) filledText(row int) string {
	i := c.stored(row)
	if i >= 0 && !c.missing(i) {
		return c.store.text(i)
	}
	for _, other := range c.repeats[i] {
		if !c.missing(other) {
			return c.store.text(other)
		}
	}
	return ""
}
