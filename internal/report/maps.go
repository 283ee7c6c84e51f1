package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
)

// Places says where the rows of a table lie in a plane.
type Places struct {
	XLabel, YLabel string
	// X and Y have a value for each row.
	X, Y []float64
	// Grid says that the places are cells at whole coordinates, with Y running downward as in an image.
	Grid      bool
	Sequences []Sequence
}

// Maps draws each channel's reference and mean over the first few sequences,
// and beside them its draws, or else its error and the width of its interval. A row
// with a reference and no mean is known: such rows are drawn apart from the predicted ones, and then with them.
func Maps(title string, places Places, channels []Channel) *Figure {
	const mostMapped = 4
	f := &Figure{title: title}
	channels = f.firstChannels(channels, mostMapped)
	sequences := places.Sequences[:min(len(places.Sequences), mostMapped/len(channels))]
	if len(sequences) < len(places.Sequences) {
		f.Note("the first %d of %d sequences", len(sequences), len(places.Sequences))
	}
	for _, c := range channels {
		for _, s := range sequences {
			panels := c.maps(places, s.Rows)
			if len(places.Sequences) > 1 {
				panels[0].title = s.Name + ": " + panels[0].title
			}
			columns := len(panels)
			if len(sequences)*len(channels) == 1 && columns == 4 {
				columns = 2
			}
			// What the axes and the colour bar leave of the width decides the height.
			width := figureWidth/vg.Length(columns) - 108
			f.addGrid(min(width*vg.Length(panels[0].shape), 360)+48, columns, panels...)
		}
	}
	return f
}

// Compares reports whether any row has both a reference and a mean.
func (c Channel) Compares() bool { return c.comparable() }

// AddKnown appends rows that are observed, and not predicted.
func (c *Channel) AddKnown(labels []float64) {
	blank := func(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }
	if c.Observed == nil {
		c.Observed = blank(len(c.Mean))
	}
	c.Observed, c.Mean = slices.Concat(c.Observed, labels), slices.Concat(c.Mean, blank(len(labels)))
	for i, in := range c.Intervals {
		c.Intervals[i].Lo, c.Intervals[i].Hi = slices.Concat(in.Lo, blank(len(labels))), slices.Concat(in.Hi, blank(len(labels)))
	}
	for i, path := range c.Paths {
		c.Paths[i] = slices.Concat(path, labels)
	}
}

func (c Channel) maps(places Places, rows []int) []*panel {
	pick := track{rows: rows}.along
	x, y, mean := pick(places.X), pick(places.Y), pick(c.Mean)
	name, reference := c.reference()
	reference = pick(reference)
	var panels []*panel
	add := func(title string, values []float64, scale *colourScale) {
		if slices.ContainsFunc(values, finite) {
			panels = append(panels, places.panel(c.Name+", "+title, x, y, values, scale))
		}
	}
	shared := &colourScale{bulk(slices.Concat(reference, mean)), valueRamp}
	together, known := slices.Clone(mean), false
	for i, v := range reference {
		if finite(v) && !finite(mean[i]) {
			together[i], known, name = v, true, "known"
		}
	}
	add(name, reference, shared)
	if !known || slices.ContainsFunc(mean, finite) {
		panels = append(panels, places.panel(c.Name+", predicted mean", x, y, mean, shared))
	}

	if len(c.Paths) > 0 {
		for i, path := range c.Paths[:min(len(c.Paths), 4-len(panels))] {
			add(fmt.Sprint("draw ", i+1), pick(path), shared)
		}
		return panels
	}

	if known {
		add("known and predicted", together, shared)
	} else {
		miss := difference(mean, reference)
		extent := bulk(miss)
		extent.max = max(math.Abs(extent.min), math.Abs(extent.max))
		extent.min = -extent.max
		add("mean − "+name, miss, &colourScale{extent, signedRamp})
	}
	if len(c.Intervals) > 0 {
		width := difference(pick(c.Intervals[0].Hi), pick(c.Intervals[0].Lo))
		add("interval width", width, &colourScale{bulk(width), amountRamp})
	}
	return panels
}

// bulk spans all but the most extreme values, which would leave the rest one colour.
func bulk(values []float64) axis {
	if ends := quantiles(values, 0.005, 0.995); ends[0] < ends[1] {
		return spanning("", ends)
	}
	return spanning("", values)
}

func difference(a, b []float64) []float64 {
	out := make([]float64, len(a))
	for i := range out {
		out[i] = a[i] - b[i]
	}
	return out
}

func (places Places) panel(title string, x, y, values []float64, scale *colourScale) *panel {
	p := &panel{title: title, x: spanning(places.XLabel, x), y: spanning(places.YLabel, y), colours: scale}
	if places.Grid {
		for _, a := range []*axis{&p.x, &p.y} {
			a.min, a.max, a.whole = math.Ceil(a.min)-0.5, math.Floor(a.max)+0.5, true
		}
		p.y.reversed = true
		p.add(cells{x: x, y: y, values: values, width: 1, height: 1, scale: scale})
	} else {
		p.x, p.y = p.x.padded(), p.y.padded()
		p.add(colouredDots{x: x, y: y, values: values, scale: scale})
	}
	// Both axes have one scale, unless the map would be a sliver.
	p.shape = min(max((p.y.max-p.y.min)/(p.x.max-p.x.min), 0.4), 2)
	return p
}
