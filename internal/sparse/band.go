package sparse

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/kernel"
)

// maxBandwidth is the widest band that is factorised as one. Past it, dense panels win.
const maxBandwidth = 12

// A band plans A = L D Lᵀ in the nodes' own order. The factor holds the n reciprocals
// of D, and then, column by column, the width entries of L below the diagonal.
type band struct {
	width  int
	pair   []int32 // for each entry of L, the pair in that place, or none
	blocks []span  // ranges of nodes that no pair leaves
	halves []int   // for each block, the cut nearest its middle that no pair crosses
}

func newBand(p *Pattern, width int) *band {
	width = max(width, narrow)
	b := &band{width: width, pair: filled(int32(p.n*width), none)}
	for k, pair := range p.pairs {
		b.pair[int(pair[0])*width+int(pair[1]-pair[0])-1] = int32(k)
	}
	var lo, reach int
	var cuts []int
	for i := range p.n {
		for _, l := range p.links.of(int32(i)) {
			reach = max(reach, int(l.node))
		}
		if reach > i {
			continue
		}
		length := i + 1 - lo
		if cuts = append(cuts, length); length >= grain/2 || i+1 == p.n {
			lopsided := func(cut int) int { return max(cut, length-cut) }
			b.halves = append(b.halves, slices.MinFunc(cuts, func(a, b int) int { return lopsided(a) - lopsided(b) }))
			b.blocks = append(b.blocks, span{lo, i + 1})
			lo, cuts = i+1, cuts[:0]
		}
	}
	return b
}

// A block is an independent part of a band's factor.
type block struct {
	span
	width      int
	reciprocal []float64
	lower      []float64
	pair       []int32
}

func (s *Solver) block(k int) block {
	nodes, width := s.band.blocks[k], s.band.width
	return block{
		span:       nodes,
		width:      width,
		reciprocal: s.factor[nodes.lo:nodes.hi],
		lower:      s.factor[s.n:][nodes.lo*width : nodes.hi*width],
		pair:       s.band.pair[nodes.lo*width : nodes.hi*width],
	}
}

// column returns the entries of L below node i, as far as the end of the block.
func (b *block) column(i int) []float64 {
	return b.lower[i*b.width:][:min(b.width, len(b.reciprocal)-1-i)]
}

func (s *Solver) factorizeBand() (logDet float64) {
	s.partial = sized(s.partial, len(s.band.blocks))
	s.reserve(min(s.n, grain/4), 0)
	s.run((*Solver).factorizeBlock, len(s.band.blocks))
	return -kernel.Sum(s.partial)
}

func (s *Solver) factorizeBlock(task int, w *scratch) {
	b := s.block(task)
	if diagonal := s.values.Diagonal[b.lo:b.hi]; b.width == narrow {
		b.factorizeNarrow(diagonal, s.values.OffDiagonal, s.band.halves[task])
	} else {
		b.factorize(diagonal, s.values.OffDiagonal)
	}
	var sum float64
	for rest := b.reciprocal; len(rest) > 0; {
		logs := w.floats[:min(len(rest), len(w.floats))]
		kernel.Log(logs, rest[:len(logs)])
		sum += kernel.Sum(logs)
		rest = rest[len(logs):]
	}
	s.partial[task] = sum
}

func (b *block) factorize(diagonal, offDiagonal []float64) {
	pivots := b.reciprocal
	copy(pivots, diagonal)
	for k, pair := range b.pair {
		b.lower[k] = entry(offDiagonal, pair)
	}
	for i := range pivots {
		r := 1 / pivots[i]
		pivots[i] = r
		column := b.column(i)
		for k, e := range column {
			l := e * r
			column[k] = l
			pivots[i+1+k] -= l * e
			subtractScaled(b.lower[(i+1+k)*b.width:], l, column[k+1:])
		}
	}
}

// entry returns the value of a pair, or zero for none.
func entry(offDiagonal []float64, pair int32) float64 {
	if uint(pair) < uint(len(offDiagonal)) {
		return offDiagonal[pair]
	}
	return 0
}

// setEntry sets the value of a pair, unless it is none.
func setEntry(offDiagonal []float64, pair int32, value float64) {
	if uint(pair) < uint(len(offDiagonal)) {
		offDiagonal[pair] = value
	}
}

// blockTask returns the block and the vectors that make a task.
func (s *Solver) blockTask(task int) (block, span) {
	blocks := len(s.band.blocks)
	return s.block(task % blocks), piece(task/blocks, len(s.x)/s.n, s.vectorsPerTask())
}

func (s *Solver) solveBlock(task int, _ *scratch) {
	b, vectors := s.blockTask(task)
	for v := vectors.lo; v < vectors.hi; v++ {
		x, rhs := s.dst[v*s.n:][b.lo:b.hi], s.x[v*s.n:][b.lo:b.hi]
		if b.width == narrow {
			b.solveNarrow(x, rhs)
			continue
		}
		copy(x, rhs)
		for i, r := range b.reciprocal {
			subtractScaled(x[i+1:], x[i], b.column(i))
			x[i] *= r
		}
		b.backward(x)
	}
}

// correlateBlock computes L⁻ᵀ D^−½ z.
func (s *Solver) correlateBlock(task int, _ *scratch) {
	b, vectors := s.blockTask(task)
	for v := vectors.lo; v < vectors.hi; v++ {
		x, z := s.dst[v*s.n:][b.lo:b.hi], s.x[v*s.n:][b.lo:b.hi]
		for i, r := range b.reciprocal {
			x[i] = z[i] * math.Sqrt(r)
		}
		b.backward(x)
	}
}

// backward replaces x with L⁻ᵀ x.
func (b *block) backward(x []float64) {
	for i := len(x) - 1; i >= 0; i-- {
		x[i] -= dot(b.column(i), x[i+1:])
	}
}

func (s *Solver) invertBand() {
	s.run((*Solver).invertBlock, len(s.band.blocks))
}

func (s *Solver) invertBlock(task int, _ *scratch) {
	b := s.block(task)
	if diagonal := s.values.Diagonal[b.lo:b.hi]; b.width == narrow {
		b.invertNarrow(diagonal, s.values.OffDiagonal)
	} else {
		b.invert(diagonal, s.values.OffDiagonal)
	}
}

// invert runs Takahashi's recurrence, Z = D⁻¹ L⁻¹ + (I − Lᵀ) Z, from the last node up.
func (b *block) invert(diagonal, offDiagonal []float64) {
	// A ring of rows: z[i%ring][k] is Z at (i, i+k).
	const ring = 16 // a power of two past maxBandwidth
	var z [ring][maxBandwidth + 1]float64
	for i := len(diagonal) - 1; i >= 0; i-- {
		column := b.column(i)
		row := &z[i%ring]
		clear(row[:])
		for k, l := range column {
			later := &z[(i+1+k)%ring]
			row[k+1] -= dot(column[k:], later[:])
			subtractScaled(row[k+2:], l, later[1:len(column)-k])
			setEntry(offDiagonal, b.pair[i*b.width+k], row[k+1])
		}
		row[0] = b.reciprocal[i] - dot(column, row[1:])
		diagonal[i] = row[0]
	}
}

// dot and subtractScaled are for slices too short to repay a call to a kernel.
func dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

func subtractScaled(dst []float64, scale float64, a []float64) {
	dst = dst[:len(a)]
	for i, v := range a {
		dst[i] -= scale * v
	}
}
