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
	from, to    int // the part of a row that this stretch fetches
	lag         int // the tiles by which it follows the stretch that needs that part first
}

// A sharing is the data that both stretches of a relay read. Each fetches half of it for the first.
type sharing struct {
	data map[origin]bool
	lag  int // 0 for the first stretch
}

// streams lists what a stretch should fetch ahead.
func (l *lowering) streams(shared sharing) (streams []stream) {
	if l.stretch.tiling.tiles == nil { // otherwise a tile's rows are not where its number says
		streams = l.arrays
	}
	halved := map[slot]bool{}
	for o := range shared.data {
		halved[&l.blockOf(o, l.stretch.tiling).vectors] = true
	}
	for i, w := range l.stretch.windows {
		st := stream{base: firstWindowBase + i, width: w.stride / lanes, to: w.stride / lanes}
		if halved[w.slot] && shared.lag == 0 {
			st.to /= 2
		} else if halved[w.slot] {
			st.from, st.lag = st.to/2, shared.lag
		}
		if st.from < st.to {
			streams = append(streams, st)
		}
	}
	return streams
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
func (l *lowering) prefetchStreams(shared sharing) {
	const leastWidth = 16 // the processor keeps ahead of narrower rows by itself
	s, streams, width, work := l.stretch, l.streams(shared), 0, 0
	for _, st := range streams {
		width += st.to - st.from
	}
	if shared.data == nil && (width < leastWidth || float64(s.tiling.rows)*float64(width) <= cachedElements) {
		return
	}
	for _, p := range l.pauses {
		work += p.work
	}
	var code []instruction
	elapsed, fetched := 0, 0
	for i, p := range l.pauses {
		elapsed += p.work
		for due := int(int64(width) * int64(elapsed) / int64(work)); fetched < due; {
			st := &streams[0]
			vectors := min(due-fetched, st.to-st.from)
			next := prefetch{place{st.base, ((s.step+st.lag)*st.width + st.from) * lanes, st.width * lanes}, vectors * lanes}
			if p.ahead != nil && next.size > p.ahead.size {
				next, *p.ahead = *p.ahead, next
			}
			if next.size > 0 {
				code = append(code, func(f *frame) { kernel.Prefetch(next.part(f, 0, 1)) })
			}
			if fetched, st.from = fetched+vectors, st.from+vectors; st.from == st.to {
				streams = streams[1:]
			}
		}
		code = append(code, s.code[i])
	}
	s.code = code
}
