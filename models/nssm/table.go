package nssm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/seriestable"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Columns gives the columns of a table their roles.
type Columns struct {
	Outputs  []string // nil: every column without another role
	Inputs   []string // known at every step, future ones too; text is taken as categories
	Ignore   []string
	Sequence string // "": the table is one sequence
	Time     string // one column, or several with commas between; "": the rows are in order, one step apart

	TimeFormat string       // how times are written, as strftime; "": found from the times
	TimeZone   string       // of local times, such as Europe/Berlin
	Step       dataset.Step // if set, rows move to the nearest step, and those that meet are averaged

	// Log names the outputs to model on a log scale, or is "none". nil: as [Config.Log] says. Zeros are allowed.
	Log []string
}

// Columns returns the roles as they were resolved in training. It is the zero
// value for a model that was fitted to matrices.
func (m *Model) Columns() Columns {
	r := m.memory.Schema.Roles()
	c := Columns{Outputs: r.Outputs, Inputs: r.Inputs, Sequence: r.Sequence, Time: r.Time, TimeFormat: r.TimeFormat, TimeZone: r.TimeZone, Step: r.Step}
	for k, name := range r.Outputs {
		if !slices.ContainsFunc(m.all(), func(part *Model) bool { return part.trained.Scaling.Log == nil || !part.trained.Scaling.Log[k].On() }) {
			c.Log = append(c.Log, name)
		}
	}
	return c
}

func (c Columns) roles() seriestable.Roles {
	return seriestable.Roles{
		Outputs: c.Outputs, Inputs: c.Inputs, Ignore: c.Ignore, Sequence: c.Sequence,
		Time: c.Time, TimeFormat: c.TimeFormat, TimeZone: c.TimeZone, Step: c.Step,
	}
}

// FitTable is [Fit] on the columns of a table. The model remembers their names,
// the categories of text inputs and the time step, so it can then be applied to
// other tables. A skipped time step or an empty row is a step with no outputs,
// and with the inputs of the step before.
//
// To train a model further, use [Model.RefitTable].
func FitTable(ctx context.Context, table *dataset.Table, roles Columns, config Config) (*Model, *Result, error) {
	if config.From != nil {
		return nil, nil, errors.New("Config.From is set, but a model's columns cannot change: use its RefitTable")
	}
	j, sequences, err := tableJob(table, roles, config)
	if err != nil {
		return nil, nil, err
	}
	return j.fit(ctx, sequences)
}

func tableJob(table *dataset.Table, roles Columns, config Config) (*job, []series.Sequence, error) {
	schema, err := seriestable.NewSchema(table, roles.roles())
	if err != nil {
		return nil, nil, err
	}
	j := &job{config: config}
	if j.logs, err = tabular.LogColumns(table, roles.Log, schema.Outputs); err != nil {
		return nil, nil, err
	}
	sequences, err := j.read(schema, table)
	return j, sequences, err
}

// RefitTable trains further on a table with the model's columns, and returns a
// new model. config.Hold names the parameters that keep their values.
func (m *Model) RefitTable(ctx context.Context, table *dataset.Table, config Config) (*Model, *Result, error) {
	config.From = m
	j := &job{config: config}
	sequences, err := j.read(m.memory.Schema, table)
	if err != nil {
		return nil, nil, err
	}
	return j.fit(ctx, sequences)
}

func (j *job) read(schema *seriestable.Schema, table *dataset.Table) (sequences []series.Sequence, err error) {
	read, err := schema.Read(table)
	if err != nil {
		return nil, err
	}
	j.table, j.notes = read, read.Filled
	if j.schema, sequences, err = read.Training(); err != nil {
		return nil, err
	}
	if read.SkipsWeekends() {
		j.notes = append(j.notes, "No row falls on a Saturday or a Sunday. Weekends are taken as gaps, in which the system runs on, and "+
			"forecasts count them as steps. If only working days count, set "+`Columns.Step = "workday".`)
	}
	return sequences, nil
}

// Series cuts a table into sequences as the model's table methods do. The rows
// of a smoothed or scored table are those of the result's Table.
//
// With a nil table it returns the ends of the training sequences that the model
// remembers: their keys and outputs, with the step numbers that they had.
func (m *Model) Series(table *dataset.Table) (*dataset.Series, error) {
	if table == nil {
		return m.memory.Series()
	}
	return m.memory.Schema.Split(table)
}

// SmoothOptions holds the settings of [Model.SmoothTable]. The zero value works.
type SmoothOptions struct {
	Level  float64 // probability of the interval; 0 means 0.9
	Signal bool    // add NAME_signal_sd, the sd without the measurement noise
	States bool    // add state1_mean, state1_sd and so on, from the leading fit
}

// SmoothTable is [Model.Smooth] on each sequence of a table. The result has a row
// for each of the table's, in its order: the sequence and time columns, then
// NAME_mean, NAME_sd, NAME_lo and NAME_hi for each output.
func (m *Model) SmoothTable(ctx context.Context, table *dataset.Table, options SmoothOptions) (*dataset.Table, error) {
	read, err := m.memory.Schema.Read(table)
	if err != nil {
		return nil, err
	}
	rows, outputs := read.Table.Len(), m.channels.OutputNames
	estimates := tabular.NewEstimates(rows, outputs)
	var signal, states tabular.Block
	if options.Signal {
		signal = tabular.NewBlock(rows, outputs, "_signal_sd")
	}
	if options.States {
		names := make([]string, m.States())
		for k := range names {
			names[k] = tabular.UnusedName(fmt.Sprintf("state%d", k+1), outputs)
		}
		states = tabular.NewBlock(rows, names, "_mean", "_sd")
	}
	var wild seriestable.WildPlaces
	err = read.Each(ctx, func(ctx context.Context, s seriestable.Sequence) error {
		x, u := s.Values()
		own, err := m.placed(s.Key, s.Clock, &series.Series{X: x, U: u})
		if err != nil {
			return err
		}
		smoothed, cells, err := own.smooth(ctx, s.Matrices(), options.Level)
		if err != nil {
			return err
		}
		for _, c := range cells {
			wild.Add(m.channels.Output(c.Output), seriestable.End{Key: s.Key, Clock: s.Clock}.Place(c.Row))
		}
		estimates.Fill(s.Rows, s.Steps, smoothed.Mean, smoothed.SD, smoothed.Lo, smoothed.Hi)
		signal.Fill(s.Rows, s.Steps, smoothed.SignalSD)
		states.Fill(s.Rows, s.Steps, padded{smoothed.States}, padded{smoothed.StateSD})
		return nil
	})
	if err != nil {
		return nil, err
	}
	results, err := read.Results(estimates, signal, states)
	if err != nil {
		return nil, err
	}
	return results.WithNotes(slices.Concat(read.Filled, wild.Note(), m.negativeNote(results))...), nil
}

// padded has empty cells for the states that one sequence's model has fewer than another's.
type padded struct{ *mat.Dense }

func (p padded) At(i, j int) float64 {
	if j >= p.RawMatrix().Cols {
		return math.NaN()
	}
	return p.Dense.At(i, j)
}

// ErrNoFuture is returned by [Model.ForecastTable] when there is no step to forecast.
var ErrNoFuture = seriestable.ErrNoFuture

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
	request := seriestable.Request{Steps: options.Steps, Paths: options.Paths, Continue: options.Continue}
	var wild seriestable.WildPlaces
	strays := strayInputs{reach: map[string]float64{}}
	forecast, paths, err = m.memory.Forecast(ctx, table, request, func(ctx context.Context, future *seriestable.Future) (p seriestable.Prediction, err error) {
		own, past, err := m.pastOf(future)
		if err != nil {
			return p, err
		}
		horizon := Horizon{Steps: future.Steps(), Inputs: future.Inputs(), Level: options.Level, Paths: options.Paths, Seed: future.Seed(options.Seed)}
		f, cells, err := own.forecastAfter(ctx, past, horizon)
		if err != nil {
			return p, err
		}
		for _, c := range cells {
			wild.Add(m.channels.Output(c.Output), future.Place(past.X.Rows-c.Row))
		}
		strays.add(own, future.Inputs())
		return seriestable.Prediction{Mean: f.Mean, SD: f.SD, Lo: f.Lo, Hi: f.Hi, Paths: f.Paths}, nil
	})
	if err != nil {
		return nil, nil, err
	}
	return forecast.WithNotes(slices.Concat(wild.Note(), strays.note(), m.negativeNote(forecast))...), paths, nil
}

// pastOf returns the model and the history of one forecast.
func (m *Model) pastOf(future *seriestable.Future) (own *Model, past series.Series, err error) {
	if future.Training >= 0 {
		own, err = m.named(future.Key())
		return own, m.tail(future.Training), err
	}
	if past, err = m.channels.ReadHistory(future.History); err == nil {
		own, err = m.placed(future.Key(), future.Clock(), &past)
	}
	return own, past, err
}
