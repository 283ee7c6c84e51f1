package calendar

import (
	"fmt"
	"math"
	"slices"
)

// daysOfSlack is how far a monthly date may stray, as the last working day of a month does.
const daysOfSlack = 3

// place numbers the steps of sorted sequences, whose rows must be on the step.
func (a *axis) place(sequences []Sequence) (*Arrangement, error) {
	if !a.given {
		a.findStep(sequences)
	}
	for _, s := range sequences {
		for k, row := range s.Rows[1:] {
			if before := s.Rows[k]; a.values[row] == a.values[before] {
				return nil, a.repeated(sequences, s.Key, before, row)
			}
		}
	}
	result := &Arrangement{Sequences: sequences, Step: a.step}
	for _, s := range sequences {
		for k, row := range s.Rows[1:] {
			steps, off := a.stepsBetween(s.Rows[k], row)
			if steps < 1 || !(off <= a.slack()) {
				return nil, a.irregular(sequences, s.Rows[k], row)
			}
			if err := a.skip(result, s.Rows[k], row, steps); err != nil {
				return nil, err
			}
			s.Steps[k+1] = s.Steps[k] + int(steps)
		}
	}
	common := a.newClock()
	for i, s := range sequences {
		sequences[i].Clock = a.anchor(common, s)
	}
	result.Notes = append(result.Notes, a.notes...)
	return result, nil
}

// skip counts the steps that are left out between two rows.
func (a *axis) skip(result *Arrangement, before, row int, steps float64) error {
	if !(steps-1 <= float64(a.MaxSkipped-result.Skipped)) {
		return a.column.Errorf(row, "the time %s is %.6g steps of %v after %s on %s, which makes more skipped steps than the limit; correct it, or make the parts separate sequences",
			a.quote(row), steps, a.step, a.quote(before), a.column.Position(before))
	}
	result.Skipped += int(steps) - 1
	if (steps-1)*a.step.Seconds == secondsPerHour && result.Notes == nil && a.clocksMayChange(row) {
		result.Notes = append(result.Notes, fmt.Sprintf("the hour before %s on %s is taken as a gap; if the clocks went forward then, %s", a.quote(row), a.column.Position(row), zoneAdvice))
	}
	return nil
}

// findStep sets the usual step, or one unit if no sequence has two rows.
func (a *axis) findStep(sequences []Sequence) {
	distances := make([]float64, 0, len(a.values))
	for before, row := range neighbours(sequences) {
		if d := a.values[row] - a.values[before]; d > 0 {
			distances = append(distances, d)
		}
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
	if len(months) > 0 && 2*len(months) >= len(distances) && (sameDays || !evenDays) {
		usual := usualDistances(months)
		a.step = Step{Months: int(usual[len(usual)/2])}
	}
}

// stepsBetween returns the nearest whole number of steps from one row to a later one, and by what share of a step that is off.
func (a *axis) stepsBetween(before, row int) (steps, off float64) {
	exact := (a.values[row] - a.values[before]) / a.step.size()
	switch {
	case a.step.Months != 0:
		months, daysOff := monthsBetween(a.time(before), a.time(row))
		if months%a.step.Months != 0 || daysOff > daysOfSlack {
			off = 1
		}
		return float64(months / a.step.Months), off
	case a.step.Workdays != 0:
		if !workdays.has(a.time(row)) || !workdays.has(a.time(before)) {
			return 0, 1
		}
		exact = float64(workdayNumber(a.time(row))-workdayNumber(a.time(before))) / a.step.size()
	}
	steps = math.Round(exact)
	return steps, math.Abs(exact - steps)
}

// slack is larger where the times have too few digits to be exact multiples of the step.
func (a *axis) slack() float64 {
	if units := a.step.Number / a.unit; units > minUnitsPerStep && !isWhole(units) {
		return max(slack, 1/units)
	}
	return slack
}

func isWhole(v float64) bool { return math.Abs(v-math.Round(v)) < 1e-6 }

// newClock returns what the clocks of all sequences have in common.
func (a *axis) newClock() Clock {
	if a.dates != nil {
		return Clock{Step: a.step, Spelling: string(a.spelling), Zone: a.Zone, Wall: a.wall && a.zone != nil}
	}
	return Clock{Step: a.step, Decimals: a.places(), Comma: a.mark == ',', Origin: a.origin}
}

// anchor sets a clock by a sequence's last row, from where forecasts go on.
func (a *axis) anchor(clock Clock, s Sequence) Clock {
	last := s.Rows[len(s.Rows)-1]
	clock.Anchor = s.Steps[len(s.Steps)-1]
	if a.dates == nil {
		clock.Number = a.values[last]
	} else {
		clock.Time = a.time(last)
	}
	if a.step.Months != 0 {
		day, _ := a.dayOfMonth(s.Rows)
		clock.Day, clock.Weekdays = day.day, uint8(day.weekdays)
	}
	return clock
}
