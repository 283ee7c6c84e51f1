package optim

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
	"github.com/seawhip/seawhip/internal/ranks"
)

const (
	// A short block stays in the first-level cache. A long one suits vectors that
	// come from main memory, since the processor's prefetching starts anew in each.
	shortBlock, longBlock = 2048, 16384
	// threadLength is the least number of elements that repays waking a thread.
	threadLength = 8192
)

// A space does arithmetic on vectors of one length. That is bound by memory, so
// operations wait in a queue until it is flushed. Then all of them run
// on one block before the next, and each vector is fetched once.
type space struct {
	dim     int
	split   *ranks.Split
	block   int // follows from dim alone, so the order of sums is the same for any number of threads
	pool    *parallel.Pool
	scratch []float64 // a block for each worker

	queue   []operation
	results int       // of the queue
	partial []float64 // those results for each block
}

// An operation is one of three kinds.
type operation struct {
	kind        operationKind
	dst, a, b   []float64
	alpha, beta float64
	out         *float64
}

type operationKind int

const (
	linearKind operationKind = iota
	dotKind
	maxAbsKind
)

func newSpace(dim, threads int, split *ranks.Split) *space {
	threads = min(cmp.Or(threads, runtime.GOMAXPROCS(0)), max(1, dim/threadLength))
	block := min(shortBlock*max(dim/(16*shortBlock), 1), longBlock)
	return &space{dim: dim, split: split, block: block, pool: parallel.NewPool(threads), scratch: make([]float64, threads*block)}
}

func (s *space) vector() []float64 { return make([]float64, s.dim) }

// linear queues dst = α·a + β·b.
func (s *space) linear(dst, a, b []float64, alpha, beta float64) {
	s.queue = append(s.queue, operation{kind: linearKind, dst: dst, a: a, b: b, alpha: alpha, beta: beta})
}

// scale queues dst = α·a.
func (s *space) scale(dst, a []float64, alpha float64) { s.linear(dst, a, nil, alpha, 0) }

// combine queues dst = α·a + Σ weights[i]·vectors[i], for one vector or more.
func (s *space) combine(dst, a []float64, alpha float64, vectors [][]float64, weights []float64) {
	for i, v := range vectors {
		s.linear(dst, a, v, alpha, weights[i])
		a, alpha = dst, 1
	}
}

// dot queues *out = a·b.
func (s *space) dot(out *float64, a, b []float64) {
	s.queue = append(s.queue, operation{kind: dotKind, a: a, b: b, out: out})
	s.results++
}

// maxAbs queues *out = the largest magnitude in a, or NaN if a holds one.
func (s *space) maxAbs(out *float64, a []float64) {
	s.queue = append(s.queue, operation{kind: maxAbsKind, a: a, out: out})
	s.results++
}

// flush runs the queue.
func (s *space) flush() {
	if len(s.queue) == 0 {
		return
	}
	tasks := (s.dim-1)/s.block + 1
	s.partial = slices.Grow(s.partial[:0], tasks*s.results)[:tasks*s.results]
	s.pool.Run(s, tasks)
	partial := s.partial
	for _, op := range s.queue {
		if op.out == nil {
			continue
		}
		*op.out = 0
		for task := range tasks {
			if v := partial[task*s.results]; op.kind == dotKind {
				*op.out += v
			} else {
				*op.out = max(*op.out, v)
			}
		}
		partial = partial[1:]
	}
	if s.split.Team.Size() > 1 && s.results > 0 {
		s.spanRanks()
	}
	s.queue, s.results = s.queue[:0], 0
}

// spanRanks replaces the queue's results by those over all ranks.
func (s *space) spanRanks() {
	sums, maxima := make([]float64, len(s.queue)), make([]float64, len(s.queue))
	for i, op := range s.queue {
		if op.out != nil {
			sums[i], maxima[i] = *op.out, *op.out
		}
	}
	_ = s.split.Team.Combine(sums, maxima, nil) // a team that has broken up says so again before the next evaluation
	for i, op := range s.queue {
		switch op.kind {
		case dotKind:
			*op.out = sums[i]
		case maxAbsKind:
			*op.out = maxima[i]
		}
	}
}

// countedDot returns this rank's share of a·b within a block.
func (s *space) countedDot(a, b []float64, lo, hi int) (sum float64) {
	for _, counted := range s.split.Counted {
		if from, to := max(lo, counted[0]), min(hi, counted[1]); from < to {
			sum += kernel.Dot(a[from:to], b[from:to])
		}
	}
	return sum
}

// Do runs the queue on one block.
func (s *space) Do(task, worker int) {
	lo, hi, out := task*s.block, min(s.dim, (task+1)*s.block), s.partial[task*s.results:]
	for i := range s.queue {
		switch op := &s.queue[i]; {
		case op.kind == dotKind:
			out[0], out = s.countedDot(op.a, op.b, lo, hi), out[1:]
		case op.kind == maxAbsKind:
			out[0], out = foldMaxAbs(op.a[lo:hi], s.scratch[worker*s.block:]), out[1:]
		case op.b == nil:
			kernel.Affine(op.dst[lo:hi], op.a[lo:hi], op.alpha, 0)
		default:
			kernel.Linear(op.dst[lo:hi], op.a[lo:hi], op.b[lo:hi], op.alpha, op.beta)
		}
	}
}

// foldMaxAbs returns the largest magnitude in a. It halves
// the block with vector instructions until little is left.
func foldMaxAbs(a, scratch []float64) (largest float64) {
	scratch = scratch[:len(a)]
	kernel.Abs(scratch, a)
	for len(scratch) >= 32 {
		folded, kept := len(scratch)/2, (len(scratch)+1)/2
		kernel.Max(scratch[:folded], scratch[:folded], scratch[kept:])
		scratch = scratch[:kept]
	}
	for _, v := range scratch {
		largest = max(largest, v)
	}
	return largest
}
