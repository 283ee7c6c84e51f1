package calendar

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// zones spares reading a zone's rules again for each time that is spelt.
var zones sync.Map

// LoadZone returns the zone of a name such as Europe/Berlin, or nil for "".
func LoadZone(name string) (*time.Location, error) {
	if name == "" {
		return nil, nil
	}
	if zone, known := zones.Load(name); known {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" { // which would differ from one machine to the next
		return nil, fmt.Errorf("the time zone %s is unknown: Columns.TimeZone takes a name such as Europe/Berlin, America/New_York or UTC", cell.Quote(name))
	}
	zones.Store(name, zone)
	return zone, nil
}

func offsetOf(t time.Time) int {
	_, offset := t.Zone()
	return offset
}

// asWritten returns the time in UTC that reads as t does.
func asWritten(t time.Time) time.Time { return t.Add(time.Duration(offsetOf(t)) * time.Second).UTC() }

// inZone returns the first and the last time at which a zone's clocks show a reading. They differ
// in the hour that is repeated. A reading in the hour that is skipped keeps the offset from before.
func inZone(reading time.Time, zone *time.Location) (first, last time.Time) {
	with := func(days time.Duration) (time.Time, bool) {
		offset := offsetOf(reading.Add(days * 24 * time.Hour).In(zone))
		t := reading.Add(-time.Duration(offset) * time.Second)
		if local := t.In(zone); offsetOf(local) == offset {
			return local, true
		}
		return t.In(time.FixedZone("", offset)), false
	}
	first, firstExists := with(-1)
	last, lastExists := with(1)
	switch {
	case !lastExists:
		return first, first
	case !firstExists:
		return last, last
	}
	return first, last
}

// written returns a row's time as its text gives it, in the named zone if there is one.
func (a *axis) written(row int) time.Time {
	t, _ := a.dates.at(row) // every row has been read once
	switch {
	case a.zone == nil:
		return t
	case a.hasOffsets:
		return t.In(a.zone)
	}
	t, _ = inZone(asWritten(t), a.zone)
	return t
}

// value places a time on the axis.
func (a *axis) value(t time.Time) float64 {
	if a.wall {
		return secondsBetween(asWritten(a.base), asWritten(t))
	}
	return secondsBetween(a.base, t)
}

// onScale returns the axis in elapsed time or on the wall clock. The sequences' rows are in the file's order.
func (a *axis) onScale(wall bool, sequences []Sequence) *axis {
	b := *a
	b.wall, b.base, b.values = wall, a.written(0), make([]float64, len(a.values))
	for row := range b.values {
		b.values[row] = b.value(b.written(row))
	}
	if !wall && !a.hasOffsets && a.zone != nil {
		for _, s := range sequences {
			b.settleRepeatedHour(s.Rows)
		}
	}
	return &b
}

// settleRepeatedHour moves rows to the second pass of the hour that the clocks repeat: the second
// of two with one reading, and one that stands alone if the rows before it lead there.
func (a *axis) settleRepeatedHour(rows []int) {
	if a.values[rows[0]] > a.values[rows[len(rows)-1]] {
		rows = slices.Clone(rows)
		slices.Reverse(rows)
	}
	later, count := map[int]float64{}, map[float64]int{}
	for _, row := range rows {
		reading, _ := a.dates.at(row)
		if first, last := inZone(asWritten(reading), a.zone); !first.Equal(last) {
			later[row] = a.value(last)
			count[later[row]]++
		}
	}
	seen := map[float64]bool{}
	for k, row := range rows {
		second, unclear := later[row]
		if !unclear {
			continue
		}
		if seen[second] || count[second] == 1 && a.leadsTo(rows[:k], a.values[row], second) {
			a.values[row], a.moved = second, true
		}
		seen[second] = true
	}
}

// leadsTo reports whether some rows have passed the first of two values, or go on evenly to the second.
func (a *axis) leadsTo(rows []int, first, second float64) bool {
	n := len(rows)
	if n == 0 {
		return false
	}
	last := a.values[rows[n-1]]
	return first <= last && last < second || n > 1 && second-last == last-a.values[rows[n-2]]
}

const zoneAdvice = `name the zone, as in Columns.TimeZone = "Europe/Berlin"`

// isLocalNight reports whether a row has a local time of no known zone, at an hour at which some country changes its clocks.
func (a *axis) isLocalNight(row int) bool {
	if a.dates == nil || a.zone != nil || a.hasOffsets || a.step.Seconds == 0 || a.step.Seconds >= secondsPerDay || a.spelling.isTimeOfDay() {
		return false
	}
	hour := a.time(row).Hour()
	return hour <= 4 || hour == 23
}

// clocksMayChange reports whether that night is also one on which most do so: before a Sunday in spring or autumn.
func (a *axis) clocksMayChange(row int) bool {
	if !a.isLocalNight(row) {
		return false
	}
	t := a.time(row).Add(time.Hour)
	return t.Weekday() == time.Sunday && slices.Contains([]time.Month{time.March, time.April, time.September, time.October, time.November}, t.Month())
}
