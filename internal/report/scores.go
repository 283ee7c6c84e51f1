package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// A Curve is a named list of values.
type Curve struct {
	Name   string
	Values []float64
}

// Scores draws each score over time, and under them the part that each channel has in the first.
// A share of exactly zero stands for a missing value.
func Scores(title string, t Timeline, scores, shares []Curve) *Figure {
	f := &Figure{title: title}
	k := t.track()
	var panels []*panel
	for i, s := range scores {
		values := k.along(s.Values)
		p := k.panel(s.Name, heavyTailed("−log density", values).padded())
		p.add(line{paint{"", hues[i%len(hues)]}, k.x, values, 1})
		f.addGrid(170, 1, p)
		panels = append(panels, p)
	}
	if len(shares) > 1 {
		p := f.sharesPanel(k, shares)
		p.title = "Each channel's share of the " + scores[0].Name + ", above its median"
		f.addGrid(max(110, 50+12*vg.Length(len(p.y.names))), 1, p)
		panels = append(panels, p)
	}
	for _, p := range panels {
		p.inset, p.outset = 72, colourBarWidth
	}
	return f
}

// heavyTailed returns an axis for the values. If a few huge ones would flatten
// the rest, it moves them all to a scale that is logarithmic beyond their usual size.
func heavyTailed(label string, values []float64) axis {
	a := spanning(label, values)
	q := quantiles(values, 0.01, 0.1) // A fault may last for most of the rows.
	usual := max(math.Abs(q[0]), math.Abs(q[1]), 1)
	if a.max <= 50*usual {
		return a
	}
	squeeze := func(v float64) float64 { return math.Asinh(v / usual) }
	for i, v := range values {
		values[i] = squeeze(v)
	}
	ticks := []plot.Tick{{Value: 0, Label: "0"}}
	for v := math.Pow(10, math.Floor(math.Log10(usual))); v <= a.max; v *= 10 {
		ticks = append(ticks, plot.Tick{Value: squeeze(v), Label: strconv.FormatFloat(v, 'g', 5, 64)})
	}
	a = spanning(label+" (log scale)", values)
	a.names = ticks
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
