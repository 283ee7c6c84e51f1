package engine

// A prefetch is an operand's place in the next tile. A matrix product fetches it
// while it computes, which hides the wait for memory. The zero value fetches nothing.
type prefetch struct {
	place
	size int // of each vector
}

// lookAhead returns the prefetch for a packed operand of a product, whose vectors have
// the given length, if it comes from memory and no earlier product fetches it.
func (l *lowering) lookAhead(v view, length int) prefetch {
	if v.base < firstWindowBase || l.fetched[v.base] {
		return prefetch{}
	}
	l.fetched[v.base] = true
	v.offset += l.stretch.windows[v.base-firstWindowBase].stride
	return prefetch{v.place, length * lanes}
}

func (p prefetch) part(f *frame, vector int) []float64 {
	memory, from := f.bases[p.base], p.offset+vector*p.size
	if p.size == 0 || from+p.size > len(memory) {
		return nil
	}
	return memory[from : from+p.size]
}
