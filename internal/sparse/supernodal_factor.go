package sparse

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/kernel"
)

// tiny is the number of multiplications below which plain loops beat the matrix kernel.
const tiny = 96

// longRow is the length from which a row repays a call to a kernel.
const longRow = 16

// factorizePanels is a left-looking Cholesky factorisation: each panel subtracts its
// descendants' updates in a fixed order, and writes to nothing but itself.
func (s *Solver) factorizePanels() (logDet float64) {
	f := s.general
	s.run((*Solver).clearPiece, pieces(f.entries, 16*grain))
	s.run((*Solver).placePiece, pieces(s.n, grain))
	s.partial = sized(s.partial, s.n)
	s.reserve(maxWidth*f.maxHeight, f.maxHeight)
	s.wave = f.waves[0]
	s.run((*Solver).factorizeRange, len(s.wave))
	for _, s.strips = range f.strips[1:] {
		s.run((*Solver).updateStrip, len(s.strips))
		s.run((*Solver).divideStrip, len(s.strips))
	}
	kernel.Log(s.partial, s.partial)
	return kernel.Sum(s.partial)
}

func (s *Solver) clearPiece(task int, _ *scratch) {
	at := piece(task, s.general.entries, 16*grain)
	clear(s.factor[at.lo:at.hi])
}

func (s *Solver) placePiece(task int, _ *scratch) {
	nodes, pairs := s.entriesOf(task)
	for i := nodes.lo; i < nodes.hi; i++ {
		s.factor[s.general.nodePlace[i]] = s.values.Diagonal[i]
	}
	for k := pairs.lo; k < pairs.hi; k++ {
		s.factor[s.general.pairPlace[k]] = s.values.OffDiagonal[k]
	}
}

// entriesOf returns a task's share of the matrix's values, when there is a task for each grain of nodes.
func (s *Solver) entriesOf(task int) (nodes, pairs span) {
	return piece(task, s.n, grain), piece(task, len(s.pairs), pieces(len(s.pairs), pieces(s.n, grain)))
}

func (s *Solver) factorizeRange(task int, w *scratch) {
	f := s.general
	for k := s.wave[task].lo; k < s.wave[task].hi; k++ {
		p := &f.panels[k]
		width, height := p.shape()
		for _, u := range f.updatesOf(k) {
			f.subtract(s.factor, p, span{0, height}, u, w)
		}
		reach := width // how far along its rows the plain loops go
		if width*width*(height-width) < 2*tiny {
			reach = height
		}
		factorizePanel(p.of(s.factor), s.partial[p.first:][:width], reach, height)
		p.divide(s.factor, span{reach, height}, w.floats)
	}
}

func (s *Solver) updateStrip(task int, w *scratch) {
	f, part := s.general, s.strips[task]
	p := &f.panels[part.panel]
	if part.lo > 0 { // each update costs a search, so a task takes several strips
		const height = 4 * maxWidth
		if (part.lo-int(p.width))%height != 0 {
			return
		}
		part.hi = min(part.lo+height, int(p.height))
	}
	for _, u := range f.updatesOf(part.panel) {
		f.subtract(s.factor, p, part.span, u, w)
	}
	if width, height := p.shape(); part.lo == 0 {
		factorizePanel(p.of(s.factor), s.partial[p.first:][:width], width, height)
	}
}

func (s *Solver) divideStrip(task int, w *scratch) {
	if part := s.strips[task]; part.lo > 0 {
		s.general.panels[part.panel].divide(s.factor, part.span, w.floats)
	}
}

// subtract takes a descendant's part of Uᵀ U from some rows of the panel p.
func (f *supernodal) subtract(factor []float64, p *panel, part span, u update, w *scratch) {
	from := &f.panels[u.panel]
	depth, stride := from.shape()
	source, rows := from.of(factor)[u.row:], f.rowsOf(from)[u.row:]
	target, height := p.of(factor), int(p.height)
	lo, hi := 0, len(rows)
	if part.lo > 0 {
		lo, _ = slices.BinarySearch(rows, f.rowsOf(p)[part.lo])
	}
	if part.hi < height {
		hi, _ = slices.BinarySearch(rows, f.rowsOf(p)[part.hi])
	}
	if lo == hi {
		return
	}
	places := w.places[:hi-lo]
	count, _ := slices.BinarySearch(rows[:min(len(rows), maxWidth)], p.first+p.width)
	f.locate(places, rows[lo:hi], p, max(part.lo, min(int(rows[0]-p.first), part.hi-1)))
	columns, first := rows[:count], int(places[0])
	// column returns the target's column for one of the source's, and how many places lie above its diagonal.
	column := func(c int) ([]float64, int) { return target[int(columns[c]-p.first)*height:], max(c-lo, 0) }

	switch {
	case depth == 1 || depth*count*len(places) < tiny:
		for d := range depth {
			values := source[d*stride:][:len(rows)]
			for c := range columns {
				dst, above := column(c)
				subtractAt(dst, places[above:], values[c], values[lo+above:])
			}
		}
	case int(places[len(places)-1]) == first+len(places)-1 && int(columns[count-1]-columns[0]) == count-1:
		dst, _ := column(0)
		kernel.Gemm(true, false, count, len(places), depth, -1, source, stride, source[lo:], stride, 1, dst[first:], height)
	default:
		kernel.Gemm(true, false, count, len(places), depth, 1, source, stride, source[lo:], stride, 0, w.floats, len(places))
		for c := range columns {
			dst, above := column(c)
			subtractAt(dst, places[above:], 1, w.floats[c*len(places)+above:])
		}
	}
}

func subtractAt(dst []float64, places []int32, scale float64, values []float64) {
	values = values[:len(places)]
	for i, place := range places {
		dst[place] -= scale * values[i]
	}
}

// factorizePanel turns [A₁₁ A₁₂] into [V U₁₂] as far as reach, and writes the squares of U's diagonal.
func factorizePanel(a, pivots []float64, reach, height int) {
	width := len(pivots)
	for c := range width {
		row := a[c*height:][:reach]
		pivots[c] = row[c]
		r := 1 / math.Sqrt(row[c])
		clear(row[:c])
		row[c] = r
		for i := c + 1; i < reach; i++ {
			row[i] *= r
		}
		for k := c + 1; k < width; k++ {
			subtractRow(a[k*height+k:], row[k], row[k:])
		}
	}
	invertUpper(a, width, height)
}

// divide turns some rows of A₁₂ into those of U₁₂ = Vᵀ A₁₂.
func (p *panel) divide(factor []float64, part span, scratch []float64) {
	width, height := p.shape()
	if a, length := p.of(factor), part.hi-part.lo; length > 0 {
		for c := range width {
			copy(scratch[c*length:], a[c*height+part.lo:][:length])
		}
		kernel.Gemm(true, false, width, length, width, 1, a, height, scratch, length, 0, a[part.lo:], height)
	}
}

// subtractRow is subtractScaled for a slice that may be long.
func subtractRow(dst []float64, scale float64, a []float64) {
	if len(a) < longRow {
		subtractScaled(dst, scale, a)
	} else {
		kernel.Linear(dst[:len(a)], dst, a, 1, -scale)
	}
}

// invertUpper inverts an upper triangle whose diagonal has been inverted already.
func invertUpper(u []float64, n, stride int) {
	for c := n - 2; c >= 0; c-- {
		row := u[c*stride:][:n]
		for k := n - 1; k > c; k-- {
			scale := row[c] * row[k]
			row[k] = 0
			subtractRow(row[k:], scale, u[k*stride:][k:n])
		}
	}
}
