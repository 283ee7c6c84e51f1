package seriestable

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// maxCells bounds the steps times the channels of a table, gaps included, and of a forecast.
const maxCells = 250_000_000

// A Table is a user's table, cut into sequences as the training table was.
type Table struct {
	*dataset.Series
	Sequences []Sequence
	// Filled says which inputs were missing or unknown, and what was done.
	Filled []string

	schema *Schema
}

// A Sequence is one sequence of a table, with a matrix row for every step.
type Sequence struct {
	dataset.Sequence
	x, u dense.Matrix // x is NaN where a value or the whole step is missing
}

// Split cuts a table into sequences, and reads none of its values.
func (s *Schema) Split(table *dataset.Table) (*dataset.Series, error) {
	if s == nil {
		return nil, errNoColumns
	}
	if table == nil {
		return nil, errNoTable
	}
	split, err := dataset.Split(table, s.Layout)
	if err != nil {
		return nil, err
	}
	if steps, channels := split.Table.Len()+split.Skipped, len(s.Outputs)+s.Inputs.Width(); steps > maxCells/channels {
		return nil, fmt.Errorf("%s has %d steps of %d channels, and the limit is %d values", table.Source(), steps, channels, maxCells)
	}
	return split, nil
}

// Read returns a table's sequences.
func (s *Schema) Read(table *dataset.Table) (*Table, error) {
	split, err := s.Split(table)
	if err != nil {
		return nil, err
	}
	return s.read(split, true)
}

// read reads the inputs of every sequence, and the outputs if asked; otherwise they are all missing.
func (s *Schema) read(split *dataset.Series, withOutputs bool) (*Table, error) {
	var rows []int
	for _, sequence := range split.Sequences {
		rows = append(rows, sequence.RowsByStep()...)
	}
	var x dense.Matrix
	if withOutputs {
		if err := s.checkOutputs(split.Table); err != nil {
			return nil, err
		}
		outputs, err := split.Table.Matrix(s.Outputs, rows)
		if err != nil {
			return nil, err
		}
		x = dense.Of(outputs, len(rows))
	} else {
		x = dense.View(tabular.Missing(len(rows)*len(s.Outputs)), len(rows), len(s.Outputs))
	}
	inputs, unknown, err := s.Inputs.EncodeLenient(split.Table, rows)
	if err != nil {
		return nil, err
	}
	t, u, from := &Table{Series: split, schema: s}, dense.Of(inputs, len(rows)), 0
	t.Filled = slices.Concat(unknown, s.missingInputs(split.Table, u, rows))
	for _, sequence := range split.Sequences {
		to := from + sequence.Len()
		t.Sequences = append(t.Sequences, Sequence{sequence, x.Span(from, to), u.Span(from, to)})
		if err := s.Channels(x.Cols, u.Cols).HoldInputs(u.Span(from, to)); err != nil {
			return nil, fmt.Errorf("%s: %w", split.Table.Source(), s.inSequence(sequence.Key, err))
		}
		from = to
	}
	return t, nil
}

// checkOutputs looks for the outputs by name alone: an output called 2 is not a table's second column.
func (s *Schema) checkOutputs(table *dataset.Table) error {
	for _, name := range s.Outputs {
		if !table.Has(name) {
			_, err := table.Column(name)
			return cmp.Or(err, fmt.Errorf("%s has no column named %q", table.Source(), name))
		}
	}
	return nil
}

// Results returns the table's key columns, and then blocks that have a value for each row of its sequences.
func (t *Table) Results(blocks ...tabular.Block) (*dataset.Table, error) {
	for _, b := range blocks {
		b.FillMerged(t.Series)
	}
	return tabular.Results(t.Keys(), blocks...)
}

// missingInputs tells of the inputs that are missing from rows of the table.
func (s *Schema) missingInputs(table *dataset.Table, u dense.Matrix, rows []int) (notes []string) {
	k := 0
	for _, feature := range s.Inputs.Features {
		missing, first := 0, 0
		for t, row := range slices.Backward(rows) {
			if row >= 0 && math.IsNaN(u.At(t, k)) {
				missing, first = missing+1, row
			}
		}
		if k += max(len(feature.Categories), 1); missing > 0 {
			note := fmt.Sprintf("%s: input %q is missing, and keeps its value of the step before.", table.Place(first), feature.Name)
			if missing > 1 {
				note += fmt.Sprintf(" It is missing in %d rows in all.", missing)
			}
			notes = append(notes, note)
		}
	}
	return notes
}

// Training returns the sequences to learn from, and the schema that remembers their ends.
// Steps after a sequence's last output teach nothing: they are kept as the future to forecast.
func (t *Table) Training() (*Schema, []series.Sequence, error) {
	schema := t.schema.WithoutEnds()
	schema.Layout = t.Layout
	var sequences []series.Sequence
	for _, s := range t.Sequences {
		if end := s.end(); end.Steps > 0 {
			sequences, schema.Ends = append(sequences, s.first(end.Steps)), append(schema.Ends, end)
		}
	}
	if len(sequences) == 0 {
		return nil, nil, fmt.Errorf("%s: output %q has no value at all", t.Table.Source(), schema.Outputs[0])
	}
	return schema, sequences, nil
}

// Each does a job for every sequence, side by side. An error names its sequence.
func (t *Table) Each(ctx context.Context, job func(context.Context, Sequence) error) error {
	return fit.NewCores().Each(ctx, len(t.Sequences), func(ctx context.Context, i int) error {
		return t.schema.inSequence(t.Sequences[i].Key, job(ctx, t.Sequences[i]))
	})
}

func (s *Schema) inSequence(key string, err error) error {
	if err != nil && s.Layout.Sequence != "" {
		return fmt.Errorf("sequence %q: %w", key, err)
	}
	return err
}

// Matrices returns all the steps.
func (s Sequence) Matrices() series.Sequence { return s.first(s.Len()) }

func (s Sequence) first(steps int) series.Sequence {
	return series.Sequence{Outputs: s.x.Span(0, steps).Gonum(), Inputs: s.u.Span(0, steps).Gonum()}
}

// end describes where the sequence's outputs stop, and the rows that follow.
func (s Sequence) end() End {
	end := End{Key: s.Key, Clock: s.Clock, Steps: s.Len()}
	for end.Steps > 0 && !tabular.AnyPresent(s.x.Row(end.Steps-1)) {
		end.Steps--
	}
	firstFuture, _ := slices.BinarySearch(s.Steps, end.Steps)
	end.Future, end.FutureInputs = slices.Clone(s.Steps[firstFuture:]), s.u.Span(end.Steps, s.Len()).Clone().Data
	return end
}
