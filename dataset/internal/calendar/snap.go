package calendar

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"time"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// snap moves the rows of sorted sequences to the nearest step.
func (a *axis) snap(sequences []Sequence) (*Arrangement, error) {
	result := &Arrangement{Sequences: sequences, Step: a.step, Repeats: map[int][]int{}}
	common := a.newClock()
	var events []int
	moved, repeats, round := 0, 0, true
	for i, s := range sequences {
		measured := a.measured(s.Rows)
		g := a.newGrid(measured)
		round = round && g.phase == 0
		rows, last := make([]int, 0, len(s.Rows)), 0.0
		for _, row := range s.Rows {
			step, off := g.nearest(row)
			n := len(rows)
			if off > g.jitter+exactly { // no row with a measurement is
				events = append(events, row)
				continue
			}
			if g.moves(row) {
				moved++
			}
			switch {
			case n > 0 && step == last:
				repeats++
				rows[n-1] = a.merge(result.Repeats, rows[n-1], row)
				continue
			case n > 0:
				if err := a.skip(result, rows[n-1], row, step-last); err != nil {
					return nil, err
				}
				s.Steps[n] = s.Steps[n-1] + int(step-last)
			}
			rows, last = append(rows, row), step
		}
		s.Rows, s.Steps = rows, s.Steps[:len(rows)]
		s.Clock = g.anchor(common, s, last)
		sequences[i] = s
	}
	result.Round = round && moved+repeats > 0
	result.Notes = append(result.Notes, a.notes...)
	if moved+repeats > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("moved %s to the nearest step of %v, and averaged %s into the row before", cell.Plural(moved, "row"), a.step, cell.Plural(repeats, "repeat")))
	}
	if events != nil {
		result.Notes = append(result.Notes, a.eventsNote(events))
	}
	return result, nil
}

// merge records that two rows share a step, and returns the one that stands for both: the first with a measurement.
func (a *axis) merge(repeats map[int][]int, first, row int) int {
	if a.Measured(first) || !a.Measured(row) {
		repeats[first] = append(repeats[first], row)
		return first
	}
	repeats[row] = slices.Concat(repeats[first], []int{first})
	delete(repeats, first)
	return row
}

// A grid is the steps of one sequence. They lie at the places phase, 1 + phase, and so on.
type grid struct {
	*axis
	start  float64 // the value of place 0
	phase  float64
	jitter float64 // how far a row with a measurement is from its step, at most
	day    monthDay
}

func (a *axis) newGrid(rows []int) *grid {
	g := &grid{axis: a}
	switch {
	case a.step.Number != 0:
		g.start = -math.Mod(float64(a.origin), a.step.Number)
	case a.step.Seconds != 0:
		g.start = -math.Mod(secondsBetween(time.Unix(firstMonday*secondsPerDay, 0), asWritten(a.base)), a.step.Seconds)
	}
	places := make([]float64, len(rows))
	for k, row := range rows {
		places[k] = g.place(row)
	}
	if !a.Round {
		g.phase = g.findPhase(places)
	}
	for _, row := range rows {
		_, off := g.nearest(row)
		g.jitter = max(g.jitter, off)
	}
	if a.step.Months != 0 {
		var usual bool
		if g.day, usual = a.dayOfMonth(rows); !usual {
			_, share := math.Modf((g.phase + 1) * a.step.size())
			g.day = monthDay{day: min(1+int(math.Round(share*lastDay)), lastDay)}
		}
		g.jitter = 1 // days of the month are too uneven to tell an event by
	}
	return g
}

// place returns a row's time in steps. Round times, such as full hours or Mondays, have whole places.
func (g *grid) place(row int) float64 {
	switch {
	case g.step.Months != 0:
		return monthNumber(g.time(row)) / g.step.size()
	case g.step.Workdays != 0:
		return float64(workdayNumber(g.time(row))) / g.step.size()
	}
	return (g.values[row] - g.start) / g.step.size()
}

func monthNumber(t time.Time) float64 {
	return float64(12*t.Year()+int(t.Month())-1) + float64(t.Day()-1)/float64(daysInMonth(t))
}

func (g *grid) nearest(row int) (step, off float64) {
	place := g.place(row) - g.phase
	step = roundPlace(place)
	return step, math.Abs(place - step)
}

// roundPlace takes a row that is halfway to the later step.
func roundPlace(place float64) float64 { return math.Floor(place + 0.5 + exactly) }

// moves reports whether a row is not on its step.
func (g *grid) moves(row int) bool {
	step, off := g.nearest(row)
	switch {
	case g.step.Months != 0:
		t := g.time(row)
		return dayNumber(g.inMonth(t, step)) != dayNumber(t)
	case g.step.Workdays != 0 && !workdays.has(g.time(row)):
		return true
	}
	return off > exactly
}

// findPhase returns the place within a step that most rows have. If there is none, it is that of round times,
// unless the rows cluster around another.
func (g *grid) findPhase(places []float64) float64 {
	if phase, found := majorityPhase(places); found {
		return phase
	}
	var sum complex128
	for _, place := range places {
		sum += cmplx.Rect(1, 2*math.Pi*(place-math.Floor(place)))
	}
	// The mean and the standard deviation on a circle (Mardia and Jupp, Directional Statistics).
	length, angle := cmplx.Polar(sum / complex(float64(len(places)), 0))
	mean, sd := angle/(2*math.Pi), math.Sqrt(-2*math.Log(min(length, 1)))/(2*math.Pi)
	const leastCluster = 0.3
	hasRoundTimes := g.step.Months == 0 && g.step.Seconds <= secondsPerDay
	switch {
	case length < leastCluster, hasRoundTimes && math.Abs(mean) <= 2*sd && stepsTaken(places, 0) >= stepsTaken(places, mean):
		return 0
	case g.step.Months != 0:
		return mean
	}
	unit := g.resolution() / g.step.size()
	return math.Round(mean/unit) * unit
}

// majorityPhase finds the place within a step that more than two thirds have, by Boyer and Moore's vote.
// Half would not do: with two rows to a step, one more row would move every step.
func majorityPhase(places []float64) (phase float64, found bool) {
	same := func(place float64) bool { return math.Abs(math.Remainder(place-phase, 1)) <= exactly }
	votes := 0
	for _, place := range places {
		if votes == 0 {
			phase = math.Remainder(place, 1)
		}
		if same(place) {
			votes++
		} else {
			votes--
		}
	}
	votes = 0
	for _, place := range places {
		if same(place) {
			votes++
		}
	}
	return phase, 3*votes > 2*len(places)
}

// stepsTaken counts the steps that have a row.
func stepsTaken(places []float64, phase float64) (n int) {
	for k, place := range places {
		if k == 0 || roundPlace(place-phase) != roundPlace(places[k-1]-phase) {
			n++
		}
	}
	return n
}

// resolution returns the largest unit of time below the step.
func (g *grid) resolution() float64 {
	switch {
	case g.step.Workdays != 0:
		return 1
	case g.dates == nil:
		return g.unit
	}
	for _, unit := range []float64{secondsPerDay, secondsPerHour, 60, 1, 1e-3} {
		if unit < g.step.Seconds {
			return unit
		}
	}
	return 1e-9
}

// inMonth returns the date of a calendar step, at t's time of day.
func (g *grid) inMonth(t time.Time, step float64) time.Time {
	target := (step + g.phase) * g.step.size()
	months := int(math.Floor(target) - math.Floor(monthNumber(t)))
	return g.day.in(t, months+int(math.Round(target-monthNumber(g.day.in(t, months)))))
}

// anchor sets a clock by a sequence's last step.
func (g *grid) anchor(clock Clock, s Sequence, step float64) Clock {
	last := s.Rows[len(s.Rows)-1]
	clock.Anchor = s.Steps[len(s.Steps)-1]
	value := g.start + (step+g.phase)*g.step.size()
	if _, off := g.nearest(last); off <= exactly {
		value = g.values[last]
	}
	switch {
	case g.dates == nil:
		clock.Number = value
	case g.step.Months != 0:
		clock.Time, clock.Day, clock.Weekdays = g.inMonth(g.time(last), step), g.day.day, uint8(g.day.weekdays)
	case g.step.Workdays != 0:
		clock.Time = onWorkday(g.time(last), int(math.Round((step+g.phase)*g.step.size())))
	default:
		t := g.time(last)
		clock.Time = addSeconds(t.In(time.FixedZone("", offsetOf(t))), value-g.values[last])
		if g.step.Seconds >= 1e-3 {
			clock.Time = clock.Time.Round(10 * time.Microsecond) // which hides the rounding of the values
		}
	}
	return clock
}
