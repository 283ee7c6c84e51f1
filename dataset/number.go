package dataset

import (
	"math"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/calendar"
	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// readFloats writes the numbers of the given rows (nil: all) to dst, stride apart.
func (c *Column) readFloats(dst []float64, stride int, rows []int) error {
	decimal, err := c.decimalMark()
	if err != nil {
		return err
	}
	for k := range c.count(rows) {
		row := rowAt(rows, k)
		v, ok := c.store.number(c.stored(row), decimal)
		if !ok || math.IsInf(v, 0) {
			return c.notANumber(row, ok)
		}
		dst[k*stride] = v
	}
	return nil
}

func (s *store) number(i int, decimal rune) (float64, bool) {
	switch {
	case i < 0:
		return math.NaN(), true
	case s.numbers != nil:
		return s.numbers[i*s.stride], true
	}
	text := s.text(i)
	if cell.IsMissing(text) {
		return math.NaN(), true
	}
	return cell.ParseNumber(text, decimal)
}

func (c *Column) notANumber(row int, infinite bool) error {
	text := c.Text(row)
	switch {
	case infinite:
		return c.errorAt(row, "%s is infinite; correct it, or leave the cell empty if the value is missing", cell.Quote(text))
	case cell.IsNumber(text):
		return c.errorAt(row, "%s has another decimal mark than the column is read with; correct it, or use %s", cell.Quote(text), decimalHint)
	case calendar.IsDate(text):
		return c.errorAt(row, "%s is a date or a time, not a number; name the column with Columns.Time, or leave it out with Columns.Ignore", cell.Quote(text))
	case c.isText() && !strings.ContainsAny(text, "0123456789"):
		return c.errorAt(row, "%s is not a number: the column is text; give it a role that takes text, or leave it out with Columns.Ignore", cell.Quote(text))
	}
	return c.errorAt(row, "%s is not a number", cell.Quote(text))
}

// count returns the length of a list of rows in which nil stands for all.
func (c *Column) count(rows []int) int {
	if rows == nil {
		return c.Len()
	}
	return len(rows)
}

func rowAt(rows []int, k int) int {
	if rows == nil {
		return k
	}
	return rows[k]
}
