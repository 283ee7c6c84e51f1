package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
)

// A Fan is one forecast of one channel, which follows the first Origin rows of a sequence.
type Fan struct {
	Sequence, Channel, Origin int
	Mean                      []float64
	Interval
}

// Backtest draws forecasts over what happened. The fans of a sequence and a channel are in order of their origins.
// Where they overlap, only some show their intervals.
func Backtest(title string, t Timeline, channels []Channel, fans []Fan) *Figure {
	const mostShown = 12
	f := &Figure{title: title}
	channels = f.firstChannels(channels, mostShown)
	t = t.first(f, mostShown/len(channels))
	columns, height := panelColumns(len(t.Sequences), len(channels)), vg.Length(170)
	if len(t.Sequences)*len(channels) == 1 {
		height = 290
	}
	var panels []*panel
	for i, s := range t.Sequences {
		for j, c := range channels {
			own := slices.DeleteFunc(slices.Clone(fans), func(fan Fan) bool { return fan.Sequence != i || fan.Channel != j })
			if len(own) > 0 {
				p := c.fans(t.only(i), own, figureWidth/vg.Length(columns))
				p.title = s.Name
				panels = append(panels, p)
			}
		}
	}
	f.addGrid(height, columns, panels...)
	return f
}

func (c Channel) fans(t Timeline, fans []Fan, width vg.Length) *panel {
	rows := t.Sequences[0].Rows
	judged := len(rows) - fans[0].Origin
	p := c.curves(t.around(len(rows), judged+max(judged/4, 20)).track(), width, false)
	observed := p.marks[1 : len(p.marks)-1] // between the rules and an empty mean
	p.marks = nil
	extent, covered := [][]float64{{p.y.min, p.y.max}}, 0
	var means []mark
	for _, fan := range fans {
		x := track{rows: rows[fan.Origin:][:len(fan.Mean)]}.along(t.Times)
		colour := faded(blue, 0.45)
		if extent = append(extent, fan.Mean); fan.Origin >= covered {
			p.add(band{paint{fmt.Sprintf("%.4g%% interval", 100*fan.Level), faded(blue, 0.2)}, x, fan.Lo, fan.Hi})
			extent, covered, colour = append(extent, fan.Lo, fan.Hi), fan.Origin+len(x), blue
		}
		means = append(means, line{paint{"forecast", colour}, x, fan.Mean, 1.2}, dots{paint{"first step", vermilion}, x[:1], fan.Mean[:1], 2})
	}
	p.add(slices.Concat(observed, means)...)
	p.y = spanning(c.Name, extent...)
	return p
}

// ByLead adds the errors of some methods at each lead from 1, and the share of values within intervals of a level.
func (f *Figure) ByLead(measure string, errors []Curve, coverage []float64, level float64) {
	leads := make([]float64, len(coverage))
	for i := range leads {
		leads[i] = float64(i + 1)
	}
	x := spanning("steps ahead", leads).padded()
	x.whole = true
	curve := func(look paint, values []float64) []mark {
		return []mark{line{look, leads, values, 1.3}, dots{paint{"", look.colour}, leads, values, 1.8}}
	}
	left, extent := &panel{title: measure, x: x, inset: 48}, [][]float64{{0}}
	for i, e := range errors {
		if slices.ContainsFunc(e.Values, finite) {
			left.add(curve(paint{e.Name, hues[2*i%len(hues)]}, e.Values)...)
			extent = append(extent, e.Values)
		}
	}
	left.y = spanning("", extent...).padded()
	right := &panel{title: "coverage", x: x, y: spanning("", coverage, []float64{math.Max(level-0.2, 0), 1}).padded(), inset: 48}
	right.add(line{paint{"", ruleGrey}, []float64{x.min, x.max}, []float64{level, level}, 1.2})
	right.add(curve(paint{"", blue}, coverage)...)
	f.addGrid(180, 2, left, right)
}
