package dataset

import (
	"fmt"
	"sort"
	"sync"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// blockRows is the number of text cells that share one string. Blocks spare a
// long column both a string header for each cell and the copying of a growing slice.
const blockRows = 1 << 12

// A store holds one column's cells, as text or as numbers.
type store struct {
	origin *origin
	n      int

	blocks []textBlock
	marks  func() markCount // how the text spells decimals; counted on first use

	numbers []float64 // nil for text; cell i is numbers[i*stride]
	stride  int
}

type textBlock struct {
	text string
	ends []uint32
}

func (s *store) text(i int) string {
	if s.numbers != nil {
		return cell.FormatNumber(s.numbers[i*s.stride])
	}
	block, j, start := &s.blocks[i/blockRows], i%blockRows, uint32(0)
	if j > 0 {
		start = block.ends[j-1]
	}
	return block.text[start:block.ends[j]]
}

// A textBuilder collects a column's cells.
type textBuilder struct {
	blocks []textBlock
	text   []byte
	ends   []uint32
	n      int
	filled bool // some cell is not empty
}

func (b *textBuilder) add(cell string) {
	b.text = append(b.text, cell...)
	b.ends = append(b.ends, uint32(len(b.text)))
	b.filled = b.filled || cell != ""
	if b.n++; len(b.ends) == blockRows {
		b.endBlock()
		b.ends = make([]uint32, 0, blockRows)
	}
}

func (b *textBuilder) endBlock() {
	b.blocks = append(b.blocks, textBlock{string(b.text), b.ends})
	b.text = b.text[:0]
}

func (b *textBuilder) finish(from *origin) *store {
	b.endBlock()
	s := &store{origin: from, n: b.n, blocks: b.blocks}
	s.marks = sync.OnceValue(s.countMarks)
	return s
}

// An origin is what the columns of one file have in common.
type origin struct {
	name       string
	options    Options
	separator  rune
	nameless   bool       // the file has no header
	wordsFirst bool       // the first row has words where the others have numbers
	lines      []lineJump // nil unless the file is text
	texts      []*store   // its text columns, which are evidence for each other's decimal mark
	marks      markCount
	addMarks   sync.Once
}

// A lineJump gives the line of a row that does not directly follow the row before.
type lineJump struct{ row, line int }

func (o *origin) label() string {
	if o.name == "" {
		return "the table"
	}
	return o.name
}

// position says where a row is: by line in a text file, and by number elsewhere.
func (o *origin) position(row int) string {
	i := sort.Search(len(o.lines), func(i int) bool { return o.lines[i].row > row }) - 1
	if i < 0 {
		return fmt.Sprintf("row %d", row+1)
	}
	return fmt.Sprintf("line %d", o.lines[i].line+row-o.lines[i].row)
}
