package report

import (
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/plot/vg"
)

var hues = []color.NRGBA{blue, vermilion, green, purple, orange}

// Training draws the cost at each iteration, in a panel for each fit.
func Training(title, costLabel string, fits []Curve) *Figure {
	f := &Figure{title: title}
	if len(fits) > mostChannels {
		f.Note("the last %d of %d fits", mostChannels, len(fits))
		fits = fits[len(fits)-mostChannels:]
	}
	var panels []*panel
	for _, fit := range fits {
		panels = append(panels, fit.descent(fit.Name, costLabel, 0))
	}
	if len(fits) == 1 {
		// The first steps dwarf the rest, which is what shows whether the fit has settled.
		if n := len(fits[0].Values); n >= 20 {
			panels = append(panels, fits[0].descent("After the first fifth", costLabel, n/5))
		}
	}
	columns := max(1, min(len(panels), 2), gridColumns(len(panels)))
	f.addGrid(vg.Length(max(140, 520/max(columns, 2))), columns, panels...)
	return f
}

func (c Curve) descent(title, costLabel string, from int) *panel {
	costs := c.Values[from:]
	iterations := make([]float64, len(costs))
	for i := range iterations {
		iterations[i] = float64(from + i + 1)
	}
	p := &panel{title: title, x: spanning("iteration", iterations), y: spanning(costLabel, costs).padded(), inset: 48}
	p.x.whole = true
	p.add(line{paint{"", blue}, iterations, costs, 1.5})
	return p
}

// Compare adds a row of bar charts to the figure, one for each measure, with a bar for each model.
// The first model is the one in question.
func (f *Figure) Compare(models []string, measures []Curve) {
	var panels []*panel
	for _, m := range measures {
		p := &panel{x: spanning(m.Name, m.Values, []float64{0}), y: listing(models)}
		p.x.max += 0.3 * (p.x.max - p.x.min)
		for i, v := range m.Values {
			colour := ruleGrey
			if i == 0 {
				colour = blue
			}
			if !math.IsNaN(v) {
				p.add(bar{paint{"", colour}, float64(i), v, strconv.FormatFloat(v, 'g', 3, 64)})
			}
		}
		panels = append(panels, p)
	}
	f.addGrid(40+22*vg.Length(len(models)), len(panels), panels...)
}
