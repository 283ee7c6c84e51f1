package sparse

import "github.com/seawhip/seawhip/internal/kernel"

// MulVec writes A x for every vector x.
func (s *Solver) MulVec(dst []float64, a Values, x []float64) {
	if s.prefersSquare(len(x), s.n+2*len(s.pairs)) {
		s.mulSquare(dst, a, x)
		return
	}
	s.dst, s.values, s.x = dst, a, x
	s.run((*Solver).mulRows, pieces(s.n, grain)*pieces(len(x)/s.n, s.vectorsPerTask()))
}

func (s *Solver) mulRows(task int, _ *scratch) {
	parts := pieces(s.n, grain)
	rows, vectors := piece(task%parts, s.n, grain), piece(task/parts, len(s.x)/s.n, s.vectorsPerTask())
	for v := vectors.lo; v < vectors.hi; v++ {
		dst, x := s.dst[v*s.n:][rows.lo:rows.hi], s.x[v*s.n:][:s.n]
		kernel.Mul(dst, s.values.Diagonal[rows.lo:rows.hi], x[rows.lo:rows.hi])
		addLinks(dst, s.links.start[rows.lo:], s.links.links, s.values.OffDiagonal, x)
	}
}

func addLinks(dst []float64, start []int32, links []link, offDiagonal, x []float64) {
	k := int(start[0])
	for i, end := range start[1:][:len(dst)] {
		sum := dst[i]
		for ; k < int(end); k++ {
			sum += offDiagonal[links[k].pair] * x[links[k].node]
		}
		dst[i] = sum
	}
}

// OuterDiagonal writes the derivative of Σ xᵀ A y, summed over the vectors,
// by each diagonal entry of A.
func (s *Solver) OuterDiagonal(dst []float64, x, y []float64) {
	s.dst, s.x, s.y = dst, x, y
	if len(x) == s.n || len(x) > 0 && s.n >= grain {
		s.run((*Solver).outerNodes, pieces(s.n, grain))
		return
	}
	s.sumParts((*Solver).outerNodesPart, s.n)
	copy(dst, s.partial)
}

func (s *Solver) outerNodes(task int, _ *scratch) {
	nodes := piece(task, s.n, grain)
	dst := s.dst[nodes.lo:nodes.hi]
	kernel.Mul(dst, s.x[nodes.lo:nodes.hi], s.y[nodes.lo:nodes.hi])
	for at := nodes.lo + s.n; at < len(s.x); at += s.n {
		kernel.ProductAdd(dst, s.x[at:][:len(dst)], s.y[at:][:len(dst)], dst, 1, 1)
	}
}

func (s *Solver) outerNodesPart(task int, _ *scratch) {
	dst, x, y := s.part(task, s.n)
	clear(dst)
	for at := 0; at < len(x); at += s.n {
		kernel.ProductAdd(dst, x[at:][:s.n], y[at:][:s.n], dst, 1, 1)
	}
}

// OuterOffDiagonal writes the derivative of Σ xᵀ A y by the value of each pair.
func (s *Solver) OuterOffDiagonal(dst []float64, x, y []float64) {
	s.dst, s.x, s.y = dst, x, y
	switch {
	case len(x) == 0:
		clear(dst)
	case s.prefersSquare(len(x), 2*len(s.pairs)):
		s.outerSquare()
	default:
		s.reserve(min(len(s.pairs), grain), 0)
		s.run((*Solver).outerPairs, pieces(len(s.pairs), grain))
	}
}

func (s *Solver) outerPairs(task int, w *scratch) {
	part := piece(task, len(s.pairs), grain)
	dst, pairs := s.dst[part.lo:part.hi], s.pairs[part.lo:part.hi]
	crossProducts(dst, pairs, s.x[:s.n], s.y)
	for at := s.n; at < len(s.x); at += s.n {
		terms := w.floats[:len(dst)]
		crossProducts(terms, pairs, s.x[at:][:s.n], s.y[at:])
		kernel.Add(dst, dst, terms)
	}
}

func crossProducts(dst []float64, pairs [][2]int32, x, y []float64) {
	pairs, y = pairs[:len(dst)], y[:len(x)]
	if &x[0] == &y[0] {
		for k := range dst {
			dst[k] = 2 * (x[pairs[k][0]] * x[pairs[k][1]])
		}
		return
	}
	for k := range dst {
		i, j := pairs[k][0], pairs[k][1]
		dst[k] = x[i]*y[j] + x[j]*y[i]
	}
}

// parts returns how many groups the vectors are summed in, and the vectors in a group.
func (s *Solver) parts() (count, vectors int) {
	const most = 16
	vectors = max(pieces(len(s.x)/s.n, most), s.vectorsPerTask())
	return max(1, pieces(len(s.x)/s.n, vectors)), vectors
}

// part returns a group's vectors, and the place for their sum.
func (s *Solver) part(task, size int) (sum, x, y []float64) {
	_, vectors := s.parts()
	at := piece(task, len(s.x), vectors*s.n)
	return s.partial[task*size:][:size], s.x[at.lo:at.hi], s.y[at.lo:at.hi]
}

// sumParts leaves the total of every group's sum at the start of s.partial.
func (s *Solver) sumParts(sum step, size int) {
	count, _ := s.parts()
	s.partial = sized(s.partial, count*size)
	s.run(sum, count)
	total := s.partial[:size]
	for k := 1; k < count; k++ {
		kernel.Add(total, total, s.partial[k*size:][:size])
	}
}

// Dot returns Σ xᵀ y over the vectors.
func (s *Solver) Dot(x, y []float64) float64 {
	s.x, s.y = x, y
	s.partial = sized(s.partial, pieces(len(x), 4*grain))
	s.run((*Solver).dotPiece, len(s.partial))
	return kernel.Sum(s.partial)
}

func (s *Solver) dotPiece(task int, _ *scratch) {
	at := piece(task, len(s.x), 4*grain)
	s.partial[task] = kernel.Dot(s.x[at.lo:at.hi], s.y[at.lo:at.hi])
}
