package calendar

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// A Clock tells the time of any step of one sequence, spelt as the user spelt the
// others. The zero Clock counts steps from 1.
type Clock struct {
	Step     Step
	Anchor   int       // the step whose time is Number or Time
	Number   float64   // if times are plain numbers
	Decimals int       // after Number's decimal mark
	Comma    bool      // the mark is a comma
	Time     time.Time // if times are dates
	Spelling string    // of Time, as in docs/files.md
	Day      int       // of the month, for calendar steps; 31 is the last
	Weekdays uint8     // a weekdaySet, to which Day gives way
	Zone     string    // of Time; "" keeps its offset
	Wall     bool      // Step is on the zone's wall clock
	Origin   int64     // is added to Number
}

// maxDecimals is enough for any float64 that has them.
const maxDecimals = 340

// IsDate reports whether the times are dates or times of day, and not plain numbers.
func (c Clock) IsDate() bool {
	return c.Step.Seconds != 0 || c.Step.Months != 0 || c.Step.Workdays != 0
}

// Value returns the time of a step as a number, for an axis. For a date that is
// the seconds from 1970 to the time as it is written, whatever its zone.
func (c Clock) Value(step int) float64 {
	switch {
	case c.Step.IsZero():
		return float64(step + 1)
	case c.IsDate():
		return secondsBetween(time.Unix(0, 0), asWritten(c.Date(step)))
	}
	return float64(c.Origin) + c.Number + float64(step-c.Anchor)*c.Step.Number
}

// Date returns the time of a step, if times are dates.
func (c Clock) Date(step int) time.Time {
	// Decoding JSON may have put the time in the machine's own zone, with its daylight saving.
	t, ahead := c.Time.In(time.FixedZone("", offsetOf(c.Time))), step-c.Anchor
	switch {
	case c.Step.Months != 0:
		t = monthDay{c.Day, weekdaySet(c.Weekdays)}.in(t, ahead*c.Step.Months)
	case c.Step.Workdays != 0:
		t = onWorkday(t, workdayNumber(t)+ahead*c.Step.Workdays)
	default:
		t = addSeconds(t, float64(ahead)*c.Step.Seconds)
	}
	zone, _ := LoadZone(c.Zone) // it was checked with the times, or with the model
	switch {
	case zone == nil:
		return t
	case !c.Wall:
		return t.In(zone)
	}
	local, _ := inZone(asWritten(t), zone)
	return local
}

// Text returns the time of a step, which may lie in a gap or past the end.
func (c Clock) Text(step int) string {
	if c.IsDate() {
		return spelling(c.Spelling).format(c.Date(step))
	}
	if ahead := c.Number + float64(step-c.Anchor)*c.Step.Number; c.Origin != 0 {
		return strconv.FormatInt(c.Origin+int64(math.Round(ahead)), 10)
	}
	text := strconv.FormatFloat(c.Value(step), 'f', min(c.Decimals, maxDecimals), 64)
	if strings.Trim(text, "-0.") == "" {
		text = strings.TrimPrefix(text, "-")
	}
	if c.Comma {
		return strings.Replace(text, ".", ",", 1)
	}
	return text
}

// decimals counts the digits after the decimal mark that a number needs, or that its text has.
func decimals(v float64, text string, mark rune) int {
	// Twelve digits hide the noise in 0.30000000000000004.
	const digits = 12
	_, written, _ := strings.Cut(text, string(mark))
	if len(written) < digits && !strings.ContainsAny(text, "eE") && text != "" {
		return len(written)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
	_, needed, _ := strings.Cut(strconv.FormatFloat(rounded, 'f', -1, 64), ".")
	return len(needed)
}
