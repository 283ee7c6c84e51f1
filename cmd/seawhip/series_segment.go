package main

import (
	"slices"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/report"
)

const segmentHelp = "There is a row for each input row: its key columns; regime, the likeliest path, counting from 1; " +
	"and then regime1_probability and so on, given all the rows of its sequence."

// regimesFigure draws a table of results whose last columns are the path, and the probability of each named regime.
func (v seriesView) regimesFigure(results *dataset.Table, names []string) (*report.Figure, error) {
	_, line, channels, err := v.observed()
	if err != nil {
		return nil, err
	}
	columns := results.Names()
	probabilities, err := curves(results, columns[len(columns)-len(names):], "")
	if err != nil {
		return nil, err
	}
	path, err := results.Column("regime")
	if err != nil {
		return nil, err
	}
	found := report.Segmentation{Probabilities: probabilities}
	for i, name := range names {
		probabilities[i].Name = name
	}
	for row := range path.Len() {
		found.Path = append(found.Path, slices.Index(names, path.Text(row)))
	}
	return report.Regimes("Regimes in "+v.source, line, channels, found), nil
}
