package sparse

import "slices"

// A solve for one vector is a single task, which can share out the subtrees.

// forwardShared solves within each subtree, has each panel above them collect their terms,
// and then goes through those panels.
func (s *Solver) forwardShared(b *bundle) {
	s.y = b.x
	s.run((*Solver).forwardSubtrees, len(b.waves[0]))
	s.run((*Solver).collectTerms, len(b.upper))
	for _, k := range b.upper {
		b.forwardOne(span{k, k + 1}, int32(s.n))
	}
}

func (s *Solver) backwardShared(b *bundle) {
	for _, k := range slices.Backward(b.upper) {
		b.backwardOne(span{k, k + 1})
	}
	s.y = b.x
	s.run((*Solver).backwardSubtrees, len(b.waves[0]))
}

func (s *Solver) forwardSubtrees(task int, w *scratch) {
	b, panels := bundle{s.general, s.factor, 1, s.y, w.floats[s.n:]}, s.general.waves[0][task]
	last := &b.panels[panels.hi-1]
	b.forwardOne(panels, last.first+last.width)
}

func (s *Solver) backwardSubtrees(task int, w *scratch) {
	b := bundle{s.general, s.factor, 1, s.y, w.floats[s.n:]}
	b.backwardOne(b.waves[0][task])
}

func (s *Solver) collectTerms(task int, _ *scratch) {
	f, k := s.general, s.general.upper[task]
	end := f.panels[k].first + f.panels[k].width
	for _, u := range f.updatesOf(k) {
		if _, isUpper := slices.BinarySearch(f.upper, int(u.panel)); isUpper {
			continue
		}
		from := &f.panels[u.panel]
		rows := f.rowsOf(from)[u.row:]
		count, _ := slices.BinarySearch(rows, end)
		for c, value := range s.y[from.first:][:from.width] {
			subtractAt(s.y, rows[:count], value, from.of(s.factor)[c*int(from.height)+int(u.row):])
		}
	}
}
