package report

import (
	"image/color"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// grain is the least width worth drawing: a little more than a pixel.
const grain vg.Length = 0.75

// paint is a mark's colour and its name in the legend.
type paint struct {
	label  string
	colour color.NRGBA
}

func (p paint) name() string { return p.label }

func (p paint) swatch(c draw.Canvas) { fill(c, p.colour, c.Path()) }

// A column is the extent of the values that fall on one grain of the x axis.
type column struct{ x, lo, hi vg.Length }

// stretches yields the unbroken runs of a series whose x rises, thinned to columns.
// A break that is narrower than a grain could not be seen, and is closed.
func stretches(c draw.Canvas, p *plot.Plot, x, lo, hi []float64) iter.Seq[[]column] {
	toX, toY := p.Transforms(&c)
	// Values far off the axis are drawn just off it, where float32 rasterisers can cope.
	height := c.Size().Y
	level := func(v float64) vg.Length { return min(max(toY(v), c.Min.Y-10*height), c.Max.Y+10*height) }
	return func(yield func([]column) bool) {
		var run []column
		broken := false
		for i := range lo {
			if !finite(x[i]) || !finite(lo[i]) || !finite(hi[i]) {
				broken = true
				continue
			}
			next := column{toX(x[i]), level(lo[i]), level(hi[i])}
			last := len(run) - 1
			switch {
			case last >= 0 && next.x-run[last].x < grain:
				run[last].lo, run[last].hi = min(run[last].lo, next.lo), max(run[last].hi, next.hi)
			case last >= 0 && broken && next.x-run[last].x > 2*grain:
				if !yield(run) {
					return
				}
				run = []column{next}
			default:
				run = append(run, next)
			}
			broken = false
		}
		if len(run) > 0 {
			yield(run)
		}
	}
}

// widened gives a lone column some width, so that it shows.
func widened(run []column) []column {
	if len(run) > 1 {
		return run
	}
	only := run[0]
	return []column{{only.x - 1.5, only.lo, only.hi}, {only.x + 1.5, only.lo, only.hi}}
}

// A line joins values in the order of x.
type line struct {
	paint
	x, y  []float64
	width vg.Length
}

func (l line) Plot(c draw.Canvas, p *plot.Plot) {
	width := l.width
	if vg.Length(len(l.x)) > c.Size().X {
		width = min(width, grain)
	}
	for run := range stretches(c, p, l.x, l.y, l.y) {
		var points []vg.Point
		for _, col := range widened(run) {
			near, far := col.lo, col.hi
			if len(points) > 0 && points[len(points)-1].Y > (near+far)/2 {
				near, far = far, near
			}
			points = append(points, vg.Point{X: col.x, Y: near})
			if far != near {
				points = append(points, vg.Point{X: col.x, Y: far})
			}
		}
		c.StrokeLines(stroke(l.colour, width), c.ClipLinesY(points)...)
	}
}

func (l line) swatch(c draw.Canvas) {
	c.StrokeLine2(stroke(l.colour, max(l.width, 1)), c.Min.X, c.Center().Y, c.Max.X, c.Center().Y)
}

// A band fills the space between two series.
type band struct {
	paint
	x, lo, hi []float64
}

func (b band) Plot(c draw.Canvas, p *plot.Plot) {
	for run := range stretches(c, p, b.x, b.lo, b.hi) {
		var outline []vg.Point
		run = widened(run)
		for _, col := range run {
			outline = append(outline, vg.Point{X: col.x, Y: col.lo})
		}
		for _, col := range slices.Backward(run) {
			outline = append(outline, vg.Point{X: col.x, Y: col.hi})
		}
		c.FillPolygon(b.colour, c.ClipPolygonY(outline))
	}
}

// dots marks points, leaving out those that others would hide.
type dots struct {
	paint
	x, y   []float64
	radius vg.Length
}

func (d dots) Plot(c draw.Canvas, p *plot.Plot) {
	for _, at := range visible(c, p, d.x, d.y, d.radius) {
		fill(c, d.colour, disc(at, d.radius))
	}
}

func (d dots) swatch(c draw.Canvas) { fill(c, faded(d.colour, 1), disc(c.Center(), 2)) }

// visible yields the index and place of the first point in each square of the given side.
func visible(c draw.Canvas, p *plot.Plot, x, y []float64, side vg.Length) iter.Seq2[int, vg.Point] {
	toX, toY := p.Transforms(&c)
	return func(yield func(int, vg.Point) bool) {
		taken := map[[2]int]bool{}
		for i := range y {
			at := vg.Point{X: toX(x[i]), Y: toY(y[i])}
			square := [2]int{int(at.X / side), int(at.Y / side)}
			if !finite(x[i]) || !finite(y[i]) || !c.Contains(at) || taken[square] {
				continue
			}
			taken[square] = true
			if !yield(i, at) {
				return
			}
		}
	}
}

func disc(centre vg.Point, radius vg.Length) vg.Path {
	var path vg.Path
	path.Move(vg.Point{X: centre.X + radius, Y: centre.Y})
	path.Arc(centre, radius, 0, 2*math.Pi)
	path.Close()
	return path
}

// shade tints ranges of x over the panel's whole height. An empty range is a rule.
type shade struct {
	paint
	ranges [][2]float64
}

func (s shade) Plot(c draw.Canvas, p *plot.Plot) {
	toX, _ := p.Transforms(&c)
	var path vg.Path
	covered := c.Min.X
	for _, r := range s.ranges {
		left := max(toX(r[0]), c.Min.X)
		right := min(max(toX(r[1]), left+grain), c.Max.X)
		if right-covered >= grain {
			path = append(path, within(c, max(left, covered), c.Min.Y, right, c.Max.Y).Path()...)
			covered = right
		}
	}
	fill(c, s.colour, path)
}

// A bar runs from x = 0 to a value, at a height.
type bar struct {
	paint
	y, value float64
	caption  string
}

func (b bar) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	fill(c, b.colour, within(c, toX(0), toY(b.y-0.3), toX(b.value), toY(b.y+0.3)).Path())
	write(c, textStyle(8.5, ink), vg.Point{X: max(toX(0), toX(b.value)) + 4, Y: toY(b.y)}, b.caption, c.Size().X)
}
