// Package calendar reads columns as times, finds their step, and spells the times that follow.
package calendar

import "slices"

// A Column is the cells of a time column, none of which is missing.
type Column interface {
	Name() string
	Len() int
	Text(row int) string
	// Numbers returns the cells as numbers, and the decimal mark that they have.
	Numbers() ([]float64, rune, error)
	// Position names a row, as in "line 17".
	Position(row int) string
	// Errorf returns an error that names the cell.
	Errorf(row int, format string, args ...any) error
}

// Between stands between the cells of a time that takes several columns, and between their spellings.
const Between = "\t"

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

// Settings say how times are read. The zero value finds everything out, and allows no gap.
type Settings struct {
	Order      Order  // which the dates must have
	UsualOrder Order  // which they have if it fits
	Format     string // as strftime
	Zone       string
	Step       Step
	Snap       bool // move rows to the nearest Step
	Round      bool // those steps are at round times, wherever the rows lie
	MaxSkipped int
	// Measured reports whether a row holds a measurement. One that does not may be off the step.
	Measured func(row int) bool
}

// An Arrangement is rows in their places in time.
type Arrangement struct {
	Sequences []Sequence
	Step      Step
	Order     Order         // "" unless the dates need one
	Skipped   int           // steps that have no row
	Repeats   map[int][]int // for a row of a sequence, the others that were moved to its step
	Round     bool          // rows were moved or met, and every sequence's steps are at round times
	Notes     []string
}

// Arrange sorts each sequence's rows by time, and gives it its steps and its clock. It reuses their slices.
func Arrange(columns []Column, settings Settings, sequences []Sequence) (*Arrangement, error) {
	a, err := newAxis(columns, settings)
	if err != nil {
		return nil, err
	}
	if a.dates == nil {
		return a.arrangeNumbers(sequences)
	}
	result, err := a.arrangeDates(sequences)
	if err == nil {
		result.Order = orderOf(a.dates)
	}
	return result, err
}

func (a *axis) arrangeDates(sequences []Sequence) (*Arrangement, error) {
	if a.zone == nil && !a.offsetsVary {
		return a.arrange(sequences)
	}
	// Across a change of the clocks, rows are regular either in elapsed time, as hourly
	// ones must be, or on the wall clock, as those at 0, 6, 12 and 18 o'clock are.
	elapsed, err := a.onScale(false, sequences).arrange(cloneAll(sequences))
	if err != nil || elapsed.Step.Seconds == 0 || elapsed.Step.Seconds > secondsPerHour {
		if wall, err := a.onScale(true, sequences).arrange(sequences); err == nil {
			return wall, nil
		}
	}
	if err == nil {
		elapsed.Notes = append(elapsed.Notes, a.clockChange(elapsed.Sequences)...)
	}
	return elapsed, err
}

// clockChange tells of the first change of the clocks within a sequence, if there is one.
func (a *axis) clockChange(sequences []Sequence) []string {
	for _, s := range sequences {
		first := offsetOf(a.time(s.Rows[0]))
		if k := slices.IndexFunc(s.Rows, func(row int) bool { return offsetOf(a.time(row)) != first }); k >= 0 {
			return []string{"the clocks change at " + a.quote(s.Rows[k]) + ". Steps count elapsed time, so a daily pattern that follows the clock shifts there"}
		}
	}
	return nil
}

func cloneAll(sequences []Sequence) []Sequence {
	clones := slices.Clone(sequences)
	for i, s := range clones {
		clones[i].Rows, clones[i].Steps = slices.Clone(s.Rows), slices.Clone(s.Steps)
	}
	return clones
}

func (a *axis) arrange(sequences []Sequence) (*Arrangement, error) {
	for _, s := range sequences {
		a.sort(s.Rows)
	}
	if a.Snap {
		return a.snap(sequences)
	}
	result, err := a.place(sequences)
	if err == nil && a.endsAreExact(sequences) {
		return result, nil
	}
	regular, events := a.withoutEvents(sequences)
	if events == nil {
		return result, err
	}
	if result, err = a.place(regular); err == nil {
		result.Notes = append(result.Notes, a.eventsNote(events))
	}
	return result, err
}
