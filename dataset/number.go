package dataset

import (
	"fmt"
	"math"

	"github.com/seawhip/seawhip/dataset/internal/calendar"
	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/profile"
	"github.com/seawhip/seawhip/dataset/internal/sniff"
)

// readFloats writes the numbers of the given rows (nil: all) to dst, stride apart.
func (c *Column) readFloats(dst []float64, stride int, rows []int) error {
	decimal, err := c.decimalMark()
	if err != nil {
		return err
	}
	for k := range c.count(rows) {
		i := c.stored(rowAt(rows, k))
		v, ok := c.number(i, decimal)
		if !ok || math.IsInf(v, 0) {
			return c.notANumber(i, ok)
		}
		if c.repeats != nil {
			if v, err = c.average(v, c.repeats[i], decimal); err != nil {
				return err
			}
		}
		dst[k*stride] = v
	}
	return nil
}

// number reads a cell of the store. It is NaN if it is missing.
func (c *Column) number(i int, decimal rune) (v float64, ok bool) {
	s, marks := c.store, &c.store.origin.missing
	switch {
	case i < 0:
		return math.NaN(), true
	case s.numbers != nil:
		v = s.numbers[i*s.stride]
	default:
		text := s.texts.At(i)
		if v, ok = cell.ParseNumber(text, decimal); !ok {
			return math.NaN(), cell.IsMissing(text) || marks.HasWord(text)
		}
	}
	if marks.HasNumber(v) && !c.isKey {
		return math.NaN(), true
	}
	return v, true
}

// average returns the mean of a number and those in some cells of the store, but for the missing ones.
func (c *Column) average(mean float64, cells []int, decimal rune) (float64, error) {
	n := 1.0
	for _, i := range cells {
		switch v, ok := c.number(i, decimal); {
		case !ok || math.IsInf(v, 0):
			return 0, c.notANumber(i, ok)
		case math.IsNaN(mean):
			mean = v
		case !math.IsNaN(v):
			n++
			mean += v/n - mean/n
		}
	}
	return mean, nil
}

// notANumber explains a cell of the store.
func (c *Column) notANumber(i int, infinite bool) error {
	whole, text := &Column{name: c.name, store: c.store}, c.store.text(i)
	fault := func(message string, args ...any) error {
		return whole.errorAt(i, "%s %s", cell.Quote(text), fmt.Sprintf(message, args...))
	}
	from := c.store.origin
	mark := fmt.Sprintf("if it stands for a missing value, set Options.Missing = %q", from.missingWith(text))
	switch {
	case infinite:
		return fault("is infinite; %s", mark)
	case cell.IsNumber(text):
		return fault("has another decimal mark than the column is read with; correct it, or use %s", decimalHint)
	case c.isKey && from.lines != nil:
		return fault("is not a number; if the line is not a row, set Options.Skip = %q", from.skipWith(i))
	case c.isKey:
		return fault("is not a number")
	case calendar.IsDate(text):
		return fault("is a date or a time, not a number; name the column with Columns.Time, or leave it out with Columns.Ignore")
	case profile.IsText(whole) && from.sideways:
		return fault("is not a number: %s", sniff.SeriesInRows)
	case profile.IsText(whole) && !profile.HasNumbers(whole):
		return fault("is not a number: the column is text; give it a role that takes text, or leave it out with Columns.Ignore")
	case profile.IsDecorated(text):
		return fault("is not a number as it stands; remove its unit or brackets, and put any minus in front")
	case from.lines != nil && (i == 0 || i == c.store.n-1):
		return fault(`is not a number; %s; if the line is not a row, set Options.Skip = %q`, mark, from.skipWith(i))
	}
	return fault("is not a number; %s", mark)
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
