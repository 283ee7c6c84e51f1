package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/format"
)

// A Column is a named list of cells. It never changes, and is safe for concurrent use.
type Column struct {
	name    string
	unnamed bool // the file gave it no name, so it has no role unless it is asked for
	store   *store
	rows    []int         // a view's cells in the store, with −1 for an empty row; nil shows them all
	isKey   bool          // Options.Missing does not hold for it: 0 or 99 may be a time
	repeats map[int][]int // for a cell of the store, those that its number is averaged with
}

// Numbers returns a column of the values, which it does not copy. NaN is a missing value.
func Numbers(name string, values []float64) *Column {
	if values == nil {
		values = []float64{}
	}
	return &Column{name: name, store: &store{origin: &origin{}, n: len(values), numbers: values, stride: 1}}
}

// Texts returns a column whose cells are read as those of a file are.
func Texts(name string, cells []string) *Column {
	var b cell.Texts
	for _, text := range cells {
		b.Add(strings.TrimSpace(text))
	}
	return &Column{name: name, store: textStore(&b, &origin{})}
}

// Times returns a column of dates, or of RFC 3339 times unless all are at
// midnight. The zero time is a missing value.
func Times(name string, times []time.Time) *Column {
	layout := time.DateOnly
	if slices.ContainsFunc(times, func(t time.Time) bool { return t.Hour()+t.Minute()+t.Second()+t.Nanosecond() > 0 }) {
		layout = time.RFC3339Nano
	}
	var b cell.Texts
	for _, t := range times {
		if t.IsZero() {
			b.Add("")
		} else {
			b.Add(t.Format(layout))
		}
	}
	return &Column{name: name, store: textStore(&b, &origin{})}
}

// Name returns the column's name, as the file spells it.
func (c *Column) Name() string { return c.name }

// Len returns the number of rows.
func (c *Column) Len() int {
	if c.rows != nil {
		return len(c.rows)
	}
	return c.store.n
}

// take returns a view of the given rows. Row −1 is an empty cell.
func (c *Column) take(rows []int) *Column {
	view := *c
	view.rows = make([]int, len(rows))
	for i, row := range rows {
		view.rows[i] = c.stored(row)
	}
	return &view
}

// asKey returns a view whose cells say which row is which, and are no measurements.
func (c *Column) asKey() *Column {
	view := *c
	view.isKey, view.repeats = true, nil
	return &view
}

// stored returns a row's index in the store, or −1 for an empty row.
func (c *Column) stored(row int) int {
	if c.rows == nil || row < 0 {
		return row
	}
	return c.rows[row]
}

// Text returns a cell as it came, without the spaces around it. Of rows that met on one step, it is the first that is not missing.
func (c *Column) Text(row int) string {
	i := c.stored(row)
	if i < 0 {
		return ""
	}
	for _, other := range c.repeats[i] {
		if c.missing(i) && !c.missing(other) {
			i = other
		}
	}
	return c.store.text(i)
}

// Missing reports whether a cell is empty, says NA, N/A, NaN, #N/A, null or the like, or is in Options.Missing.
func (c *Column) Missing(row int) bool {
	i := c.stored(row)
	return i < 0 || c.missing(i) && !slices.ContainsFunc(c.repeats[i], func(other int) bool { return !c.missing(other) })
}

// missing is Missing for a cell of the store.
func (c *Column) missing(i int) bool {
	marks := &c.store.origin.missing
	if c.store.numbers != nil || marks.HasNumbers() && !c.isKey {
		decimal, _ := c.decimalMark() // if it is unclear, reading the numbers says so
		v, ok := c.number(i, cmp.Or(decimal, '.'))
		return ok && math.IsNaN(v)
	}
	text := c.store.text(i)
	return cell.IsMissing(text) || !c.isKey && marks.HasWord(text)
}

// Place names a cell for a message: data.csv, line 17, column "y".
func (c *Column) Place(row int) string {
	return fmt.Sprintf("%s, column %s", c.rowPlace(row), cell.Quote(c.name))
}

func (c *Column) rowPlace(row int) string {
	if name := c.store.origin.name; name != "" && c.store.origin.parts == nil {
		return name + ", " + c.position(row)
	}
	return c.position(row)
}

func (c *Column) position(row int) string {
	if i := c.stored(row); i >= 0 {
		return c.store.origin.position(i)
	}
	for ; row >= 0; row-- {
		if c.stored(row) >= 0 {
			return "an empty row after " + c.position(row)
		}
	}
	return "an empty row"
}

func (c *Column) errorAt(row int, message string, args ...any) error {
	return fmt.Errorf("%s: %s", c.Place(row), fmt.Sprintf(message, args...))
}

func (c *Column) missingAt(row int) error {
	if text := c.Text(row); text != "" {
		return c.errorAt(row, "the value is missing (%s)", cell.Quote(text))
	}
	return c.errorAt(row, "the value is missing")
}

// Complete returns an error that names the first missing cell, if there is one.
func (c *Column) Complete() error {
	for row := range c.Len() {
		if c.Missing(row) {
			return c.missingAt(row)
		}
	}
	return nil
}

// Floats returns the cells as numbers, with NaN where one is missing. A word or an infinity is an error.
func (c *Column) Floats() ([]float64, error) {
	values := make([]float64, c.Len())
	if err := c.readFloats(values, 1, nil); err != nil {
		return nil, err
	}
	return values, nil
}

// Ints returns the cells as whole numbers. None may be missing.
func (c *Column) Ints() ([]int, error) {
	values, err := c.asKey().Floats()
	if err != nil {
		return nil, err
	}
	ints := make([]int, len(values))
	for row, v := range values {
		switch {
		case math.IsNaN(v):
			return nil, c.missingAt(row)
		case v != math.Trunc(v):
			return nil, c.errorAt(row, "%s is not a whole number", cell.Quote(c.Text(row)))
		case math.Abs(v) < min(format.MaxExact, math.MaxInt):
			ints[row] = int(v)
		default:
			if ints[row], err = strconv.Atoi(c.Text(row)); err != nil {
				return nil, c.errorAt(row, "%s is too large", cell.Quote(c.Text(row)))
			}
		}
	}
	return ints, nil
}

// Levels reads the cells as identifiers. It returns the distinct ones in order
// of appearance, and each row's index among them. An empty cell is an error. So
// is NA among numbers; among words it is a name like any other.
func (c *Column) Levels() (levels []string, codes []int, err error) {
	index := map[string]int{}
	codes = make([]int, c.Len())
	previous, firstNA, hasWords := "", -1, false
	for row := range codes {
		text := c.Text(row)
		if text == "" {
			return nil, nil, c.missingAt(row)
		}
		if text == previous {
			codes[row] = codes[row-1]
			continue
		}
		previous, text = text, norm.NFC.String(text)
		code, seen := index[text]
		if !seen {
			code, index[text], levels = len(levels), len(levels), append(levels, text)
			if !cell.IsMissing(text) {
				hasWords = hasWords || !cell.IsNumber(text)
			} else if firstNA < 0 {
				firstNA = row
			}
		}
		codes[row] = code
	}
	if firstNA >= 0 && !hasWords {
		return nil, nil, c.missingAt(firstNA)
	}
	return levels, codes, nil
}
