package main

import (
	"math"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/report"
	"github.com/seawhip/seawhip/models/nssm"
)

// An nssmView is a model and the table that it is applied to.
type nssmView struct {
	model *nssm.Model
	seriesView
}

func newNSSMView(model *nssm.Model, table *dataset.Table) nssmView {
	return nssmView{model, newSeriesView(model, model.Columns().Outputs, table)}
}

func (v nssmView) smoothed(results *dataset.Table, level level) (report.Timeline, []report.Channel, error) {
	_, line, channels, err := v.observed()
	if err != nil {
		return line, nil, err
	}
	return line, channels, v.addEstimates(channels, results, float64(level), 0)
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
