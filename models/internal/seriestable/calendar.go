package seriestable

import (
	"slices"
	"time"
)

// Dated reports whether the table's times are dates or times of day.
func (t *Table) Dated() bool { return len(t.Sequences) > 0 && t.Sequences[0].Clock.IsDate() }

// Calendar returns the periods, in steps, of the hour, the day, the week and the year, where those span two steps or more.
func (t *Table) Calendar() (periods []float64) {
	const day, daysInYear = secondsPerDay, 365.2425
	var all []float64
	switch step := t.Layout.Step; {
	case step.Months > 0:
		all = []float64{12 / float64(step.Months)}
	case step.Workdays > 0:
		all = []float64{5 / float64(step.Workdays), daysInYear * 5 / 7 / float64(step.Workdays)}
	case step.Seconds > 0:
		all = []float64{day / 24 / step.Seconds, day / step.Seconds, 7 * day / step.Seconds, daysInYear * day / step.Seconds}
	}
	return slices.DeleteFunc(all, func(period float64) bool { return period < 2 })
}

// SkipsWeekends reports whether steps of a day or less pass two weekends or more, and no row falls on one.
func (t *Table) SkipsWeekends() bool {
	seconds := t.Layout.Step.Seconds
	if seconds == 0 || seconds > secondsPerDay {
		return false
	}
	weekends := 0
	for _, s := range t.Sequences {
		last := time.Monday
		for _, step := range s.Steps {
			day := s.Clock.Date(step).Weekday()
			if day == time.Saturday || day == time.Sunday {
				return false
			}
			if day < last {
				weekends++
			}
			last = day
		}
	}
	return weekends >= 2
}
