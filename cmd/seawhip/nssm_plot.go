package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/report"
	"github.com/seawhip/seawhip/models/nssm"
)

// An nssmView is a model and the table that it is applied to.
type nssmView struct {
	model *nssm.Model
	// table is nil for the end of the training data.
	table  *dataset.Table
	source string
}

// observed returns the table's outputs in time.
func (v nssmView) observed() (*dataset.Series, report.Timeline, []report.Channel, error) {
	series, err := v.model.Series(v.table)
	if err != nil {
		return nil, report.Timeline{}, nil, err
	}
	names := v.model.Columns().Outputs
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

// addEstimates gives the channels the means and intervals of a table of results, after some rows that have none.
func (v nssmView) addEstimates(channels []report.Channel, results *dataset.Table, level float64, after int) error {
	names := v.model.Columns().Outputs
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

func (v nssmView) smoothed(results *dataset.Table, level level) (report.Timeline, []report.Channel, error) {
	_, line, channels, err := v.observed()
	if err != nil {
		return line, nil, err
	}
	return line, channels, v.addEstimates(channels, results, float64(level), 0)
}

// fan returns the rows of the past followed by the forecast's, with an inner interval and a few paths beside its own.
func (v nssmView) fan(ctx context.Context, forecast *dataset.Table, options nssm.ForecastOptions) (report.Timeline, []report.Channel, error) {
	const innerLevel = 0.5
	level := options.Level
	options.Level, options.Paths = innerLevel, mostDraws
	inner, paths, err := v.model.ForecastTable(ctx, v.table, options)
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
	draws, err := numbers(paths, v.model.Columns().Outputs, "")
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

func (v nssmView) scoresFigure(results *dataset.Table, withShares bool) (*report.Figure, error) {
	_, line, channels, err := v.observed()
	if err != nil {
		return nil, err
	}
	scores, err := curves(results, []string{"surprise", "novelty"}, "")
	if err != nil {
		return nil, err
	}
	for row := range line.Times {
		if !hasObservation(channels, row) { // Its scores are 0, which would look like a dip.
			scores[0].Values[row], scores[1].Values[row] = math.NaN(), math.NaN()
		}
	}
	var shares []report.Curve
	if withShares {
		if shares, err = curves(results, v.model.Columns().Outputs, "_surprise"); err != nil {
			return nil, err
		}
	}
	return report.Scores("Surprise and novelty in "+v.source, line, scores, shares), nil
}

func curves(table *dataset.Table, names []string, suffix string) ([]report.Curve, error) {
	values, err := numbers(table, names, suffix)
	var named []report.Curve
	for i := range values {
		named = append(named, report.Curve{Name: names[i], Values: values[i]})
	}
	return named, err
}
