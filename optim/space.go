package optim

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
)

const (
	// blockLength elements of two vectors fit the first-level cache.
	blockLength = 2048
	// A task is a fixed run of blocks, so the order of sums is the same for any
	// number of threads.
	taskLength = 2 * blockLength
	// threadLength is the least number of elements that repays waking a thread.
	threadLength = 2 * taskLength
)

// A space does arithmetic on vectors of one length. That is bound by memory, so
// operations wait in a queue until it is flushed. Then all of them run
// on one block before the next, and each vector is fetched once.
type space struct {
	dim     int
	pool    *parallel.Pool
	scratch [][blockLength]float64 // for each worker

	queue   []operation
	results int       // of the queue
	partial []float64 // those results for each task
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

func newSpace(dim, threads int) *space {
	threads = min(cmp.Or(threads, runtime.GOMAXPROCS(0)), max(1, dim/threadLength))
	return &space{dim: dim, pool: parallel.NewPool(threads), scratch: make([][blockLength]float64, threads)}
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
	tasks := (s.dim-1)/taskLength + 1
	s.partial = slices.Grow(s.partial[:0], tasks*s.results)[:tasks*s.results]
	clear(s.partial)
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
	s.queue, s.results = s.queue[:0], 0
}

// Do runs the queue on the blocks of one task.
func (s *space) Do(task, worker int) {
	end := min(s.dim, (task+1)*taskLength)
	for lo := task * taskLength; lo < end; lo += blockLength {
		hi, out := min(end, lo+blockLength), s.partial[task*s.results:]
		for i := range s.queue {
			switch op := &s.queue[i]; {
			case op.kind == dotKind:
				out[0] += kernel.Dot(op.a[lo:hi], op.b[lo:hi])
				out = out[1:]
			case op.kind == maxAbsKind:
				out[0] = foldMaxAbs(out[0], op.a[lo:hi], s.scratch[worker][:])
				out = out[1:]
			case op.b == nil:
				kernel.Affine(op.dst[lo:hi], op.a[lo:hi], op.alpha, 0)
			default:
				kernel.Linear(op.dst[lo:hi], op.a[lo:hi], op.b[lo:hi], op.alpha, op.beta)
			}
		}
	}
}

// foldMaxAbs returns the larger of largest and the magnitudes in a. It halves
// the block with vector instructions until little is left.
func foldMaxAbs(largest float64, a, scratch []float64) float64 {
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
