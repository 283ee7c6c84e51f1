package report

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A panel is a pair of axes and the marks on them.
type panel struct {
	title string
	x, y  axis
	marks []mark
	// shape, if positive, is the fixed ratio of the data area's height to its width.
	shape float64
	// colours, if not nil, is explained by a bar at the right.
	colours *colourScale
	// inset and outset are the least room left and right of the data area, which lines up stacked panels.
	inset, outset vg.Length
}

// A mark is something drawn in a panel.
type mark interface {
	plot.Plotter
	// name is the mark's entry in the legend; empty for none.
	name() string
	// swatch draws the sample beside that entry.
	swatch(draw.Canvas)
}

const (
	panelTitleHeight vg.Length = 16
	colourBarWidth   vg.Length = 50
)

func (p *panel) add(marks ...mark) { p.marks = append(p.marks, marks...) }

func (p *panel) draw(c draw.Canvas) {
	if p.title != "" {
		c.Max.Y -= panelTitleHeight
	}
	right := p.outset
	if p.colours != nil {
		right = max(right, colourBarWidth)
	}
	c.Max.X -= right

	chart := p.chart(c.Size())
	area := chart.DataCanvas(c)
	c.Min.X += max(0, p.inset-(area.Min.X-c.Min.X))
	if p.shape > 0 {
		size := chart.DataCanvas(c).Size()
		c.Min.Y += max(0, size.Y-size.X*vg.Length(p.shape))
		c.Max.X -= max(0, size.X-size.Y/vg.Length(p.shape))
		chart = p.chart(c.Size())
	}
	chart.Draw(c)

	area = chart.DataCanvas(c)
	if p.title != "" {
		write(c, textStyle(10.5, ink), vg.Point{X: area.Min.X, Y: c.Max.Y + panelTitleHeight/2}, p.title, area.Size().X+right)
	}
	if p.colours != nil {
		p.colours.drawBar(within(c, area.Max.X+8, area.Min.Y, area.Max.X+16, area.Max.Y))
	}
}

func (p *panel) chart(size vg.Point) *plot.Plot {
	chart := plot.New()
	chart.BackgroundColor = nil
	tickWidth := vg.Length(70)
	switch {
	case p.x.names != nil:
		tickWidth = 170
	case p.x.dates:
		tickWidth = 90
	}
	p.x.apply(&chart.X, size.X, int(size.X/tickWidth))
	p.y.apply(&chart.Y, size.Y, int(size.Y/36))
	if p.colours == nil {
		chart.Add(&plotter.Grid{Horizontal: stroke(gridGrey, 0.6)})
	}
	for _, m := range p.marks {
		chart.Add(m)
	}
	return chart
}
