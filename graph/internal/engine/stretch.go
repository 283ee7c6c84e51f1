package engine

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
)

// A stretch runs a list of instructions on each tile of rows. Consecutive tiles form
// a shard, which is one task and has its own partial sums. The shards depend only on
// the shapes, and are added up in order, so the threads cannot affect the result.
type stretch struct {
	tiling         *tiling
	shards         int
	bounds         []int // the first tile of each shard, and then the number of tiles
	lastShardFirst bool
	step           int           // from one tile to the next: −1 in a scan that runs backwards
	prologue       []instruction // run before a shard's first tile
	code           []instruction
	windows        []window
	totals         []total
	partialSize    int
	partials       []float64 // by task. A lone worker keeps just their running total, and those of the task at hand
	copies         int       // of the sums, in partials

	pool   *parallel.Pool
	frames []frame // by worker
	errs   []error // by worker
}

// An instruction does one op's work on one tile.
type instruction func(*frame)

// A window is memory outside the stretch, which moves by stride from tile to tile.
type window struct {
	slot   slot
	stride int
}

// A total is a sum over all rows.
type total struct {
	slot   slot
	offset int // among a shard's partial sums
}

// A frame is what instructions see: one worker's memory, at one tile.
type frame struct {
	code  []instruction
	err   error
	bases [][]float64
	tile
	index    int // of the tile
	operands [][]float64
	offsets  [lanes]int
	_        [64]byte // keeps workers off each other's cache lines
}

// The bases of a frame. Those of the windows follow.
const (
	arenaBase = iota
	partialBase
	firstWindowBase
)

// A place is a position in a frame's memory.
type place struct {
	base, offset int
	stride       int // by which it moves from tile to tile
}

func (f *frame) at(p place) []float64 { return f.bases[p.base][p.offset+f.index*p.stride:] }

func newStretch(a *assembler, nodes []*op.Node, shared sharing) *stretch {
	rows := rowCount(nodes[0])
	// Each stretch starts where the one before it ended, on rows that are still in the cache.
	s := &stretch{tiling: a.tilingOf(rows), pool: a.pool, step: 1}
	s.lastShardFirst, a.atEnd[rows] = a.atEnd[rows], !a.atEnd[rows]
	loops := false
	for _, n := range nodes {
		if p, ok := n.Prim.(previous); ok {
			if loops = true; p.backward {
				s.step = -1
			}
		}
	}
	var arenaSize, operands int
	var newCode func() instruction // for each worker, if they cannot share it
	if a.onPanels[nodes[0]] {
		s.tiling = plainTiling(rows, min(panelRows(nodes), rows))
		newCode = lowerPanels(a, s, order(nodes))
	} else {
		arenaSize, operands = lower(a, s, order(nodes), shared)
	}
	s.partialSize = (s.partialSize + 7) &^ 7 // whole cache lines
	s.divide(shardCount(s.tiling.count, tileWork(nodes)*cmp.Or(s.tiling.height, lanes)/lanes, s.partialSize), loops)
	if s.shards == 1 {
		s.pool = nil
	}
	workers := min(s.pool.Workers(), s.shards)
	s.frames, s.errs = make([]frame, workers), make([]error, workers)
	for i := range s.frames {
		// Spare capacity again keeps the workers' cache lines apart.
		bases := make([][]float64, firstWindowBase+len(s.windows)+operands+3)
		bases[arenaBase] = make([]float64, arenaSize)
		s.frames[i] = frame{code: s.code, bases: bases, operands: bases[firstWindowBase+len(s.windows):]}
		if newCode != nil {
			s.frames[i].code = []instruction{newCode()}
		}
	}
	return s
}

// addTotal makes room among the partial sums for a node, and returns where.
func (s *stretch) addTotal(a *assembler, n *op.Node) (offset int) {
	s.totals = append(s.totals, total{slot: a.allocate(n, n.Shape.Size()), offset: s.partialSize})
	offset, s.partialSize = s.partialSize, s.partialSize+n.Shape.Size()
	return offset
}

// divide cuts the tiles into shards. The bundles of a scan or a relay stay whole.
func (s *stretch) divide(shards int, bundled bool) {
	units := s.tiling.count
	if bundled {
		units = len(s.tiling.bundles) - 1
	}
	s.shards, s.bounds = min(shards, units), nil
	if s.copies = s.shards; s.pool.Workers() == 1 {
		s.copies = min(s.shards, 2)
	}
	s.partials = make([]float64, s.copies*s.partialSize)
	for shard := range s.shards + 1 {
		bound := int(int64(shard) * int64(units) / int64(s.shards))
		if bundled {
			bound = s.tiling.bundles[bound]
		}
		s.bounds = append(s.bounds, bound)
	}
}

// shardCount balances having tasks to share against the cost of each task and its sums.
func shardCount(tiles, work, partialSize int) int {
	const minWork, mostShards, maxPartials = 500, 128, 1 << 24
	total, sums := float64(tiles)*float64(work), max(partialSize, 1)
	// A shard's sums take about 1/(16·ratio) of the work's time. Many shards may
	// add 3% to it together. The first few gain the most, so they may add up to 12%.
	ratio := total / float64(sums)
	affordable := min(max(ratio/2, math.Sqrt(8*ratio)), total/minWork, mostShards)
	shards := min(int(affordable), max(16, tiles/8), maxPartials/sums, tiles)
	return 1 << (bits.Len(uint(max(shards, 1))) - 1) // a power of two divides evenly among most numbers of cores
}

// tileWork estimates a tile's time, in element-wise operations on one vector of lanes.
func tileWork(nodes []*op.Node) int {
	const productsPerOperation, call, function = 4, 4, 4
	work := 0
	for _, n := range nodes {
		if n.IsView() {
			continue
		}
		if work += call; !n.IsCheap() && n.Products() == 0 {
			work += function * rowWidth(n.Shape)
		}
		for _, s := range append(n.InShapes(), n.Shape) {
			work += rowWidth(s)
		}
		work += n.Products() / rowCount(n) / productsPerOperation
	}
	return work
}

func (s *stretch) run() error {
	s.pool.Run(s, s.shards)
	return s.finish()
}

// finish adds up the partial sums, and returns any worker's error.
func (s *stretch) finish() error {
	if blocks := (s.partialSize + sumBlock - 1) / sumBlock; s.copies*s.partialSize < 16*sumBlock {
		(*parallel.Pool)(nil).Run((*summing)(s), blocks)
	} else {
		s.pool.Run((*summing)(s), blocks)
	}
	for i := range s.frames {
		if f := &s.frames[i]; f.err != nil {
			s.errs[i], f.err = f.err, nil
		}
	}
	return op.TakeError(s.errs)
}

const sumBlock = 1024

// summing is the job of adding up a stretch's partial sums, a block of them at a time.
type summing stretch

func (s *summing) Do(block, _ int) {
	from, to := block*sumBlock, min((block+1)*sumBlock, s.partialSize)
	sums := s.partials[from:to]
	for i := 1; i < s.copies; i++ {
		kernel.Add(sums, sums, s.partials[i*s.partialSize+from:])
	}
	for _, t := range s.totals {
		if lo, hi := max(from, t.offset), min(to, t.offset+len(*t.slot)); lo < hi {
			copy((*t.slot)[lo-t.offset:], s.partials[lo:hi])
		}
	}
}

// Do runs one shard.
func (s *stretch) Do(task, worker int) {
	defer op.Recover(&s.errs[worker])
	shard := task
	if s.lastShardFirst {
		shard = s.shards - 1 - task
	}
	f, from, to := s.begin(task, worker), s.bounds[shard], s.bounds[shard+1]
	if s.step < 0 {
		from, to = to-1, from-1
	}
	for i := from; i != to; i += s.step {
		s.runTile(f, i)
	}
}

// begin readies a worker's frame for a task.
func (s *stretch) begin(task, worker int) *frame {
	f := &s.frames[worker]
	f.bases[partialBase] = s.partials[min(task, s.copies-1)*s.partialSize:][:s.partialSize]
	if task >= s.copies {
		kernel.Add(s.partials[:s.partialSize], s.partials, f.bases[partialBase])
	}
	clear(f.bases[partialBase])
	for i, w := range s.windows {
		f.bases[firstWindowBase+i] = *w.slot
	}
	for _, run := range s.prologue {
		run(f)
	}
	return f
}

func (s *stretch) runTile(f *frame, i int) {
	f.index = i
	f.moveTo(s.tiling, i)
	for _, run := range f.code {
		run(f)
	}
}
