package graph

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/seawhip/seawhip/graph/internal/engine"
	"github.com/seawhip/seawhip/graph/internal/op"
)

// An orderCheck finds out whether a cost depends on the order of its rows. Most ops say how
// they treat an axis. What a user's op does, or what follows a Reshape across rows, shows
// only when the cost is tried on shuffled rows.
type orderCheck struct {
	ordered  *op.Node   // an op that certainly uses the order
	suspects []*op.Node // ops that may
	verdicts map[int]error
}

// checkShuffling reports why batches of the given size cannot be shuffled, if they cannot.
func (o *Objective) checkShuffling(size int) error {
	const refusal = "so they cannot be shuffled into batches"
	if o.order == nil {
		o.order = traceRows(o.cost, o.units.lengths != nil)
	}
	c := o.order
	if c.ordered != nil {
		return fmt.Errorf("%v depends on the order of the rows, %s", c.ordered.Site, refusal)
	}
	if _, known := c.verdicts[size]; !known && len(c.suspects) > 0 {
		if c.verdicts[size] = nil; o.changesWhenShuffled(size) {
			c.verdicts[size] = fmt.Errorf("the cost depends on the order of the %ss, through %s, %s", o.units.name, sitesOf(c.suspects), refusal)
		}
	}
	return c.verdicts[size]
}

func sitesOf(nodes []*op.Node) string {
	const most = 3
	var sites []string
	for _, n := range nodes {
		if site := n.Site.String(); len(sites) < most && !slices.Contains(sites, site) {
			sites = append(sites, site)
		}
	}
	return strings.Join(sites, " or ")
}

// traceRows follows the data's row axes through a cost. If whole sequences are shuffled,
// an op may well use the order within each.
func traceRows(cost *op.Node, bySequence bool) *orderCheck {
	c, shuffled := &orderCheck{verdicts: map[int]error{}}, map[*op.Node]op.Axes{}
	for _, n := range op.Sorted(cost) {
		if n.Source != nil {
			if n.Source.Kind == op.Data {
				shuffled[n] = 1
			}
			continue
		}
		scan := scanOf(n)
		if bySequence && scan != nil && scan.In[op.LengthsOperand].Source != nil {
			shuffled[n] = 1
			continue
		}
		// A label may stand on axes that move with the rows, or on axes that stay, but not on both.
		moves, stays := map[int]bool{}, map[int]bool{}
		for i, labels := range n.Subscripts() {
			for axis, label := range labels {
				if shuffled[n.In[i]].Has(axis) {
					moves[label] = true
				} else if n.In[i].Shape.Dims[axis] != 1 {
					stays[label] = true
				}
			}
		}
		suspect := false
		for label := range moves {
			if suspect = suspect || label == op.Mixed || stays[label]; label != op.Mixed && label < n.Shape.Rank() {
				shuffled[n] |= 1 << label
			}
		}
		byPosition := moves[op.Mixed] && takesByPosition(n.Prim)
		if scan != nil { // its rows may be the steps, or the starts of separate sequences
			byPosition = shuffled[scan.In[op.StepsOperand]] != 0
		}
		if byPosition && !bySequence && c.ordered == nil {
			c.ordered = n
		} else if suspect {
			c.suspects = append(c.suspects, n)
		}
	}
	return c
}

// scanOf returns a scan or boundary, whose first operands are the lengths and the steps, if n is one of the nodes that make up a scan.
func scanOf(n *op.Node) *op.Node {
	for _, near := range append([]*op.Node{n}, n.In...) {
		switch near.Prim.(type) {
		case op.Scan, op.Boundary:
			return near
		}
	}
	return nil
}

func takesByPosition(p op.Primitive) bool {
	switch p := p.(type) {
	case op.Lag:
		return p.Steps != 0
	case op.Recurrence, op.Slice, op.Gather:
		return true
	}
	return false
}

// changesWhenShuffled tries the cost on a few batches' worth of rows, in several orders. It
// does so near the parameters' values, and not at them, since zeros would hide any difference.
func (o *Objective) changesWhenShuffled(size int) bool {
	const leastRows, nearby = 64, 0.3
	several := max(min(max(2, leastRows/size), o.Rows()/size), 1) * size
	for _, shifts := range [][2]float64{{nearby, nearby}, {nearby, 0}, {0, 0}} {
		for _, count := range []int{several, size} {
			if t := o.newShuffleTrial(min(count, o.Rows()), shifts[0], shifts[1]); t != nil {
				return t.differs()
			}
		}
	}
	return false // every evaluation will say what is wrong
}

// A shuffleTrial is a cost on its own copy of the parameters and of some rows.
type shuffleTrial struct {
	*rand.Rand
	data    []*dataLeaf
	rows    []int
	sources []*op.Source // those of the batch and of the parameters
	plan    *engine.Plan
	cost    float64
}

// newShuffleTrial shifts the parameters, and data whose rows are all alike. It returns nil
// if the cost then has no finite value.
func (o *Objective) newShuffleTrial(count int, paramShift, dataShift float64) *shuffleTrial {
	t, leaves := &shuffleTrial{Rand: rand.New(rand.NewPCG(1, 2)), rows: make([]int, count)}, standIns{}
	for i := range t.rows {
		t.rows[i] = i
	}
	for _, d := range o.data {
		own := &dataLeaf{all: d.take(&op.Source{}, t.rows), starts: d.starts, batch: op.Source{Kind: op.Data}}
		if values, width := own.all.source.Values, d.all.shape.Width(); slices.Equal(values[width:], values[:len(values)-width]) {
			t.shift(values, dataShift)
		}
		leaves[d.built] = own.take(&own.batch, t.rows)
		t.data, t.sources = append(t.data, own), append(t.sources, &own.batch)
	}
	for _, p := range o.free {
		source := &op.Source{Kind: op.Parameter, Values: slices.Clone(p.raw.Values)}
		t.shift(source.Values, paramShift)
		leaves[&p.raw], t.sources = standIn{source, p.shape}, append(t.sources, source)
	}
	roots, err := substitute([]*op.Node{o.cost}, leaves)
	if err != nil {
		return nil
	}
	if t.plan, err = engine.New(roots, o.pool, engine.Once); err != nil {
		return nil
	}
	if t.cost = t.evaluate(); math.IsNaN(t.cost - t.cost) {
		return nil
	}
	return t
}

func (t *shuffleTrial) shift(values []float64, most float64) {
	for i := range values {
		values[i] += most * t.Float64()
	}
}

func (t *shuffleTrial) evaluate() float64 {
	var cost [1]float64
	if t.plan.Run([][]float64{cost[:]}) != nil {
		return math.NaN()
	}
	return cost[0]
}

// differs compares the change from shuffling with that from disturbing the last bits.
func (t *shuffleTrial) differs() bool {
	const shuffles, lastBits, margin = 6, 1e-15, 1000
	const jump = 1e-6 // a greater share of the cost is a comparison that tipped, and no rounding
	change := 0.0
	for range shuffles {
		t.Shuffle(len(t.rows), func(i, j int) { t.rows[i], t.rows[j] = t.rows[j], t.rows[i] })
		for _, d := range t.data {
			d.take(&d.batch, t.rows)
		}
		change = max(change, math.Abs(t.evaluate()-t.cost))
	}
	last, rounding := t.evaluate(), lastBits*math.Abs(t.cost)
	for range shuffles {
		for _, source := range t.sources {
			for i, v := range source.Values {
				if v != math.Trunc(v) { // whole numbers may be indices
					source.Values[i] *= 1 + lastBits*t.Float64()
				}
			}
		}
		if gap := math.Abs(t.evaluate() - last); gap > rounding && gap < jump*max(1, math.Abs(last)) {
			rounding = gap
		}
	}
	return math.IsNaN(change) || change > margin*rounding
}
