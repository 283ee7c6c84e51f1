package hmm

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/seriestable"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Columns gives the columns of a table their roles.
type Columns struct {
	Outputs  []string // nil: every column without another role
	Inputs   []string // known at every step, future ones too; text is taken as categories
	Labels   string   // each row's regime, or an empty cell where that is not known; the labels name the regimes
	Ignore   []string
	Sequence string // "": the table is one sequence
	Time     string // one column, or several with commas between; "": the rows are in order, one step apart

	TimeFormat string       // how times are written, as strftime; "": found from the times
	TimeZone   string       // of local times, such as Europe/Berlin
	Step       dataset.Step // if set, rows move to the nearest step, and those that meet are averaged
}

// Columns returns the roles as they were resolved in training. It is the zero value for a model that was fitted to matrices.
func (m *Model) Columns() Columns {
	r := m.content.Memory.Schema.Roles()
	return Columns{
		Outputs: r.Outputs, Inputs: r.Inputs, Labels: m.content.Labels, Sequence: r.Sequence, Time: r.Time,
		TimeFormat: r.TimeFormat, TimeZone: r.TimeZone, Step: r.Step,
	}
}

// FitTable is [Fit] on the columns of a table. The model remembers their names, the categories of text inputs and the
// time step, so it can then be applied to other tables. A skipped time step or an empty row is a step with no outputs.
func FitTable(ctx context.Context, table *dataset.Table, roles Columns, config Config) (*Model, *Result, error) {
	if table == nil {
		return nil, nil, errors.New("no table was given")
	}
	j, ignored := &job{config: config}, roles.Ignore
	if roles.Labels != "" {
		err := table.CheckRoles(map[string][]string{
			"labels": {roles.Labels}, "output": roles.Outputs, "input": roles.Inputs, "ignored": ignored, "sequence": {roles.Sequence}, "time": {roles.Time},
		})
		if err != nil {
			return nil, nil, err
		}
		j.labelColumn, ignored = roles.Labels, append(slices.Clip(ignored), roles.Labels)
	}
	schema, err := seriestable.NewSchema(table, seriestable.Roles{
		Outputs: roles.Outputs, Inputs: roles.Inputs, Ignore: ignored, Sequence: roles.Sequence, Time: roles.Time,
		TimeFormat: roles.TimeFormat, TimeZone: roles.TimeZone, Step: roles.Step,
	})
	if err != nil {
		return nil, nil, err
	}
	read, err := schema.Read(table)
	if err != nil {
		return nil, nil, err
	}
	if j.schema, j.sequences, err = read.Training(); err == nil && roles.Labels != "" {
		j.names, j.labels, err = read.Labels(roles.Labels)
	}
	if err != nil {
		return nil, nil, err
	}
	j.notes = read.Filled
	return j.fit(ctx)
}

// Series cuts a table into sequences as the model's table methods do. The rows of a segmented or scored table are
// those of the result's Table. With a nil table it returns the ends of the training sequences that the model remembers.
func (m *Model) Series(table *dataset.Table) (*dataset.Series, error) {
	if table == nil {
		return m.content.Memory.Series()
	}
	return m.content.Memory.Schema.Split(table)
}

// SegmentTable is [Model.Segment] on each sequence of a table, whose labels it does not read. The result has a row for
// each of the table's, in its order: the sequence and time columns; regime, the likeliest path, counted from 1; and then
// regime1_probability and so on. A label stands in place of its regime's number, as in walk and walk_probability.
func (m *Model) SegmentTable(ctx context.Context, table *dataset.Table) (*dataset.Table, error) {
	read, err := m.content.Memory.Schema.Read(table)
	if err != nil {
		return nil, err
	}
	return read.Segment(ctx, m.system.Markov, m.names(), func(ctx context.Context, s seriestable.Sequence) (dense.Matrix, error) {
		_, _, costs, err := m.filter(ctx, s.Matrices())
		return costs, err
	})
}

func sequenceOf(s series.Sequence) Sequence { return Sequence{Outputs: s.Outputs, Inputs: s.Inputs} }

// ScoreTable is [Model.Score] on each sequence of a table. The result has a row for each of the table's, in its order:
// the sequence and time columns, then surprise.
func (m *Model) ScoreTable(ctx context.Context, table *dataset.Table) (*dataset.Table, error) {
	read, err := m.content.Memory.Schema.Read(table)
	if err != nil {
		return nil, err
	}
	surprise := tabular.NewBlock(read.Table.Len(), []string{"surprise"}, "")
	err = read.Each(ctx, func(ctx context.Context, s seriestable.Sequence) error {
		scores, err := m.Score(ctx, sequenceOf(s.Matrices()))
		if err == nil {
			surprise.Fill(s.Rows, s.Steps, mat.NewDense(s.Len(), 1, scores.Surprise))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	results, err := read.Results(surprise)
	if err != nil {
		return nil, err
	}
	return results.WithNotes(read.Filled...), nil
}

// ErrNoFuture is returned by [Model.ForecastTable] when there is no step to forecast.
var ErrNoFuture = seriestable.ErrNoFuture

// ForecastOptions holds the settings of [Model.ForecastTable].
type ForecastOptions struct {
	Steps int     // steps to forecast beyond each sequence's last row
	Level float64 // probability of the interval; 0 means 0.9
	Paths int     // sampled paths to return as well
	Seed  uint64

	// Continue says that the table holds only the future of the training sequences, such as their next inputs.
	Continue bool
}

// ForecastTable forecasts each sequence's trailing rows that have no outputs, and then options.Steps more. With a nil
// table it continues the training data. The forecast holds only the future: the sequence and time columns, then
// NAME_mean, NAME_sd, NAME_lo and NAME_hi for each output. paths is nil unless options.Paths is set. It repeats those
// rows for each path, with the column "path", counted from 1, and then one column for each output.
func (m *Model) ForecastTable(ctx context.Context, table *dataset.Table, options ForecastOptions) (forecast, paths *dataset.Table, err error) {
	request := seriestable.Request{Steps: options.Steps, Paths: options.Paths, Continue: options.Continue}
	return m.content.Memory.Forecast(ctx, table, request, func(ctx context.Context, future *seriestable.Future) (_ seriestable.Prediction, err error) {
		horizon := Horizon{Steps: future.Steps(), Inputs: future.Inputs(), Level: options.Level, Paths: options.Paths, Seed: future.Seed(options.Seed)}
		var f *Forecast
		if future.Training >= 0 {
			f, err = m.Continue(ctx, future.Training, horizon)
		} else {
			f, err = m.Forecast(ctx, sequenceOf(future.History), horizon)
		}
		if err != nil {
			return seriestable.Prediction{}, err
		}
		return seriestable.Prediction{Mean: f.Mean, SD: f.SD, Lo: f.Lo, Hi: f.Hi, Paths: f.Paths}, nil
	})
}
