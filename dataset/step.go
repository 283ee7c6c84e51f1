package dataset

import (
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/calendar"
)

// A Step is the distance between neighbouring times. At most one field is set.
type Step struct {
	Number  float64 `json:"number,omitempty"`  // for times that are plain numbers
	Seconds float64 `json:"seconds,omitempty"` // for dates and times of day
	Months  int     `json:"months,omitempty"`  // for calendar months, quarters and years

	Workdays int `json:"workdays,omitempty"` // for dates in which Monday follows Friday
}

// ParseStep reads "workday", a plain number, or a number with one of the
// units ms, s, min, h, d, w, mo, q (three months) and y, as in "10s".
func ParseStep(text string) (Step, error) {
	step, err := calendar.ParseStep(strings.TrimSpace(text))
	return Step(step), err
}

// IsZero reports whether the step is unknown.
func (s Step) IsZero() bool { return s == Step{} }

// String gives the step in words, such as "15 minutes", "1 month" or "0.1".
func (s Step) String() string { return calendar.Step(s).String() }
