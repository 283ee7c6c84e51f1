package series

import (
	"math"
	"slices"
)

// Far finds the values that a gap parts from nearly all the others of their output. For a lone value the gap must be so
// many times the range of those, and for one that repeats, as a missing-value code does, another number of times.
// Values that follow each other and vary are an episode, and never far.
func (s Series) Far(lone, repeated float64) (cells []Cell) {
	for k := range s.X.Cols {
		values := Present(s.X, k)
		slices.Sort(values)
		low, high := bulk(values, lone)
		lowest, highest := bulk(values, repeated)
		for _, rows := range s.Spans() {
			apart := func(t int) bool { return t >= rows.From && t < rows.To && (s.X.At(t, k) < low || s.X.At(t, k) > high) }
			for t := rows.From; t < rows.To; t++ {
				v := s.X.At(t, k)
				excuses := func(next int) bool { return apart(next) && (s.X.At(next, k) != v || lowest <= v && v <= highest) }
				if apart(t) && !excuses(t-1) && !excuses(t+1) {
					cells = append(cells, Cell{t, k})
				}
			}
		}
	}
	return cells
}

// bulk widens the range of the middle of some sorted values up to the first wide gap on each side.
func bulk(values []float64, ranges float64) (low, high float64) {
	const leastValues, oneIn = 20, 25 // one in so many may be far, on each side
	if len(values) < leastValues {
		return math.Inf(-1), math.Inf(1)
	}
	from := (len(values) + oneIn - 1) / oneIn
	for to := len(values) - 1 - from; ; {
		below, above := math.Inf(1), math.Inf(1)
		if from > 0 {
			below = values[from] - values[from-1]
		}
		if to < len(values)-1 {
			above = values[to+1] - values[to]
		}
		switch width := values[to] - values[from]; {
		case math.IsInf(min(below, above), 1), width > 0 && min(below, above) > ranges*width:
			return values[from], values[to]
		case below < above:
			from--
		default:
			to++
		}
	}
}
