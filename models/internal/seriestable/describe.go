package seriestable

import (
	"fmt"
	"strings"
)

// Keys returns the sequence and time columns, and the time's step. Each is empty if there is none. The schema may be nil.
func (s *Schema) Keys() (sequence, time, step string) {
	if s == nil {
		return "", "", ""
	}
	if s.Layout.Time != "" {
		step = s.Layout.Step.String()
	}
	return s.Layout.Sequence, s.Layout.Time, step
}

// Heading returns the lines with which an inspection begins.
func Heading(model string, sequences int, sequence, time, step string, inputs []string) string {
	text := fmt.Sprintf("%s, trained on %d sequence(s)\n", model, sequences)
	if sequence != "" {
		text += fmt.Sprintf("sequence: %s\n", sequence)
	}
	if time != "" {
		text += fmt.Sprintf("time: %s, in steps of %s\n", time, step)
	}
	if len(inputs) > 0 {
		text += fmt.Sprintf("inputs: %s\n", strings.Join(inputs, ", "))
	}
	return text
}
