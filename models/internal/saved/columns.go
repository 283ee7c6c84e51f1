package saved

import (
	"github.com/seawhip/seawhip/models/internal/seriestable"
)

// Columns is a [seriestable.Schema].
type Columns struct {
	Outputs []string `json:"outputs"`
	Inputs  Encoder  `json:"inputs"`
	Layout  Layout   `json:"layout"`
	Ends    []End    `json:"ends"`
}

// End is a [seriestable.End].
type End struct {
	Key          string    `json:"key"`
	Clock        Clock     `json:"clock"`
	Steps        int       `json:"steps"`
	Future       []int     `json:"future,omitempty"`
	FutureInputs []float64 `json:"future_inputs,omitempty"`
}

// ColumnsOf returns the saved form of a schema, which may be nil.
func ColumnsOf(s *seriestable.Schema) *Columns {
	if s == nil {
		return nil
	}
	return &Columns{s.Outputs, EncoderOf(s.Inputs), LayoutOf(s.Layout), Each(s.Ends, func(e seriestable.End) End {
		return End{e.Key, ClockOf(e.Clock), e.Steps, e.Future, e.FutureInputs}
	})}
}

// Version returns the oldest version of a model's format that holds the columns, which may be nil.
func (c *Columns) Version() int {
	if c == nil {
		return 1
	}
	version := c.Layout.Version()
	for _, end := range c.Ends {
		version = max(version, end.Clock.Version())
	}
	return version
}

// Value returns the working form.
func (c *Columns) Value() *seriestable.Schema {
	if c == nil {
		return nil
	}
	return &seriestable.Schema{Outputs: c.Outputs, Inputs: c.Inputs.Value(), Layout: c.Layout.Value(), Ends: Each(c.Ends, func(e End) seriestable.End {
		return seriestable.End{Key: e.Key, Clock: e.Clock.Value(), Steps: e.Steps, Future: e.Future, FutureInputs: e.FutureInputs}
	})}
}
