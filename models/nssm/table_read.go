package nssm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
)

// maxTableCells bounds the steps times the channels of a table, gaps included, and of a forecast.
const maxTableCells = 250_000_000

var errNoTable = errors.New("no table was given")

// tableSequence is one sequence of a table, with a matrix row for every step.
type tableSequence struct {
	dataset.Sequence
	outputs *mat.Dense // NaN where a value or the whole step is missing
	inputs  *mat.Dense // nil without any
}

// split cuts a table into sequences as the training table was cut.
func (c *columns) split(table *dataset.Table) (*dataset.Series, error) {
	if c == nil {
		return nil, errNoColumns
	}
	if table == nil {
		return nil, errNoTable
	}
	series, err := dataset.Split(table, c.Layout)
	if err != nil {
		return nil, err
	}
	if steps, channels := series.Table.Len()+series.Skipped, len(c.Outputs)+c.Inputs.Width(); steps > maxTableCells/channels {
		return nil, fmt.Errorf("%s has %d steps of %d channels, and the limit is %d values", table.Source(), steps, channels, maxTableCells)
	}
	return series, nil
}

// read returns a table's sequences as matrices.
func (c *columns) read(table *dataset.Table) (*dataset.Series, []tableSequence, error) {
	series, err := c.split(table)
	if err != nil {
		return nil, nil, err
	}
	sequences, err := c.matrices(series, true)
	return series, sequences, err
}

// matrices reads the inputs of every sequence, and the outputs if asked; otherwise they are all missing.
func (c *columns) matrices(series *dataset.Series, withOutputs bool) ([]tableSequence, error) {
	var rows []int
	for _, sequence := range series.Sequences {
		rows = append(rows, sequence.RowsByStep()...)
	}
	var outputs *mat.Dense
	if withOutputs {
		var err error
		if outputs, err = series.Table.Matrix(c.Outputs, rows); err != nil {
			return nil, err
		}
	} else {
		outputs = mat.NewDense(len(rows), len(c.Outputs), missingValues(len(rows)*len(c.Outputs)))
	}
	inputs, err := c.Inputs.Encode(series.Table, rows)
	if err != nil {
		return nil, err
	}
	sequences, from := make([]tableSequence, len(series.Sequences)), 0
	for i, sequence := range series.Sequences {
		to := from + sequence.Len()
		sequences[i] = tableSequence{sequence, stepsOf(outputs, from, to), stepsOf(inputs, from, to)}
		holdInputs(sequences[i].inputs)
		from = to
	}
	return sequences, nil
}

// holdInputs gives a step that has no row the inputs of the step before, or at the start the first that are known.
func holdInputs(inputs *mat.Dense) {
	if inputs == nil {
		return
	}
	steps, held := inputs.RawMatrix().Rows, 0
	for held < steps-1 && math.IsNaN(inputs.At(held, 0)) {
		held++
	}
	for t := range steps {
		if math.IsNaN(inputs.At(t, 0)) {
			inputs.SetRow(t, inputs.RawRowView(held))
		}
		held = t
	}
}

// stepsOf returns a view of some rows, or nil if there are none or m is nil.
func stepsOf(m *mat.Dense, from, to int) *mat.Dense {
	if m == nil || from == to {
		return nil
	}
	columns := m.RawMatrix().Cols
	return mat.NewDense(to-from, columns, m.RawMatrix().Data[from*columns:to*columns])
}

// matrixOrNil keeps a nil pointer from becoming a mat.Matrix that is not nil.
func matrixOrNil(m *mat.Dense) mat.Matrix {
	if m == nil {
		return nil
	}
	return m
}

func missingValues(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

// first returns the sequence's first steps.
func (s tableSequence) first(steps int) Sequence {
	return Sequence{Outputs: matrixOrNil(stepsOf(s.outputs, 0, steps)), Inputs: matrixOrNil(stepsOf(s.inputs, 0, steps))}
}

// past returns the number of steps up to the last one with an output.
func (s tableSequence) past() int {
	steps := s.Len()
	for steps > 0 && !slices.ContainsFunc(s.outputs.RawRowView(steps-1), func(x float64) bool { return !math.IsNaN(x) }) {
		steps--
	}
	return steps
}

// end describes where the sequence's outputs stop, and the rows that follow.
func (s tableSequence) end() sequenceEnd {
	end := sequenceEnd{Key: s.Key, Clock: s.Clock, Steps: s.past()}
	firstFuture, _ := slices.BinarySearch(s.Steps, end.Steps)
	end.Future = slices.Clone(s.Steps[firstFuture:])
	if inputs := stepsOf(s.inputs, end.Steps, s.Len()); inputs != nil {
		end.FutureInputs = slices.Clone(inputs.RawMatrix().Data)
	}
	return end
}

// eachSequence does a job for n sequences side by side. An error names its sequence.
func (c *columns) eachSequence(ctx context.Context, n int, key func(i int) string, job func(ctx context.Context, i int) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error {
			if err := groupCtx.Err(); err != nil {
				return err
			}
			err := job(groupCtx, i)
			if err != nil && c.Layout.Sequence != "" {
				return fmt.Errorf("sequence %q: %w", key(i), err)
			}
			return err
		})
	}
	return group.Wait()
}
