package sniff

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/seawhip/seawhip/dataset/internal/limit"
)

// So many lines show a file's form: comments, and others.
const sampledComments, sampledLines = 20_000, 1000

var errNotText = errors.New(`this is not UTF-8 text, nor UTF-16 with a byte-order mark; name its encoding, as in Options.Encoding = "windows-1252" for Excel's plain CSV in western Europe`)

// A line is one that is not blank, without its ending.
type line struct {
	text   []byte
	number int
	blanks int // the blank lines just above
}

// A lineReader yields the lines that were put back, and then the scanner's, if it has one.
type lineReader struct {
	name     string
	skip     Lines
	queued   []line
	scanner  *bufio.Scanner
	scanned  int     // lines
	searched int     // bytes of the current line, so that a long one is searched once
	endings  [2]byte // the last line's first, which bounds the search for the other

	// For a pipe that is followed: idle is called before a line that has yet to arrive, and says whether to wait for it.
	idle    func() bool
	drained bool
}

func newLineReader(r io.Reader, name string, options Options) *lineReader {
	var decoder transform.Transformer = transform.Nop
	if options.Encoding != nil {
		decoder = options.Encoding.NewDecoder()
	}
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(decoder)))
	scanner.Buffer(make([]byte, 1<<16), limit.LineBytes)
	lines := &lineReader{name: name, skip: options.Skip, scanner: scanner, endings: [2]byte{'\n', '\r'}}
	scanner.Split(lines.split)
	return lines
}

// split ends a line at LF, CRLF or CR, and at the CRCRLF of a file converted twice.
func (r *lineReader) split(data []byte, atEOF bool) (advance int, token []byte, err error) {
	end := len(data)
	for _, ending := range r.endings {
		if i := bytes.IndexByte(data[r.searched:end], ending); i >= 0 {
			end = r.searched + i
		}
	}
	if end < len(data) && data[end] != r.endings[0] {
		r.endings[0], r.endings[1] = r.endings[1], r.endings[0]
	}
	rest := data[end:]
	if len(data) == 0 || !atEOF && (len(rest) == 0 || string(rest) == "\r" || string(rest) == "\r\r") {
		r.searched = end
		return 0, nil, nil
	}
	r.searched = 0
	switch {
	case bytes.HasPrefix(rest, []byte("\r\n")):
		advance = end + 2
	case bytes.HasPrefix(rest, []byte("\r\r\n")):
		advance = end + 3
	default:
		advance = min(end+1, len(data))
	}
	if r.idle != nil {
		r.drained = bytes.IndexByte(data[advance:], '\n') < 0
	}
	return advance, data[:end], nil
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
	for blanks := 0; !r.skip.hasAllFrom(r.scanned+1) && (!r.drained || r.idle()) && r.scanner.Scan() && r.scanner.Err() == nil; {
		r.scanned++
		switch text := r.scanner.Bytes(); {
		case r.skip.Has(r.scanned):
		case r.scanned > 2*limit.Rows && r.idle == nil:
			return line{}, errorAt(r.name, r.scanned, limit.Check(r.scanned, 0, 0))
		case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
			return line{}, errorAt(r.name, r.scanned, errNotText)
		case len(bytes.TrimRight(text, " ")) > 0:
			return line{text, r.scanned, blanks}, nil
		default:
			blanks++
		}
	}
	switch err := r.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return line{}, errorAt(r.name, r.scanned+1, fmt.Errorf("the line is longer than the limit of %d MiB", limit.LineBytes>>20))
	case err != nil:
		return line{}, limit.CannotRead(r.name, err)
	}
	return line{}, io.EOF
}

// sample returns the first lines. It does not wait for more of a pipe that is followed if they are enough.
func (r *lineReader) sample(enough func([]line) bool) ([]line, error) {
	var lines []line
	if enough != nil {
		r.idle = func() bool { return !enough(lines) }
	}
	for count, size := 0, 0; count < sampledLines && len(lines)-count < sampledComments && size < limit.LineBytes; {
		next, err := r.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		next.text = slices.Clone(next.text)
		lines, size = append(lines, next), size+len(next.text)
		if !bytes.HasPrefix(next.text, []byte("# ")) && !bytes.HasPrefix(next.text, []byte("% ")) {
			count++
		}
	}
	return lines, nil
}

func errorAt(name string, line int, err error) error {
	return fmt.Errorf("%s, line %d: %w", name, line, err)
}
