package dataset

import (
	"time"

	"github.com/seawhip/seawhip/dataset/internal/calendar"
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

	// Weekdays has the bit 1<<d for each time.Weekday d on which a calendar step may fall; 0 is all.
	// The step is on the first of them from Day on, or if Day is 31, on the month's last.
	Weekdays uint8  `json:"weekdays,omitempty"`
	Zone     string `json:"zone,omitempty"`   // whose rules later times follow; "": they keep Time's offset
	Wall     bool   `json:"wall,omitempty"`   // Step is on the zone's wall clock, and not elapsed time
	Origin   int64  `json:"origin,omitempty"` // is added to Number, for times with more digits than a float64
}

// IsDate reports whether the times are dates or times of day, and not plain numbers.
func (c Clock) IsDate() bool { return c.plain().IsDate() }

// Value returns the time of a step as a number, for an axis. For a date that is
// the seconds from 1970 to the time as it is written, whatever its zone.
func (c Clock) Value(step int) float64 { return c.plain().Value(step) }

// Date returns the time of a step, or the zero time if times are plain numbers. One that names no zone is in UTC.
func (c Clock) Date(step int) time.Time {
	if !c.IsDate() {
		return time.Time{}
	}
	return c.plain().Date(step)
}

// Text returns the time of a step, which may lie in a gap or past the end.
// If times take several columns, tabs stand between the cells, as [Layout.Keys] takes them.
func (c Clock) Text(step int) string { return c.plain().Text(step) }

func (c Clock) plain() calendar.Clock {
	return calendar.Clock{
		Step: calendar.Step(c.Step), Anchor: c.Anchor, Number: c.Number, Decimals: c.Decimals, Comma: c.Comma, Time: c.Time, Spelling: c.Spelling, Day: c.Day,
		Weekdays: c.Weekdays, Zone: c.Zone, Wall: c.Wall, Origin: c.Origin,
	}
}

func newClock(c calendar.Clock) Clock {
	return Clock{
		Step: Step(c.Step), Anchor: c.Anchor, Number: c.Number, Decimals: c.Decimals, Comma: c.Comma, Time: c.Time, Spelling: c.Spelling, Day: c.Day,
		Weekdays: c.Weekdays, Zone: c.Zone, Wall: c.Wall, Origin: c.Origin,
	}
}
