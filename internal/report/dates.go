package report

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/plot"
)

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	month  = 30.436875 * day
	year   = 12 * month
)

// clockSteps are the distances between ticks, in seconds, that are shorter than a month.
var clockSteps = []float64{
	0.001, 0.01, 0.1, 0.5, 1, 2, 5, 15, 30, minute, 2 * minute, 5 * minute, 15 * minute, 30 * minute,
	hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day, 14 * day,
}

// dateTicks marks round times between two Unix times, in UTC.
func dateTicks(lo, hi float64, most int) []plot.Tick {
	wanted := (hi - lo) / float64(most)
	switch {
	case wanted > 6*month:
		return monthTicks(lo, hi, 12*int(max(1, roundStep(wanted/year))), "2006")
	case wanted > 3*month:
		return monthTicks(lo, hi, 6, "Jan 2006")
	case wanted > 14*day:
		return monthTicks(lo, hi, int(math.Ceil(wanted/month)), "Jan 2006")
	}
	i, _ := slices.BinarySearch(clockSteps, wanted)
	step := clockSteps[i]
	var ticks []plot.Tick
	var lastDate string
	for k := math.Ceil(lo / step); k*step <= hi; k++ {
		t := instant(k * step)
		date := t.Format(time.DateOnly)
		label := t.Format(clockLayout(step))
		if step < day && date != lastDate {
			label = date + " " + label
		}
		ticks, lastDate = append(ticks, plot.Tick{Value: k * step, Label: label}), date
	}
	return ticks
}

func clockLayout(step float64) string {
	switch {
	case step >= day:
		return time.DateOnly
	case step >= minute:
		return "15:04"
	case step >= 1:
		return time.TimeOnly
	}
	return "15:04:05.000"
}

// monthTicks marks the first day of every month whose count since year 0 is a multiple of step.
func monthTicks(lo, hi float64, step int, layout string) []plot.Tick {
	var ticks []plot.Tick
	for months := 12 * instant(lo).Year() / step * step; ; months += step {
		t := time.Date(0, time.Month(months+1), 1, 0, 0, 0, 0, time.UTC)
		at := float64(t.Unix())
		if at > hi {
			return ticks
		}
		if at >= lo {
			ticks = append(ticks, plot.Tick{Value: at, Label: t.Format(layout)})
		}
	}
}

func instant(seconds float64) time.Time {
	return time.UnixMilli(int64(math.Round(1000 * seconds))).UTC()
}
