package search

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// longRun estimates the distribution of rows of outputs. It has full covariances, because a lasting fault
// often shows only in how the channels move together. More components are taken while they make both the
// first and the last quarter of the rows likelier when fitted to the others.
func longRun(data series.Series) (mixture.Mixture, error) {
	rows, err := completed(data)
	if err != nil {
		return nil, err
	}
	floor := slices.Repeat([]float64{varianceFloor}, rows.Cols)
	if rows.Rows < 2*rows.Cols {
		kernel.Fill(floor, scarceVarianceFloor)
	}
	quarter := rows.Rows / 4
	heldOut := func(n int) [2]float64 {
		return [2]float64{
			mixture.NewDensity(mixture.Fit(rows.Span(quarter, rows.Rows), n, floor)).MeanCost(rows.Span(0, quarter)),
			mixture.NewDensity(mixture.Fit(rows.Span(0, rows.Rows-quarter), n, floor)).MeanCost(rows.Span(rows.Rows-quarter, rows.Rows)),
		}
	}
	best, most := 1, min(mostComponents, rows.Rows/(componentRowsPerOutput*rows.Cols+componentRows))
	if most > 1 {
		lowest := heldOut(1)
		for n := 2; n <= most; n *= 2 {
			if cost := heldOut(n); cost[0] < lowest[0]-componentGain && cost[1] < lowest[1]-componentGain {
				best, lowest = n, cost
			}
		}
	}
	return mixture.Fit(rows, best, floor), nil
}

// completed returns a sample of the rows that have any value, with their missing cells drawn given the others.
// Interpolation would blur how the channels move together.
func completed(data series.Series) (dense.Matrix, error) {
	x, filled := data.X, data.Interpolated()
	var steps []int
	for t := range x.Rows {
		if tabular.AnyPresent(x.Row(t)) {
			steps = append(steps, t)
		}
	}
	n := min(len(steps), max(longRunRows, longRunRowsPerOutput*x.Cols))
	rows, missing := dense.New(n, x.Cols), make([][]int, n)
	for i := range n {
		t := steps[mixture.SpreadOut(i, n, len(steps))]
		copy(rows.Row(i), filled.Row(t))
		for k, v := range x.Row(t) {
			if math.IsNaN(v) {
				missing[i] = append(missing[i], k)
			}
		}
	}
	return rows, mixture.Impute(rows, missing)
}
