// Package series holds time series as matrices: users' sequences checked and joined, and their standard units.
package series

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/regression"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// A Series is sequences of equally spaced steps, laid end to end.
type Series struct {
	X       dense.Matrix // steps × outputs; NaN is a missing value
	U       dense.Matrix // steps × inputs
	Lengths []int
}

// A Span is the rows From ≤ t < To.
type Span struct{ From, To int }

// Len is the number of rows.
func (s Span) Len() int { return s.To - s.From }

// Spans returns the rows of each sequence.
func (s Series) Spans() []Span {
	all, from := make([]Span, len(s.Lengths)), 0
	for i, length := range s.Lengths {
		all[i] = Span{from, from + length}
		from += length
	}
	return all
}

// Part returns a view of some rows, as one sequence.
func (s Series) Part(rows Span) Series {
	return Series{s.X.Span(rows.From, rows.To), s.U.Span(rows.From, rows.To), []int{rows.Len()}}
}

// Take returns a series whose sequences are copies of the given rows.
func (s Series) Take(parts []Span) Series {
	steps, lengths := 0, make([]int, len(parts))
	for i, rows := range parts {
		lengths[i] = rows.Len()
		steps += rows.Len()
	}
	taken := Series{dense.New(steps, s.X.Cols), dense.New(steps, s.U.Cols), lengths}
	for i, rows := range taken.Spans() {
		to, from := taken.Part(rows), s.Part(parts[i])
		to.X.CopyFrom(from.X)
		to.U.CopyFrom(from.U)
	}
	return taken
}

// Reordered permutes the sequences.
func (s Series) Reordered(order []int) Series {
	if slices.IsSorted(order) {
		return s
	}
	all, parts := s.Spans(), make([]Span, len(order))
	for i, j := range order {
		parts[i] = all[j]
	}
	return s.Take(parts)
}

// Ends returns the end of each sequence, back to where it has so many steps with a value.
func (s Series) Ends(observed int) Series {
	parts := s.Spans()
	for i, rows := range parts {
		from := rows.To
		for seen := 0; from > rows.From && seen < observed; from-- {
			if tabular.AnyPresent(s.X.Row(from - 1)) {
				seen++
			}
		}
		parts[i].From = from
	}
	return s.Take(parts)
}

// TypicalLength is the length of the sequence that holds the median step.
func (s Series) TypicalLength() int {
	seen := 0
	for _, length := range slices.Sorted(slices.Values(s.Lengths)) {
		if seen += length; 2*seen >= s.X.Rows {
			return length
		}
	}
	return 0
}

// ObservedSteps counts the steps that have a value and a neighbour.
func (s Series) ObservedSteps() (steps int) {
	for _, rows := range s.Spans() {
		for t := rows.From; t < rows.To && rows.Len() > 1; t++ {
			if tabular.AnyPresent(s.X.Row(t)) {
				steps++
			}
		}
	}
	return steps
}

// Interpolated returns the outputs with each gap bridged by a straight line, and the nearest value held at a
// sequence's ends. A channel that a sequence lacks altogether is 0 there.
func (s Series) Interpolated() dense.Matrix {
	x := s.X.Clone()
	for _, rows := range s.Spans() {
		for k := range x.Cols {
			last, before := rows.From-1, 0.0
			for t := rows.From; t < rows.To; t++ {
				v := x.At(t, k)
				if math.IsNaN(v) {
					continue
				}
				if last < rows.From {
					before = v
				}
				for gap := last + 1; gap < t; gap++ {
					x.Row(gap)[k] = before + (v-before)*float64(gap-last)/float64(t-last)
				}
				last, before = t, v
			}
			for gap := last + 1; gap < rows.To; gap++ {
				x.Row(gap)[k] = before
			}
		}
	}
	return x
}

// Window appends the rows of a that are first…last times spacing from t, repeating the span's end rows beyond it.
func (s Span) Window(dst []float64, a dense.Matrix, t, first, last, spacing int) []float64 {
	for tap := first; tap <= last; tap++ {
		dst = append(dst, a.Row(min(max(t+tap*spacing, s.From), s.To-1))...)
	}
	return dst
}

// Present returns the values of column k that are not missing.
func Present(a dense.Matrix, k int) []float64 {
	values := make([]float64, 0, a.Rows)
	for t := range a.Rows {
		if v := a.At(t, k); !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	return values
}

// Naive forecasts column k so many steps past its end, by the last value at the same place in a period. If there is
// none it takes the last value of all, as a period of 1 does, and NaN if there is none at all.
func Naive(past dense.Matrix, k, lead, period int) float64 {
	for t := past.Rows - 1 + lead - (lead+period-1)/period*period; t >= 0; t -= period {
		if v := past.At(t, k); !math.IsNaN(v) {
			return v
		}
	}
	if period > 1 {
		return Naive(past, k, lead, 1)
	}
	return math.NaN()
}

// Unexplained returns output k less its regression on the inputs, as one column.
func (s Series) Unexplained(k int) (dense.Matrix, error) {
	x, u := s.X, s.U
	rest := x.Block(0, k, x.Rows, 1).Clone()
	if u.Cols == 0 {
		return rest, nil
	}
	r := regression.New(u.Cols, 1)
	for t, v := range rest.Data {
		if !math.IsNaN(v) {
			features, target := r.Next()
			copy(features, u.Row(t))
			target[0] = v
		}
	}
	weights, _, err := r.Solve(regression.Uniform(1))
	if err != nil {
		return rest, err
	}
	for t := range rest.Data {
		rest.Data[t] -= dense.Dot(weights.Data, u.Row(t))
	}
	return rest, nil
}
