package structural

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/series"
)

// Quantities lists the inputs whose effects can be seen to bend: those with more than two values, if there are rows enough.
func Quantities(data series.Series, policy *Policy) (inputs []int) {
	for k := range data.U.Cols {
		if values := slices.Sorted(slices.Values(series.Present(data.U, k))); len(slices.Compact(values)) > 2 {
			inputs = append(inputs, k)
		}
	}
	if data.ObservedSteps() < policy.RowsPerBend*len(inputs) {
		return nil
	}
	return inputs
}

// withSizes appends the absolute values of some columns.
func withSizes(u dense.Matrix, columns []int) dense.Matrix {
	wide := dense.New(u.Rows, u.Cols+len(columns))
	for t := range u.Rows {
		copy(wide.Row(t), u.Row(t))
		for i, k := range columns {
			wide.Row(t)[u.Cols+i] = math.Abs(u.At(t, k))
		}
	}
	return wide
}
