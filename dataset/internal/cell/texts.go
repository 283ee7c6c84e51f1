package cell

// BlockRows is the number of cells that share one string. Blocks spare a long
// column both a string header for each cell and the copying of a growing slice.
const BlockRows = 1 << 12

// Texts is a long list of cells. The zero value is empty.
type Texts struct {
	blocks []block
	text   []byte // of the block that is being filled
	ends   []uint32
	n      int
	filled bool
}

type block struct {
	text string
	ends []uint32
}

// Add appends a cell.
func (t *Texts) Add(text string) {
	t.text = append(t.text, text...)
	t.ends = append(t.ends, uint32(len(t.text)))
	t.filled = t.filled || text != ""
	if t.n++; len(t.ends) == BlockRows {
		t.blocks = append(t.blocks, block{string(t.text), t.ends})
		t.text, t.ends = t.text[:0], make([]uint32, 0, BlockRows)
	}
}

// Finish ends the list, so that it can be read.
func (t *Texts) Finish() *Texts {
	return &Texts{blocks: append(t.blocks, block{string(t.text), t.ends}), n: t.n, filled: t.filled}
}

// Len returns the number of cells.
func (t *Texts) Len() int { return t.n }

// Filled reports whether any cell is not empty.
func (t *Texts) Filled() bool { return t.filled }

// At returns a cell of a finished list.
func (t *Texts) At(i int) string {
	b, j, start := &t.blocks[i/BlockRows], i%BlockRows, uint32(0)
	if j > 0 {
		start = b.ends[j-1]
	}
	return b.text[start:b.ends[j]]
}
