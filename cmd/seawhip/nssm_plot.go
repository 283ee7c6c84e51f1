package main

import (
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

func curves(table *dataset.Table, names []string, suffix string) ([]report.Curve, error) {
	values, err := numbers(table, names, suffix)
	var named []report.Curve
	for i := range values {
		named = append(named, report.Curve{Name: names[i], Values: values[i]})
	}
	return named, err
}
