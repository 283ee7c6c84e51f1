package sniff

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/seawhip/seawhip/dataset/internal/limit"
)

// sampledLines is how many lines show a file's separator and header.
const sampledLines = 200

// A line is one that is not blank, without its ending.
type line struct {
	text   []byte
	number int
}

// A lineReader yields the lines that were put back, and then the scanner's, if it has one.
type lineReader struct {
	name     string
	queued   []line
	scanner  *bufio.Scanner
	scanned  int // lines
	searched int // bytes of the current line, so that a long one is searched once
}

func newLineReader(r io.Reader, name string) *lineReader {
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, 1<<16), limit.LineBytes)
	lines := &lineReader{name: name, scanner: scanner}
	scanner.Split(lines.split)
	return lines
}

// split ends a line at LF, CRLF or CR, and at the CRCRLF of a file converted twice.
func (r *lineReader) split(data []byte, atEOF bool) (advance int, token []byte, err error) {
	end := r.searched
	for end < len(data) && data[end] != '\n' && data[end] != '\r' {
		end++
	}
	rest := data[end:]
	if len(data) == 0 || !atEOF && (len(rest) == 0 || rest[0] == '\r' && len(rest) < 3) {
		r.searched = end
		return 0, nil, nil
	}
	r.searched = 0
	switch {
	case bytes.HasPrefix(rest, []byte("\r\n")):
		return end + 2, data[:end], nil
	case bytes.HasPrefix(rest, []byte("\r\r\n")):
		return end + 3, data[:end], nil
	}
	return min(end+1, len(data)), data[:end], nil
}

// next returns a line whose text lasts until the following call, or io.EOF.
func (r *lineReader) next() (line, error) {
	if len(r.queued) > 0 {
		first := r.queued[0]
		r.queued = r.queued[1:]
		return first, nil
	}
	if r.scanner == nil {
		return line{}, io.EOF
	}
	for r.scanner.Scan() && r.scanner.Err() == nil {
		r.scanned++
		text := bytes.TrimRight(r.scanner.Bytes(), " ")
		switch {
		case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
			return line{}, r.errorAt(r.scanned, errors.New(`this is not UTF-8 text, nor UTF-16 with a byte-order mark; save the file as "CSV UTF-8"`))
		case len(text) > 0:
			return line{text, r.scanned}, nil
		case r.scanned > 2*limit.Rows:
			return line{}, r.errorAt(r.scanned, limit.Check(r.scanned, 0, 0))
		}
	}
	switch err := r.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return line{}, r.errorAt(r.scanned+1, fmt.Errorf("the line is longer than the limit of %d MiB", limit.LineBytes>>20))
	case err != nil:
		return line{}, limit.CannotRead(r.name, err)
	}
	return line{}, io.EOF
}

// sample returns the first lines, and leaves them to be read again.
func (r *lineReader) sample() ([]line, error) {
	var lines []line
	for size := 0; len(lines) < sampledLines && size < limit.LineBytes; {
		next, err := r.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		lines, size = append(lines, line{slices.Clone(next.text), next.number}), size+len(next.text)
	}
	r.queued = lines
	return lines, nil
}

func (r *lineReader) errorAt(number int, err error) error {
	return fmt.Errorf("%s, line %d: %w", r.name, number, err)
}

// A Record is a row of trimmed cells. Quotes can make it span several lines.
type Record struct {
	Cells       []string
	First, Last int  // lines
	quoted      bool // it starts with a quote
}

// Filled returns the number of cells up to the last that is not empty.
func (r Record) Filled() int {
	n := len(r.Cells)
	for n > 0 && r.Cells[n-1] == "" {
		n--
	}
	return n
}

// A recordReader hands encoding/csv one line at a time. So it knows the lines of
// each record, and an unclosed quote cannot draw the whole file into memory.
type recordReader struct {
	lines   *lineReader
	csv     *csv.Reader
	current Record
	text    []byte // the current record's lines
	handed  int    // how much of text the parser has had
}

func newRecordReader(lines *lineReader, separator rune) *recordReader {
	r := &recordReader{lines: lines}
	r.csv = newCSVReader(r, separator)
	return r
}

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	parser := csv.NewReader(r)
	parser.Comma, parser.FieldsPerRecord, parser.ReuseRecord = separator, -1, true
	parser.TrimLeadingSpace = separator != '\t' // it would swallow the tabs of empty cells
	return parser
}

var errQuote = errors.New(`a quote (") is not closed, or is followed by more text in its text`)

// Read implements io.Reader, for the parser.
func (r *recordReader) Read(p []byte) (int, error) {
	if r.handed == len(r.text) {
		next, err := r.lines.next()
		if err != nil {
			return 0, err
		}
		if len(r.text) == 0 {
			r.current.First, r.current.quoted = next.number, next.text[0] == '"'
		} else if len(r.text)+len(next.text) > limit.LineBytes {
			return 0, r.lines.errorAt(r.current.First, errQuote)
		}
		r.text, r.current.Last = append(append(r.text, next.text...), '\n'), next.number
	}
	n := copy(p, r.text[r.handed:])
	r.handed += n
	return n, nil
}

// next returns a record whose slice of cells lasts until the following call, or io.EOF.
func (r *recordReader) next() (Record, error) {
	r.text, r.handed = r.text[:0], 0
	cells, err := r.csv.Read()
	if errors.Is(err, csv.ErrBareQuote) { // as in 5" disk
		lenient := newCSVReader(bytes.NewReader(r.text), r.csv.Comma)
		lenient.LazyQuotes = true
		cells, err = lenient.Read()
	}
	if errors.Is(err, csv.ErrQuote) {
		err = r.lines.errorAt(r.current.First, errQuote)
	}
	for j, text := range cells {
		cells[j] = strings.TrimSpace(text)
	}
	r.current.Cells = cells
	return r.current, err
}
