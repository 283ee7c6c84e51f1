package sparse

import (
	"math"

	"github.com/seawhip/seawhip/internal/kernel"
)

// tiny is the number of multiplications below which plain loops beat the matrix kernel.
const tiny = 96

// factorizePanels is a left-looking Cholesky factorisation: each panel subtracts its
// descendants' updates in a fixed order, and writes to nothing but itself.
func (s *Solver) factorizePanels() (logDet float64) {
	f := s.general
	clear(s.factor)
	for i, place := range f.nodePlace {
		s.factor[place] = s.values.Diagonal[i]
	}
	for k, place := range f.pairPlace {
		s.factor[place] = s.values.OffDiagonal[k]
	}
	s.partial = sized(s.partial, s.n)
	s.reserve(maxWidth*f.maxHeight, f.maxHeight)
	for _, s.wave = range f.waves {
		s.run((*Solver).factorizeRange, len(s.wave))
	}
	kernel.Log(s.partial, s.partial)
	return kernel.Sum(s.partial)
}

func (s *Solver) factorizeRange(task int, w *scratch) {
	f := s.general
	for k := s.wave[task].lo; k < s.wave[task].hi; k++ {
		p := &f.panels[k]
		for _, u := range f.updatesOf(k) {
			f.subtract(s.factor, p, u, w)
		}
		factorizePanel(p.of(s.factor), s.partial[p.first:][:p.width], int(p.height), w.floats)
	}
}

// subtract takes a descendant's part of Uᵀ U from the panel p.
func (f *supernodal) subtract(factor []float64, p *panel, u update, w *scratch) {
	from := &f.panels[u.panel]
	depth, stride := from.shape()
	source, rows := from.of(factor)[u.row:], f.rowsOf(from)[u.row:]
	target, height := p.of(factor), int(p.height)
	places := w.places[:len(rows)]
	f.locate(places, rows, p)
	columns := 1
	for columns < len(places) && places[columns] < p.width {
		columns++
	}

	switch first := int(places[0]); {
	case depth == 1 || depth*columns*len(rows) < tiny:
		for d := range depth {
			values := source[d*stride:][:len(places)]
			for c, j := range places[:columns] {
				subtractAt(target[int(j)*height:], places[c:], values[c], values[c:])
			}
		}
	case int(places[len(places)-1]) == first+len(places)-1:
		kernel.Gemm(true, false, columns, len(rows), depth, -1, source, stride, source, stride, 1, target[first*height+first:], height)
	default:
		kernel.Gemm(true, false, columns, len(rows), depth, 1, source, stride, source, stride, 0, w.floats, len(rows))
		for c, j := range places[:columns] {
			subtractAt(target[int(j)*height:], places[c:], 1, w.floats[c*len(rows)+c:])
		}
	}
}

func subtractAt(dst []float64, places []int32, scale float64, values []float64) {
	values = values[:len(places)]
	for i, place := range places {
		dst[place] -= scale * values[i]
	}
}

// factorizePanel turns [A₁₁ A₁₂] into [V U₁₂], and writes the squares of U's diagonal.
func factorizePanel(a, pivots []float64, height int, scratch []float64) {
	width := len(pivots)
	reach := width // how far along its rows the plain loops go
	if width*width*(height-width) < 2*tiny {
		reach = height
	}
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
			subtractScaled(a[k*height+k:], row[k], row[k:])
		}
	}
	invertUpper(a, width, height)
	if below := height - reach; below > 0 {
		for c := range width {
			copy(scratch[c*below:], a[c*height+width:][:below])
		}
		kernel.Gemm(true, false, width, below, width, 1, a, height, scratch, below, 0, a[width:], height)
	}
}

// invertUpper inverts an upper triangle whose diagonal has been inverted already.
func invertUpper(u []float64, n, stride int) {
	for c := n - 2; c >= 0; c-- {
		row := u[c*stride:][:n]
		for k := n - 1; k > c; k-- {
			scale := row[c] * row[k]
			row[k] = 0
			subtractScaled(row[k:], scale, u[k*stride:][k:n])
		}
	}
}
