package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/report"
	"github.com/seawhip/seawhip/models/ccnf"
)

// A ccnfView is how predictions for a table are to be plotted.
type ccnfView struct {
	title       string
	table       *dataset.Table
	known       *dataset.Table // or nil
	columns     ccnf.Columns
	coordinates []string
	level       level
}

// channels leaves out the prediction of a label that was given, for that is only the label again.
func (v ccnfView) channels(p *ccnf.TablePrediction) []report.Channel {
	channels := make([]report.Channel, len(p.Estimates))
	for i, e := range p.Estimates {
		labels := p.Truth[i]
		if slices.Contains(e.SD, 0) {
			labels = slices.Clone(e.Mean)
			for row, sd := range e.SD {
				if sd != 0 {
					labels[row] = math.NaN()
				}
			}
		}
		channels[i] = report.Channel{
			Name: e.Name, Observed: labels, Mean: predicted(e.Mean, e.SD),
			Intervals: []report.Interval{{Level: float64(v.level), Lo: predicted(e.Lo, e.SD), Hi: predicted(e.Hi, e.SD)}},
		}
	}
	return channels
}

func predicted(values, sds []float64) []float64 {
	values = slices.Clone(values)
	for row, sd := range sds {
		if sd == 0 {
			values[row] = math.NaN()
		}
	}
	return values
}

// addKnown puts the known table's sites on the map of a single sequence that has no labels to compare with.
func (v ccnfView) addKnown(places *report.Places, channels []report.Channel) {
	if v.known == nil || v.columns.Sequence != "" {
		return
	}
	names := []string{places.XLabel, places.YLabel}
	for _, c := range channels {
		if names = append(names, c.Name); c.Compares() {
			return
		}
	}
	// A known table without the map's columns is fit for predicting, and merely cannot be drawn.
	columns, err := numbers(v.known, names, "")
	if err != nil {
		return
	}
	rows := slices.Clone(places.Sequences[0].Rows)
	for i := range v.known.Len() {
		rows = append(rows, len(places.X)+i)
	}
	for i := range channels {
		channels[i].AddKnown(columns[2+i])
	}
	places.X, places.Y, places.Sequences = slices.Concat(places.X, columns[0]), slices.Concat(places.Y, columns[1]), []report.Sequence{{Rows: rows}}
}

// figure draws maps if the rows have places, and otherwise curves.
func (v ccnfView) figure(p *ccnf.TablePrediction, channels []report.Channel) (*report.Figure, error) {
	line := timeline(cmp.Or(v.columns.Time, "row"), p.Sequences, v.table.Len())
	axes, grid := v.axes(p)
	if axes == nil {
		// A draw repeats the given labels, and its curve would cover them.
		for i, c := range channels {
			for k, path := range c.Paths {
				c.Paths[k] = predicted(path, p.Estimates[i].SD)
			}
		}
		return report.Predictions(v.title, line, channels), nil
	}
	at, err := numbers(v.table, axes, "")
	if err != nil {
		return nil, err
	}
	places := report.Places{Sequences: line.Sequences, XLabel: axes[0], YLabel: axes[1], X: at[0], Y: at[1], Grid: grid}
	v.addKnown(&places, channels)
	return report.Maps(v.title, places, channels), nil
}

// axes returns the two columns that place the rows on a map, or nil, and whether they are a grid's.
func (v ccnfView) axes(p *ccnf.TablePrediction) (names []string, grid bool) {
	switch {
	case len(v.coordinates) == 2:
		return v.coordinates, false
	case len(v.columns.Grid) == 2:
		return []string{v.columns.Grid[1], v.columns.Grid[0]}, true
	case len(p.Coordinates) >= 2:
		return p.Coordinates[:2], false
	case v.columns.Node != "":
		return longitudeAndLatitude(v.table), false
	}
	return nil, false
}

// longitudeAndLatitude returns the names of those two columns, or nil unless the table has both, as numbers.
func longitudeAndLatitude(table *dataset.Table) []string {
	var names []string
	for _, spellings := range [][]string{{"longitude", "lon", "long", "lng"}, {"latitude", "lat"}} {
		i := slices.IndexFunc(spellings, table.Has)
		if i < 0 {
			return nil
		}
		names = append(names, spellings[i])
	}
	if _, err := numbers(table, names, ""); err != nil {
		return nil
	}
	return names
}

// scoresFigure draws the predictions behind an evaluation, and under them how its methods compare.
func (v ccnfView) scoresFigure(e *ccnf.Evaluation) (*report.Figure, error) {
	figure, err := v.figure(e.Prediction, v.channels(e.Prediction))
	if err != nil {
		return nil, err
	}
	const mostCompared = 4
	for _, target := range e.Prediction.Estimates[:min(len(e.Prediction.Estimates), mostCompared)] {
		var methods []string
		var errs, likelihoods, coverages []float64
		for _, s := range e.Scores {
			if s.Target == target.Name {
				methods, errs = append(methods, s.Method), append(errs, s.RMSE)
				likelihoods, coverages = append(likelihoods, s.LogLikelihood), append(coverages, s.Coverage)
			}
		}
		if len(methods) > 1 {
			figure.Compare(methods, []report.Curve{
				{Name: "RMSE of " + target.Name, Values: errs},
				{Name: "log-likelihood per label", Values: likelihoods},
				{Name: fmt.Sprintf("coverage of %.4g%% intervals", 100*v.level), Values: coverages},
			})
		}
	}
	return figure, nil
}

// addDraws gives each channel its first few columns of a table of samples.
func addDraws(channels []report.Channel, samples *dataset.Table, count int) (err error) {
	for i, c := range channels {
		var names []string
		for draw := range min(count, mostDraws) {
			names = append(names, fmt.Sprintf("%s_%d", c.Name, draw+1))
		}
		if channels[i].Paths, err = numbers(samples, names, ""); err != nil {
			return err
		}
	}
	return nil
}
