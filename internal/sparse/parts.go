package sparse

// A PartSolver solves for many vectors, which reach its workers a few at a time.
type PartSolver struct {
	solvers []*Solver // by worker
	square  bool
	factor  []float64
}

// NewPartSolver returns a solver for so many vectors in all.
func NewPartSolver(p *Pattern, vectors, workers int) *PartSolver {
	s := &PartSolver{}
	for range workers {
		s.solvers = append(s.solvers, NewSolver(p, nil))
	}
	s.square = s.solvers[0].prefersInverse(vectors*p.n, p.FactorLen())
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

// SetFactor sets the factor.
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
