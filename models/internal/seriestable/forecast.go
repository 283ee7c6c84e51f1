package seriestable

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// A Prediction is a model's answer for one [Future]. Its matrices are steps × outputs.
type Prediction struct {
	Mean, SD, Lo, Hi *mat.Dense
	Paths            []*mat.Dense
}

// Forecast has a model predict the future of each sequence of a table, or with a nil table of the training data.
// The rows keep the table's order, and added steps follow their sequence's last row. paths is nil unless
// some are asked for: it repeats those rows for each path.
func (m Memory) Forecast(
	ctx context.Context, table *dataset.Table, request Request, predict func(context.Context, *Future) (Prediction, error),
) (forecast, paths *dataset.Table, err error) {
	futures, notes, err := m.futures(table, request)
	if err != nil {
		return nil, nil, err
	}
	s := m.Schema
	sequences, times := placeFutures(futures)
	rows := len(sequences)
	estimates, sampled := tabular.NewEstimates(rows, s.Outputs), tabular.NewBlock(rows*request.Paths, s.Outputs, "")
	err = fit.NewCores().Each(ctx, len(futures), func(ctx context.Context, i int) error {
		p, err := predict(ctx, &futures[i])
		if err == nil {
			futures[i].fill(p, rows, estimates, sampled)
		}
		return s.inSequence(futures[i].end.Key, err)
	})
	if err != nil {
		return nil, nil, err
	}
	if forecast, err = tabular.Results(s.Layout.Keys(sequences, times), estimates); err != nil {
		return nil, nil, err
	}
	if forecast = forecast.WithNotes(notes...); request.Paths == 0 {
		return forecast, nil, nil
	}
	numbers := make([]float64, rows*request.Paths)
	for i := range numbers {
		numbers[i] = float64(i/rows + 1)
	}
	name := tabular.UnusedName("path", append([]string{s.Layout.Sequence, s.Layout.Time}, s.Outputs...))
	keys := s.Layout.Keys(slices.Repeat(sequences, request.Paths), slices.Repeat(times, request.Paths))
	if paths, err = tabular.Results(append(keys, dataset.Numbers(name, numbers)), sampled); err != nil {
		return nil, nil, err
	}
	return forecast, paths, nil
}

// placeFutures gives every step to report its row in the result, and returns the rows' keys.
func placeFutures(futures []Future) (sequences, times []string) {
	type place struct{ future, step int }
	var places []place
	for i := range futures {
		futures[i].rows = make([]int, len(futures[i].end.Future))
		for j := range futures[i].end.Future {
			places = append(places, place{i, j})
		}
	}
	slices.SortStableFunc(places, func(a, b place) int {
		return cmp.Compare(futures[a.future].after[a.step], futures[b.future].after[b.step])
	})
	sequences, times = make([]string, len(places)), make([]string, len(places))
	for row, at := range places {
		f := &futures[at.future]
		f.rows[at.step], sequences[row], times[row] = row, f.end.Key, f.times[at.step]
	}
	return sequences, times
}

// fill writes f's rows of the results, which have the given number of rows for each path.
func (f *Future) fill(p Prediction, rows int, estimates, sampled tabular.Block) {
	ahead := make([]int, len(f.end.Future))
	for i, step := range f.end.Future {
		ahead[i] = step - f.end.Steps
	}
	estimates.Fill(f.rows, ahead, p.Mean, p.SD, p.Lo, p.Hi)
	pathRows := slices.Clone(f.rows)
	for _, path := range p.Paths {
		sampled.Fill(pathRows, ahead, path)
		for i := range pathRows {
			pathRows[i] += rows
		}
	}
}
