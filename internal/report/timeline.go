package report

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
)

// A Timeline says where the rows of a table stand in time.
type Timeline struct {
	// Label names the time axis.
	Label string
	// Dates says that the times are Unix seconds.
	Dates bool
	// Times has a value for each row.
	Times     []float64
	Sequences []Sequence
}

// A Sequence is a named list of rows, earliest first.
type Sequence struct {
	Name string
	Rows []int
}

// long reports whether the timeline is one sequence, with too many rows to be seen one by one.
func (t Timeline) long() bool {
	return len(t.Sequences) == 1 && len(t.Sequences[0].Rows) > 3*legibleRows
}

const mostSequences = 12

// first keeps at most so many sequences, but one at least, and notes it if some are left out.
func (t Timeline) first(f *Figure, most int) Timeline {
	if most = min(max(most, 1), mostSequences); len(t.Sequences) > most {
		f.Note("the first %d of %d sequences", most, len(t.Sequences))
		t.Sequences = t.Sequences[:most]
	}
	return t
}

func (t Timeline) only(sequence int) Timeline {
	t.Sequences = t.Sequences[sequence : sequence+1]
	return t
}

// leading keeps the first sequences, as many as can be told apart, and notes it if some are left out.
func (t Timeline) leading(f *Figure, mostRows int) Timeline {
	kept, rows := 0, 0
	for _, s := range t.Sequences {
		if rows += len(s.Rows); kept == mostSequences || kept > 0 && rows > mostRows {
			f.Note("curves show the first %d of %d sequences", kept, len(t.Sequences))
			break
		}
		kept++
	}
	t.Sequences = t.Sequences[:kept]
	return t
}

// around keeps some rows of the first sequence, centred on one of its places if there is room.
func (t Timeline) around(place, rows int) Timeline {
	s := t.Sequences[0]
	from := max(0, min(place-rows/2, len(s.Rows)-rows))
	s.Rows = s.Rows[from:min(from+rows, len(s.Rows))]
	t.Sequences = []Sequence{s}
	return t
}

// A track is a timeline laid along one axis, with its sequences end to end.
type track struct {
	axis axis
	// rows has the row at each place, or -1 where curves break.
	rows  []int
	x     []float64
	step  float64
	joins [][2]float64
}

func (t Timeline) track() track {
	k := track{step: t.usualStep()}
	var names []plot.Tick
	for i, s := range t.Sequences {
		if len(s.Rows) == 0 {
			continue
		}
		shift := 0.0
		if len(k.x) > 0 {
			join := k.x[len(k.x)-1] + k.step
			shift = join + k.step - t.Times[s.Rows[0]]
			k.joins = append(k.joins, [2]float64{join, join})
		}
		for _, row := range s.Rows {
			x := t.Times[row] + shift
			if n := len(k.x); n > 0 && x-k.x[n-1] > 1.5*k.step {
				k.rows, k.x = append(k.rows, -1), append(k.x, k.x[n-1]+k.step)
			}
			k.rows, k.x = append(k.rows, row), append(k.x, x)
		}
		middle := shift + (t.Times[s.Rows[0]]+t.Times[s.Rows[len(s.Rows)-1]])/2
		names = append(names, plot.Tick{Value: middle, Label: t.Sequences[i].Name})
	}
	k.axis = spanning(t.Label, k.x)
	k.axis.min, k.axis.max = k.axis.min-k.step/2, k.axis.max+k.step/2
	k.axis.dates, k.axis.whole = t.Dates, k.step >= 1
	if len(names) > 1 {
		k.axis.names, k.axis.label = names, "sequence, each in order of "+t.Label
	}
	if len(k.joins) > 60 {
		k.joins = nil
	}
	return k
}

// usualStep is the median time from one row to the next.
func (t Timeline) usualStep() float64 {
	var steps []float64
	for _, s := range t.Sequences {
		for i := 1; i < len(s.Rows); i++ {
			steps = append(steps, t.Times[s.Rows[i]]-t.Times[s.Rows[i-1]])
		}
	}
	if step := quantiles(steps, 0.5)[0]; step > 0 {
		return step
	}
	return 1
}

// along puts a value for each row in the track's order.
func (k track) along(values []float64) []float64 {
	out := slices.Repeat([]float64{math.NaN()}, len(k.rows))
	for i, row := range k.rows {
		if row >= 0 && values != nil {
			out[i] = values[row]
		}
	}
	return out
}

// where returns the ranges of the axis on which a condition on the rows holds.
func (k track) where(holds func(row int) bool) [][2]float64 {
	var ranges [][2]float64
	open := false
	for i, row := range k.rows {
		inside := row >= 0 && holds(row)
		if inside && !open {
			ranges = append(ranges, [2]float64{k.x[i] - k.step/2})
		}
		if open = inside; open {
			ranges[len(ranges)-1][1] = k.x[i] + k.step/2
		}
	}
	return ranges
}

// panel returns axes over the track, with rules between its sequences.
func (k track) panel(title string, y axis) *panel {
	return &panel{title: title, x: k.axis, y: y, inset: 48, marks: []mark{shade{paint{"", ruleGrey}, k.joins}}}
}
