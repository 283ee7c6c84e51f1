package calendar

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// A Step is the distance between neighbouring times. At most one field is set.
type Step struct {
	Number   float64 // for times that are plain numbers
	Seconds  float64 // for dates and times of day
	Months   int     // for calendar months, quarters and years
	Workdays int     // for dates that count Monday to Friday
}

// IsZero reports whether the step is unknown.
func (s Step) IsZero() bool { return s == Step{} }

// String gives the step in words, such as "15 minutes", "1 month" or "0.1".
func (s Step) String() string {
	switch {
	case s.Months != 0 && s.Months%12 == 0:
		return cell.Plural(s.Months/12, "year")
	case s.Months != 0:
		return cell.Plural(s.Months, "month")
	case s.Workdays != 0:
		return cell.Plural(s.Workdays, "working day")
	case s.Seconds == 0:
		return cell.FormatNumber(s.Number)
	}
	for _, unit := range []struct {
		name    string
		seconds float64
	}{{"week", 7 * secondsPerDay}, {"day", secondsPerDay}, {"hour", 3600}, {"minute", 60}, {"second", 1}} {
		if math.Mod(s.Seconds, unit.seconds) == 0 {
			return cell.Plural(int(s.Seconds/unit.seconds), unit.name)
		}
	}
	return cell.FormatNumber(s.Seconds) + " seconds"
}

// size returns the step in the unit of the field that is set.
func (s Step) size() float64 { return s.Number + s.Seconds + float64(s.Months) + float64(s.Workdays) }

func (s Step) check(needed bool) error {
	size := s.size()
	if (needed || !s.IsZero()) && !(size > 0 && !math.IsInf(size, 0) && size == max(s.Number, s.Seconds, float64(s.Months), float64(s.Workdays))) {
		return fmt.Errorf("the time step {Number: %v, Seconds: %v, Months: %d, Workdays: %d} must have one field set, to a positive value", s.Number, s.Seconds, s.Months, s.Workdays)
	}
	return nil
}

const (
	secondsPerHour = 60 * 60
	secondsPerDay  = 24 * secondsPerHour
	secondsPerWeek = 7 * secondsPerDay
)

var stepText = regexp.MustCompile(`^(\d*\.?\d*) ?([A-Za-z]+)$`)

var stepUnits = map[string]Step{
	"ms": {Seconds: 0.001}, "s": {Seconds: 1}, "sec": {Seconds: 1}, "second": {Seconds: 1},
	"m": {Seconds: 60}, "min": {Seconds: 60}, "minute": {Seconds: 60}, "h": {Seconds: secondsPerHour}, "hour": {Seconds: secondsPerHour},
	"d": {Seconds: secondsPerDay}, "day": {Seconds: secondsPerDay}, "w": {Seconds: secondsPerWeek}, "week": {Seconds: secondsPerWeek},
	"mo": {Months: 1}, "month": {Months: 1}, "q": {Months: 3}, "quarter": {Months: 3}, "y": {Months: 12}, "year": {Months: 12},
	"workday": {Workdays: 1},
}

// ParseStep reads a plain number, or a count with a unit, as in 10s, 1w, 1mo or workday.
func ParseStep(text string) (Step, error) {
	var step Step
	if v, err := strconv.ParseFloat(text, 64); err == nil {
		step.Number = v
	} else if m := stepText.FindStringSubmatch(strings.Replace(text, "working day", "workday", 1)); m != nil && m[2] != "M" && m[2] != "MS" {
		count, _ := strconv.ParseFloat(cmp.Or(m[1], "1"), 64)
		name := strings.ToLower(m[2])
		unit := cmp.Or(stepUnits[name], stepUnits[strings.TrimSuffix(name, "s")])
		if step.Seconds = count * unit.Seconds; count == math.Trunc(count) && count < 1e6 {
			step.Months, step.Workdays = int(count)*unit.Months, int(count)*unit.Workdays
		}
	} else if d, err := time.ParseDuration(text); err == nil {
		step.Seconds = d.Seconds()
	}
	if step.check(true) != nil {
		return Step{}, fmt.Errorf("%s is not a step: give workday, a plain number, or a number with one of the units ms, s, min, h, d, w, mo, q and y, as in 10s", cell.Quote(text))
	}
	return step, nil
}
