package report

import (
	"fmt"
	"slices"

	"gonum.org/v1/plot/vg"
)

// A Channel is one measured quantity and a model's estimates of it, with a value for each row.
type Channel struct {
	Name     string
	Observed []float64
	// Truth is what the model was not shown.
	Truth []float64
	Mean  []float64
	// Intervals are drawn over one another, so the widest comes first.
	Intervals []Interval
	// Paths are draws from the model.
	Paths [][]float64
}

// An Interval holds a share of the probability.
type Interval struct {
	Level  float64
	Lo, Hi []float64
}

const (
	mostChannels = 60
	// mostPanels bounds the channels times the sequences, where there are several of those.
	mostPanels = 24
	// legibleRows is how many rows a panel of full width can show one by one.
	legibleRows = 600
)

// Predictions draws each channel's mean and interval over its observations. Beside
// the curves, the means of all rows are set against the values that are known.
func Predictions(title string, t Timeline, channels []Channel) *Figure {
	f := &Figure{title: title}
	t = t.leading(f, legibleRows)
	if len(channels) > 4 || !slices.ContainsFunc(channels, Channel.comparable) {
		f.addChannels(t, channels, false)
		return f
	}
	whole := t.track()
	for _, c := range channels {
		f.addRow(240, []float64{5, 2}, c.curves(whole, figureWidth*5/7, false), c.agreement())
		if t.long() {
			part, what := c.closeUp(t, legibleRows/2, false)
			p := c.curves(part, figureWidth, false)
			p.title = c.Name + ", " + what
			f.addGrid(190, 1, p)
		}
	}
	return f
}

// Smoothed draws each channel's denoised signal over its observations, with the filled gaps shaded.
func Smoothed(title string, t Timeline, channels []Channel) *Figure {
	f := &Figure{title: title}
	f.addSequences(t, channels, true)
	return f
}

// Forecast draws each channel's fan after the end of its history. The future is the rows that have a mean.
func Forecast(title string, t Timeline, channels []Channel) *Figure {
	f := &Figure{title: title}
	var sequences []Sequence
	for _, s := range t.Sequences {
		if past := slices.IndexFunc(s.Rows, func(row int) bool { return finite(channels[0].Mean[row]) }); past >= 0 {
			shown := max(3*(len(s.Rows)-past)/2, 50)
			sequences = append(sequences, Sequence{s.Name, s.Rows[max(0, past-shown):]})
		}
	}
	t.Sequences = sequences
	f.addSequences(t, channels, false)
	return f
}

// addSequences gives each channel of each sequence its own axes, since sequences may differ widely in size.
func (f *Figure) addSequences(t Timeline, channels []Channel, shadeGaps bool) {
	if t = t.first(f, mostPanels/max(len(channels), 1)); len(t.Sequences) <= 1 {
		f.addChannels(t, channels, shadeGaps)
		return
	}
	columns := panelColumns(len(t.Sequences), len(channels))
	var panels []*panel
	for i, s := range t.Sequences {
		k := t.only(i).track()
		for _, c := range channels {
			p := c.curves(k, figureWidth/vg.Length(columns), shadeGaps)
			p.title = s.Name
			panels = append(panels, p)
		}
	}
	f.addGrid(160, columns, panels...)
}

// panelColumns keeps a few channels of a sequence in one row.
func panelColumns(sequences, channels int) int {
	if sequences > 1 && channels > 1 && channels <= 4 {
		return channels
	}
	return gridColumns(sequences * channels)
}

func gridColumns(channels int) int {
	switch {
	case channels <= 4:
		return 1
	case channels <= 12:
		return 2
	case channels <= 24:
		return 3
	}
	return 4
}

// firstChannels keeps as many channels as a figure can hold.
func (f *Figure) firstChannels(channels []Channel, most int) []Channel {
	if len(channels) > most {
		f.Note("the first %d of %d columns", most, len(channels))
	}
	return channels[:min(len(channels), most)]
}

// addChannels gives each channel a panel, and a second with a close-up if the timeline is long.
func (f *Figure) addChannels(t Timeline, channels []Channel, shadeGaps bool) {
	channels = f.firstChannels(channels, mostChannels)
	columns, height := gridColumns(len(channels)), vg.Length(290)
	if len(channels) > 1 {
		if t.long() {
			columns = 2 * ((columns + 1) / 2)
		}
		height = vg.Length(180 - 20*columns)
	}
	width, whole := figureWidth/vg.Length(columns), t.track()
	var panels []*panel
	add := func(c Channel, k track, title string) {
		p := c.curves(k, width, shadeGaps)
		if p.title = title; columns > 1 {
			p.y.label, p.inset = "", 34
		}
		panels = append(panels, p)
	}
	for _, c := range channels {
		title := ""
		if columns > 1 {
			title = c.Name
		}
		add(c, whole, title)
		if t.long() {
			part, what := c.closeUp(t, legibleRows/2/columns, shadeGaps)
			add(c, part, c.Name+", "+what)
		}
	}
	lowest := (len(panels) - 1) / columns * columns
	for _, p := range panels[:max(0, len(panels)-columns)] { // those with another below them
		p.x.label = ""
	}
	f.addGrid(height, columns, panels[:lowest]...)
	f.addGrid(height+14, columns, panels[lowest:]...)
}

// closeUp picks some rows of a long timeline: those around the longest gap, if gaps matter, or else the last.
func (c Channel) closeUp(t Timeline, rows int, atGap bool) (part track, what string) {
	all := t.Sequences[0].Rows
	what, centre := fmt.Sprintf("the last %d rows", rows), len(all)
	longest, run := 0, 0
	for place, row := range all {
		if run++; !atGap || !c.missing(row) {
			run = 0
		}
		if run > longest {
			what, centre, longest = "around the longest gap", place-run/2, run
		}
	}
	return t.around(centre, max(rows, min(2*longest, legibleRows))).track(), what
}

func (c Channel) missing(row int) bool { return c.Observed != nil && !finite(c.Observed[row]) }

// curves draws the channel along a track, for a panel of about the given width.
func (c Channel) curves(k track, width vg.Length, shadeGaps bool) *panel {
	observed, truth, mean := k.along(c.Observed), k.along(c.Truth), k.along(c.Mean)
	extent := [][]float64{observed, truth, mean}
	p := k.panel("", axis{})
	if gaps := k.where(c.missing); shadeGaps && gaps != nil {
		p.add(shade{paint{"filled gap", faded(orange, 0.22)}, gaps})
	}
	for _, in := range c.Intervals {
		lo, hi := k.along(in.Lo), k.along(in.Hi)
		extent = append(extent, lo, hi)
		p.add(band{paint{fmt.Sprintf("%.4g%% interval", 100*in.Level), faded(blue, 0.5-0.35*in.Level)}, k.x, lo, hi})
	}
	if width > figureWidth/3 { // In a small panel they would hide the intervals.
		for _, path := range c.Paths {
			p.add(line{paint{"draws", faded(blue, 0.35)}, k.x, k.along(path), 0.5})
		}
	}
	room := width / vg.Length(len(k.x))
	radius := min(max(room/2, 0.8), 1.8)
	switch {
	case !slices.ContainsFunc(observed, finite):
	case room < 0.4:
		p.add(line{paint{"observed", faded(ink, 0.4)}, k.x, observed, 0.5})
	default:
		p.add(line{paint{"", faded(ink, 0.4)}, k.x, observed, 0.6}, dots{paint{"observed", faded(ink, 0.8)}, k.x, observed, radius})
	}
	if slices.ContainsFunc(truth, finite) {
		p.add(line{paint{"truth", vermilion}, k.x, truth, 1})
	}
	p.add(line{paint{"mean", blue}, k.x, mean, 1.3})
	p.y = spanning(c.Name, extent...).padded()
	return p
}

// reference is what the means are judged by.
func (c Channel) reference() (name string, values []float64) {
	if c.Truth != nil {
		return "truth", c.Truth
	}
	return "observed", c.Observed
}

func (c Channel) comparable() bool {
	_, values := c.reference()
	for i, v := range values {
		if finite(v) && finite(c.Mean[i]) {
			return true
		}
	}
	return false
}

// agreement sets the means against the reference, around the line on which they are equal.
func (c Channel) agreement() *panel {
	name, values := c.reference()
	x := spanning(name, values, c.Mean).padded()
	y := x
	y.label = "predicted mean"
	diagonal := []float64{x.min, x.max}
	return &panel{x: x, y: y, shape: 1, marks: []mark{
		dots{paint{"", faded(blue, 0.35)}, values, c.Mean, 1.4},
		line{paint{"", ink}, diagonal, diagonal, 0.7},
	}}
}
