package report

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Ramps of evenly spaced colours. The first two fall or rise steadily in lightness.
var (
	valueRamp  = []color.NRGBA{{68, 1, 84, 255}, {59, 82, 139, 255}, {33, 145, 140, 255}, {94, 201, 98, 255}, {253, 231, 37, 255}}
	amountRamp = []color.NRGBA{{255, 247, 236, 255}, {253, 187, 132, 255}, {215, 48, 31, 255}, {103, 0, 13, 255}}
	signedRamp = []color.NRGBA{{5, 72, 140, 255}, {110, 170, 210, 255}, {236, 236, 236, 255}, {240, 150, 110, 255}, {165, 15, 38, 255}}
)

// A colourScale gives each value a colour. Values beyond its range take the colour of the nearer end.
type colourScale struct {
	axis
	ramp []color.NRGBA
}

func (s *colourScale) at(v float64) color.NRGBA {
	place := min(max(s.Normalize(s.min, s.max, v), 0), 1) * float64(len(s.ramp)-1)
	i := min(int(place), len(s.ramp)-2)
	from, to := s.ramp[i], s.ramp[i+1]
	mix := func(a, b uint8) uint8 {
		return uint8(math.Round(float64(a) + (place-float64(i))*(float64(b)-float64(a))))
	}
	return color.NRGBA{mix(from.R, to.R), mix(from.G, to.G), mix(from.B, to.B), 255}
}

// drawBar fills the canvas with the scale, and numbers it at the right.
func (s *colourScale) drawBar(c draw.Canvas) {
	const shades = 128
	picture := image.NewNRGBA(image.Rect(0, 0, 8, shades))
	for y := range shades {
		for x := range picture.Rect.Dx() {
			picture.SetNRGBA(x, y, s.at(s.max-(s.max-s.min)*float64(y)/(shades-1)))
		}
	}
	c.DrawImage(c.Rectangle, picture)
	for _, t := range s.ticks(min(max(2, int(c.Size().Y/36)), 6)) {
		at := vg.Point{X: c.Max.X + 3, Y: c.Y(s.Normalize(s.min, s.max, t.Value))}
		write(c, textStyle(8.5, faintInk), at, t.Label, colourBarWidth)
	}
}

// colouredDots marks points in the colours of their values.
type colouredDots struct {
	paint
	x, y, values []float64
	scale        *colourScale
}

func (d colouredDots) Plot(c draw.Canvas, p *plot.Plot) {
	// Evenly spread dots of this size would cover most of the panel.
	radius := vg.Length(0.45 * math.Sqrt(float64(c.Size().X*c.Size().Y)/float64(len(d.x))))
	radius = min(max(radius, 1.2), 6)
	for i, at := range visible(c, p, d.x, d.y, radius) {
		if finite(d.values[i]) {
			fill(c, d.scale.at(d.values[i]), disc(at, radius))
		}
	}
}

// cells colours a rectangle around each point. Where several fall on one pixel, it shows their mean.
type cells struct {
	paint
	x, y, values  []float64
	width, height float64
	scale         *colourScale
}

func (g cells) Plot(c draw.Canvas, p *plot.Plot) {
	const pixelsPerPoint = dotsPerInch / 72.0
	w, h := max(1, int(c.Size().X*pixelsPerPoint)), max(1, int(c.Size().Y*pixelsPerPoint))
	sums, counts := make([]float64, w*h), make([]float64, w*h)
	for i, v := range g.values {
		if !finite(v) || !finite(g.x[i]) || !finite(g.y[i]) {
			continue
		}
		left, right := pixelRange(p.X.Norm(g.x[i]-g.width/2), p.X.Norm(g.x[i]+g.width/2), w)
		top, bottom := pixelRange(1-p.Y.Norm(g.y[i]-g.height/2), 1-p.Y.Norm(g.y[i]+g.height/2), h)
		for y := top; y < bottom; y++ {
			for x := left; x < right; x++ {
				sums[y*w+x] += v
				counts[y*w+x]++
			}
		}
	}
	picture := image.NewNRGBA(image.Rect(0, 0, w, h))
	for i, count := range counts {
		if count > 0 {
			picture.SetNRGBA(i%w, i/w, g.scale.at(sums[i]/count))
		}
	}
	c.DrawImage(c.Rectangle, picture)
}

// pixelRange turns two shares of n pixels into a range of at least one.
func pixelRange(a, b float64, n int) (from, to int) {
	from = min(max(int(math.Round(min(a, b)*float64(n))), 0), n-1)
	return from, min(max(int(math.Round(max(a, b)*float64(n))), from+1), n)
}
