package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/report"
	"github.com/seawhip/seawhip/models/nssm"
)

// A seriesModel is an NSSM or an HMM.
type seriesModel interface {
	Series(*dataset.Table) (*dataset.Series, error)
	ForecastTable(context.Context, *dataset.Table, nssm.ForecastOptions) (forecast, paths *dataset.Table, err error)
}

// A seriesView is a model of time series, and the table that it is applied to.
type seriesView struct {
	series  seriesModel
	outputs []string
	// table is nil for the end of the training data.
	table  *dataset.Table
	source string
}

func newSeriesView(model seriesModel, outputs []string, table *dataset.Table) seriesView {
	v := seriesView{model, outputs, table, "the training data"}
	if table != nil {
		v.source = filepath.Base(table.Source())
	}
	return v
}

// noteGaps says how many steps of the table are missing altogether.
func (v seriesView) noteGaps(c *console) {
	series, err := v.series.Series(v.table)
	if v.table == nil || err != nil {
		return // A table that cannot be split is refused where it is used.
	}
	c.note(series.Notes...)
	if series.EmptyRows > 0 {
		c.note(fmt.Sprintf("%s: rows of empty cells, taken as missing steps: %d", v.source, series.EmptyRows))
	}
	if series.Skipped > 0 {
		c.note(fmt.Sprintf("%s: time steps with no row, taken as gaps: %d", v.source, series.Skipped))
	}
}

// observed returns the table's outputs in time.
func (v seriesView) observed() (*dataset.Series, report.Timeline, []report.Channel, error) {
	series, err := v.series.Series(v.table)
	if err != nil {
		return nil, report.Timeline{}, nil, err
	}
	names := v.outputs
	values, err := numbers(series.Table, names, "")
	if err != nil {
		return nil, report.Timeline{}, nil, err
	}
	channels := make([]report.Channel, len(names))
	for i, name := range names {
		channels[i] = report.Channel{Name: name, Observed: values[i]}
	}
	return series, timeline(cmp.Or(series.Layout.Time, "step"), series.Sequences, series.Table.Len()), channels, nil
}

// monitoring returns the table's outputs, with some columns of its scores.
func (v seriesView) monitoring(results *dataset.Table, names ...string) (line report.Timeline, m report.Monitoring, err error) {
	if _, line, m.Channels, err = v.observed(); err == nil {
		m.Scores, err = curves(results, names, "")
	}
	for row := range line.Times {
		for i := 0; i < len(m.Scores) && !hasObservation(m.Channels, row); i++ {
			m.Scores[i].Values[row] = math.NaN() // It is 0, which would look like a dip.
		}
	}
	return line, m, err
}

// addEstimates gives the channels the means and intervals of a table of results, after some rows that have none.
func (v seriesView) addEstimates(channels []report.Channel, results *dataset.Table, level float64, after int) error {
	names := v.outputs
	mean, meanErr := numbers(results, names, "_mean")
	lo, loErr := numbers(results, names, "_lo")
	hi, hiErr := numbers(results, names, "_hi")
	if err := errors.Join(meanErr, loErr, hiErr); err != nil {
		return err
	}
	none := absent(after)
	for i := range channels {
		c := &channels[i]
		c.Mean = slices.Concat(none, mean[i])
		c.Intervals = append(c.Intervals, report.Interval{Level: level, Lo: slices.Concat(none, lo[i]), Hi: slices.Concat(none, hi[i])})
	}
	return nil
}

func absent(rows int) []float64 { return slices.Repeat([]float64{math.NaN()}, rows) }

// fan returns the rows of the past followed by the forecast's, with an inner interval and a few paths beside its own.
func (v seriesView) fan(ctx context.Context, forecast *dataset.Table, options nssm.ForecastOptions) (report.Timeline, []report.Channel, error) {
	const innerLevel = 0.5
	level := options.Level
	options.Level, options.Paths = innerLevel, mostDraws
	inner, paths, err := v.series.ForecastTable(ctx, v.table, options)
	if err != nil {
		return report.Timeline{}, nil, err
	}
	if options.Continue {
		v.table = nil
	}
	past, line, channels, err := v.observed()
	if err != nil {
		return line, nil, err
	}
	rows := len(line.Times)
	draws, err := numbers(paths, v.outputs, "")
	for i, all := range draws {
		for path := range slices.Chunk(all, forecast.Len()) {
			channels[i].Paths = append(channels[i].Paths, append(absent(rows), path...))
		}
	}
	err = errors.Join(err, appendFuture(&line, past, channels, forecast), v.addEstimates(channels, forecast, level, rows))
	if err == nil && level > innerLevel {
		err = v.addEstimates(channels, inner, innerLevel, rows)
	}
	return line, channels, err
}

// appendFuture ends each sequence at its last observation, and continues it with its rows of a forecast.
func appendFuture(line *report.Timeline, past *dataset.Series, channels []report.Channel, forecast *dataset.Table) error {
	future, err := dataset.Group(forecast, past.Layout)
	if err != nil {
		return err
	}
	futures := map[string]dataset.Sequence{}
	for _, s := range future.Sequences {
		futures[s.Key] = s
	}
	rows := len(line.Times)
	line.Times = append(line.Times, timeline("", future.Sequences, forecast.Len()).Times...)
	for i, s := range past.Sequences {
		known := len(s.Rows)
		for known > 0 && !hasObservation(channels, s.Rows[known-1]) {
			known--
		}
		shown := slices.Clone(s.Rows[:known])
		for _, row := range futures[s.Key].Rows {
			if past.Layout.Time == "" && known > 0 {
				line.Times[rows+row] += line.Times[s.Rows[known-1]]
			}
			shown = append(shown, rows+row)
		}
		line.Sequences[i].Rows = shown
	}
	for i := range channels {
		channels[i].Observed = append(channels[i].Observed, absent(forecast.Len())...)
	}
	return nil
}

func hasObservation(channels []report.Channel, row int) bool {
	return slices.ContainsFunc(channels, func(c report.Channel) bool { return !math.IsNaN(c.Observed[row]) })
}
