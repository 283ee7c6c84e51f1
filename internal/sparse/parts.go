package sparse

import "github.com/seawhip/seawhip/internal/parallel"

// A PartSolver solves for many vectors, which reach its workers a few at a time.
type PartSolver struct {
	solvers []*Solver // by worker; or one for all, if it holds the full inverse
	square  bool
	factor  []float64
}

// NewPartSolver returns a solver for so many vectors in all, and for the workers of a pool.
func NewPartSolver(p *Pattern, vectors int, pool *parallel.Pool) *PartSolver {
	if shared := NewSolver(p, pool); shared.prefersInverse(vectors*p.n, p.FactorLen()) {
		return &PartSolver{solvers: []*Solver{shared}, square: true}
	}
	s := &PartSolver{}
	for range pool.Workers() {
		s.solvers = append(s.solvers, NewSolver(p, nil))
	}
	return s
}

// LeastPart returns the fewest vectors that a call of Solve should take, to be quick.
func (s *PartSolver) LeastPart() int {
	const tileHeight = 6 // of the matrix kernel
	if s.square || s.solvers[0].band != nil {
		return tileHeight
	}
	return lanes
}

// SetFactor sets the factor. It may use the pool.
func (s *PartSolver) SetFactor(factor []float64) {
	if s.factor = factor; s.square && !failed(factor) {
		s.solvers[0].invertSquare(factor)
	}
}

// Solve writes A⁻¹ b for some vectors b. Different workers may call it at once.
func (s *PartSolver) Solve(dst, b []float64, worker int) {
	switch first := s.solvers[0]; {
	case failed(s.factor, dst):
	case s.square:
		first.timesSquare(dst, b)
	default:
		s.solvers[worker].substitute(dst, s.factor, b, (*Solver).solveBlock, (*Solver).solveLanes)
	}
}
