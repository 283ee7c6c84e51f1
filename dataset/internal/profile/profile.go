// Package profile judges what columns hold by their cells: categories, a count, marks for missing values, or series that lie the wrong way.
package profile

import (
	"fmt"
	"strconv"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// A Column is a named list of cells.
type Column interface {
	Name() string
	Len() int
	Text(row int) string
	Missing(row int) bool
	// Place names a cell for a message.
	Place(row int) string
}

func errorAt(c Column, row int, format string, args ...any) error {
	return fmt.Errorf("%s: %s", c.Place(row), fmt.Sprintf(format, args...))
}

// sampledRows is how many rows show what a column holds.
const sampledRows = 100

// HasNumbers reports whether any cell is a number.
func HasNumbers(c Column) bool {
	for row := range c.Len() {
		if cell.IsNumber(c.Text(row)) {
			return true
		}
	}
	return false
}

// StartsWithText reports whether the first rows are all words or dates.
func StartsWithText(c Column) bool {
	for row := range min(c.Len(), sampledRows) {
		if c.Missing(row) || cell.IsNumber(c.Text(row)) {
			return false
		}
	}
	return true
}

// CountsOrStays reports whether every row has the same whole number as the row before, or every row one more.
func CountsOrStays(c Column) bool {
	var first, rise int
	for row := range c.Len() {
		n, err := strconv.Atoi(c.Text(row))
		switch {
		case err != nil:
			return false
		case row == 0:
			first = n
		case row == 1 && n == first+1:
			rise = 1
		case n != first+rise*row:
			return false
		}
	}
	return true
}
