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
	for _, s.wave = range slices.Backward(f.waves) {
		s.run((*Solver).invertRange, len(s.wave))
	}
	gatherAt(s.values.Diagonal, s.inverse, f.nodePlace)
	gatherAt(s.values.OffDiagonal, s.inverse, f.pairPlace)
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
		c.locate(places, c.rows[i:], c.holder)
	}
	gatherAt(dst, c.inverse[c.holder.values+(j-c.holder.first)*c.holder.height:], places)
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

	// Z₂₂ is gathered a strip at a time, each from its diagonal on, and used twice by symmetry.
	z22 := cursor{f, inverse, f.rowsOf(p)[width:], w.places, p}
	for lo, keep := 0, 0.0; lo < below; lo, keep = lo+maxWidth, 1 {
		length := below - lo
		depth := min(maxWidth, length)
		for i := range depth {
			z22.read(strip[i*length+i:], lo+i)
			for j := range i {
				strip[i*length+j] = strip[j*length+i]
			}
		}
		z12 := z[width+lo:]
		kernel.Gemm(false, false, width, length, depth, -1, y[lo:], below, strip, length, keep, z12, height)
		if depth < length {
			kernel.Gemm(false, true, width, depth, length-depth, -1, y[lo+depth:], below, strip[depth:], length, 1, z12, height)
		}
	}
	kernel.Gemm(false, true, width, width, below, -1, z[width:], height, y, below, 1, z, height)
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
