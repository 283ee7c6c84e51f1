package calendar

import (
	"cmp"
	"math"
	"slices"
	"time"
)

func daysInMonth(t time.Time) int {
	return time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// monthsBetween counts calendar months, and how many days b is from a's place in its month.
func monthsBetween(a, b time.Time) (months, daysOff int) {
	months = 12*(b.Year()-a.Year()) + int(b.Month()-a.Month())
	if a.Day() == daysInMonth(a) && b.Day() >= a.Day() || b.Day() == daysInMonth(b) && a.Day() >= b.Day() {
		return months, 0
	}
	daysOff = max(b.Day()-a.Day(), a.Day()-b.Day())
	if fromEnd := max(daysInMonth(a)-a.Day(), daysInMonth(b)-b.Day()); fromEnd > 0 {
		daysOff = min(daysOff, fromEnd)
	}
	return months, daysOff
}

// A weekdaySet has the bit 1<<d for each time.Weekday d in it. The empty set stands for all days.
type weekdaySet uint8

const workdays weekdaySet = 0b0111110

func (w weekdaySet) has(t time.Time) bool { return w&0b1111111 == 0 || w&(1<<t.Weekday()) != 0 }

// lastDay stands for the last day of any month.
const lastDay = 31

// A monthDay places a step in its month: on the first of some weekdays from a day on, or on the last of them.
type monthDay struct {
	day      int
	weekdays weekdaySet
}

// in returns the day in the month that is some months after t's, at t's time of day.
func (d monthDay) in(t time.Time, months int) time.Time {
	first := t.AddDate(0, 0, 1-t.Day()).AddDate(0, months, 0)
	t = first.AddDate(0, 0, min(d.day, daysInMonth(first))-1)
	for !d.weekdays.has(t) {
		if d.day == lastDay {
			t = t.AddDate(0, 0, -1)
		} else {
			t = t.AddDate(0, 0, 1)
		}
	}
	return t
}

// dayOfMonth returns the day that monthly rows are on, and whether it holds for most of them.
// It is that of the last rows, unless one such as "the last working day" holds for more.
func (a *axis) dayOfMonth(rows []int) (best monthDay, usual bool) {
	best.day = lastDay
	for _, row := range slices.Backward(rows) {
		if t := a.time(row); t.Day() != daysInMonth(t) {
			best.day = t.Day()
			break
		}
	}
	const sampled, latestStart = 60, 22
	var times []time.Time
	for _, row := range rows[max(0, len(rows)-sampled):] {
		times = append(times, a.time(row))
	}
	fits := func(d monthDay) (n int) {
		for _, t := range times {
			if d.in(t, 0).Day() == t.Day() {
				n++
			}
		}
		return n
	}
	most := fits(best)
	if most == len(times) {
		return best, true
	}
	most = max(most, len(times)/2)
	sets := []weekdaySet{workdays, 0, 1 << times[0].Weekday(), 1 << times[len(times)-1].Weekday()}
	for _, weekdays := range slices.Compact(sets) {
		for day := 0; day <= latestStart; day++ {
			d := monthDay{cmp.Or(day, lastDay), weekdays}
			if n := fits(d); n > most {
				best, most = d, n
			}
		}
	}
	return best, 2*fits(best) > len(times)
}

// firstMonday is 5 January 1970, in days since the first.
const firstMonday = 4

// workdayNumber counts Mondays to Fridays. Saturday is nearest to Friday, and Sunday to Monday.
func workdayNumber(t time.Time) int {
	weeks, day := floorDivide(dayNumber(t)-firstMonday, 7)
	return 5*weeks + []int{0, 1, 2, 3, 4, 4, 5}[day]
}

// onWorkday returns the working day of some number, at t's time of day.
func onWorkday(t time.Time, number int) time.Time {
	weeks, day := floorDivide(number, 5)
	return t.AddDate(0, 0, firstMonday+7*weeks+day-dayNumber(t))
}

func dayNumber(t time.Time) int { return int(math.Floor(float64(asWritten(t).Unix()) / secondsPerDay)) }

func floorDivide(n, by int) (quotient, rest int) {
	rest = (n%by + by) % by
	return (n - rest) / by, rest
}
