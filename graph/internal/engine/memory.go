package engine

import (
	"cmp"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
)

// A slot points at the memory of a value. The caller's own vectors come and go
// between runs, so steps look there each time.
type slot = *[]float64

// An origin says where in memory the rows of an operand are.
type origin struct {
	node  *op.Node // the owner of the memory
	width int
	lag   int
}

// An assembler turns a schedule into steps, and reuses memory whose readers have all run.
type assembler struct {
	*schedule
	plan      *Plan
	pool      *parallel.Pool
	divisions divisions

	slots    map[*op.Node]slot
	blocks   map[origin]*block       // nil if data is not to be blocked
	readers  map[*op.Node]int        // readings still to come, by owner
	lent     map[*op.Node]bool       // its memory returns to spare
	onPanels map[*op.Node]bool       // it is in a stretch that keeps its rows row-major
	relays   map[*op.Node]*relayPlan // by their first node
	tilings  map[int]*tiling         // by number of rows, where a relay needs one
	spare    [][]float64
	atEnd    map[int]bool // by number of rows: the latest stretch ended on the last row
}

func assemble(roots []*op.Node, tiles func(*op.Node) bool, pool *parallel.Pool, blockData bool, ds divisions) *Plan {
	a := &assembler{
		schedule: newSchedule(roots, tiles), plan: &Plan{pool: pool}, pool: pool, divisions: ds,
		slots: map[*op.Node]slot{}, readers: map[*op.Node]int{}, lent: map[*op.Node]bool{}, atEnd: map[int]bool{},
		onPanels: map[*op.Node]bool{}, relays: map[*op.Node]*relayPlan{}, tilings: map[int]*tiling{},
	}
	if blockData {
		a.blocks = map[origin]*block{}
	}
	groups := a.groups()
	for _, group := range groups {
		if a.tiled[group[0]] && a.suitsPanels(group) {
			for _, n := range group {
				a.onPanels[n] = true
			}
		}
	}
	for _, n := range a.nodes {
		if n.Source != nil {
			a.slots[n] = &n.Source.Values
		}
		for _, in := range n.In {
			a.readers[a.originOf(in).node]++
		}
	}
	for _, root := range roots {
		if _, ok := root.Prim.(feedback); ok {
			continue
		}
		owner := a.originOf(root).node
		a.readers[owner]++
		direct := a.slots[owner] == nil
		if direct {
			a.slots[owner] = new([]float64)
		}
		a.plan.results = append(a.plan.results, result{a.slots[owner], direct})
	}
	for _, group := range a.planRelays(groups) {
		switch n := group[0]; {
		case a.plan.err != nil || !a.fits(group):
			return a.plan
		case a.relays[n] != nil:
			a.plan.steps = append(a.plan.steps, newRelay(a, a.relays[n]))
		case a.tiled[n]:
			a.plan.steps = append(a.plan.steps, newStretch(a, group, sharing{}))
		case len(group) > 1:
			a.plan.steps = append(a.plan.steps, a.newSmallOps(group))
		case n.Source == nil && !a.isAlias(n):
			a.plan.steps = append(a.plan.steps, a.newWhole(n))
		}
		a.release(group)
	}
	return a.plan
}

// fits reports whether the arrays of a step can be stored, and otherwise fails the plan.
func (a *assembler) fits(group []*op.Node) bool {
	for _, n := range group {
		elements := float64(n.Shape.Size())
		switch _, sums := n.Prim.(op.Sum); {
		case !a.tiled[n] && sums: // a product is formed before it is summed
			joint, _ := op.Joint(n.InShapes()...)
			elements = float64(joint.Size())
		case a.tiled[n] && n.Shape.Rows && a.staysInStretch(n):
			elements = float64(n.Shape.Width()) * lanes
			if a.onPanels[n] {
				elements = min(elements, float64(n.Shape.Size()))
			}
		}
		if a.plan.err = checkSize(n, elements); a.plan.err != nil {
			return false
		}
	}
	return true
}

func (a *assembler) staysInStretch(n *op.Node) bool {
	return !a.isRoot[n] && !slices.ContainsFunc(a.users[n], func(user *op.Node) bool { return !a.tiled[user] || a.stage[user] != a.stage[n] })
}

func (a *assembler) newWhole(n *op.Node) *whole {
	w := &whole{node: n, dst: a.allocate(n, n.Shape.Size()), operands: make([][]float64, len(n.In))}
	w.kernel, a.plan.err = prepare(n, a.pool)
	for _, in := range n.In {
		w.in = append(w.in, a.slots[a.originOf(in).node])
	}
	return w
}

func (a *assembler) onLanes(n *op.Node) bool { return a.tiled[n] && !a.onPanels[n] }

// isAlias reports whether a whole-array node is read straight from its operand's
// memory. Stretches can apply a lag as they load their tiles.
func (a *assembler) isAlias(n *op.Node) bool {
	switch n.Prim.(type) {
	case op.Relabel:
		return !a.tiled[n]
	case op.Lag:
		return n.Shape.Rows && a.onlyTilesRead(n)
	}
	return false
}

// onlyTilesRead reports whether a value's rows go nowhere but into stretches.
func (a *assembler) onlyTilesRead(n *op.Node) bool {
	return !a.isRoot[n] && !slices.ContainsFunc(a.users[n], func(user *op.Node) bool {
		_, relabels := user.Prim.(op.Relabel)
		keepsRows := relabels && user.Shape.Rows && user.Shape.Dims[0] == n.Shape.Dims[0]
		return !a.onLanes(user) && (a.tiled[user] || !keepsRows || !a.onlyTilesRead(user))
	})
}

func (a *assembler) originOf(n *op.Node) origin {
	o := origin{node: n}
	if n.Shape.Rows {
		o.width = n.Shape.Width()
	}
	for ; a.isAlias(o.node); o.node = o.node.In[0] {
		if lag, ok := o.node.Prim.(op.Lag); ok {
			rows := o.node.Shape.Dims[0]
			o.lag = max(-rows, min(lag.Steps, rows))
		}
	}
	return o
}

func (a *assembler) tilingOf(rows int) *tiling {
	if d := a.divisions[rows]; d != nil && d.tiling != nil {
		return d.tiling
	}
	return cmp.Or(a.tilings[rows], plainTiling(rows, lanes))
}

func isData(n *op.Node) bool { return n.Source != nil && n.Source.Kind != op.Parameter }

// blockOf returns data in tile layout, or nil if it must be loaded in each run.
func (a *assembler) blockOf(o origin, t *tiling) *block {
	if a.blocks == nil || !isData(o.node) {
		return nil
	}
	if a.blocks[o] == nil {
		a.blocks[o] = &block{origin: o, tiling: t, vectors: kernel.Allocate(t.count * lanes * o.width)}
		a.plan.blocks = append(a.plan.blocks, a.blocks[o])
	}
	return a.blocks[o]
}

// allocate gives a node memory, unless it writes straight into a result.
func (a *assembler) allocate(n *op.Node, size int) slot {
	if a.slots[n] != nil {
		return a.slots[n]
	}
	var memory []float64
	for i, spare := range slices.Backward(a.spare) {
		if size <= cap(spare) && cap(spare) <= size+size/8 {
			memory, a.spare = spare[:size], slices.Delete(a.spare, i, i+1)
			break
		}
	}
	if memory == nil {
		memory = kernel.Allocate(size)
	}
	a.slots[n], a.lent[n] = &memory, true
	return &memory
}

func (a *assembler) release(group []*op.Node) {
	for _, n := range group {
		for _, in := range n.In {
			owner := a.originOf(in).node
			if a.readers[owner]--; a.readers[owner] == 0 && a.lent[owner] {
				a.spare = append(a.spare, *a.slots[owner])
			}
		}
	}
}
