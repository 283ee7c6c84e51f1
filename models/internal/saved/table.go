// Package saved holds the parts of the models' manifests that describe a table. They are the file format:
// a JSON name never changes, and a new field is left out of a file that does not need it.
package saved

import (
	"strings"
	"time"

	"github.com/seawhip/seawhip/dataset"
)

// Layout is a [dataset.Layout].
type Layout struct {
	Sequence string `json:"sequence,omitempty"`
	Time     string `json:"time,omitempty"`
	Step     Step   `json:"step,omitzero"`

	DateOrder  string `json:"date_order,omitempty"`
	TimeFormat string `json:"time_format,omitempty"`
	TimeZone   string `json:"time_zone,omitempty"`
	Snap       bool   `json:"snap,omitempty"`
	Round      bool   `json:"round,omitempty"`
}

// Version returns the oldest version of a model's format that holds the layout. Version 1 knew only the columns and their step.
func (l Layout) Version() int {
	if l.TimeFormat != "" || l.TimeZone != "" || l.Snap || l.Step.Workdays != 0 {
		return 2
	}
	return 1
}

// LayoutOf returns the saved form.
func LayoutOf(l dataset.Layout) Layout {
	return Layout{Sequence: l.Sequence, Time: l.Time, Step: stepOf(l.Step), DateOrder: string(l.DateOrder),
		TimeFormat: l.TimeFormat, TimeZone: l.TimeZone, Snap: l.Snap, Round: l.Round}
}

// Value returns the working form.
func (l Layout) Value() dataset.Layout {
	return dataset.Layout{Sequence: l.Sequence, Time: l.Time, Step: l.Step.value(), DateOrder: dataset.DateOrder(l.DateOrder),
		TimeFormat: l.TimeFormat, TimeZone: l.TimeZone, Snap: l.Snap, Round: l.Round}
}

// Step is a [dataset.Step].
type Step struct {
	Number   float64 `json:"number,omitempty"`
	Seconds  float64 `json:"seconds,omitempty"`
	Months   int     `json:"months,omitempty"`
	Workdays int     `json:"workdays,omitempty"`
}

func stepOf(s dataset.Step) Step {
	return Step{Number: s.Number, Seconds: s.Seconds, Months: s.Months, Workdays: s.Workdays}
}

func (s Step) value() dataset.Step {
	return dataset.Step{Number: s.Number, Seconds: s.Seconds, Months: s.Months, Workdays: s.Workdays}
}

// Clock is a [dataset.Clock].
type Clock struct {
	Step     Step      `json:"step,omitzero"`
	Anchor   int       `json:"anchor,omitempty"`
	Number   float64   `json:"number,omitempty"`
	Decimals int       `json:"decimals,omitempty"`
	Comma    bool      `json:"comma,omitempty"`
	Time     time.Time `json:"time,omitzero"`
	Spelling string    `json:"spelling,omitempty"`
	Day      int       `json:"day,omitempty"`
	Weekdays uint8     `json:"weekdays,omitempty"`
	Zone     string    `json:"zone,omitempty"`
	Wall     bool      `json:"wall,omitempty"`
	Origin   int64     `json:"origin,omitempty"`
}

// Version returns the oldest version of a model's format that holds the clock. Version 1 spelt times in one column, and not by strftime.
func (c Clock) Version() int {
	if c.Weekdays != 0 || c.Zone != "" || c.Origin != 0 || c.Step.Workdays != 0 || strings.ContainsAny(c.Spelling, "%\t") {
		return 2
	}
	return 1
}

// ClockOf returns the saved form.
func ClockOf(c dataset.Clock) Clock {
	return Clock{
		Step: stepOf(c.Step), Anchor: c.Anchor, Number: c.Number, Decimals: c.Decimals, Comma: c.Comma,
		Time: c.Time, Spelling: c.Spelling, Day: c.Day, Weekdays: c.Weekdays, Zone: c.Zone, Wall: c.Wall, Origin: c.Origin,
	}
}

// Value returns the working form.
func (c Clock) Value() dataset.Clock {
	return dataset.Clock{
		Step: c.Step.value(), Anchor: c.Anchor, Number: c.Number, Decimals: c.Decimals, Comma: c.Comma,
		Time: c.Time, Spelling: c.Spelling, Day: c.Day, Weekdays: c.Weekdays, Zone: c.Zone, Wall: c.Wall, Origin: c.Origin,
	}
}

// Encoder is a [dataset.Encoder].
type Encoder struct {
	Features []Feature `json:"features"`
}

// Feature is a [dataset.Feature].
type Feature struct {
	Name       string   `json:"name"`
	Categories []string `json:"categories,omitempty"`
}

// EncoderOf returns the saved form.
func EncoderOf(e dataset.Encoder) Encoder {
	return Encoder{Each(e.Features, func(f dataset.Feature) Feature { return Feature{Name: f.Name, Categories: f.Categories} })}
}

// Value returns the working form.
func (e Encoder) Value() dataset.Encoder {
	return dataset.Encoder{Features: Each(e.Features, func(f Feature) dataset.Feature {
		return dataset.Feature{Name: f.Name, Categories: f.Categories}
	})}
}

// Each converts a list. JSON tells nil from empty, and so does Each.
func Each[From, To any](list []From, convert func(From) To) []To {
	if list == nil {
		return nil
	}
	converted := make([]To, len(list))
	for i, v := range list {
		converted[i] = convert(v)
	}
	return converted
}
