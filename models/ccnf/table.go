package ccnf

import (
	"context"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/ranks"
	"github.com/seawhip/seawhip/models/ccnf/internal/frame"
	"github.com/seawhip/seawhip/models/ccnf/internal/search"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Columns gives the columns of a table their roles. Only Targets is needed.
type Columns struct {
	Targets  []string // an empty cell is a missing label
	Features []string // nil: every column without another role, sorted by name
	Ignore   []string

	Sequence string   // "": the table is one sequence
	Time     string   // for lags: one column, or several with commas between; "": rows are in order
	Node     string   // the names that edge files use
	Grid     []string // none, or the columns that hold each node's row and column

	TimeFormat string       // how times are written, as strftime; "": found from the times
	TimeZone   string       // of local times, such as Europe/Berlin
	Step       dataset.Step // if set, rows move to the nearest step, and those that meet are averaged

	// Log names the targets that are modelled on a log scale, where zeros are allowed, or is "none". Results are still
	// in the targets' units. nil: a skewed target with no negative label is, if that predicts held-out labels better.
	Log []string
}

// Columns returns the roles that the columns had in training. It is empty but
// for the targets if the model was not fitted to a table.
func (m *Model) Columns() Columns {
	columns := Columns{Targets: m.Targets()}
	for _, t := range m.targets {
		if t.Scaling.Log.On() {
			columns.Log = append(columns.Log, t.Name)
		}
	}
	if s := m.schema; s != nil {
		columns.Features, columns.Grid = s.Encoder.Columns(), slices.Clone(s.Grid)
		columns.Sequence, columns.Time, columns.Node = s.Layout.Sequence, s.Layout.Time, s.Node
		columns.TimeFormat, columns.TimeZone = s.Layout.TimeFormat, s.Layout.TimeZone
		if s.Layout.Snap {
			columns.Step = s.Layout.Step
		}
	}
	return columns
}

// FitTable is [Fit] for a table, with any number of targets, which are fitted
// side by side. The model remembers the columns, and the edges of any files.
func FitTable(ctx context.Context, table *dataset.Table, columns Columns, config Config) (*Model, *Result, error) {
	job, _, err := tableJob(table, columns, config)
	if err != nil {
		return nil, nil, err
	}
	return job.fit(ctx)
}

func tableJob(t *dataset.Table, columns Columns, config Config) (*job, *frame.Frame, error) {
	return partJob(nil, t, columns, config)
}

// partJob reads one rank's part of the data, or without a team all of them.
func partJob(team *ranks.Team, t *dataset.Table, columns Columns, config Config) (*job, *frame.Frame, error) {
	if err := config.check(); err != nil {
		return nil, nil, err
	}
	s, targets, err := frame.NewSchema(t, frame.Columns(columns), config.CCRF)
	if err == nil {
		err = s.Pool(team, t)
	}
	if err != nil {
		return nil, nil, err
	}
	types := config.edgeTypes()
	for k := range types.All {
		if err := s.Resolve(&types.All[k], t, targets); err != nil {
			return nil, nil, fmt.Errorf("edges %q: %w", types.All[k], err)
		}
	}
	f, err := s.Frame(t, types)
	if err == nil {
		err = f.Meet(team, types)
	}
	if err != nil {
		return nil, nil, err
	}
	s.Layout = f.Series.Layout
	for k := range types.All {
		if err := f.LoadLinks(&types.All[k]); err != nil {
			return nil, nil, err
		}
	}
	j := &job{config: config, types: types, sequences: f.Sequences, names: targets, schema: s, notes: f.Notes, table: true, parts: team.Branch()}
	if j.logs, err = tabular.LogColumns(t, columns.Log, targets); err != nil {
		return nil, nil, err
	}
	for _, name := range targets {
		y, err := f.Labels(name)
		if err == nil && team.Size() > 1 {
			err = f.CheckPart(name, y, search.FewestInPart)
		}
		if err != nil {
			return nil, nil, err
		}
		if row := slices.IndexFunc(y, func(v float64) bool { return v < 0 }); row >= 0 && j.logs != nil && j.logs[len(j.labels)] {
			return nil, nil, fmt.Errorf("%s, column %q: %g is negative, so Columns.Log cannot take its logarithm", f.Table.Place(f.Rows[row]), name, y[row])
		}
		j.labels = append(j.labels, y)
	}
	return j, f, nil
}
