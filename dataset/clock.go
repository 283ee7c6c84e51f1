package dataset

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// A Clock tells the time of any step of one sequence, spelt as the user spelt the
// others. It can be saved as JSON. The zero Clock counts steps from 1.
type Clock struct {
	Step     Step      `json:"step,omitzero"`
	Anchor   int       `json:"anchor,omitempty"`   // the step whose time is Number or Time
	Number   float64   `json:"number,omitempty"`   // if times are plain numbers
	Decimals int       `json:"decimals,omitempty"` // after Number's decimal mark
	Comma    bool      `json:"comma,omitempty"`    // the mark is a comma
	Time     time.Time `json:"time,omitzero"`      // if times are dates
	Spelling string    `json:"spelling,omitempty"` // of Time, as in docs/files.md
	Day      int       `json:"day,omitempty"`      // of the month, for calendar steps; 31 is the last
}

// maxDecimals is enough for any float64 that has them.
const maxDecimals = 340

// Text returns the time of a step, which may lie in a gap or past the end.
func (c Clock) Text(step int) string {
	ahead := step - c.Anchor
	switch {
	case c.Step.IsZero():
		return strconv.Itoa(step + 1)
	case c.Step.Months != 0:
		t := c.Time
		first := t.AddDate(0, 0, 1-t.Day()).AddDate(0, ahead*c.Step.Months, 0)
		return spelling(c.Spelling).format(first.AddDate(0, 0, min(c.Day, daysInMonth(first))-1))
	case c.Step.Seconds != 0:
		// A time.Duration spans only 292 years.
		seconds, fraction := math.Modf(float64(ahead) * c.Step.Seconds)
		t := time.Unix(c.Time.Unix()+int64(seconds), int64(c.Time.Nanosecond())+int64(math.Round(fraction*1e9)))
		return spelling(c.Spelling).format(t.In(c.Time.Location()))
	}
	text := strconv.FormatFloat(c.Number+float64(ahead)*c.Step.Number, 'f', min(c.Decimals, maxDecimals), 64)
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
