package report

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Format is a kind of image file.
type Format string

// The formats that a figure can be written in.
const (
	PNG Format = ".png"
	SVG Format = ".svg"
)

// FormatOf returns the format that a file's extension names.
func FormatOf(path string) (Format, error) {
	format := Format(strings.ToLower(filepath.Ext(path)))
	if format != PNG && format != SVG {
		return "", fmt.Errorf("%s: the name of a plot must end in .png or .svg", path)
	}
	return format, nil
}

const (
	figureWidth  vg.Length = 860
	figureMargin vg.Length = 16
	headerHeight vg.Length = 44
	panelGap     vg.Length = 14
	dotsPerInch            = 132
)

// A Figure is rows of panels under a title and a shared legend.
type Figure struct {
	title string
	notes []string
	rows  []row
}

type row struct {
	height vg.Length
	panels []*panel
	// widths are the panels' relative widths; they may leave room at the right.
	widths []float64
}

// addRow adds panels side by side.
func (f *Figure) addRow(height vg.Length, widths []float64, panels ...*panel) {
	f.rows = append(f.rows, row{height, panels, widths})
}

// addGrid adds panels of equal size in rows of the given length.
func (f *Figure) addGrid(height vg.Length, columns int, panels ...*panel) {
	for chunk := range slices.Chunk(panels, columns) {
		f.addRow(height, slices.Repeat([]float64{1}, columns), chunk...)
	}
}

// Note adds a remark under the title.
func (f *Figure) Note(format string, args ...any) {
	f.notes = append(f.notes, fmt.Sprintf(format, args...))
}

// Write draws the figure.
func (f *Figure) Write(w io.Writer, format Format) error {
	height := 2*figureMargin + headerHeight - panelGap
	for _, r := range f.rows {
		height += r.height + panelGap
	}
	var canvas vg.CanvasWriterTo
	if format == SVG {
		canvas = vgsvg.New(figureWidth, height)
	} else {
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(figureWidth, height), vgimg.UseDPI(dotsPerInch))}
	}
	f.draw(draw.New(canvas))
	_, err := canvas.WriteTo(w)
	return err
}

func (f *Figure) draw(c draw.Canvas) {
	fill(c, paper, c.Path())
	c = draw.Crop(c, figureMargin, -figureMargin, figureMargin, -figureMargin)
	room := c.Size().X
	write(c, textStyle(14, ink), vg.Point{X: c.Min.X, Y: c.Max.Y - 7}, f.title, room-f.drawLegend(c)-panelGap)
	write(c, textStyle(9.5, faintInk), vg.Point{X: c.Min.X, Y: c.Max.Y - 25}, strings.Join(f.notes, "  ·  "), room)

	top := c.Max.Y - headerHeight
	for _, r := range f.rows {
		var total float64
		for _, w := range r.widths {
			total += w
		}
		unit := (room - panelGap*vg.Length(len(r.widths)-1)) / vg.Length(total)
		left := c.Min.X
		for i, p := range r.panels {
			right := left + unit*vg.Length(r.widths[i])
			p.draw(within(c, left, top-r.height, right, top))
			left = right + panelGap
		}
		top -= r.height + panelGap
	}
}

// drawLegend names each kind of mark once, at the top right, and returns the width that it took.
func (f *Figure) drawLegend(c draw.Canvas) vg.Length {
	const swatch, gap vg.Length = 16, 4
	style := textStyle(9.5, ink)
	x, y := c.Max.X, c.Max.Y-7
	for _, m := range slices.Backward(f.namedMarks()) {
		name := shorten(style, m.name(), figureWidth/6)
		x -= style.Width(name)
		write(c, style, vg.Point{X: x, Y: y}, name, figureWidth)
		x -= swatch + gap
		m.swatch(within(c, x, y-4, x+swatch, y+4))
		x -= 3 * gap
	}
	return c.Max.X - x
}

func (f *Figure) namedMarks() []mark {
	var named []mark
	for _, r := range f.rows {
		for _, p := range r.panels {
			for _, m := range p.marks {
				if m.name() != "" && !slices.ContainsFunc(named, func(seen mark) bool { return seen.name() == m.name() }) {
					named = append(named, m)
				}
			}
		}
	}
	return named
}

// within returns a rectangle of the canvas.
func within(c draw.Canvas, left, bottom, right, top vg.Length) draw.Canvas {
	c.Rectangle = vg.Rectangle{Min: vg.Point{X: left, Y: bottom}, Max: vg.Point{X: right, Y: top}}
	return c
}
