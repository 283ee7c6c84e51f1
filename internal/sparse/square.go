package sparse

import "github.com/seawhip/seawhip/internal/kernel"

// Many short vectors are best served by a full n × n matrix and the matrix kernel.
const (
	maxSquare        = 512 // the longest such vector
	minSquareVectors = 16  // the fewest of them
	kernelGain       = 16  // products that the kernel does in the time of one indexed product
)

// prefersSquare reports whether a full matrix beats visiting so many entries for each vector.
func (s *Solver) prefersSquare(length, entries int) bool {
	return s.n <= maxSquare && length >= minSquareVectors*s.n && s.n*s.n <= kernelGain*entries
}

// prefersInverse reports whether so many elements of vectors also repay a full inverse.
func (s *Solver) prefersInverse(length, entries int) bool {
	return s.prefersSquare(length, entries) && length >= 2*s.n*s.n
}

func (s *Solver) mulSquare(dst []float64, a Values, x []float64) {
	n := s.n
	s.square = sized(s.square, n*n)
	clear(s.square)
	for i, d := range a.Diagonal {
		s.square[i*n+i] = d
	}
	for k, pair := range s.pairs {
		i, j := int(pair[0]), int(pair[1])
		s.square[i*n+j], s.square[j*n+i] = a.OffDiagonal[k], a.OffDiagonal[k]
	}
	s.applySquare(dst, x)
}

func (s *Solver) invertSquare(factor []float64) {
	n := s.n
	s.square = sized(s.square, 2*n*n)
	inverse, identity := s.square[:n*n], s.square[n*n:]
	clear(identity)
	for i := range n {
		identity[i*n+i] = 1
	}
	s.substitute(inverse, factor, identity, (*Solver).solveBlock, (*Solver).solveLanes)
}

// squareVectors is the number of vectors in a task of applySquare.
const squareVectors = 144

func (s *Solver) applySquare(dst, x []float64) {
	s.dst, s.x = dst, x
	s.run((*Solver).applySquarePiece, pieces(len(x)/s.n, squareVectors))
}

func (s *Solver) applySquarePiece(task int, _ *scratch) {
	n := s.n
	v := piece(task, len(s.x)/n, squareVectors)
	s.timesSquare(s.dst[v.lo*n:], s.x[v.lo*n:v.hi*n])
}

func (s *Solver) timesSquare(dst, x []float64) {
	n := s.n
	kernel.Gemm(false, false, len(x)/n, n, n, 1, x, n, s.square, n, 0, dst, n)
}

func (s *Solver) outerSquare() {
	s.reserve(s.n*s.n, 0)
	s.sumParts((*Solver).outerSquarePart, len(s.pairs))
	copy(s.dst, s.partial[:len(s.pairs)])
}

func (s *Solver) outerSquarePart(task int, w *scratch) {
	n := s.n
	sums, x, y := s.part(task, len(s.pairs))
	kernel.Gemm(true, false, n, n, len(x)/n, 1, x, n, y, n, 0, w.floats, n)
	for k, pair := range s.pairs {
		i, j := int(pair[0]), int(pair[1])
		sums[k] = w.floats[i*n+j] + w.floats[j*n+i]
	}
}
