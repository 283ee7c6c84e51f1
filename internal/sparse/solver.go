package sparse

import (
	"math"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
)

// grain is about the number of entries that make a task worth handing to another core.
const grain = 4096

// A Solver does numeric work on one pattern, one call at a time. Where it takes
// vectors, any number of them lie end to end, and dst must not overlap them.
type Solver struct {
	*Pattern
	pool    *parallel.Pool
	scratch []scratch // one for each worker

	// The current call, which tasks read from here so that no closure is made.
	step      step
	values    Values
	factor    []float64
	dst, x, y []float64
	wave      []span
	strips    []strip

	partial []float64 // terms of a sum, added in a fixed order
	inverse []float64 // the selected inverse, laid out as the factor
	shares  []float64 // each strip's part of a panel of the inverse
	square  []float64 // n × n matrices, for many short vectors
}

// A step does one task of the solver's current call.
type step func(s *Solver, task int, w *scratch)

type scratch struct {
	floats []float64
	places []int32
}

// A span is the half-open range from lo to hi.
type span struct{ lo, hi int }

// NewSolver returns a solver that shares its work among the pool, which may be nil.
func NewSolver(p *Pattern, pool *parallel.Pool) *Solver {
	return &Solver{Pattern: p, pool: pool, scratch: make([]scratch, pool.Workers())}
}

// Factorize writes the factor of a, which has length FactorLen. If a is not positive
// definite, everything computed from the factor is NaN.
func (s *Solver) Factorize(factor []float64, a Values) {
	s.factor, s.values = factor, a
	var logDet float64
	if s.band != nil {
		logDet = s.factorizeBand()
	} else {
		logDet = s.factorizePanels()
	}
	if math.IsInf(logDet, 0) {
		logDet = math.NaN()
	}
	factor[len(factor)-1] = logDet
}

// LogDet returns the log-determinant of a factorised matrix.
func LogDet(factor []float64) float64 { return factor[len(factor)-1] }

// failed fills the results with NaN if the matrix had no factor.
func failed(factor []float64, results ...[]float64) bool {
	if !math.IsNaN(LogDet(factor)) {
		return false
	}
	for _, result := range results {
		kernel.Fill(result, math.NaN())
	}
	return true
}

// Solve writes A⁻¹ b for every vector b.
func (s *Solver) Solve(dst, factor, b []float64) {
	switch {
	case failed(factor, dst):
	case s.prefersInverse(len(b), len(factor)):
		s.invertSquare(factor)
		s.applySquare(dst, b)
	default:
		s.substitute(dst, factor, b, (*Solver).solveBlock, (*Solver).solveLanes)
	}
}

// Correlate writes R z for every vector z, where R Rᵀ = A⁻¹.
func (s *Solver) Correlate(dst, factor, z []float64) {
	if !failed(factor, dst) {
		s.substitute(dst, factor, z, (*Solver).correlateBlock, (*Solver).correlateLanes)
	}
}

// substitute passes vectors through the factor, with the step that suits its kind.
func (s *Solver) substitute(dst, factor, x []float64, band, general step) {
	s.dst, s.factor, s.x = dst, factor, x
	vectors := len(x) / s.n
	if s.band != nil {
		s.run(band, len(s.band.blocks)*pieces(vectors, s.vectorsPerTask()))
		return
	}
	s.reserve((s.n+s.general.maxHeight)*min(vectors, lanes), 0)
	s.run(general, pieces(vectors, lanes))
}

// SelectedInverse writes the entries of A⁻¹ that lie on the pattern.
func (s *Solver) SelectedInverse(dst Values, factor []float64) {
	s.values, s.factor = dst, factor
	switch {
	case failed(factor, dst.Diagonal, dst.OffDiagonal):
	case s.band != nil:
		s.invertBand()
	default:
		s.invertPanels()
	}
}

// job keeps Do out of the solver's methods.
type job Solver

func (j *job) Do(task, worker int) {
	j.step((*Solver)(j), task, &j.scratch[worker])
}

func (s *Solver) run(step step, tasks int) {
	s.step = step
	s.pool.Run((*job)(s), tasks)
}

// reserve gives every worker at least this much scratch memory.
func (s *Solver) reserve(floats, places int) {
	for i := range s.scratch {
		w := &s.scratch[i]
		w.floats, w.places = sized(w.floats, floats), sized(w.places, places)
	}
}

// vectorsPerTask returns how many whole vectors make a task.
func (s *Solver) vectorsPerTask() int { return pieces(grain, s.n) }

// sized returns a slice of length n with any contents, reusing buffer if it can.
func sized[T float64 | int32](buffer []T, n int) []T {
	if cap(buffer) < n {
		return make([]T, n)
	}
	return buffer[:n]
}

// pieces returns how many pieces of the given size cover n.
func pieces(n, size int) int { return (n + size - 1) / size }

// piece returns the k-th of those.
func piece(k, n, size int) span { return span{min(k*size, n), min((k+1)*size, n)} }
