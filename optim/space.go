package optim

import (
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
)

const (
	// blockLength elements of two vectors fit the first-level cache.
	blockLength = 1024
	// A task is a fixed run of blocks, so the order of sums is the same for any
	// number of threads. It is long enough to repay waking one.
	taskLength = 128 * blockLength
)

// A space does arithmetic on vectors of one length. That is bound by memory, so
// it goes block by block: a block stays in cache while all the others pass by it.
type space struct {
	dim     int
	pool    *parallel.Pool
	scratch [][blockLength]float64 // for each worker
	partial []float64                  // results of each task

	// The pass under way.
	kind    pass
	dst, a  []float64
	alpha   float64
	vectors [][]float64
	weights []float64
	results int

	oneVector [1][]float64
	oneNumber [1]float64
}

type pass int

const (
	combinePass pass = iota
	dotsPass
	maxAbsPass
)

func newSpace(dim int) *space {
	s := &space{dim: dim}
	if dim > taskLength {
		s.pool = parallel.NewPool(0)
	}
	s.scratch = make([][blockLength]float64, s.pool.Workers())
	return s
}

func (s *space) vector() []float64 { return make([]float64, s.dim) }

// combine sets dst = α·a + Σ weights[i]·vectors[i]. There is at least one
// vector, and dst may be a or the first of them.
func (s *space) combine(dst, a []float64, alpha float64, vectors [][]float64, weights []float64) {
	s.dst, s.a, s.alpha, s.vectors, s.weights = dst, a, alpha, vectors, weights
	s.sweep(combinePass, 0)
}

// linear sets dst = α·a + β·b.
func (s *space) linear(dst, a, b []float64, alpha, beta float64) {
	s.oneVector[0], s.oneNumber[0] = b, beta
	s.combine(dst, a, alpha, s.oneVector[:], s.oneNumber[:])
}

// dots sets out[i] = a·vectors[i].
func (s *space) dots(out, a []float64, vectors [][]float64) {
	s.a, s.vectors = a, vectors
	clear(out)
	for i, sum := range s.sweep(dotsPass, len(vectors)) {
		out[i%len(vectors)] += sum
	}
}

func (s *space) dot(a, b []float64) float64 {
	s.oneVector[0] = b
	s.dots(s.oneNumber[:], a, s.oneVector[:])
	return s.oneNumber[0]
}

// maxAbs returns the largest magnitude in a, or NaN if a holds one.
func (s *space) maxAbs(a []float64) (largest float64) {
	s.a = a
	for _, v := range s.sweep(maxAbsPass, 1) {
		largest = max(largest, v)
	}
	return largest
}

// sweep runs a pass, and returns the given number of results for each task.
func (s *space) sweep(kind pass, results int) []float64 {
	tasks := (s.dim-1)/taskLength + 1
	if len(s.partial) < tasks*results {
		s.partial = make([]float64, tasks*results)
	}
	s.kind, s.results = kind, results
	s.pool.Run(s, tasks)
	return s.partial[:tasks*results]
}

// Do runs one task of the current pass.
func (s *space) Do(task, worker int) {
	out := s.partial[task*s.results : (task+1)*s.results]
	clear(out)
	end := min(s.dim, (task+1)*taskLength)
	for lo := task * taskLength; lo < end; lo += blockLength {
		hi := min(end, lo+blockLength)
		a := s.a[lo:hi]
		switch s.kind {
		case combinePass:
			dst, alpha := s.dst[lo:hi], s.alpha
			for i, v := range s.vectors {
				kernel.Linear(dst, a, v[lo:hi], alpha, s.weights[i])
				a, alpha = dst, 1
			}
		case dotsPass:
			for i, v := range s.vectors {
				out[i] += kernel.Dot(a, v[lo:hi])
			}
		case maxAbsPass:
			out[0] = foldMaxAbs(out[0], a, s.scratch[worker][:])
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
