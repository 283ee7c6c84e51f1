package nssm

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A scaling takes the user's units to standard ones. Constant outputs are set aside: their noise would go to
// zero and take the cost to −∞.
type scaling struct {
	Centre []float64 `json:"centre"`
	// Scale is 0 for a constant output. For one with a trend it is the spread about the trend.
	Scale []float64 `json:"scale"`
	// Active lists the outputs that are not constant. The networks model these, in this order.
	Active      []int     `json:"active"`
	InputCentre []float64 `json:"input_centre"`
	InputScale  []float64 `json:"input_scale"`
}

func newScaling(data series, names *columns) (scaling, error) {
	x, u := data.views()
	var s scaling
	for k := range x.cols {
		values := presentIn(x, k)
		if len(values) == 0 {
			return s, fmt.Errorf("%s has no value at all", names.outputName(k))
		}
		centre, scale := spread(values)
		s.Centre, s.Scale = append(s.Centre, centre), append(s.Scale, scale)
		if scale > 0 {
			s.Active = append(s.Active, k)
		}
	}
	if len(s.Active) == 0 {
		return s, errors.New("every output is constant, so there is nothing to learn")
	}
	names.sortOutputs(s.Active)
	for k := range u.cols {
		centre, scale := spread(presentIn(u, k))
		if scale == 0 {
			scale = max(math.Abs(centre), 1)
		}
		s.InputCentre, s.InputScale = append(s.InputCentre, centre), append(s.InputScale, scale)
	}
	return s, nil
}

// presentIn returns the values of column k that are not missing.
func presentIn(a matrix, k int) []float64 {
	values := make([]float64, 0, a.rows)
	for t := range a.rows {
		if v := a.at(t, k); !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	return values
}

// spread returns the mean and standard deviation; the latter is 0 if the values differ by rounding alone.
func spread(values []float64) (centre, scale float64) {
	centre, scale = stat.PopMeanStdDev(values, nil)
	if !(scale > 1e-14*math.Abs(centre)) {
		return values[0], 0
	}
	return centre, scale
}

// farthest caps a value in standard units, so that no later square overflows.
const farthest = 1e12

func standardise(v, centre, scale float64) float64 {
	return min(max((v-centre)/scale, -farthest), farthest)
}

// outputs writes the active outputs of a row in standard units.
func (s *scaling) outputs(dst, row []float64) {
	for i, k := range s.Active {
		dst[i] = standardise(row[k], s.Centre[k], s.Scale[k])
	}
}

func (s *scaling) inputs(dst, row []float64) {
	for k, v := range row {
		dst[k] = standardise(v, s.InputCentre[k], s.InputScale[k])
	}
}

// standard returns outputs and inputs in standard units.
func (s *scaling) standard(x, u matrix) (xs, us matrix) {
	xs, us = newMatrix(x.rows, len(s.Active)), newMatrix(u.rows, u.cols)
	for t := range x.rows {
		s.outputs(xs.row(t), x.row(t))
	}
	for t := range u.rows {
		s.inputs(us.row(t), u.row(t))
	}
	return xs, us
}

// restore writes a row of active outputs in the user's units, with the constant outputs in their places.
func (s *scaling) restore(dst, row []float64) {
	copy(dst, s.Centre)
	for i, k := range s.Active {
		dst[k] += s.Scale[k] * row[i]
	}
}

// restoreSD is restore for standard deviations, given the variances.
func (s *scaling) restoreSD(dst, variances []float64) {
	for i, k := range s.Active {
		dst[k] = s.Scale[k] * math.Sqrt(max(variances[i], 0))
	}
}

// restoreShares turns shares of a negative log density in standard units into shares for the user's row.
// A constant output adds nothing while it keeps its value. When it moves, it counts as if its noise were
// a thousandth of that value, so that the change shows.
func (s *scaling) restoreShares(dst, shares, row []float64) (total float64) {
	clear(dst)
	for i, k := range s.Active {
		if !math.IsNaN(row[k]) {
			dst[k] = shares[i] + math.Log(s.Scale[k])
			total += dst[k]
		}
	}
	for k, v := range row {
		if s.Scale[k] == 0 && !math.IsNaN(v) {
			dst[k] = square(standardise(v, s.Centre[k], 1e-3*cmp.Or(math.Abs(s.Centre[k]), 1))) / 2
			total += dst[k]
		}
	}
	return total
}

func (s *scaling) check() error {
	var active []int
	for k, scale := range s.Scale {
		if scale > 0 {
			active = append(active, k)
		}
	}
	if len(active) == 0 || !slices.Equal(active, slices.Sorted(slices.Values(s.Active))) || len(s.Centre) != len(s.Scale) ||
		len(s.InputCentre) != len(s.InputScale) || slices.ContainsFunc(s.InputScale, func(v float64) bool { return !(v > 0) }) {
		return errors.New("the scaling of the channels is inconsistent")
	}
	return nil
}
