package dataset

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/seawhip/seawhip/dataset/internal/format"
	"github.com/seawhip/seawhip/dataset/internal/limit"
	"github.com/seawhip/seawhip/dataset/internal/sniff"
	"github.com/seawhip/seawhip/internal/npy"
)

const (
	gzipMagic     = "\x1f\x8b"
	zipMagic      = "PK\x03\x04"
	emptyZipMagic = "PK\x05\x06"
	parquetMagic  = "PAR1"
)

// unsupported lists, by their first bytes, the formats that users might expect to work.
var unsupported = []struct{ magic, what, advice string }{
	{"\xd0\xcf\x11\xe0", "an old Excel workbook (.xls), or one with a password", "save it as .xlsx with none, or as CSV"},
	{"ARROW1\x00", "a Feather file", saveAsCSV},
	{"\x89HDF", "an HDF5 file", saveAsCSV},
	{"MATLAB 5.0", "a MATLAB file", saveAsCSV},
	{"MATLAB 7.3", "a MATLAB file", saveAsCSV},
	{"[{\"", "JSON", saveAsCSV},
	{gzipMagic, "compressed twice", unpack},
	{"BZh91AY&SY", "compressed with bzip2", unpack},
	{"\xfd7zXZ\x00", "compressed with xz", unpack},
	{"\x28\xb5\x2f\xfd", "compressed with zstd", unpack},
}

const (
	saveAsCSV = "save the table as CSV"
	unpack    = "unpack it first"
)

// ReadFile is [Read] on a file, or on standard input if path is "-".
func ReadFile(path string, options *Options) (*Table, error) {
	if path == "-" {
		return Read(os.Stdin, "standard input", options)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, limit.CannotRead(path, err)
	}
	defer file.Close() //nolint:errcheck // only read
	return Read(file, path, options)
}

// Read reads a table from delimited text, a NumPy .npy or .npz file, or a zip archive with
// one table in it. A program that imports the packages xlsx and parquet below this one can read
// those too. Any file may be gzipped. The content tells the format, and name is for
// messages. Options may be nil. A file with no rows of data is an error.
//
// A 3-D array is sequences × steps × channels. It gets a first column, "sequence",
// which counts from 0 and which [Split] uses unless it is given another.
func Read(r io.Reader, name string, options *Options) (*Table, error) {
	source := &source{origin: &origin{name: name}}
	if options != nil {
		source.options = *options
	}
	var err error
	if source.parsed, err = source.options.parse(); err != nil {
		return nil, err
	}
	source.missing, source.sheet = source.parsed.Missing, source.options.Sheet
	t, err := source.read(r)
	if err != nil {
		return nil, err
	}
	t.inspect()
	return t, nil
}

// A source is a file that is being read.
type source struct {
	*origin
	parsed sniff.Options
	sheet  string
	zipped bool
}

func (s *source) fault(err error) error { return fmt.Errorf("%s: %w", s.label(), err) }

func (s *source) read(r io.Reader) (*Table, error) {
	file := limit.Unread(r)
	if err := limit.Check(0, 0, file.Size()); err != nil {
		return nil, s.fault(err)
	}
	in, start, err := peek(r)
	if strings.HasPrefix(start, gzipMagic) {
		if r, err = gzip.NewReader(in); err == nil {
			file = limit.Unread(r)
			in, start, err = peek(r)
		}
	}
	switch {
	case err != nil:
		return nil, limit.CannotRead(s.label(), err)
	case strings.HasPrefix(start, npy.Magic):
		return s.typed(format.ReadArray(in))
	case strings.HasPrefix(start, zipMagic), strings.HasPrefix(start, emptyZipMagic):
		return s.readWhole(in, file, s.readZip)
	case strings.HasPrefix(start, parquetMagic) && strings.ContainsFunc(start, isBinary):
		return s.readWhole(in, file, s.readParquet)
	}
	for _, other := range unsupported {
		if strings.HasPrefix(start, other.magic) {
			return nil, fmt.Errorf("%s is %s; %s", s.label(), other.what, other.advice)
		}
	}
	return s.readText(in, file)
}

func isBinary(r rune) bool { return r < ' ' && !unicode.IsSpace(r) }

// readText refuses a regular file with too many lines before it reads the rows.
func (s *source) readText(in io.Reader, file *io.SectionReader) (*Table, error) {
	lines, err := limit.CountLines(file)
	if err != nil {
		return nil, limit.CannotRead(s.label(), err)
	}
	text, err := sniff.Text(in, s.label(), s.parsed)
	if err != nil {
		return nil, err
	}
	if lines-text.After-s.parsed.Skip.Count(text.After+1, lines) > MaxRows {
		return nil, fmt.Errorf("%s has more lines than the limit of %d rows", s.label(), MaxRows)
	}
	return readRows(text, s.origin)
}

// readWhole is for the formats that are read from the end. It holds a stream in memory.
func (s *source) readWhole(in io.Reader, file *io.SectionReader, read func(*io.SectionReader) (*Table, error)) (*Table, error) {
	if file.Size() > 0 {
		return read(file)
	}
	data, err := io.ReadAll(io.LimitReader(in, limit.TableBytes))
	if err != nil {
		return nil, limit.CannotRead(s.label(), err)
	}
	if err := limit.Check(0, 0, int64(len(data))); err != nil {
		return nil, s.fault(err)
	}
	return read(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

func peek(r io.Reader) (*bufio.Reader, string, error) {
	in := bufio.NewReaderSize(r, 1<<16)
	start, err := in.Peek(16)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return in, string(start), err
}
