package seriestable

import (
	"errors"
	"fmt"
	"hash/crc64"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Limits of a forecast, well above real use.
const (
	MaxHorizon = 1_000_000
	MaxPaths   = 100_000
)

// ErrNoFuture says that there is no step to forecast.
var ErrNoFuture = errors.New("there is nothing to forecast")

// A Request says what to forecast.
type Request struct {
	Steps    int  // beyond each sequence's last row
	Paths    int  // to return as well
	Continue bool // the table holds only the future of the training sequences
}

// A Future is what one sequence asks of a forecast.
type Future struct {
	// Training is the index of the training sequence that it continues. If that is −1, History is its past.
	Training int
	History  series.Sequence

	end       End      // Future lists the steps to report; Steps is negative if the past ended before the first row
	continued End      // of the training sequence
	span      int      // steps from the end of the past to the sequence's last row
	lastRow   int      // the sequence's last row in the table
	after     []int    // for each step to report, the row of the table that it is, or follows
	times     []string // and its time, as the user spells it
	rows      []int    // and its row in the result
}

// Place names a step of the past, counted back from its end, in a note.
func (f *Future) Place(back int) string {
	end := f.end
	if f.Training >= 0 {
		end = f.continued
	}
	return end.Place(end.Steps - back)
}

// Key is the sequence's name.
func (f *Future) Key() string { return f.end.Key }

// Clock tells the times of its History.
func (f *Future) Clock() dataset.Clock { return f.end.Clock }

// Steps is how far ahead to forecast.
func (f *Future) Steps() int { return f.span }

// Inputs returns those of every step ahead, or nil if there are none.
func (f *Future) Inputs() *mat.Dense {
	return dense.View(f.end.FutureInputs, f.span, len(f.end.FutureInputs)/f.span).Gonum()
}

// Seed varies a seed by the sequence's name, which keeps sequences independent, whatever else the table holds.
func (f *Future) Seed(seed uint64) uint64 {
	return seed ^ crc64.Checksum([]byte(f.end.Key), crc64.MakeTable(crc64.ECMA))
}

// futures lists the sequences that have something to forecast.
func (m Memory) futures(table *dataset.Table, request Request) (_ []Future, notes []string, err error) {
	s, driven := m.Schema, m.Tails.U.Cols > 0
	switch {
	case s == nil:
		return nil, nil, errNoColumns
	case s.Ends == nil && (table == nil || request.Continue):
		return nil, nil, errNoEnds
	case request.Steps < 0 || request.Paths < 0:
		return nil, nil, fmt.Errorf("cannot forecast %d steps with %d paths", request.Steps, request.Paths)
	case request.Steps > MaxHorizon || request.Paths > MaxPaths:
		return nil, nil, fmt.Errorf("cannot forecast %d steps with %d paths: the limits are %d and %d", request.Steps, request.Paths, MaxHorizon, MaxPaths)
	case request.Steps > 0 && driven:
		return nil, nil, fmt.Errorf("no future inputs: the model needs %s at every step, so instead of a number of steps give rows that have the inputs and no outputs",
			s.inputList())
	}
	futures := s.trainingFutures()
	if table != nil {
		if futures, notes, err = m.tableFutures(table, request.Continue); err != nil {
			return nil, nil, err
		}
	}
	steps := 0.0
	for _, f := range futures {
		steps += float64(f.span) + float64(request.Steps)
	}
	if cells := steps * float64(len(s.Outputs)) * float64(request.Paths+tabular.EstimateColumns); cells > maxCells {
		return nil, nil, fmt.Errorf("%.0f steps of %d outputs, with %d paths, come to %.3g values, and the limit is %d", steps, len(s.Outputs), request.Paths, cells, maxCells)
	}
	for i := range futures {
		futures[i].extend(request.Steps)
	}
	futures = slices.DeleteFunc(futures, func(f Future) bool { return f.span == 0 })
	switch {
	case len(futures) > 0:
		return futures, notes, nil
	case driven:
		return nil, nil, fmt.Errorf("no future inputs: a forecast needs rows at the end that have %s and no outputs", s.inputList())
	default:
		return nil, nil, fmt.Errorf("%w: no sequence ends in rows without outputs, and no number of steps was given", ErrNoFuture)
	}
}

func newFuture(end End, training int) Future {
	f := Future{end: end, continued: end, Training: training}
	f.end.Future = slices.Clone(end.Future)
	for _, step := range end.Future {
		f.span, f.times = step+1-end.Steps, append(f.times, end.Clock.Text(step))
	}
	return f
}

func (s *Schema) trainingFutures() []Future {
	futures := make([]Future, len(s.Ends))
	for i, end := range s.Ends {
		futures[i] = newFuture(end, i)
		futures[i].lastRow, futures[i].after = i, slices.Repeat([]int{i}, len(end.Future))
	}
	return futures
}

func (m Memory) tableFutures(table *dataset.Table, onlyFuture bool) (_ []Future, notes []string, err error) {
	schema := m.Schema
	split, err := schema.Split(table)
	if err != nil {
		return nil, nil, err
	}
	hasOutputs := slices.ContainsFunc(schema.Outputs, table.Has)
	if !hasOutputs && !onlyFuture {
		return nil, nil, fmt.Errorf("%w (if the table holds only the future of the training data, say so with ForecastOptions.Continue)", schema.checkOutputs(table))
	}
	read, err := schema.read(split, hasOutputs)
	if err != nil {
		return nil, nil, err
	}
	trainingByKey := make(map[string]int, len(schema.Ends))
	for i, end := range schema.Ends {
		trainingByKey[end.Key] = i
	}
	futures, timed := make([]Future, len(read.Sequences)), schema.Layout.Time != ""
	for i, s := range read.Sequences {
		f := newFuture(s.end(), -1)
		f.History, f.lastRow, f.after = s.first(f.end.Steps), slices.Max(s.Rows), slices.Clone(s.Rows[len(s.Rows)-len(f.end.Future):])
		if onlyFuture || timed {
			if err := f.followTraining(m, trainingByKey); err != nil && onlyFuture {
				return nil, nil, fmt.Errorf("%s: cannot continue the training data: %w", split.Table.Place(s.Rows[0]), err)
			}
		}
		if timed {
			for j, row := range f.after {
				f.times[j] = split.Time(row)
			}
		}
		futures[i] = f
	}
	return futures, read.Filled, nil
}

// extend adds steps after the sequence's last row.
func (f *Future) extend(steps int) {
	for range steps {
		step := f.end.Steps + f.span
		f.end.Future, f.after, f.times = append(f.end.Future, step), append(f.after, f.lastRow), append(f.times, f.end.Clock.Text(step))
		f.span++
	}
}
