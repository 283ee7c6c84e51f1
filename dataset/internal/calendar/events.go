package calendar

import (
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// An event is a row that has no measurement and is off the step, as a logger writes when it is plugged in.

// exactly is the share of a step that rounding can account for.
const exactly = 1e-6

// endsAreExact reports whether no sequence can start or end in an event that passes for a jittered row.
func (a *axis) endsAreExact(sequences []Sequence) bool {
	for _, s := range sequences {
		if n := len(s.Rows); n > 1 {
			_, first := a.stepsBetween(s.Rows[0], s.Rows[1])
			_, last := a.stepsBetween(s.Rows[n-2], s.Rows[n-1])
			if first > exactly && !a.Measured(s.Rows[0]) || last > exactly && !a.Measured(s.Rows[n-1]) {
				return false
			}
		}
	}
	return true
}

// measured returns the rows that hold a measurement, or all if none does.
func (a *axis) measured(rows []int) []int {
	if found := slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return !a.Measured(row) }); len(found) > 0 {
		return found
	}
	return rows
}

// withoutEvents returns copies of sorted sequences. A row with no measurement stays
// if it is as near to a step of its own as the rows with one are to theirs.
func (a *axis) withoutEvents(sequences []Sequence) (regular []Sequence, events []int) {
	regular = slices.Clone(sequences)
	for i, s := range sequences {
		regular[i].Rows = a.measured(s.Rows)
	}
	measured := *a
	if !a.given {
		measured.findStep(regular)
	}
	jitter := exactly
	for before, row := range neighbours(regular) {
		_, off := measured.stepsBetween(before, row)
		jitter = min(max(jitter, off+exactly), measured.slack())
	}
	isApart := func(before, row int) bool {
		steps, off := measured.stepsBetween(before, row)
		return steps >= 1 && off <= jitter
	}
	for i, s := range sequences {
		var rows []int
		ahead := regular[i].Rows
		for _, row := range s.Rows {
			switch {
			case len(ahead) > 0 && ahead[0] == row:
				rows, ahead = append(rows, row), ahead[1:]
			case (rows == nil || isApart(rows[len(rows)-1], row)) && (len(ahead) == 0 || isApart(row, ahead[0])):
				rows = append(rows, row)
			default:
				events = append(events, row)
			}
		}
		regular[i].Rows, regular[i].Steps = rows, s.Steps[:len(rows)]
	}
	return regular, events
}

func (a *axis) eventsNote(events []int) string {
	first := slices.Min(events)
	return fmt.Sprintf("left out %s that had no measurement and no free step, such as %s on %s", cell.Plural(len(events), "row"), a.quote(first), a.column.Position(first))
}
