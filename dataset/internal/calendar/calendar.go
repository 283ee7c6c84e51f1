// Package calendar reads a column as times, finds their step, and spells the times that follow.
package calendar

// A Column is the cells of a time column, none of which is missing.
type Column interface {
	Len() int
	Text(row int) string
	// Numbers returns the cells as numbers, and the decimal mark that they have.
	Numbers() ([]float64, rune, error)
	// Position names a row, as in "line 17".
	Position(row int) string
	// Errorf returns an error that names the cell.
	Errorf(row int, format string, args ...any) error
}

// A Sequence is some rows of a column.
type Sequence struct {
	Key   string
	Rows  []int
	Steps []int // of each row, from 0
	Clock Clock
}

// An Order says how to read a date such as 01/02/03: "dmy", "mdy" or "ymd".
type Order string

const (
	dayFirstOrder   Order = "dmy"
	monthFirstOrder Order = "mdy"
	yearFirstOrder  Order = "ymd"
)

const dateOrderHint = "Options.DateOrder (dmy, mdy or ymd)"

// Arrange sorts each sequence's rows by time, and sets its steps and its clock. A zero step
// is found from the times. It returns the step, and how many steps have no row.
func Arrange(c Column, order Order, step Step, sequences []Sequence, maxSkipped int) (Step, int, error) {
	a, err := newAxis(c, order, step)
	if err != nil {
		return step, 0, err
	}
	for i := range sequences {
		if err := a.order(&sequences[i]); err != nil {
			return step, 0, err
		}
	}
	if !a.given {
		a.findStep(sequences)
	}
	room := maxSkipped
	for i := range sequences {
		if err := a.number(&sequences[i], &room); err != nil {
			return step, 0, err
		}
	}
	a.setClocks(sequences)
	return a.step, maxSkipped - room, nil
}
