package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// MaxRows is the most rows that a table may have. docs/files.md lists the other limits.
const MaxRows = 50_000_000

// Input past these limits is refused before it exhausts memory.
const (
	maxColumns    = 50_000
	maxLineBytes  = 4 << 20
	maxTableBytes = 4 << 30 // a text cell takes its length plus 4, and a NumPy element 8
	maxCategories = 1000    // in one feature
)

// checkSize holds a table, or the part of it read so far, to the limits.
func checkSize(rows, columns int, bytes int64) error {
	switch {
	case rows > MaxRows:
		return fmt.Errorf("there are more rows than the limit of %d", MaxRows)
	case columns > maxColumns:
		return fmt.Errorf("there are %d columns, and the limit is %d", columns, maxColumns)
	case bytes >= maxTableBytes:
		return fmt.Errorf("the table is larger than the limit of %d GiB", maxTableBytes>>30)
	}
	return nil
}

// unread returns what is left of r if it is a regular file, whose size is known
// before it is read. For a stream it returns nothing.
func unread(r io.Reader) *io.SectionReader {
	if file, ok := r.(*os.File); ok {
		info, statErr := file.Stat()
		at, seekErr := file.Seek(0, io.SeekCurrent)
		if statErr == nil && seekErr == nil && info.Mode().IsRegular() {
			return io.NewSectionReader(file, at, max(0, info.Size()-at))
		}
	}
	return io.NewSectionReader(bytes.NewReader(nil), 0, 0)
}

// checkLines refuses a text file with too many lines. Counting them is a hundred
// times as fast as reading rows up to the limit, and takes no memory.
func checkLines(text *io.SectionReader, name string) error {
	const mostLines = MaxRows + sampledLines // a title and the header are among the sampled ones
	if text.Size() <= mostLines {
		return nil
	}
	buffer := make([]byte, 1<<20)
	for lines := 0; lines <= mostLines; {
		n, err := text.Read(buffer)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return cannotRead(name, err)
		}
		lines += bytes.Count(buffer[:n], []byte{'\n'})
	}
	return fmt.Errorf("%s has more lines than the limit of %d rows", name, MaxRows)
}
