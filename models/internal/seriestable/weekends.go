package seriestable

import (
	"time"
)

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
