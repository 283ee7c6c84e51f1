// Package limit holds input to the sizes that a table may have.
package limit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/seawhip/seawhip/internal/atomicfile"
)

// Input past these limits is refused before it exhausts memory.
const (
	Rows       = 50_000_000
	Columns    = 50_000
	LineBytes  = 4 << 20
	TableBytes = 4 << 30 // a text cell takes its length plus 4, and a NumPy element 8
	Categories = 1000    // in one feature
)

// Check holds a table, or the part of it read so far, to the limits.
func Check(rows, columns int, bytes int64) error {
	switch {
	case rows > Rows:
		return fmt.Errorf("there are more rows than the limit of %d", Rows)
	case columns > Columns:
		return fmt.Errorf("there are %d columns, and the limit is %d", columns, Columns)
	case bytes >= TableBytes:
		return fmt.Errorf("the table is larger than the limit of %d GiB", TableBytes>>30)
	}
	return nil
}

// Unread returns what is left of r if it is a regular file, whose size is known
// before it is read. For a stream it returns nothing.
func Unread(r io.Reader) *io.SectionReader {
	if file, ok := r.(*os.File); ok {
		info, statErr := file.Stat()
		at, seekErr := file.Seek(0, io.SeekCurrent)
		if statErr == nil && seekErr == nil && info.Mode().IsRegular() {
			return io.NewSectionReader(file, at, max(0, info.Size()-at))
		}
	}
	return io.NewSectionReader(bytes.NewReader(nil), 0, 0)
}

// CountLines counts a text file's lines, up to the last that is not blank, if there could be too many. That
// is a hundred times as fast as reading rows up to the limit, and takes no memory.
func CountLines(text *io.SectionReader) (lines int, err error) {
	if text.Size() <= Rows {
		return 0, nil
	}
	buffer := make([]byte, 1<<20)
	feeds, returns := 0, 0
	for {
		n, err := text.Read(buffer)
		if errors.Is(err, io.EOF) {
			return lines, nil
		} else if err != nil {
			return 0, err
		}
		filled := bytes.TrimRight(buffer[:n], "\r\n")
		for i, part := range [][]byte{filled, buffer[len(filled):n]} {
			if feeds += bytes.Count(part, []byte{'\n'}); feeds == 0 {
				returns += bytes.Count(part, []byte{'\r'})
			}
			if i == 0 && len(filled) > 0 {
				lines = 1 + max(feeds, returns)
			}
		}
	}
}

// CannotRead names a file in the error of reading it.
func CannotRead(name string, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("cannot read %s: it is cut short (%w)", name, err)
	}
	return fmt.Errorf("cannot read %s: %w", name, atomicfile.Cause(err))
}
