package dataset

import (
	"fmt"
	"sort"
	"strconv"
	"strings"
	"sync"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// A store holds one column's cells, as text or as numbers.
type store struct {
	origin *origin
	n      int

	texts *cell.Texts
	marks func() markCount // how the text spells decimals; counted on first use

	numbers []float64 // nil for text; cell i is numbers[i*stride]
	stride  int
}

func textStore(texts *cell.Texts, from *origin) *store {
	s := &store{origin: from, n: texts.Len(), texts: texts.Finish()}
	s.marks = sync.OnceValue(s.countMarks)
	return s
}

func (s *store) text(i int) string {
	if s.numbers != nil {
		return cell.FormatNumber(s.numbers[i*s.stride])
	}
	return s.texts.At(i)
}

// An origin is what the columns of one file have in common.
type origin struct {
	name      string
	options   Options
	missing   cell.Marks
	separator rune
	nameless  bool       // the file has no header
	sideways  bool       // it looks like one series per row
	parts     []*Table   // of a table that joins others
	lines     []lineJump // nil unless the file is text
	texts     []*store   // its text columns, which are evidence for each other's decimal mark
	marks     markCount
	addMarks  sync.Once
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
	if part, k := o.part(row); part != nil {
		return part.Place(k)
	}
	if o.lines == nil {
		return fmt.Sprintf("row %d", row+1)
	}
	return fmt.Sprintf("line %d", o.line(row))
}

func (o *origin) line(row int) int {
	jump := o.lines[sort.Search(len(o.lines), func(i int) bool { return o.lines[i].row > row })-1]
	return jump.line + row - jump.row
}

// missingWith returns Options.Missing with more marks.
func (o *origin) missingWith(marks ...string) string {
	return strings.TrimPrefix(o.options.Missing+","+cell.JoinList(marks), ",")
}

// skipWith returns Options.Skip with a row's line.
func (o *origin) skipWith(row int) string {
	return strings.TrimPrefix(o.options.Skip+","+strconv.Itoa(o.line(row)), ",")
}

// part returns the table that a row of a joined one came from, and its row there.
func (o *origin) part(row int) (*Table, int) {
	for _, t := range o.parts {
		if row < t.Len() {
			return t, row
		}
		row -= t.Len()
	}
	return nil, 0
}
