package main

import (
	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/report"
)

// mostDraws is how many samples or paths a plot shows.
const mostDraws = 5

// timeline places the rows of a table in time.
func timeline(label string, sequences []dataset.Sequence, rows int) report.Timeline {
	line := report.Timeline{Label: label, Times: make([]float64, rows)}
	for _, s := range sequences {
		line.Dates = s.Clock.IsDate()
		line.Sequences = append(line.Sequences, report.Sequence{Name: s.Key, Rows: s.Rows})
		for i, row := range s.Rows {
			line.Times[row] = s.Clock.Value(s.Steps[i])
		}
	}
	return line
}

// numbers returns the columns that have the given names, each followed by a suffix.
func numbers(table *dataset.Table, names []string, suffix string) ([][]float64, error) {
	columns := make([][]float64, len(names))
	for i, name := range names {
		column, err := table.Column(name + suffix)
		if err != nil {
			return nil, err
		}
		if columns[i], err = column.Floats(); err != nil {
			return nil, err
		}
	}
	return columns, nil
}
