package sparse

import "github.com/seawhip/seawhip/internal/kernel"

// The steps here do what invertPanel does, with a task for each strip. A panel's first strip
// holds Y. Each other holds its part of Z₁₂, from its own rows on, and then its part of Z₁₁.

// A stripView is a strip, and what the tasks of its panel share.
type stripView struct {
	span
	*panel
	others []strip // the panel's, but the first
	u, z   []float64
	y, own []float64
}

func (s *Solver) strip(task int) stripView {
	part := s.strips[task]
	p, first := &s.general.panels[part.panel], task
	for s.strips[first].lo > 0 {
		first--
	}
	others := s.strips[first+1:][:pieces(int(p.height-p.width), maxWidth)]
	return stripView{part.span, p, others, p.of(s.factor), p.of(s.inverse), s.shares[s.strips[first].scratch:], s.shares[part.scratch:]}
}

func (s *Solver) beginStrip(task int, _ *scratch) {
	v := s.strip(task)
	if width, height := v.shape(); v.lo == 0 {
		kernel.Gemm(false, true, width, width, width, 1, v.u, height, v.u, height, 0, v.z, height)
	} else {
		kernel.Gemm(false, false, width, v.hi-v.lo, width, 1, v.u, height, v.u[v.lo:], height, 0, v.y[v.lo-width:], height-width)
	}
}

func (s *Solver) multiplyStrip(task int, w *scratch) {
	v := s.strip(task)
	if width, height := v.shape(); v.lo > 0 {
		z22 := cursor{s.general, s.inverse, s.general.rowsOf(v.panel)[width:], w.places, v.panel}
		z22.multiply(v.own, height-v.lo, 0, v.y, width, v.lo-width, w.floats)
	}
}

func (s *Solver) collectStrip(task int, _ *scratch) {
	v := s.strip(task)
	width, height := v.shape()
	if v.lo == 0 {
		return
	}
	for c := range width {
		sum := v.z[c*height:][v.lo:v.hi]
		copy(sum, v.own[c*(height-v.lo):])
		for _, earlier := range v.others[:(v.lo-width)/maxWidth] {
			kernel.Add(sum, sum, s.shares[earlier.scratch+c*(height-earlier.lo)+v.lo-earlier.lo:])
		}
	}
	kernel.Gemm(false, true, width, width, v.hi-v.lo, -1, v.z[v.lo:], height, v.y[v.lo-width:], height-width, 0, v.own[width*(height-v.lo):], width)
}

func (s *Solver) finishStrip(task int, _ *scratch) {
	v := s.strip(task)
	if width, height := v.shape(); v.lo == 0 {
		for _, part := range v.others {
			for c := range width {
				row := v.z[c*height:][:width]
				kernel.Add(row, row, s.shares[part.scratch+width*(height-part.lo+c):])
			}
		}
	}
}
