package dataset

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/limit"
	"github.com/seawhip/seawhip/internal/npy"
)

const (
	gzipMagic = "\x1f\x8b"
	zipMagic  = "PK\x03\x04"
)

// unsupported lists, by their first bytes, the formats that users might expect to work.
var unsupported = []struct{ magic, what, advice string }{
	{"\xd0\xcf\x11\xe0", "an Excel workbook", saveAsCSV},
	{"PAR1\x15", "a Parquet file", saveAsCSV},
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

// Read reads a table from CSV, TSV or a NumPy .npy or .npz file, any of which may
// be gzipped. The content tells the format, and name is for messages. Options may
// be nil. A file with no rows of data is an error.
//
// A 3-D array is sequences × steps × channels. It gets a first column, "sequence",
// which counts from 0 and which [Split] uses unless it is given another.
func Read(r io.Reader, name string, options *Options) (*Table, error) {
	from := &origin{name: name}
	if options != nil {
		from.options = *options
	}
	if err := from.options.check(); err != nil {
		return nil, err
	}
	file := limit.Unread(r)
	if err := limit.Check(0, 0, file.Size()); err != nil {
		return nil, fmt.Errorf("%s: %w", from.label(), err)
	}
	in, start, err := peek(r)
	compressed := strings.HasPrefix(start, gzipMagic)
	if compressed {
		if r, err = gzip.NewReader(in); err == nil {
			in, start, err = peek(r)
		}
	}
	switch {
	case err != nil:
		return nil, limit.CannotRead(from.label(), err)
	case strings.HasPrefix(start, npy.Magic):
		return readNPY(in, from)
	case strings.HasPrefix(start, zipMagic):
		return readNPZ(in, from)
	}
	for _, format := range unsupported {
		if strings.HasPrefix(start, format.magic) {
			return nil, fmt.Errorf("%s is %s; %s", from.label(), format.what, format.advice)
		}
	}
	if !compressed {
		if err := limit.CheckLines(file, from.label()); err != nil {
			return nil, err
		}
	}
	return readText(in, from)
}

func peek(r io.Reader) (*bufio.Reader, string, error) {
	in := bufio.NewReaderSize(r, 1<<16)
	start, err := in.Peek(16)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return in, string(start), err
}
