package engine

import (
	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
)

// Up to so many elements are likely to be in the cache already.
const cachedElements = 1 << 19

// A stream is memory that a stretch reads or writes in order, some elements for each row.
// Fetching its next tile ahead of time hides the wait for main memory.
type stream struct {
	base, width int
}

// A prefetch is a piece of a later tile. The zero value fetches nothing.
type prefetch struct {
	place
	size int
}

// part returns one of so many equal parts of the piece.
func (p *prefetch) part(f *frame, i, parts int) []float64 {
	memory, from := f.bases[p.base], p.offset+f.index*p.stride
	if p.size == 0 || from < 0 || from+p.size > len(memory) {
		return nil
	}
	if parts > 1 {
		return memory[from+i*(p.size/parts):][:p.size/parts]
	}
	return memory[from : from+p.size]
}

// A pause is the time of one instruction, in which memory can be fetched.
type pause struct {
	work  int
	ahead *prefetch // what a matrix product fetches while it computes; nil for other instructions
}

// lookAhead returns what the product that is emitted next should fetch. It is filled in later.
func (l *lowering) lookAhead() *prefetch {
	l.aheads[len(l.stretch.code)] = &prefetch{}
	return l.aheads[len(l.stretch.code)]
}

// notePauses divides the time of some nodes among the instructions that have just been emitted for them.
func (l *lowering) notePauses(nodes []*op.Node) {
	first, end := len(l.pauses), len(l.stretch.code)
	for i, work := first, tileWork(nodes); i < end; i++ {
		l.pauses = append(l.pauses, pause{1 + work/(end-first), l.aheads[i]})
	}
}

// prefetchStreams fetches the next tile of each stream at an even pace, since a processor has only a few fetches under way at once.
func (l *lowering) prefetchStreams() {
	const leastWidth = 16 // the processor keeps ahead of narrower rows by itself
	s, streams, width, work := l.stretch, l.arrays, 0, 0
	if s.tiling.tiles != nil { // a tile's rows are far apart
		streams = nil
	}
	for i, w := range s.windows {
		if w.stride > 0 {
			streams = append(streams, stream{base: firstWindowBase + i, width: w.stride / lanes})
		}
	}
	for _, st := range streams {
		width += st.width
	}
	if width < leastWidth || float64(s.tiling.rows)*float64(width) <= cachedElements {
		return
	}
	for _, p := range l.pauses {
		work += p.work
	}
	var code []instruction
	elapsed, fetched, from := 0, 0, 0 // the last two count vectors of lanes: in all, and of the first stream
	for i, p := range l.pauses {
		elapsed += p.work
		for due := int(int64(width) * int64(elapsed) / int64(work)); fetched < due; {
			st := streams[0]
			vectors := min(due-fetched, st.width-from)
			next := prefetch{place{st.base, (s.step*st.width + from) * lanes, st.width * lanes}, vectors * lanes}
			if p.ahead != nil && next.size > p.ahead.size {
				next, *p.ahead = *p.ahead, next
			}
			if next.size > 0 {
				code = append(code, func(f *frame) { kernel.Prefetch(next.part(f, 0, 1)) })
			}
			if fetched, from = fetched+vectors, from+vectors; from == st.width {
				streams, from = streams[1:], 0
			}
		}
		code = append(code, s.code[i])
	}
	s.code = code
}
