package series

import (
	"math"
	"slices"
)

// A Cell is one output at one row.
type Cell struct{ Row, Output int }

// Spikes finds the values that stand out alone, such as one typed ten times too large. It needs no model.
//
// A value's height is its distance outside the range of the two values on each side. A spike is higher than most steps are
// long, and far higher than all but a few other heights, so that peaks which recur, as a season's or a shower's do, are none.
func (s Series) Spikes() (cells []Cell) {
	const (
		reach, leastValues = 2, 8
		oneIn              = 50 // values at most may be a spike
		overHeights        = 4
		overSteps          = 6
		mostSteps          = 0.9
	)
	for _, span := range s.Spans() {
		for k := range s.X.Cols {
			var rows []int
			var values, steps, heights []float64
			for t := span.From; t < span.To; t++ {
				if v := s.X.At(t, k); !math.IsNaN(v) {
					rows, values = append(rows, t), append(values, v)
				}
			}
			if len(values) < leastValues {
				continue
			}
			for i, v := range values {
				low, high := math.Inf(1), math.Inf(-1)
				for j := max(i-reach, 0); j <= min(i+reach, len(values)-1); j++ {
					if j != i {
						low, high = min(low, values[j]), max(high, values[j])
					}
				}
				if heights = append(heights, max(low-v, v-high, 0)); i > 0 {
					steps = append(steps, math.Abs(v-values[i-1]))
				}
			}
			slices.Sort(steps)
			usualStep := steps[min(int(mostSteps*float64(len(steps))), len(steps)-3)] // a spike itself makes two long steps
			usualHeight := slices.Sorted(slices.Values(heights))[len(heights)-1-max(len(heights)/oneIn, 1)]
			for i, height := range heights {
				if usualStep > 0 && height > overSteps*usualStep && height > overHeights*usualHeight {
					cells = append(cells, Cell{rows[i], k})
				}
			}
		}
	}
	return cells
}

// Without returns the series with some cells missing.
func (s Series) Without(cells []Cell) Series {
	if len(cells) > 0 {
		s.X = s.X.Clone()
	}
	for _, c := range cells {
		s.X.Row(c.Row)[c.Output] = math.NaN()
	}
	return s
}
