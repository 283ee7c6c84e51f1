package engine

import (
	"cmp"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/parallel"
)

// A relay is a step that runs two stretches together with the op between them, where that op joins
// only short runs of rows, as a solve with one factor for many sequences does. The second stretch follows
// a few tiles behind the first, so the data that both need is read from memory only once.
type relay struct {
	first, second *stretch
	middle        *whole // its kernel is not used
	parts         op.PartKernel
	operand       int // of the middle op, which holds the vectors
	partRows      int
	lag           int // tiles
	pool          *parallel.Pool
}

// A relayPlan is the nodes of a relay.
type relayPlan struct {
	first, second []*op.Node
	middle        *op.Node
	shared        map[origin]bool // data that both stretches read
	parts         op.PartKernel
	operand       int
	partRows      int
}

// lag returns how many tiles the second stretch must stay behind.
func (p *relayPlan) lag() int { return (p.partRows + lanes - 1) / lanes }

// planRelays finds the relays, and returns the groups with each relay's nodes as one.
func (a *assembler) planRelays(groups [][]*op.Node) [][]*op.Node {
	for i := 0; a.blocks != nil && i < len(groups); i++ {
		if _, ok := groups[i][0].Prim.(op.VectorWise); ok && len(groups[i]) == 1 {
			groups = a.planRelay(groups, groups[i][0])
		}
	}
	return groups
}

func (a *assembler) planRelay(groups [][]*op.Node, middle *op.Node) [][]*op.Node {
	const cacheSize, leastParts, mostBundles = 1 << 17, 64, 64
	prim, rows, length := middle.Prim.(op.VectorWise), middle.Shape.Size(), middle.Shape.Last()
	p := &relayPlan{middle: middle, operand: prim.VectorsOperand()}
	source := a.originOf(middle.In[p.operand]).node
	if !a.onLanes(source) || !source.Shape.Rows || source.Shape.Dims[0] != rows || a.tilingOf(rows).tiles != nil {
		return groups
	}
	stretchAt := func(stage int) int {
		return slices.IndexFunc(groups, func(g []*op.Node) bool { return a.onLanes(g[0]) && a.stage[g[0]] == stage && rowCount(g[0]) == rows })
	}
	from, to := stretchAt(a.stage[source]), stretchAt(a.stage[source]+1)
	if to < 0 {
		return groups
	}
	p.first, p.second = groups[from], groups[to]
	width := p.findShared(a)
	before, after, ok := p.reorder(a, groups[from+1:to])
	if !ok || float64(rows)*float64(width) <= cachedElements {
		return groups
	}
	p.parts = prim.PrepareParts(middle.InShapes(), a.pool)
	least := p.parts.LeastPart() * length
	if p.partRows = least * max(4*lanes/least, 1); p.partRows > cacheSize/width || rows/p.partRows < leastParts {
		return groups
	}
	a.tilings[rows], a.relays[p.first[0]] = bundledTiling(rows, length, mostBundles), p
	return slices.Concat(groups[:from], before, [][]*op.Node{slices.Concat(p.first, []*op.Node{middle}, p.second)}, after, groups[to+1:])
}

// findShared returns the width of the shared data.
func (p *relayPlan) findShared(a *assembler) (width int) {
	read := map[origin]bool{}
	p.shared = map[origin]bool{}
	for i, n := range slices.Concat(p.first, p.second) {
		for _, in := range n.In {
			switch o := a.originOf(in); {
			case !in.Shape.Rows || !isData(o.node):
			case i < len(p.first):
				read[o] = true
			case read[o] && !p.shared[o]:
				p.shared[o], width = true, width+o.width
			}
		}
	}
	return width
}

// reorder moves the groups between the two stretches to either side of the relay. It fails if
// the middle op or the second stretch needs more of the first than the rows at hand.
func (p *relayPlan) reorder(a *assembler, between [][]*op.Node) (before, after [][]*op.Node, ok bool) {
	follows := map[*op.Node]bool{} // it is in the first stretch, or needs it
	for _, n := range p.first {
		follows[n] = true
	}
	needsFirst := func(n *op.Node) bool { return slices.ContainsFunc(n.In, func(in *op.Node) bool { return follows[in] }) }
	for _, group := range between {
		waits := slices.ContainsFunc(group, needsFirst)
		for _, n := range group {
			follows[n] = waits
		}
		if !waits {
			before = append(before, group)
		} else if group[0] != p.middle {
			after = append(after, group)
		}
	}
	for i, in := range p.middle.In {
		if follows[in] != (i == p.operand) {
			return nil, nil, false
		}
	}
	for _, n := range p.second {
		for _, in := range n.In {
			o := a.originOf(in)
			atHand := in.Shape.Rows && o.lag == 0 && (o.node == p.middle || o.node.Shape.Rows && slices.Contains(p.first, o.node))
			if follows[in] && !atHand {
				return nil, nil, false
			}
		}
	}
	return before, after, true
}

func newRelay(a *assembler, p *relayPlan) *relay {
	r := &relay{parts: p.parts, operand: p.operand, partRows: p.partRows, lag: p.lag()}
	r.first = newStretch(a, p.first, sharing{p.shared, 0})
	r.middle = a.newWhole(p.middle)
	r.second = newStretch(a, p.second, sharing{p.shared, r.lag})
	shards := min(r.first.shards, r.second.shards)
	r.first.divide(shards, true)
	r.second.divide(shards, true)
	if shards > 1 {
		r.pool = a.pool
	}
	return r
}

func (r *relay) run() error {
	r.parts.Begin(r.middle.findOperands())
	r.pool.Run(r, r.first.shards)
	return cmp.Or(r.first.finish(), r.second.finish())
}

// Do runs one shard, whose rows are whole vectors.
func (r *relay) Do(shard, worker int) {
	defer op.Recover(&r.first.errs[worker])
	tiles := r.first.tiling.tiles
	from, to := r.first.bounds[shard], r.first.bounds[shard+1]
	ahead, behind := r.first.begin(shard, worker), r.second.begin(shard, worker)
	dst, vectors, done := *r.middle.dst, r.middle.operands[r.operand], tiles[from].first
	for i := from; i < to+r.lag; i++ {
		if i < to {
			r.first.runTile(ahead, i)
			// A short tile ends a vector. Finishing there keeps the rows that wait within the lag.
			ends := ahead.count < lanes || i == to-1
			for ready := ahead.first + ahead.count; ready-done >= r.partRows || ends && done < ready; {
				end := min(done+r.partRows, ready)
				r.parts.Apply(dst[done:end], vectors[done:end], worker)
				done = end
			}
		}
		if i-r.lag >= from {
			r.second.runTile(behind, i-r.lag)
		}
	}
}
