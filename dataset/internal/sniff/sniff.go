// Package sniff finds the form of a text table: its separator, its header and where its rows start.
package sniff

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/seawhip/seawhip/dataset/internal/limit"
)

// Options settle what a file leaves ambiguous.
type Options struct {
	Separator, Decimal rune
	Header             Header
}

// A Header says whether a file names its columns.
type Header int

// The choices of a header.
const (
	DetectHeader Header = iota
	WithHeader
	NoHeader
)

const headerHint = "Options.Header = WithHeader or Options.Header = NoHeader"

// A File is a text table whose form is known, and whose rows are yet to be read.
type File struct {
	Separator  rune
	Names      []string // nil if there is no header
	Line       int      // the header's first line
	After      int      // the last line that is not data
	TitleLines int      // the last line above the table that holds text, or 0
	Width      int      // the cells that a row may have
	Least      int      // and those that it must have
	WordsFirst bool     // the first row has words where the others have numbers

	lines   *lineReader
	records *recordReader
}

// Open reads the start of a file. The name is for messages.
func Open(r io.Reader, name string, options Options) (*File, error) {
	f := &File{lines: newLineReader(r, name), Separator: options.Separator}
	start, err := f.lines.sample()
	if err != nil {
		return nil, err
	}
	if len(start) > 0 {
		if match := separatorLine.FindSubmatch(start[0].text); match != nil {
			start, f.lines.queued = start[1:], start[1:]
			f.Separator = cmp.Or(f.Separator, rune(match[1][0]))
		}
	}
	if f.Separator == 0 {
		f.Separator = detectSeparator(start, options)
	}
	records, failures := sampleRecords(start, f.Separator)
	if len(records) == 0 && failures > 0 {
		return nil, f.ErrorAt(start[0].number, errQuote)
	} else if len(records) == 0 || !slices.ContainsFunc(start, func(l line) bool { return len(bytes.Trim(l.text, ",;")) > 0 }) {
		return nil, fmt.Errorf("%s is empty", name)
	}
	f.records = newRecordReader(f.lines, f.Separator)
	return f, f.findHeading(records, options.Header)
}

func (f *File) findHeading(records []Record, choice Header) error {
	for _, r := range records {
		if err := limit.Check(0, len(r.Cells), 0); err != nil {
			return f.ErrorAt(r.First, err)
		}
	}
	s := newSample(records)
	h, err := s.findHeading(choice)
	if err != nil {
		return f.ErrorAt(h.line, err)
	}
	f.Names, f.Line, f.After, f.TitleLines = h.names, h.line, h.after, h.titleLines
	f.Width, f.Least = len(s.columns), s.used
	if h.names != nil {
		f.Width, f.Least = len(h.names), Record{Cells: h.names}.Filled()
	}
	if i := slices.IndexFunc(records, func(r Record) bool { return r.First > h.after }); i >= 0 {
		fitting, strange := s.fit(i)
		f.WordsFirst = fitting == 0 && strange > 0
	}
	f.lines.queued = slices.DeleteFunc(f.lines.queued, func(l line) bool { return l.number <= h.after })
	return nil
}

// Next returns a record whose slice of cells lasts until the following call, or io.EOF.
func (f *File) Next() (Record, error) { return f.records.next() }

// ErrorAt names the file and a line in an error.
func (f *File) ErrorAt(line int, err error) error { return f.lines.errorAt(line, err) }
