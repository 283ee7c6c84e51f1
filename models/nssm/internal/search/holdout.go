package search

import (
	"slices"

	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// A holdout says, for each sequence, how many of its first steps are trained on while the fits are chosen.
type holdout []int

// newHoldout holds out whole sequences if there are enough that are alike, and else the end of each.
// Sequences with dates may overlap in time, so that one would give away another's future.
func newHoldout(data series.Series, byTime bool) holdout {
	h, n := holdout(slices.Clone(data.Lengths)), len(data.Lengths)
	if !byTime && n >= oneHeldIn && slices.Max(data.Lengths) <= 2*data.X.Rows/oneHeldIn {
		held := n / oneHeldIn
		for i := range held {
			h[mixture.SpreadOut(i, held, n)] = 0
		}
		return h
	}
	oneIn := min(max(tabular.CountPresent(data.X.Data)/enoughHeld, oneHeldIn), 2*oneHeldIn)
	for i, rows := range data.Spans() {
		observed := data.Part(rows).ObservedSteps()
		for held := (observed + oneIn - 2) / oneIn; held > 0; h[i]-- {
			if tabular.AnyPresent(data.X.Row(rows.From + h[i] - 1)) {
				held--
			}
		}
	}
	return h
}

// training returns the steps that are not held out.
func (h holdout) training(data series.Series) series.Series {
	var parts []series.Span
	for i, rows := range data.Spans() {
		if h[i] > 0 {
			parts = append(parts, series.Span{From: rows.From, To: rows.From + h[i]})
		}
	}
	return data.Take(parts)
}

// heldOut returns the other rows of each sequence.
func (h holdout) heldOut(data series.Series) []series.Span {
	spans := data.Spans()
	for i := range spans {
		spans[i].From += h[i]
	}
	return spans
}

// withoutLeadingGaps drops the steps before each sequence's first value, which teach nothing, and any sequence that has none.
// It also returns the rows that are left.
func withoutLeadingGaps(data series.Series) (_ series.Series, kept []int) {
	spans := data.Spans()
	for i := range spans {
		for rows := &spans[i]; rows.From < rows.To && !tabular.AnyPresent(data.X.Row(rows.From)); {
			rows.From++
		}
		for t := spans[i].From; t < spans[i].To; t++ {
			kept = append(kept, t)
		}
	}
	return data.Take(slices.DeleteFunc(spans, func(rows series.Span) bool { return rows.Len() == 0 })), kept
}

// differ reports whether the sequences have levels or scales of their own: in most outputs, a typical sequence spans only a small
// part of the range of all, or the widest spans many times the narrowest. What the inputs explain of that does not count.
func differ(data series.Series) (bool, error) {
	votes := 0
	for k := range data.X.Cols {
		rest, err := data.Unexplained(k)
		if err != nil {
			return false, err
		}
		var spreads []float64
		for _, rows := range data.Spans() {
			if values := series.Present(rest.Span(rows.From, rows.To), 0); len(values) >= leastSteps {
				if _, sd := tabular.Spread(values); sd > 0 {
					spreads = append(spreads, sd)
				}
			}
		}
		if slices.Sort(spreads); len(spreads) > 1 {
			_, all := tabular.Spread(series.Present(rest, 0))
			tenth := len(spreads) / 10
			if series.Median(spreads) < ownLevel*all || spreads[len(spreads)-1-tenth] > ownScale*spreads[tenth] {
				votes++
			}
		}
	}
	return 2*votes > data.X.Cols, nil
}
