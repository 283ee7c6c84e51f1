package report

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// An axis is a labelled range of values.
type axis struct {
	label    string
	min, max float64
	dates    bool // values are Unix seconds
	whole    bool // ticks stand only at integers
	reversed bool
	// names, if not nil, label their places instead of numbers.
	names []plot.Tick
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// spanning returns an axis that just holds the finite values.
func spanning(label string, values ...[]float64) axis {
	a := axis{label: label, min: math.Inf(1), max: math.Inf(-1)}
	for _, list := range values {
		for _, v := range list {
			if finite(v) {
				a.min, a.max = min(a.min, v), max(a.max, v)
			}
		}
	}
	if a.min > a.max {
		a.min, a.max = 0, 1
	}
	if size := max(math.Abs(a.min), math.Abs(a.max)); a.max-a.min <= 1e-12*size {
		half := max(0.5, 1e-6*size)
		a.min, a.max = a.min-half, a.max+half
	}
	return a
}

// padded leaves some air at both ends.
func (a axis) padded() axis {
	air := 0.05 * (a.max - a.min)
	a.min, a.max = a.min-air, a.max+air
	return a
}

// quantiles returns those of the finite values, or zeros if there are none.
func quantiles(values []float64, shares ...float64) []float64 {
	sorted := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !finite(v) })
	slices.Sort(sorted)
	out := make([]float64, len(shares))
	for i, share := range shares {
		if len(sorted) > 0 {
			out[i] = sorted[int(math.Round(share*float64(len(sorted)-1)))]
		}
	}
	return out
}

// Normalize implements plot.Normalizer.
func (a axis) Normalize(lo, hi, v float64) float64 {
	if a.reversed {
		lo, hi = hi, lo
	}
	return (v - lo) / (hi - lo)
}

// apply sets up one of a plot's axes, with at most about the given number of ticks.
func (a axis) apply(to *plot.Axis, length vg.Length, ticks int) {
	to.Min, to.Max, to.Scale, to.Padding = a.min, a.max, a, 0
	to.LineStyle = stroke(ruleGrey, 0.6)
	to.Label.TextStyle.Font, to.Label.TextStyle.Color = textStyle(9.5, ink).Font, ink
	to.Label.Text, to.Label.Padding = shorten(to.Label.TextStyle, a.label, length), 3
	to.Tick.Label.Font, to.Tick.Label.Color = textStyle(8.5, faintInk).Font, faintInk
	to.Tick.LineStyle, to.Tick.Length = to.LineStyle, 3
	marks := a.ticks(max(ticks, 2))
	for i := range marks {
		marks[i].Label = shorten(to.Tick.Label, marks[i].Label, 90)
	}
	if a.dates && len(marks) > 2 {
		marks = spread(marks, (a.max-a.min)*float64(60/length))
	}
	to.Tick.Marker = plot.ConstantTicks(marks)
}

// ticks returns about the given number of ticks, and two if it can: one alone gives no scale.
func (a axis) ticks(count int) []plot.Tick {
	if a.names != nil {
		outside := func(t plot.Tick) bool { return t.Value < a.min || t.Value > a.max }
		return spread(slices.DeleteFunc(slices.Clone(a.names), outside), (a.max-a.min)/float64(3*count))
	}
	ticks := a.roundTicks(count)
	for more := count + 1; len(ticks) < 2 && more <= 4*count; more++ {
		ticks = a.roundTicks(more)
	}
	return ticks
}

func (a axis) roundTicks(most int) []plot.Tick {
	if a.dates {
		return dateTicks(a.min, a.max, most)
	}
	step := roundStep((a.max - a.min) / float64(most))
	if a.whole {
		step = max(step, 1)
	}
	return numberTicks(a.min, a.max, step)
}

// spread keeps ticks that are at least a distance apart.
func spread(ticks []plot.Tick, distance float64) []plot.Tick {
	var kept []plot.Tick
	for _, t := range ticks {
		if len(kept) == 0 || t.Value-kept[len(kept)-1].Value >= distance {
			kept = append(kept, t)
		}
	}
	return kept
}

// roundStep returns 1, 2 or 5 times a power of ten, near the step and seldom below it.
func roundStep(step float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(step)))
	for _, factor := range []float64{1, 2, 5} {
		if 1.4*factor*power >= step {
			return factor * power
		}
	}
	return 10 * power
}

func numberTicks(lo, hi, step float64) []plot.Tick {
	var ticks []plot.Tick
	size := max(math.Abs(lo), math.Abs(hi))
	place := int(math.Floor(math.Log10(step) + 1e-9))
	for k := math.Ceil(lo / step); k*step <= hi && len(ticks) < 100; k++ {
		v := k * step
		label := strconv.FormatFloat(v, 'f', max(0, -place), 64)
		switch {
		case k == 0:
			label = "0"
		case size >= 1e7 || size < 1e-3:
			label = strconv.FormatFloat(v, 'g', int(math.Floor(math.Log10(size)))-place+1, 64)
		}
		ticks = append(ticks, plot.Tick{Value: v, Label: label})
	}
	return ticks
}
