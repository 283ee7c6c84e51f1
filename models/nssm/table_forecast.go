package nssm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc64"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
)

// ErrNoFuture is returned by [Model.ForecastTable] when there is no step to forecast.
var ErrNoFuture = errors.New("there is nothing to forecast")

// ForecastOptions holds the settings of [Model.ForecastTable].
type ForecastOptions struct {
	Steps int     // steps to forecast beyond each sequence's last row
	Level float64 // probability of the interval; 0 means 0.9
	Paths int     // sampled paths to return as well
	Seed  uint64

	// Continue says that the table holds only the future of the training
	// sequences, such as their next inputs. It then needs no output columns.
	Continue bool
}

// ForecastTable forecasts each sequence's trailing rows that have no outputs,
// and then options.Steps more. With a nil table it continues the training data.
// So does a sequence with no outputs whose times come after those of the training
// sequence of the same name; any other without outputs starts from no past.
//
// The forecast holds only the future: the sequence and time columns, then
// NAME_mean, NAME_sd, NAME_lo and NAME_hi for each output. Rows keep the table's
// order, and added steps follow their sequence's last row. paths is nil unless
// options.Paths is set. It repeats those rows for each path, with the column
// "path", counted from 1, and then one column for each output.
func (m *Model) ForecastTable(ctx context.Context, table *dataset.Table, options ForecastOptions) (forecast, paths *dataset.Table, err error) {
	futures, err := m.futures(table, options)
	if err != nil {
		return nil, nil, err
	}
	c := m.columns
	sequences, times := placeFutures(futures)
	rows := len(sequences)
	estimates, sampled := newColumnBlock(rows, c.Outputs, estimateSuffixes...), newColumnBlock(rows*options.Paths, c.Outputs, "")
	err = c.eachSequence(ctx, len(futures), func(i int) string { return futures[i].Key }, func(ctx context.Context, i int) error {
		return futures[i].forecast(ctx, m, options, rows, estimates, sampled)
	})
	if err != nil {
		return nil, nil, err
	}
	if forecast, err = resultTable(c.keyColumns(sequences, times), estimates); err != nil || options.Paths == 0 {
		return forecast, nil, err
	}
	numbers := make([]float64, rows*options.Paths)
	for i := range numbers {
		numbers[i] = float64(i/rows + 1)
	}
	name := unusedName("path", append([]string{c.Layout.Sequence, c.Layout.Time}, c.Outputs...))
	keys := c.keyColumns(slices.Repeat(sequences, options.Paths), slices.Repeat(times, options.Paths))
	if paths, err = resultTable(append(keys, dataset.Numbers(name, numbers)), sampled); err != nil {
		return nil, nil, err
	}
	return forecast, paths, nil
}

func (c *columns) keyColumns(sequences, times []string) []*dataset.Column {
	var keys []*dataset.Column
	if c.Layout.Sequence != "" {
		keys = append(keys, dataset.Texts(c.Layout.Sequence, sequences))
	}
	if c.Layout.Time != "" {
		keys = append(keys, dataset.Texts(c.Layout.Time, times))
	}
	return keys
}

// future is what one sequence asks of a forecast.
type future struct {
	sequenceEnd          // Future lists the steps to report; Steps is negative if the past ended before the first row
	history     Sequence // unless it continues a training sequence
	training    int      // the index of that sequence, or −1
	span        int      // steps from the end of the past to the sequence's last row
	lastRow     int      // the sequence's last row in the table
	after       []int    // for each step of Future, the row of the table that it is, or follows
	times       []string // and its time, as the user spells it
	rows        []int    // and its row in the result
}

// futures lists the sequences that have something to forecast.
func (m *Model) futures(table *dataset.Table, options ForecastOptions) ([]future, error) {
	switch {
	case m.columns == nil:
		return nil, errNoColumns
	case m.columns.Ends == nil && (table == nil || options.Continue):
		return nil, errNoEnds
	case options.Steps < 0 || options.Paths < 0:
		return nil, fmt.Errorf("cannot forecast %d steps with %d paths", options.Steps, options.Paths)
	case options.Steps > maxHorizon || options.Paths > maxPaths:
		return nil, fmt.Errorf("cannot forecast %d steps with %d paths: the limits are %d and %d", options.Steps, options.Paths, maxHorizon, maxPaths)
	case options.Steps > 0 && m.Inputs() > 0:
		return nil, fmt.Errorf("no future inputs: the model needs %s at every step, so instead of a number of steps give rows that have the inputs and no outputs",
			m.columns.inputList())
	}
	futures := m.trainingFutures()
	if table != nil {
		var err error
		if futures, err = m.tableFutures(table, options.Continue); err != nil {
			return nil, err
		}
	}
	steps := 0.0
	for _, f := range futures {
		steps += float64(f.span) + float64(options.Steps)
	}
	if cells := steps * float64(m.Outputs()) * (float64(options.Paths) + float64(len(estimateSuffixes))); cells > maxTableCells {
		return nil, fmt.Errorf("%.0f steps of %d outputs, with %d paths, come to %.3g values, and the limit is %d", steps, m.Outputs(), options.Paths, cells, maxTableCells)
	}
	for i := range futures {
		futures[i].extend(options.Steps)
	}
	futures = slices.DeleteFunc(futures, func(f future) bool { return f.span == 0 })
	switch {
	case len(futures) > 0:
		return futures, nil
	case m.Inputs() > 0:
		return nil, fmt.Errorf("no future inputs: a forecast needs rows at the end that have %s and no outputs", m.columns.inputList())
	default:
		return nil, fmt.Errorf("%w: no sequence ends in rows without outputs, and no number of steps was given", ErrNoFuture)
	}
}

func newFuture(end sequenceEnd, training int) future {
	f := future{sequenceEnd: end, training: training}
	f.Future = slices.Clone(f.Future)
	for _, step := range f.Future {
		f.span, f.times = step+1-f.Steps, append(f.times, f.Clock.Text(step))
	}
	return f
}

func (m *Model) trainingFutures() []future {
	futures := make([]future, len(m.columns.Ends))
	for i, end := range m.columns.Ends {
		futures[i] = newFuture(end, i)
		futures[i].lastRow, futures[i].after = i, slices.Repeat([]int{i}, len(end.Future))
	}
	return futures
}

func (m *Model) tableFutures(table *dataset.Table, onlyFuture bool) ([]future, error) {
	c := m.columns
	series, err := c.split(table)
	if err != nil {
		return nil, err
	}
	hasOutputs := slices.ContainsFunc(c.Outputs, table.Has)
	if !hasOutputs && !onlyFuture {
		_, err := table.Column(c.Outputs[0])
		return nil, fmt.Errorf("%w (if the table holds only the future of the training data, say so with ForecastOptions.Continue)", err)
	}
	sequences, err := c.matrices(series, hasOutputs)
	if err != nil {
		return nil, err
	}
	trainingByKey := make(map[string]int, len(c.Ends))
	for i, end := range c.Ends {
		trainingByKey[end.Key] = i
	}
	futures := make([]future, len(sequences))
	for i, s := range sequences {
		f := newFuture(s.end(), -1)
		f.history, f.lastRow, f.after = s.first(f.Steps), slices.Max(s.Rows), slices.Clone(s.Rows[len(s.Rows)-len(f.Future):])
		if onlyFuture || c.Layout.Time != "" {
			if err := f.followTraining(m, trainingByKey); err != nil && onlyFuture {
				return nil, fmt.Errorf("%s: cannot continue the training data: %w", series.Table.Place(s.Rows[0]), err)
			}
		}
		if c.Layout.Time != "" {
			keys := series.Keys()
			for j, row := range f.after {
				f.times[j] = keys[len(keys)-1].Text(row)
			}
		}
		futures[i] = f
	}
	return futures, nil
}

// extend adds steps after the sequence's last row.
func (f *future) extend(steps int) {
	for range steps {
		step := f.Steps + f.span
		f.Future, f.after, f.times = append(f.Future, step), append(f.after, f.lastRow), append(f.times, f.Clock.Text(step))
		f.span++
	}
}

// placeFutures gives every step to report its row in the result, and returns the rows' keys.
func placeFutures(futures []future) (sequences, times []string) {
	type place struct{ future, step int }
	var places []place
	for i := range futures {
		futures[i].rows = make([]int, len(futures[i].Future))
		for j := range futures[i].Future {
			places = append(places, place{i, j})
		}
	}
	slices.SortStableFunc(places, func(a, b place) int {
		return cmp.Compare(futures[a.future].after[a.step], futures[b.future].after[b.step])
	})
	sequences, times = make([]string, len(places)), make([]string, len(places))
	for row, at := range places {
		f := &futures[at.future]
		f.rows[at.step], sequences[row], times[row] = row, f.Key, f.times[at.step]
	}
	return sequences, times
}

// forecast fills f's rows of the result, which has the given number of rows for each path.
func (f *future) forecast(ctx context.Context, m *Model, options ForecastOptions, rows int, estimates, sampled columnBlock) error {
	// Seeding by name keeps sequences independent, whatever else the table holds.
	seed := options.Seed ^ crc64.Checksum([]byte(f.Key), crc64.MakeTable(crc64.ECMA))
	horizon := Horizon{Steps: f.span, Level: options.Level, Paths: options.Paths, Seed: seed}
	if m.Inputs() > 0 {
		horizon.Inputs = mat.NewDense(f.span, m.Inputs(), f.FutureInputs)
	}
	var result *Forecast
	var err error
	if f.training >= 0 {
		result, err = m.Continue(ctx, f.training, horizon)
	} else {
		result, err = m.Forecast(ctx, f.history, horizon)
	}
	if err != nil {
		return err
	}
	ahead := make([]int, len(f.Future))
	for i, step := range f.Future {
		ahead[i] = step - f.Steps
	}
	estimates.fill(f.rows, ahead, result.Mean, result.SD, result.Lo, result.Hi)
	pathRows := slices.Clone(f.rows)
	for _, path := range result.Paths {
		sampled.fill(pathRows, ahead, path)
		for i := range pathRows {
			pathRows[i] += rows
		}
	}
	return nil
}
