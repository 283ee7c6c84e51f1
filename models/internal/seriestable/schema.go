// Package seriestable takes time series from a table's named columns to matrices, and lays out results by its rows.
// It knows which rows are the future, and how they follow on from the training data.
package seriestable

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Roles converts from a model's own Columns.
type Roles struct {
	Outputs  []string
	Inputs   []string
	Ignore   []string
	Sequence string
	Time     string

	TimeFormat string
	TimeZone   string
	Step       dataset.Step
}

// A Schema is what a model remembers of its training table. A nil one is that of a model fitted to matrices.
type Schema struct {
	Outputs []string
	Inputs  dataset.Encoder
	Layout  dataset.Layout
	Ends    []End // one for each training sequence; nil after more training on matrices
}

// An End places the end of a sequence in time.
type End struct {
	Key   string
	Clock dataset.Clock
	Steps int // up to its last output
	// The rows after that, which had no outputs: their step numbers, and the
	// encoded inputs of every step from Steps to the last of them, row-major.
	Future       []int
	FutureInputs []float64
}

// Place names a step of the sequence in a note.
func (e End) Place(step int) string {
	place := strings.ReplaceAll(e.Clock.Text(step), "\t", " ")
	if e.Clock.Step.IsZero() {
		place = "step " + place
	}
	if e.Key != "" {
		place += fmt.Sprintf(" of %q", e.Key)
	}
	return place
}

var (
	errNoTable   = errors.New("no table was given")
	errNoColumns = errors.New("the model was fitted to matrices, so it knows no columns: use its methods that take a Sequence")
	errNoEnds    = errors.New("the model was last trained on matrices, so it knows no keys or times to continue: give it a table with some history")
)

// NewSchema finds the roles in a training table.
func NewSchema(table *dataset.Table, roles Roles) (*Schema, error) {
	if table == nil {
		return nil, errNoTable
	}
	if err := table.CheckRoles(map[string][]string{
		"output": roles.Outputs, "input": roles.Inputs, "ignored": roles.Ignore, "sequence": {roles.Sequence}, "time": {roles.Time},
	}); err != nil {
		return nil, err
	}
	split, err := dataset.Split(table, dataset.Layout{
		Sequence: roles.Sequence, Time: roles.Time, TimeFormat: roles.TimeFormat, TimeZone: roles.TimeZone, Step: roles.Step, Snap: !roles.Step.IsZero(),
	})
	if err != nil {
		return nil, err
	}
	s := &Schema{Layout: split.Layout}
	if len(roles.Outputs) > 0 {
		s.Outputs, err = table.Select(roles.Outputs...)
	} else {
		s.Outputs, err = defaultOutputs(table, slices.Concat(roles.Inputs, roles.Ignore, []string{s.Layout.Sequence, s.Layout.Time}))
	}
	if err != nil {
		return nil, err
	}
	encoder, err := dataset.NewEncoder(table, roles.Inputs)
	if err != nil {
		return nil, err
	}
	s.Inputs = *encoder
	return s, nil
}

func defaultOutputs(table *dataset.Table, taken []string) ([]string, error) {
	outputs, err := table.Rest(taken...)
	if err != nil {
		return nil, err
	}
	if len(outputs) == 0 {
		return nil, fmt.Errorf("%s: no column is left to be an output", table.Source())
	}
	for _, name := range outputs {
		if _, err := table.Matrix([]string{name}, nil); err != nil {
			return nil, fmt.Errorf("%w (every column without another role is an output; it could be the time, the sequence, an input, or ignored)", err)
		}
	}
	return outputs, nil
}

// Roles returns the roles as they were resolved.
func (s *Schema) Roles() Roles {
	if s == nil {
		return Roles{}
	}
	l := s.Layout
	roles := Roles{Outputs: slices.Clone(s.Outputs), Inputs: s.Inputs.Columns(), Sequence: l.Sequence, Time: l.Time, TimeFormat: l.TimeFormat, TimeZone: l.TimeZone}
	if l.Snap {
		roles.Step = l.Step
	}
	return roles
}

// WithoutEnds returns the schema for a model that is trained further on other sequences.
func (s *Schema) WithoutEnds() *Schema {
	if s == nil {
		return nil
	}
	return &Schema{Outputs: s.Outputs, Inputs: s.Inputs, Layout: s.Layout}
}

// Channels names so many outputs and encoded inputs.
func (s *Schema) Channels(outputs, inputs int) series.Channels {
	c := series.Channels{Outputs: outputs, Inputs: inputs}
	if s != nil {
		c.OutputNames, c.InputNames = s.Outputs, s.Inputs.Names()
	}
	return c
}

// TrainingOrder orders the indices of n training sequences by key, so that a file's order of rows does not
// change the model.
func (s *Schema) TrainingOrder(n int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	if s != nil && s.Ends != nil {
		slices.SortFunc(order, func(i, j int) int { return tabular.CompareKeys(s.Ends[i].Key, s.Ends[j].Key) })
	}
	return order
}

// inputList names the input columns in a message.
func (s *Schema) inputList() string { return `"` + strings.Join(s.Inputs.Columns(), `", "`) + `"` }

// Check holds a schema from a file against the ends of the training sequences that came with it.
func (s *Schema) Check(tails series.Series) error {
	if s == nil {
		return nil
	}
	outputs, inputs, sequences := tails.X.Cols, tails.U.Cols, len(tails.Lengths)
	if len(s.Outputs) != outputs || s.Inputs.Width() != inputs || (s.Ends != nil && len(s.Ends) != sequences) {
		return fmt.Errorf("it names %d outputs, %d inputs and %d sequences, but holds %d, %d and %d",
			len(s.Outputs), s.Inputs.Width(), len(s.Ends), outputs, inputs, sequences)
	}
	zones := map[string]bool{}
	for i, end := range s.Ends {
		if zone := end.Clock.Zone; zone != "" && !zones[zone] {
			if _, err := time.LoadLocation(zone); err != nil {
				return fmt.Errorf("its times cannot be continued: %w", err)
			}
			zones[zone] = true
		}
		last := end.Steps - 1
		isOrdered := end.Steps >= tails.Lengths[i]
		for _, step := range end.Future {
			isOrdered, last = isOrdered && step > last, step
		}
		if !isOrdered || last >= dataset.MaxRows || len(end.FutureInputs) != (last+1-end.Steps)*inputs {
			return fmt.Errorf("the end of training sequence %d makes no sense", i+1)
		}
	}
	return nil
}
