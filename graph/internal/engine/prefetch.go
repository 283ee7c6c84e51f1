package engine

import "github.com/seawhip/seawhip/internal/kernel"

// Up to so many elements are likely to be in the cache already.
const cachedElements = 1 << 19

// A stream is memory that a stretch reads or writes in order, some elements for each row.
// Fetching its next tile ahead of time hides the wait for main memory.
type stream struct {
	base, width int
}

// A prefetch is an operand's place in the next tile. A matrix product fetches it
// while it computes. The zero value fetches nothing.
type prefetch struct {
	place
	size int // of each vector
}

// lookAhead returns the prefetch for a packed operand of a product, whose vectors have the given
// length and are used so many times, if it comes from memory and no earlier product fetches it.
func (l *lowering) lookAhead(v view, length, uses int) prefetch {
	// A product with fewer uses is over before its fetches arrive.
	const leastUses = 4
	if v.base < firstWindowBase || l.fetched[v.base] || uses < leastUses {
		return prefetch{}
	}
	l.fetched[v.base] = true
	v.offset += l.stretch.step * v.stride
	return prefetch{v.place, length * lanes}
}

func (p prefetch) part(f *frame, vector int) []float64 {
	memory, from := f.bases[p.base], p.offset+f.index*p.stride+vector*p.size
	if p.size == 0 || from < 0 || from+p.size > len(memory) {
		return nil
	}
	return memory[from : from+p.size]
}

// prefetchStreams fetches the streams that no product does, in pieces spread evenly among the instructions.
func (l *lowering) prefetchStreams() {
	const pieceWidth = 8
	const leastWidth = 16 // the processor keeps ahead of narrower rows by itself
	s, streams, width := l.stretch, l.arrays, 0
	for _, array := range l.arrays {
		width += array.width
	}
	if s.tiling.tiles != nil { // a tile's rows are far apart
		streams = nil
	}
	for i, w := range s.windows {
		if width += w.stride / lanes; w.stride > 0 && !l.fetched[firstWindowBase+i] {
			streams = append(streams, stream{base: firstWindowBase + i, width: w.stride / lanes})
		}
	}
	if width < leastWidth || float64(s.tiling.rows)*float64(width) <= cachedElements {
		return
	}
	var fetches, code []instruction
	for _, st := range streams {
		for from := 0; from < st.width; from += pieceWidth {
			fetches = append(fetches, st.fetch(s.step, from, min(pieceWidth, st.width-from)))
		}
	}
	for i, run := range s.code {
		code = append(append(code, fetches[i*len(fetches)/len(s.code):(i+1)*len(fetches)/len(s.code)]...), run)
	}
	s.code = code
}

// fetch returns the instruction that fetches a piece of the next tile, counted in vectors of lanes.
func (st stream) fetch(step, from, vectors int) instruction {
	next := prefetch{place{st.base, (step*st.width + from) * lanes, st.width * lanes}, vectors * lanes}
	return func(f *frame) { kernel.Prefetch(next.part(f, 0)) }
}
