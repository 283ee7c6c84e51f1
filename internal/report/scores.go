package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
)

// A Curve is a named list of values.
type Curve struct {
	Name   string
	Values []float64
}

// heavyTailed returns an axis for the values. If a few huge ones would flatten
// the rest, it moves them all to a scale that is logarithmic beyond their usual range.
func heavyTailed(label string, values []float64) axis {
	const mostRanges = 10
	a := spanning(label, values)
	q := quantiles(values, 0.01, 0.3) // A fault may last for most of the rows.
	low, usual := q[0], max(2*(q[1]-q[0]), 2)
	if a.max-low <= mostRanges*usual {
		return a
	}
	return squeezed(label, values, low, usual)
}

// squeezed moves the values to a scale that is linear within a unit of the origin, and logarithmic beyond.
func squeezed(label string, values []float64, origin, unit float64) axis {
	highest := spanning("", values).max
	for i, v := range values {
		values[i] = math.Asinh((v - origin) / unit)
	}
	a := spanning(label+" (log scale)", values)
	factors := []float64{1, 3}
	if highest-origin > 1000*unit {
		factors = factors[:1]
	}
	add := func(v float64) {
		a.names = append(a.names, plot.Tick{Value: math.Asinh((v - origin) / unit), Label: strconv.FormatFloat(cmp.Or(v, 0), 'g', 5, 64)})
	}
	power := math.Pow(10, math.Floor(math.Log10(unit)))
	add(math.Ceil(origin/power) * power)
	for ; power <= highest-origin; power *= 10 {
		for _, factor := range factors {
			add(math.Round(origin/(factor*power)+1) * factor * power)
		}
	}
	slices.SortFunc(a.names, func(x, y plot.Tick) int { return cmp.Compare(x.Value, y.Value) })
	return a
}

// sharesPanel colours a row for each channel, or for those with the largest shares.
func (f *Figure) sharesPanel(k track, shares []Curve) *panel {
	shares = aboveMedians(shares)
	if len(shares) > mostChannels {
		f.Note("the %d of %d channels with the largest shares", mostChannels, len(shares))
		peaks := map[string]float64{}
		for _, s := range shares {
			peaks[s.Name] = spanning("", s.Values).max
		}
		byPeak := func(a, b Curve) int { return cmp.Compare(peaks[b.Name], peaks[a.Name]) }
		shares = slices.SortedStableFunc(slices.Values(shares), byPeak)[:mostChannels]
	}
	// Rows are pooled by their largest value, so that a brief fault stays visible.
	const mostCells = 1000
	pool := (len(k.x) + mostCells - 1) / mostCells
	grid := cells{width: k.step * float64(pool), height: 1}
	var names []string
	for i, s := range shares {
		values := k.along(s.Values)
		for from := 0; from < len(values); from += pool {
			to := min(from+pool, len(values))
			peak := math.Inf(-1)
			for _, v := range values[from:to] {
				if v > peak {
					peak = v
				}
			}
			grid.x, grid.y = append(grid.x, (k.x[from]+k.x[to-1])/2), append(grid.y, float64(i))
			grid.values = append(grid.values, peak)
		}
		names = append(names, s.Name)
	}
	grid.scale = &colourScale{heavyTailed("", grid.values), amountRamp}
	if low := max(0, quantiles(grid.values, 0.2)[0]); grid.scale.min < low && low < grid.scale.max {
		grid.scale.min = low // Ordinary shares stay pale, whatever lies below them.
	}
	p := k.panel("", listing(names))
	p.marks, p.colours = slices.Insert(p.marks, 0, mark(grid)), grid.scale
	return p
}

// aboveMedians takes each channel's median from its shares. A log density moves
// with the unit of measurement, so a channel in grams would outshine one in tonnes.
func aboveMedians(shares []Curve) []Curve {
	out := make([]Curve, len(shares))
	for i, s := range shares {
		values := slices.Clone(s.Values)
		for row, v := range values {
			if v == 0 {
				values[row] = math.NaN()
			}
		}
		median := quantiles(values, 0.5)[0]
		for row := range values {
			values[row] -= median
		}
		out[i] = Curve{s.Name, values}
	}
	return out
}

// listing returns an axis with a named place for each integer from 0, running downward.
func listing(names []string) axis {
	a := axis{min: -0.5, max: float64(len(names)) - 0.5, reversed: true}
	for i, name := range names {
		a.names = append(a.names, plot.Tick{Value: float64(i), Label: name})
	}
	return a
}
