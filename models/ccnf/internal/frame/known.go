package frame

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// node is one node of a joined sequence.
type node struct {
	own, known int // its stacked row in each frame, or −1
	step       int
	name       string
	cell       [2]int
}

// Join adds to f's sequences the rows of a table with known labels. A row with the time, or else the
// cell or the node name, of one of f's is that node. With no time column the known rows come first.
func (f *Frame) Join(table *dataset.Table, types edges.Types, targets []string) error {
	known, err := f.schema.Frame(table, types)
	if err != nil {
		return err
	}
	wanted, err := known.worthJoining(targets)
	if err != nil {
		return err
	}
	f.known, f.Filled, f.Notes = known, f.Filled || known.Filled, append(f.Notes, known.Notes...)
	theirs, ours, joined := known.nodesBySequence(), f.nodesBySequence(), 0
	var rows []int
	twins := 0
	for i, s := range f.Sequences {
		group := theirs[s.Name]
		if joined += len(group.nodes); group.nodes != nil {
			if err := f.align(ours[s.Name], group); err != nil {
				return err
			}
		}
		group.nodes = slices.DeleteFunc(group.nodes, func(n node) bool { return !wanted[n.own] })
		if !f.keyed() && s.Coordinates != nil {
			twins += countTwins(ours[s.Name], group)
		}
		nodes := f.merge(ours[s.Name].nodes, group.nodes)
		f.Sequences[i] = f.assemble(ours[s.Name], group, nodes)
		for _, n := range nodes {
			if f.knownRows = append(f.knownRows, n.known); n.own >= 0 {
				n.own = f.Rows[n.own]
			}
			rows = append(rows, n.own)
		}
	}
	if twins > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("%d row(s) of %s have the coordinates and features of a known row. If those are the same sites, each is predicted from its own label.",
			twins, f.Table.Source()))
	}
	if f.Rows = rows; joined < len(known.Rows) {
		f.Notes = append(f.Notes, fmt.Sprintf("%d of the %d rows of %s are in sequences that %s lacks, and were not used.",
			len(known.Rows)-joined, len(known.Rows), table.Source(), f.Table.Source()))
	}
	return nil
}

// countTwins counts our nodes that nothing but a key could tell from one of theirs.
func countTwins(ours, theirs run) (twins int) {
	describe := func(r run, n node) string {
		return fmt.Sprint(mat.Row(nil, n.own-r.start, r.Coordinates), mat.Row(nil, n.own-r.start, r.X))
	}
	known := map[string]bool{}
	for _, n := range theirs.nodes {
		known[describe(theirs, n)] = true
	}
	for _, n := range ours.nodes {
		if known[describe(ours, n)] {
			twins++
		}
	}
	return twins
}

// keyed reports whether anything but their order tells the nodes apart.
func (f *Frame) keyed() bool { return f.Series.Layout.Time != "" || f.cells != nil || f.nodes != nil }

// worthJoining marks the stacked rows that have a label, or that may link others. An unlabelled
// row with no key is left out, for it is as likely as not one of those that are to be predicted.
func (f *Frame) worthJoining(targets []string) ([]bool, error) {
	wanted, labels := slices.Repeat([]bool{f.keyed() || f.lags}, len(f.Rows)), 0
	for _, name := range slices.DeleteFunc(slices.Clone(targets), func(name string) bool { return !f.Table.Has(name) }) {
		y, err := f.Labels(name)
		if err != nil {
			return nil, err
		}
		for i, label := range y {
			if !math.IsNaN(label) {
				wanted[i], labels = true, labels+1
			}
		}
	}
	if labels == 0 {
		return nil, fmt.Errorf("%s has no known labels: they must be in the columns %q", f.Table.Source(), targets)
	}
	return wanted, nil
}

// run is one sequence of a frame.
type run struct {
	sequence.Sequence
	group dataset.Sequence
	start int // its first stacked row
	nodes []node
}

func (f *Frame) nodesBySequence() map[string]run {
	runs, steps, start := map[string]run{}, make([]int, f.Table.Len()), 0
	for _, group := range f.Series.Sequences {
		for k, row := range group.Rows {
			steps[row] = group.Steps[k]
		}
		runs[group.Key] = run{group: group}
	}
	for _, s := range f.Sequences {
		r := run{Sequence: s, group: runs[s.Name].group, start: start}
		for i := range s.Len() {
			n := node{own: start + i, known: -1, step: steps[f.Rows[start+i]]}
			if s.Nodes != nil {
				n.name = s.Nodes[i]
			}
			if s.Cells != nil {
				n.cell = s.Cells[i]
			}
			r.nodes = append(r.nodes, n)
		}
		runs[s.Name], start = r, start+s.Len()
	}
	return runs
}

// align counts the steps of the known nodes from the first of f's own.
func (f *Frame) align(ours, theirs run) (err error) {
	offset := -theirs.group.Len()
	if f.Series.Layout.Time != "" {
		if offset, err = f.stepsBetween(ours.group, theirs.group); err != nil {
			return fmt.Errorf("the times of %s do not fit those of %s: %w", f.known.Table.Source(), f.Table.Source(), err)
		}
	}
	for i := range theirs.nodes {
		theirs.nodes[i].step += offset
	}
	return nil
}

// stepsBetween returns the steps from the first row of one of f's sequences to the first of a known one.
func (f *Frame) stepsBetween(ours, theirs dataset.Sequence) (int, error) {
	a, b := f.Series.Time(ours.Rows[0]), f.known.Series.Time(theirs.Rows[0])
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	if date := ours.Clock.Date(0); a == b || errX == nil && errY == nil && x == y || !date.IsZero() && date.Equal(theirs.Clock.Date(0)) {
		return 0, nil
	}
	var firsts []*dataset.Table
	for i, series := range []*dataset.Series{f.Series, f.known.Series} {
		keys, err := dataset.New(series.Keys()...)
		if err != nil {
			return 0, err
		}
		firsts = append(firsts, keys.Take([]dataset.Sequence{ours, theirs}[i].Rows[:1]))
	}
	both, err := dataset.Concat(firsts...)
	if err != nil {
		return 0, err
	}
	layout := f.Series.Layout
	layout.Sequence = ""
	series, err := dataset.Group(both, layout)
	if err != nil {
		return 0, err
	}
	pair := series.Sequences[0]
	if pair.Rows[0] == 1 {
		return 1 - pair.Len(), nil
	}
	return pair.Len() - 1, nil
}

// merge returns the nodes of both sides, in the order that one table of them all would have.
func (f *Frame) merge(ours, theirs []node) []node {
	identity := func(n node) node {
		switch {
		case f.Series.Layout.Time != "" || !f.keyed():
			return node{step: n.step}
		case f.cells != nil:
			return node{cell: n.cell}
		}
		return node{name: n.name}
	}
	nodes, place := slices.Clone(ours), map[node]int{}
	for i, n := range ours {
		place[identity(n)] = i
	}
	for _, n := range theirs {
		if i, found := place[identity(n)]; found {
			nodes[i].known = n.own
		} else {
			n.own, n.known = -1, n.own
			nodes = append(nodes, n)
		}
	}
	slices.SortStableFunc(nodes, func(a, b node) int {
		if f.lags {
			return cmp.Compare(a.step, b.step)
		}
		return cmp.Or(slices.Compare(a.cell[:], b.cell[:]), tabular.CompareKeys(a.name, b.name), cmp.Compare(a.step, b.step))
	})
	return nodes
}

func (f *Frame) assemble(ours, theirs run, nodes []node) sequence.Sequence {
	s := sequence.Sequence{Name: ours.Name}
	var x, coordinates []float64
	for _, n := range nodes {
		from, row := ours, n.own-ours.start
		if n.own < 0 {
			from, row = theirs, n.known-theirs.start
		}
		if x = append(x, mat.Row(nil, row, from.X)...); from.Coordinates != nil {
			coordinates = append(coordinates, mat.Row(nil, row, from.Coordinates)...)
		}
		if f.lags {
			s.Steps = append(s.Steps, n.step)
		}
		if f.nodes != nil {
			s.Nodes = append(s.Nodes, n.name)
		}
		if f.cells != nil {
			s.Cells = append(s.Cells, n.cell)
		}
	}
	if s.X = mat.NewDense(len(nodes), len(x)/len(nodes), x); coordinates != nil {
		s.Coordinates = mat.NewDense(len(nodes), len(coordinates)/len(nodes), coordinates)
	}
	return s
}

// Known returns a target's labels in the joined table, stacked. It is nil if none was joined.
func (f *Frame) Known(name string) ([]float64, error) {
	switch {
	case f.known == nil:
		return nil, nil
	case !f.known.Table.Has(name):
		f.Notes = append(f.Notes, fmt.Sprintf("%s has no column %q, so none of those labels is known.", f.known.Table.Source(), name))
		return tabular.Missing(len(f.Rows)), nil
	}
	y, err := f.known.Labels(name)
	if err != nil {
		return nil, err
	}
	return takeOrMissing(y, f.knownRows), nil
}
