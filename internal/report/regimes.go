package report

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Segmentation gives each row a regime.
type Segmentation struct {
	// Path has each row's index among the Probabilities, which are named after the regimes.
	Path          []int
	Probabilities []Curve
}

var regimeHues = []color.NRGBA{blue, orange, green, purple, vermilion, {86, 180, 233, 255}, {190, 180, 30, 255}, {70, 70, 70, 255}}

// regimeColour goes on past the palette with darker and lighter shades of it.
func regimeColour(i int) color.NRGBA {
	c := regimeHues[i%len(regimeHues)]
	towards := []float64{-1, 0, 255}[i/len(regimeHues)%3]
	if towards < 0 {
		return c
	}
	mix := func(v uint8) uint8 { return uint8(0.55*float64(v) + 0.45*towards) }
	return color.NRGBA{mix(c.R), mix(c.G), mix(c.B), 255}
}

// Regimes colours each channel by the likeliest path, over the probabilities of the regimes, which are stacked.
// A few sequences have times of their own, and more lie end to end.
func Regimes(title string, t Timeline, channels []Channel, s Segmentation) *Figure {
	const mostShown = 6
	f := &Figure{title: title}
	t = t.leading(f, 5*legibleRows)
	add := func(title string, stack []row) {
		stack[0].panels[0].title = title
		for _, r := range stack {
			f.addGrid(r.height, 1, r.panels...)
		}
	}
	if n := len(t.Sequences); n > 1 && n <= mostStacks {
		channels = f.firstChannels(channels, mostShown/((n+1)/2))
		f.addStacks(t, func(k track) []row { return s.stack(k, channels, 130) })
		return f
	}
	channels = f.firstChannels(channels, mostShown)
	add("", s.stack(t.track(), channels, vg.Length(max(90, 20+190/len(channels)))))
	if len(t.Sequences) == 1 && len(t.Sequences[0].Rows) > 5*legibleRows {
		add("the last 600 rows", s.stack(t.around(len(t.Times), legibleRows).track(), channels[:1], 130))
	}
	return f
}

// stack returns the panels of a track, from the top.
func (s Segmentation) stack(k track, channels []Channel, height vg.Length) (rows []row) {
	const mostInLegend = 12
	for _, c := range channels {
		observed := k.along(c.Observed)
		p := k.panel("", spanning(c.Name, observed).padded())
		p.x.label, p.inset = "", 60
		for i := range s.Probabilities {
			p.add(line{paint{"", regimeColour(i)}, k.x, s.within(k, observed, i), 1.1})
		}
		rows = append(rows, row{height: height, panels: []*panel{p}})
	}
	p, below := k.panel("", axis{label: "probability", max: 1}), make([]float64, len(k.x))
	p.inset = 60
	for i, regime := range s.Probabilities {
		above := k.along(regime.Values)
		for place := range above {
			above[place] += below[place]
		}
		name := regime.Name
		if i >= mostInLegend {
			name = ""
		}
		p.add(steps{paint{name, regimeColour(i)}, k.x, below, above, k.step})
		below = above
	}
	return append(rows, row{height: 120, panels: []*panel{p}})
}

// within keeps the values of one regime, and the value before each of its stays, so that the curves join.
func (s Segmentation) within(k track, values []float64, regime int) []float64 {
	kept := slices.Repeat([]float64{math.NaN()}, len(values))
	for place, row := range k.rows {
		if row >= 0 && s.Path[row] == regime {
			copy(kept[max(place-1, 0):place+1], values[max(place-1, 0):])
		}
	}
	return kept
}

// steps fills the space between two series, level over the width of each step. Where several steps fall on one grain
// it shows their mean, so that stacked ones never overlap.
type steps struct {
	paint
	x, lo, hi []float64
	width     float64
}

func (s steps) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	var lower, upper []vg.Point
	for from, to := 0, 0; from < len(s.x); from = to {
		left := toX(s.x[from] - s.width/2)
		var lo, hi float64
		for ; to < len(s.x) && finite(s.hi[to]) && (to == from || toX(s.x[to])-left < grain); to++ {
			lo, hi = lo+s.lo[to], hi+s.hi[to]
		}
		if n := float64(to - from); n > 0 {
			right := toX(s.x[to-1] + s.width/2)
			lower = append(lower, vg.Point{X: left, Y: toY(lo / n)}, vg.Point{X: right, Y: toY(lo / n)})
			upper = append(upper, vg.Point{X: left, Y: toY(hi / n)}, vg.Point{X: right, Y: toY(hi / n)})
		}
		if to == from || to == len(s.x) {
			slices.Reverse(upper)
			c.FillPolygon(s.colour, append(lower, upper...))
			lower, upper, to = nil, nil, max(to, from+1)
		}
	}
}
