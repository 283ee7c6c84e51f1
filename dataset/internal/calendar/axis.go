package calendar

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// daysOfSlack is how far a monthly date may stray, as the last working day of a month does.
const daysOfSlack = 3

// An axis is a time column, read as numbers or as dates.
type axis struct {
	column Column
	values []float64   // the numbers, or seconds
	dates  *dateReader // nil for numbers
	unit   float64     // of the numbers' last digit; 0 for dates
	mark   rune        // the numbers' decimal mark
	step   Step
	given  bool // the step is a model's, not this table's
}

func newAxis(c Column, order Order, step Step) (*axis, error) {
	a := &axis{column: c, step: step, given: !step.IsZero()}
	if size := step.size(); a.given && !(size > 0 && size == max(step.Number, step.Seconds, float64(step.Months))) {
		return nil, fmt.Errorf("the time step %#v must have one field set, to a positive value", step)
	}
	var err error
	if cell.IsNumber(c.Text(0)) && (step.Number != 0 || !holdsCompactDates(c)) {
		if a.values, a.mark, err = c.Numbers(); err == nil {
			a.unit = math.Pow10(-a.decimals())
		}
	} else {
		a.dates, a.values, err = readDates(c, order)
	}
	if err == nil && a.given && (a.dates == nil) != (step.Number != 0) {
		kinds := map[bool]string{true: "plain numbers", false: "dates or times"}
		err = c.Errorf(0, "the times are %s, such as %s, but the model's are %s", kinds[a.dates == nil], cell.Quote(c.Text(0)), kinds[a.dates != nil])
	}
	return a, err
}

// order sorts a sequence's rows by time, and refuses a time that stands twice.
func (a *axis) order(s *Sequence) error {
	byTime := func(i, j int) int { return cmp.Or(cmp.Compare(a.values[i], a.values[j]), i-j) }
	if !slices.IsSortedFunc(s.Rows, byTime) {
		a.passMidnight(s.Rows)
		slices.SortFunc(s.Rows, byTime)
	}
	for k, row := range s.Rows[1:] {
		before := s.Rows[k]
		if a.values[row] != a.values[before] {
			continue
		}
		advice := "; if the file holds several sequences, name their column with Columns.Sequence"
		if s.Key != "" {
			advice = ", in the same sequence " + cell.Quote(s.Key)
		}
		return a.column.Errorf(row, "the time %s is repeated: it is also on %s%s", cell.Quote(a.column.Text(row)), a.column.Position(before), advice)
	}
	return nil
}

// passMidnight moves times of day to the next day, if they are in order but for one leap back at midnight.
func (a *axis) passMidnight(rows []int) {
	if a.dates == nil || !IsTimeOfDay(a.column.Text(rows[0])) || a.values[rows[len(rows)-1]] >= a.values[rows[0]] {
		return
	}
	var leaps []int
	for k := 1; k < len(rows) && len(leaps) < 2; k++ {
		if a.values[rows[k]] < a.values[rows[k-1]] {
			leaps = append(leaps, k)
		}
	}
	if k := leaps[0]; len(leaps) == 1 && a.values[rows[k-1]]-a.values[rows[k]] > secondsPerDay/2 {
		for _, row := range rows[k:] {
			a.values[row] += secondsPerDay
		}
	}
}

// neighbours yields each pair of rows that follow each other in a sequence.
func neighbours(sequences []Sequence) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for _, s := range sequences {
			for k, row := range s.Rows[1:] {
				if !yield(s.Rows[k], row) {
					return
				}
			}
		}
	}
}

func (a *axis) time(row int) time.Time {
	t, _ := a.dates.at(row) // every row has been read once
	return t
}

// findStep sets the usual step, or one unit if no sequence has two rows.
func (a *axis) findStep(sequences []Sequence) {
	distances := make([]float64, 0, len(a.values))
	for before, row := range neighbours(sequences) {
		distances = append(distances, a.values[row]-a.values[before])
	}
	size := 1.0
	if len(distances) > 0 {
		size = typical(withRounded(usualDistances(distances), distances, a.unit))
	} else if a.dates != nil {
		size = secondsPerDay
	}
	if a.dates == nil {
		a.step = Step{Number: size}
		return
	}
	a.step = Step{Seconds: size}
	if size < 27*secondsPerDay {
		return
	}
	var months []float64
	sameDays := true
	for before, row := range neighbours(sequences) {
		n, daysOff := monthsBetween(a.time(before), a.time(row))
		if sameDays = sameDays && daysOff == 0; n > 0 && daysOff <= daysOfSlack {
			months = append(months, float64(n))
		}
	}
	evenDays := !slices.ContainsFunc(distances, func(d float64) bool { return math.Mod(d, size) != 0 })
	if 2*len(months) >= len(distances) && (sameDays || !evenDays) {
		usual := usualDistances(months)
		a.step = Step{Months: int(usual[len(usual)/2])}
	}
}

// stepsBetween returns the number of steps from one row to a later one, and whether it is whole.
func (a *axis) stepsBetween(before, row int) (steps float64, whole bool) {
	if a.step.Months != 0 {
		months, daysOff := monthsBetween(a.time(before), a.time(row))
		return float64(months / a.step.Months), months > 0 && months%a.step.Months == 0 && daysOff <= daysOfSlack
	}
	exact := (a.values[row] - a.values[before]) / a.step.size()
	steps = math.Round(exact)
	return steps, steps >= 1 && math.Abs(exact-steps) <= a.slack()
}

// slack is larger where the times have too few digits to be exact multiples of the step.
func (a *axis) slack() float64 {
	if units := a.step.Number / a.unit; units > minUnitsPerStep && !isWhole(units) {
		return max(slack, 1/units)
	}
	return slack
}

func isWhole(v float64) bool { return math.Abs(v-math.Round(v)) < 1e-6 }

// number sets a sorted sequence's steps, and takes those that it skips from room.
func (a *axis) number(s *Sequence, room *int) error {
	c := a.column
	for k, row := range s.Rows[1:] {
		before := s.Rows[k]
		steps, whole := a.stepsBetween(before, row)
		if !whole {
			whose := map[bool]string{true: "the model's", false: "the usual"}[a.given]
			return c.Errorf(row, "the time %s is irregular: it is not a whole number of steps after %s on %s, and %s step is %v; correct it, or resample the series",
				cell.Quote(c.Text(row)), cell.Quote(c.Text(before)), c.Position(before), whose, a.step)
		}
		if steps-1 > float64(*room) {
			return c.Errorf(row, "the time %s is %.6g steps of %v after %s on %s, which makes more skipped steps than the limit; correct it, or make the parts separate sequences",
				cell.Quote(c.Text(row)), steps, a.step, cell.Quote(c.Text(before)), c.Position(before))
		}
		*room -= int(steps) - 1
		s.Steps[k+1] = s.Steps[k] + int(steps)
	}
	return nil
}

// setClocks anchors each sequence's clock at its last row, from where forecasts go on.
func (a *axis) setClocks(sequences []Sequence) {
	common := Clock{Step: a.step}
	if a.dates != nil {
		common.Spelling = string(a.dates.spelling())
	} else {
		common.Decimals, common.Comma = a.numberSpelling()
	}
	for i := range sequences {
		s, clock := &sequences[i], common
		last := s.Rows[len(s.Rows)-1]
		clock.Anchor = s.Steps[len(s.Steps)-1]
		if a.dates == nil {
			clock.Number = a.values[last]
		} else {
			clock.Time = a.time(last)
		}
		if a.step.Months != 0 {
			clock.Day = a.dayOfMonth(s.Rows)
		}
		s.Clock = clock
	}
}

// dayOfMonth returns the day that monthly rows are on, which is 31 if that is always the last.
func (a *axis) dayOfMonth(rows []int) int {
	for _, row := range slices.Backward(rows) {
		if t := a.time(row); t.Day() != daysInMonth(t) {
			return t.Day()
		}
	}
	return 31
}

// decimals returns the most digits after the decimal mark in the last rows.
func (a *axis) decimals() (places int) {
	const sampled = 100
	for row := max(0, len(a.values)-sampled); row < len(a.values); row++ {
		places = max(places, decimals(a.values[row], a.column.Text(row), a.mark))
	}
	return places
}

func (a *axis) numberSpelling() (places int, comma bool) {
	mark := a.mark
	// Times that are all whole may yet count in a model's step of 0.5.
	if units := a.step.Number / a.unit; units <= minUnitsPerStep && (units < 0.5 || !isWhole(units)) {
		return decimals(a.step.Number, "", mark), mark == ','
	}
	return a.decimals(), mark == ','
}
