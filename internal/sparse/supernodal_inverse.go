package sparse

import (
	"slices"

	"github.com/seawhip/seawhip/internal/kernel"
)

// invertPanels computes Z = A⁻¹ on the pattern of the factor, from the roots down, by
// Takahashi's recurrence on blocks. With Y = V U₁₂,
//
//	Z₁₂ = −Y Z₂₂        Z₁₁ = V Vᵀ − Z₁₂ Yᵀ
//
// and all of Z₂₂ lies in the panel's ancestors.
func (s *Solver) invertPanels() {
	f := s.general
	s.inverse = sized(s.inverse, f.entries)
	s.reserve(2*maxWidth*f.maxHeight, f.maxHeight)
	s.shares = sized(s.shares, f.stripMemory)
	for _, s.strips = range slices.Backward(f.strips[1:]) {
		s.run((*Solver).beginStrip, len(s.strips))
		s.run((*Solver).multiplyStrip, len(s.strips))
		s.run((*Solver).collectStrip, len(s.strips))
		s.run((*Solver).finishStrip, len(s.strips))
	}
	s.wave = f.waves[0]
	s.run((*Solver).invertRange, len(s.wave))
	s.run((*Solver).selectPiece, pieces(s.n, grain))
}

func (s *Solver) selectPiece(task int, _ *scratch) {
	nodes, pairs := s.entriesOf(task)
	gatherAt(s.values.Diagonal[nodes.lo:], s.inverse, s.general.nodePlace[nodes.lo:nodes.hi])
	gatherAt(s.values.OffDiagonal[pairs.lo:], s.inverse, s.general.pairPlace[pairs.lo:pairs.hi])
}

func (s *Solver) invertRange(task int, w *scratch) {
	f := s.general
	for k := s.wave[task].hi - 1; k >= s.wave[task].lo; k-- {
		if p := &f.panels[k]; p.width == 1 {
			f.invertColumn(s.inverse, p, p.of(s.factor), w)
		} else {
			f.invertPanel(s.inverse, p, p.of(s.factor), w)
		}
	}
}

// A cursor reads the upper triangle of Z₂₂, row after row.
type cursor struct {
	*supernodal
	inverse []float64
	rows    []int32
	places  []int32 // of the rows, in the panel that holds the current one
	holder  *panel
}

// read writes Z₂₂'s row i, from the diagonal on.
func (c *cursor) read(dst []float64, i int) {
	j, places := c.rows[i], c.places[i:len(c.rows)]
	if j >= c.holder.first+c.holder.width {
		c.holder = &c.panels[c.panelOf[j]]
		c.locate(places, c.rows[i:], c.holder, int(j-c.holder.first))
	}
	row := c.inverse[c.holder.values+(j-c.holder.first)*c.holder.height:]
	if first, last := places[0], places[len(places)-1]; len(places) >= longRow && int(last-first) == len(places)-1 {
		copy(dst, row[first:last+1])
	} else {
		gatherAt(dst, row, places)
	}
}

func (f *supernodal) invertPanel(inverse []float64, p *panel, u []float64, w *scratch) {
	width, height := p.shape()
	z, below := p.of(inverse), height-width
	kernel.Gemm(false, true, width, width, width, 1, u, height, u, height, 0, z, height)
	if below == 0 {
		return
	}
	y, strip := w.floats[:width*below], w.floats[width*below:]
	kernel.Gemm(false, false, width, below, width, 1, u, height, u[width:], height, 0, y, below)

	z22 := cursor{f, inverse, f.rowsOf(p)[width:], w.places, p}
	for lo, keep := 0, 0.0; lo < below; lo, keep = lo+maxWidth, 1 {
		z22.multiply(z[width+lo:], height, keep, y, width, lo, strip)
	}
	kernel.Gemm(false, true, width, width, below, -1, z[width:], height, y, below, 1, z, height)
}

// multiply gathers the strip of Z₂₂ that starts at row lo, from its diagonal on, and uses it twice
// by symmetry. It sets dst, which starts at that column, to keep·dst and the strip's part of −Y Z₂₂.
func (c *cursor) multiply(dst []float64, stride int, keep float64, y []float64, width, lo int, strip []float64) {
	below := len(c.rows)
	length := below - lo
	depth := min(maxWidth, length)
	for i := range depth {
		c.read(strip[i*length+i:], lo+i)
		for j := range i {
			strip[i*length+j] = strip[j*length+i]
		}
	}
	kernel.Gemm(false, false, width, length, depth, -1, y[lo:], below, strip, length, keep, dst, stride)
	if depth < length {
		kernel.Gemm(false, true, width, depth, length-depth, -1, y[lo+depth:], below, strip[depth:], length, 1, dst, stride)
	}
}

// invertColumn is invertPanel for a width of one, which most leaves have.
func (f *supernodal) invertColumn(inverse []float64, p *panel, u []float64, w *scratch) {
	z := p.of(inverse)
	v, u12, z12 := u[0], u[1:], z[1:]
	clear(z12)
	z22 := cursor{f, inverse, f.rowsOf(p)[1:], w.places, p}
	for i, value := range u12 {
		row := w.floats[:len(u12)-i]
		z22.read(row, i)
		z12[i] -= v * dot(row, u12[i:])
		subtractScaled(z12[i+1:], v*value, row[1:])
	}
	z[0] = v * (v - dot(z12, u12))
}
