package sparse

import "github.com/seawhip/seawhip/internal/kernel"

// lanes is the most vectors that pass through a supernodal factor together.
const lanes = 24

// A bundle holds count vectors side by side, in the order of the factor's columns.
type bundle struct {
	*supernodal
	factor  []float64
	count   int
	x       []float64 // n × count
	scratch []float64 // maxHeight × count
}

func (s *Solver) solveLanes(task int, w *scratch) {
	b := s.gather(task, w)
	switch {
	case len(s.x) == s.n:
		s.forwardShared(&b)
	case b.count == 1:
		b.forwardOne(span{0, len(b.panels)}, int32(s.n))
	default:
		b.forward()
	}
	s.finish(task, &b)
}

func (s *Solver) correlateLanes(task int, w *scratch) {
	b := s.gather(task, w)
	s.finish(task, &b)
}

func (s *Solver) gather(task int, w *scratch) bundle {
	vectors := piece(task, len(s.x)/s.n, lanes)
	count := vectors.hi - vectors.lo
	b := bundle{s.general, s.factor, count, w.floats[:s.n*count], w.floats[s.n*count:]}
	from := s.x[vectors.lo*s.n:]
	for j, node := range b.node {
		for v := range count {
			b.x[j*count+v] = from[v*s.n+int(node)]
		}
	}
	return b
}

// finish substitutes backward, and puts the vectors in their place.
func (s *Solver) finish(task int, b *bundle) {
	switch {
	case len(s.x) == s.n:
		s.backwardShared(b)
	case b.count == 1:
		b.backwardOne(span{0, len(b.panels)})
	default:
		b.backward()
	}
	to := s.dst[task*lanes*s.n:]
	for j, node := range b.node {
		for v, value := range b.x[j*b.count:][:b.count] {
			to[v*s.n+int(node)] = value
		}
	}
}

// forward replaces x with U⁻ᵀ x.
func (b *bundle) forward() {
	m := b.count
	for k := range b.panels {
		p := &b.panels[k]
		width, height := p.shape()
		u, own := p.of(b.factor), b.x[int(p.first)*m:][:width*m]
		kernel.Gemm(true, false, width, m, width, 1, u, height, own, m, 0, b.scratch, m)
		copy(own, b.scratch)
		if height == width {
			continue
		}
		kernel.Gemm(true, false, height-width, m, width, 1, u[width:], height, own, m, 0, b.scratch, m)
		for i, row := range b.rowsOf(p)[width:] {
			x := b.x[int(row)*m:][:m]
			kernel.Sub(x, x, b.scratch[i*m:][:m])
		}
	}
}

// backward replaces x with U⁻¹ x.
func (b *bundle) backward() {
	m := b.count
	for k := len(b.panels) - 1; k >= 0; k-- {
		p := &b.panels[k]
		width, height := p.shape()
		u := p.of(b.factor)
		for i, row := range b.rowsOf(p) {
			copy(b.scratch[i*m:], b.x[int(row)*m:][:m])
		}
		if height > width {
			kernel.Gemm(false, false, width, m, height-width, -1, u[width:], height, b.scratch[width*m:], m, 1, b.scratch, m)
		}
		kernel.Gemm(false, false, width, m, width, 1, u, height, b.scratch, m, 0, b.x[int(p.first)*m:], m)
	}
}

// forwardOne passes some panels' terms on to the rows before end.
func (b *bundle) forwardOne(panels span, end int32) {
	for k := panels.lo; k < panels.hi; k++ {
		p := &b.panels[k]
		width, height := p.shape()
		u, own, below := p.of(b.factor), b.x[p.first:][:width], b.rowsOf(p)[width:]
		for len(below) > 0 && below[len(below)-1] >= end {
			below = below[:len(below)-1]
		}
		for c := width - 1; c >= 0; c-- {
			value := own[c]
			own[c] = 0
			subtractScaled(own[c:], -value, u[c*height:][c:width])
		}
		if width == 1 || len(below) < longRow {
			for c, value := range own {
				subtractAt(b.x, below, value, u[c*height+width:])
			}
			continue
		}
		kernel.Gemm(false, false, 1, len(below), width, 1, own, width, u[width:], height, 0, b.scratch, len(below))
		subtractAt(b.x, below, 1, b.scratch)
	}
}

func (b *bundle) backwardOne(panels span) {
	for k := panels.hi - 1; k >= panels.lo; k-- {
		p := &b.panels[k]
		width, height := p.shape()
		u, own, below := p.of(b.factor), b.x[p.first:][:width], b.scratch[:height-width]
		gatherAt(below, b.x, b.rowsOf(p)[width:])
		for c := range own {
			if row := u[c*height:][width:height]; len(row) < longRow {
				own[c] -= dot(row, below)
			} else {
				own[c] -= kernel.Dot(row, below)
			}
		}
		for c := range own {
			own[c] = dot(own[c:], u[c*height+c:])
		}
	}
}

func gatherAt(dst, from []float64, places []int32) {
	dst = dst[:len(places)]
	for i, place := range places {
		dst[i] = from[place]
	}
}
