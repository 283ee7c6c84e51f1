package report

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
)

// Monitoring is data and how unusual they are, with a value for each row.
type Monitoring struct {
	Channels []Channel // of which only the observations are drawn
	// Strength, if not nil, is above 1 where there is an alarm.
	Strength []float64
	// Shares are the parts that the channels have in the first score. Exactly zero stands for a missing value.
	Scores, Shares []Curve
}

// Monitor draws the data with their alarms, the strength beside its threshold, and each score. Each sequence has its own axes.
func Monitor(title string, t Timeline, m Monitoring) *Figure {
	const mostData = 3
	f := &Figure{title: title}
	if len(t.Sequences) > mostStacks {
		f.Note("the %d of %d sequences with the highest peaks", mostStacks, len(t.Sequences))
		t.Sequences = m.mostUnusual(t.Sequences)[:mostStacks]
	}
	m.Channels = f.firstChannels(m.Channels, mostData)
	f.addStacks(t, func(k track) []row { return m.stack(f, k) })
	return f
}

// mostStacks is the most sequences that get axes of their own.
const mostStacks = 4

// addStacks gives each sequence a stack of panels, two stacks abreast.
func (f *Figure) addStacks(t Timeline, stackOf func(track) []row) {
	const sideBySide = 2
	var stacks [][]row
	for i, s := range t.Sequences {
		stack := stackOf(t.only(i).track())
		if top := stack[0].panels[0]; len(t.Sequences) > 1 {
			top.title = s.Name
		}
		stacks = append(stacks, stack)
	}
	f.notes = slices.Compact(f.notes)
	for group := range slices.Chunk(stacks, sideBySide) {
		for level, first := range group[0] {
			var panels []*panel
			for _, stack := range group {
				panels = append(panels, stack[level].panels[0])
			}
			f.addGrid(first.height, min(len(stacks), sideBySide), panels...)
		}
	}
}

func (m Monitoring) mostUnusual(sequences []Sequence) []Sequence {
	values := m.Strength
	if values == nil {
		values = m.Scores[0].Values
	}
	peaks := map[string]float64{}
	for _, s := range sequences {
		q := quantiles(track{rows: s.Rows}.along(values), 0.5, 1)
		if peaks[s.Name] = q[1]; m.Strength == nil { // A log density moves with the sequence's scale.
			peaks[s.Name] -= q[0]
		}
	}
	return slices.SortedStableFunc(slices.Values(sequences), func(a, b Sequence) int { return cmp.Compare(peaks[b.Name], peaks[a.Name]) })
}

// stack returns one sequence's panels, from the top.
func (m Monitoring) stack(f *Figure, k track) (rows []row) {
	var alarms [][2]float64
	if m.Strength != nil {
		alarms = k.where(func(row int) bool { return m.Strength[row] > 1 })
	}
	add := func(height vg.Length, p *panel) {
		p.inset, p.x.label = 60, ""
		if len(m.Shares) > 1 {
			p.inset, p.outset = 72, colourBarWidth
		}
		rows = append(rows, row{height: height, panels: []*panel{p}})
	}
	for _, c := range m.Channels {
		add(150, k.dataPanel(c, alarms))
	}
	if m.Strength != nil {
		add(130, k.strengthPanel(k.along(m.Strength), alarms))
	}
	for i, s := range m.Scores {
		values := k.along(s.Values)
		p := k.panel(s.Name, heavyTailed("−log density", values).padded())
		p.add(line{paint{"", hues[2*i%len(hues)]}, k.x, values, 1})
		add(140, p)
	}
	if len(m.Shares) > 1 {
		p := f.sharesPanel(k, m.Shares)
		p.title = "Each channel's share of the " + m.Scores[0].Name + ", above its median"
		add(max(110, 50+12*vg.Length(len(p.y.names))), p)
	}
	last := &rows[len(rows)-1]
	last.panels[0].x.label, last.height = k.axis.label, last.height+14
	return rows
}

func alarmShade(alarms [][2]float64) []mark {
	if alarms == nil {
		return nil
	}
	return []mark{shade{paint{"alarm", faded(vermilion, 0.45)}, alarms}}
}

// dataPanel leaves spikes off the scale, and marks them at its edge.
func (k track) dataPanel(c Channel, alarms [][2]float64) *panel {
	const tail, reach = 0.02, 1.5
	values := k.along(c.Observed)
	q := quantiles(values, tail, 1-tail)
	kept, beyond := slices.Clone(values), slices.Repeat([]float64{math.NaN()}, len(values))
	for i, v := range values {
		if room := reach * (q[1] - q[0]); room > 0 && (v < q[0]-room || v > q[1]+room) {
			kept[i], beyond[i] = math.NaN(), v
		}
	}
	p := k.panel("", spanning(c.Name, kept).padded())
	p.add(alarmShade(alarms)...)
	p.add(line{paint{"", faded(ink, 0.75)}, k.x, values, 0.8})
	if slices.ContainsFunc(beyond, finite) {
		air := (p.y.max - p.y.min) / 50
		for i, v := range beyond {
			beyond[i] = min(max(v, p.y.min+air), p.y.max-air)
		}
		p.add(dots{paint{"off the scale", purple}, k.x, beyond, 2.5})
	}
	return p
}

func (k track) strengthPanel(values []float64, alarms [][2]float64) *panel {
	const label, highestLinear = "ratio", 4
	y, threshold := spanning(label, values, []float64{0, 1}), 1.0
	if y.max > highestLinear {
		y, threshold = squeezed(label, values, 0, 1), math.Asinh(1)
		y.min = 0
	}
	p := k.panel("alarm strength", y.padded())
	p.add(alarmShade(alarms)...)
	p.add(line{paint{"", faded(ink, 0.75)}, k.x, values, 0.8}, line{paint{"threshold", vermilion}, []float64{k.axis.min, k.axis.max}, []float64{threshold, threshold}, 1.2})
	return p
}
