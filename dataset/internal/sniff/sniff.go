// Package sniff finds the table in a text file or a sheet: its separator, its
// header, and which lines are its rows. docs/files.md states the rules.
package sniff

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/limit"
)

// Options settle what a file leaves ambiguous.
type Options struct {
	Separator, Decimal rune
	Header             Header
	Encoding           encoding.Encoding // nil: UTF-8
	Skip, Keep         Lines
	Missing            cell.Marks
}

// A Header says whether a file names its columns.
type Header int

// The choices of a header.
const (
	DetectHeader Header = iota
	WithHeader
	NoHeader
)

// A Table is one whose form is known, and whose rows are yet to be read.
type Table struct {
	Separator  rune
	Names      []string   // nil if there is no header
	OtherNames [][]string // the lines next to the header, which a user may take for it
	Unsure     bool       // the header may be prose that has a word for each column by chance
	Line       int        // of the header
	After      int        // the last line above the rows
	Width      int        // the cells that a row may have
	Notes      []string   // what was left out or assumed; complete once the rows are read

	name      string
	options   Options
	shape     *shape
	least     int      // the cells that a row must have
	header    []string // as the file has it
	next      func() (record, error)
	following bool // the table has no end, so nothing waits to see whether it is a note
}

// Text reads the start of a text file. The name is for messages.
func Text(r io.Reader, name string, options Options) (*Table, error) {
	return open(newLineReader(r, name, options), options, nil)
}

// Follow is [Text] for a pipe: it judges by the lines that have arrived, as soon as they show a row. While
// the rows are read, idle is called before each wait for a line, and ends the table if it returns false.
func Follow(r io.Reader, name string, options Options, idle func() bool) (*Table, error) {
	lines := newLineReader(r, name, options)
	t, err := open(lines, options, func(start []line) bool {
		t := &Table{name: name, options: options}
		return t.beginText(start) == nil && t.showsRow()
	})
	if err == nil {
		lines.idle, t.following = idle, true
	}
	return t, err
}

func open(lines *lineReader, options Options, enough func([]line) bool) (*Table, error) {
	start, err := lines.sample(enough)
	if err != nil {
		return nil, err
	}
	t := &Table{name: lines.name, options: options}
	if err := t.beginText(start); err != nil {
		return nil, err
	}
	lines.queued = slices.DeleteFunc(start, func(l line) bool { return l.number <= t.After })
	t.next = newRecordReader(lines, t.Separator).next
	return t, nil
}

func (t *Table) beginText(start []line) error {
	t.Separator = t.options.Separator
	if len(start) > 0 {
		if match := separatorLine.FindSubmatch(start[0].text); match != nil {
			start, t.Separator = start[1:], cmp.Or(t.Separator, rune(match[1][0]))
		}
	}
	if !slices.ContainsFunc(start, func(l line) bool { return len(bytes.Trim(l.text, ",; \t")) > 0 }) {
		return t.empty()
	}
	if t.Separator == 0 {
		t.Separator = detectSeparator(start, t.options)
	}
	return t.begin(splitSample(start, t.Separator))
}

// showsRow reports whether the sample ends in a line that cannot be a title.
func (t *Table) showsRow() bool {
	s := t.shape
	last := s.records[len(s.records)-1]
	hasRows := t.Names != nil || t.options.Header == NoHeader || last.count(word) == 0 || len(s.records) > 2
	return s.isRow(last) && last.first > t.After && hasRows
}

// Sheet finds the table among rows of trimmed cells, whose numbers count as lines.
func Sheet(rows [][]string, name string, options Options) (*Table, error) {
	t := &Table{name: name, options: options}
	width, at := 0, 0
	for _, cells := range rows {
		width = max(width, len(cells))
	}
	t.next = func() (record, error) {
		for at++; at <= len(rows); at++ {
			if !options.Skip.Has(at) {
				r := record{cells: make([]string, max(width, 1)), first: at, last: at}
				copy(r.cells, rows[at-1])
				r.comment = isComment(r.cells[0])
				return r, nil
			}
		}
		return record{}, io.EOF
	}
	var sample []record
	for r, err := t.next(); err == nil && len(sample) < sampledLines; r, err = t.next() {
		sample = append(sample, r)
	}
	err := t.begin(sample)
	at = t.After
	return t, err
}

func (t *Table) empty() error {
	if t.options.Skip != nil {
		return fmt.Errorf("%s is empty but for the lines in Options.Skip", t.name)
	}
	return fmt.Errorf("%s is empty", t.name)
}

func (t *Table) begin(sample []record) error {
	for _, r := range sample {
		if err := limit.Check(0, len(r.cells), 0); err != nil {
			return errorAt(t.name, r.first, err)
		}
	}
	s := newShape(sample, t.Separator, t.options.Missing)
	if len(s.records) == 0 {
		return t.empty()
	}
	h, err := s.findHeading(t.options.Header, t.options.Keep)
	if err != nil {
		r := s.records[h.header]
		return errorAt(t.name, r.first, fmt.Errorf("%s %w", cell.Quote(strings.Join(r.cells, ", ")), err))
	}
	t.shape, t.Width, t.least = s, s.width, s.used
	if h.first > 0 {
		t.After = s.records[h.first-1].last
	}
	switch {
	case h.header >= 0:
		t.takeHeader(h)
	case h.first == len(s.records):
		return fmt.Errorf("%s has no rows of data", t.name)
	default:
		t.Line = s.records[h.first].first
		t.After = t.Line - 1
		t.noteTitle(h.first)
		advice := ""
		if t.options.Header == DetectHeader {
			advice = fmt.Sprintf("; if line %d names them, set Options.Header = WithHeader", t.Line)
		}
		t.note("found no header, so the columns are named x1, x2, …%s", advice)
	}
	return nil
}

func (t *Table) takeHeader(h heading) {
	s, header := t.shape, t.shape.records[h.header]
	t.Names, t.header, t.Line, t.Unsure = s.names(h.header), header.cells, header.first, s.mayBeProse(header)
	t.Width, t.least = len(t.Names), record{cells: t.Names}.filled()
	t.noteTitle(h.header)
	const linesAbove = 8
	for i := h.first - 1; i >= max(0, h.header-linesAbove); i-- {
		if i != h.header && s.hasWidth(s.records[i]) {
			t.OtherNames = append(t.OtherNames, s.records[i].cells)
		}
	}
	if h.first > h.header+1 {
		details := Lines{{s.records[h.header+1].first, t.After}}
		t.note("skipped the units or details on %s, below the header (Options.Skip leaves out lines, and Options.Keep makes them rows)", details.phrase())
	}
	if h.first < len(s.records) && !t.options.Keep.Has(s.records[h.first].first) {
		if r := s.records[h.first]; s.standsOut(h.first) {
			t.note(`line %d is unlike the rows below it; if it holds details, such as a code or a height, set Options.Skip = "%[1]d"`, r.first)
		}
	}
}

func (t *Table) noteTitle(records int) {
	if records > 0 {
		t.note("skipped the text above line %d, where the table starts (if it starts later, see Options.Skip)", t.Line)
	}
}

func (t *Table) note(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}
