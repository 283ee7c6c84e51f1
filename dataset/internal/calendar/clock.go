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
}

// maxDecimals is enough for any float64 that has them.
const maxDecimals = 340

// IsDate reports whether the times are dates or times of day, and not plain numbers.
func (c Clock) IsDate() bool { return c.Step.Seconds != 0 || c.Step.Months != 0 }

// Value returns the time of a step as a number, for an axis. For a date that is
// the seconds from 1970 to the time as it is written, whatever its zone.
func (c Clock) Value(step int) float64 {
	switch {
	case c.Step.IsZero():
		return float64(step + 1)
	case c.IsDate():
		t := c.date(step)
		_, offset := t.Zone()
		return float64(t.Unix()+int64(offset)) + float64(t.Nanosecond())/1e9
	}
	return c.Number + float64(step-c.Anchor)*c.Step.Number
}

func (c Clock) date(step int) time.Time {
	// Decoding JSON may have put the time in the machine's own zone, with its daylight saving.
	_, offset := c.Time.Zone()
	t, ahead := c.Time.In(time.FixedZone("", offset)), step-c.Anchor
	if c.Step.Months != 0 {
		first := t.AddDate(0, 0, 1-t.Day()).AddDate(0, ahead*c.Step.Months, 0)
		return first.AddDate(0, 0, min(c.Day, daysInMonth(first))-1)
	}
	// A time.Duration would span only 292 years.
	seconds, fraction := math.Modf(float64(ahead) * c.Step.Seconds)
	return time.Unix(t.Unix()+int64(seconds), int64(t.Nanosecond())+int64(math.Round(fraction*1e9))).In(t.Location())
}

// Text returns the time of a step, which may lie in a gap or past the end.
func (c Clock) Text(step int) string {
	if c.IsDate() {
		return spelling(c.Spelling).format(c.date(step))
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
