package sniff

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/limit"
)

// A record is a row of trimmed cells. Quotes can make it span several lines.
type record struct {
	cells       []string
	first, last int  // lines
	blanks      int  // the blank lines just above
	quoted      bool // it starts with a quote
	broken      bool // its quotes make no sense, so it was split as if it had none
	comment     bool // it starts with # or %

	// These are known only in a sample.
	kinds   []kind
	apart   bool     // a blank line or an empty row is above it
	spaced  bool     // a space follows each comma, as in prose
	aligned []string // the cells between runs of two spaces or more, as names with a space in them are lined up
}

// filled returns the number of cells up to the last that is not empty.
func (r record) filled() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

// at returns a cell, which is empty past the record's end.
func (r record) at(j int) string {
	if j < len(r.cells) {
		return r.cells[j]
	}
	return ""
}

var spreadsheetError = regexp.MustCompile(`^#(?:N/?A\b|[A-Z/0]+[!?])`)

func isComment(text string) bool {
	return text != "" && (text[0] == '#' || text[0] == '%') && !spreadsheetError.MatchString(text)
}

// A recordReader hands encoding/csv one line at a time. So it knows the lines of
// each record, and an unclosed quote cannot draw the whole file into memory.
type recordReader struct {
	lines     *lineReader
	separator rune
	csv       *csv.Reader
	current   record
	text      []byte // the current record's lines
	handed    int    // how much of text the parser has had
}

func newRecordReader(lines *lineReader, separator rune) *recordReader {
	r := &recordReader{lines: lines, separator: separator}
	r.csv = newCSVReader(r, separator)
	return r
}

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	parser := csv.NewReader(r)
	parser.Comma, parser.FieldsPerRecord, parser.ReuseRecord = separator, -1, true
	parser.TrimLeadingSpace = separator != '\t' // it would swallow the tabs of empty cells
	return parser
}

var errQuote = errors.New(`a quote (") is not closed, or is followed by more text in its cell`)

// next returns a record whose slice of cells lasts until the following call, or io.EOF.
func (r *recordReader) next() (record, error) {
	l, err := r.lines.next()
	if err != nil {
		return record{}, err
	}
	r.current = record{
		cells: r.current.cells[:0], first: l.number, last: l.number, blanks: l.blanks,
		quoted: l.text[0] == '"',
	}
	if text := bytes.TrimLeft(l.text, " "); text[0] == '#' || text[0] == '%' {
		r.current.comment = isComment(string(text))
	}
	if bytes.IndexByte(l.text, '"') < 0 {
		r.split(string(l.text))
		return r.current, nil
	}
	r.text, r.handed = r.text[:0], 0
	r.take(l.text)
	cells, err := r.csv.Read()
	if errors.Is(err, csv.ErrBareQuote) { // as in 5" disk
		lenient := newCSVReader(bytes.NewReader(r.text), r.separator)
		lenient.LazyQuotes = true
		cells, err = lenient.Read()
	}
	switch {
	case err == nil:
	case errors.Is(err, csv.ErrQuote) && r.current.last > r.current.first:
		return record{}, errorAt(r.lines.name, l.number, errQuote)
	case errors.Is(err, csv.ErrQuote):
		r.current.broken = true
		r.split(strings.TrimSuffix(string(r.text), "\n"))
		return r.current, nil
	}
	for _, text := range cells {
		r.current.cells = append(r.current.cells, strings.TrimSpace(text))
	}
	return r.current, err
}

// split cuts a line that has no quotes.
func (r *recordReader) split(text string) {
	cells, start := r.current.cells, 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) && text[i] != byte(r.separator) && (text[i] != '\t' || r.separator != spaces) {
			continue
		}
		if i > start || r.separator != spaces {
			cells = append(cells, strings.TrimSpace(text[start:i]))
		}
		start = i + 1
	}
	r.current.cells = cells
}

// take adds a line to what the parser is to have.
func (r *recordReader) take(text []byte) {
	if r.separator == spaces {
		text = bytes.TrimRight(bytes.ReplaceAll(text, []byte("\t"), []byte(" ")), " ")
	} else if trimmed := bytes.TrimRight(text, " "); bytes.HasSuffix(trimmed, []byte(`"`)) {
		text = trimmed
	}
	r.text = append(append(r.text, text...), '\n')
}

// Read implements io.Reader, for the parser. It goes on to another line only inside quotes.
func (r *recordReader) Read(p []byte) (int, error) {
	if r.handed == len(r.text) {
		if r.current.comment {
			return 0, io.EOF
		}
		next, err := r.lines.next()
		if err != nil {
			return 0, err
		}
		if len(r.text)+next.blanks+len(next.text) > limit.LineBytes {
			return 0, errorAt(r.lines.name, r.current.first, errQuote)
		}
		r.text, r.current.last = append(r.text, strings.Repeat("\n", next.blanks)...), next.number
		r.take(next.text)
	}
	n := copy(p, r.text[r.handed:])
	r.handed += n
	return n, nil
}

var wideGap = regexp.MustCompile(`[ \t]{2,}|\t`)

// splitSample returns a record for all that the lines hold. A quote that is never closed spoils only its own line.
func splitSample(lines []line, separator rune) []record {
	var records []record
	queue := &lineReader{queued: lines}
	reader := newRecordReader(queue, separator)
	for len(queue.queued) > 0 {
		rest := queue.queued
		r, err := reader.next()
		if err != nil {
			queue.queued = rest[:1]
			r, _ = reader.next() // one line is broken at worst
			queue.queued = rest[1:]
		}
		r.cells = slices.Clone(r.cells)
		r.spaced = separator == ',' && !bytes.ContainsRune(rest[0].text, '"') && bytes.Count(rest[0].text, []byte(", ")) >= len(r.cells)-1
		if separator == spaces && !r.quoted {
			r.aligned = wideGap.Split(strings.Trim(string(rest[0].text), "#% \t"), -1)
		}
		records = append(records, r)
	}
	return records
}
