// Package format reads the files that are not text: NumPy's and zip archives itself,
// and the others through the packages that a program links by importing them.
package format

import (
	"fmt"
	"io"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// MaxExact is the integer up to which a float64 holds them all.
const MaxExact = 1 << 53

// A Table is the columns of a file that says what they are.
type Table struct {
	Columns  []Column
	Rows     int
	Nameless bool   // the names are x1, x2 and so on
	Sequence string // the column that numbers the sequences, if there is one
	Notes    []string
}

// A Column holds text, which is not yet finished, or else numbers.
type Column struct {
	Name    string
	Unnamed bool // it has no role unless it is asked for
	Texts   *cell.Texts
	Numbers []float64 // row i is Numbers[i*Stride]
	Stride  int
}

// A Sheet is the cells of a worksheet, as a text file would have them.
type Sheet struct {
	Name   string
	Rows   [][]string
	Others []string // the workbook's other sheets, if this one was not asked for
}

// These are nil until the package of their format sets them, as it is initialised.
var (
	// ReadWorkbook reads a sheet, which it chooses if it is given none, and writes its numbers with a decimal mark.
	ReadWorkbook func(file *io.SectionReader, sheet string, decimal rune) (*Sheet, error)
	ReadParquet  func(file *io.SectionReader) (*Table, error)
	// WriteParquet takes finished text, and numbers with a stride of 1.
	WriteParquet func(w io.Writer, t *Table) error
)

// NotLinked says how a program gets a format.
func NotLinked(what, pkg string) error {
	return fmt.Errorf(`%s needs a package that the program lacks: import _ "github.com/seawhip/seawhip/dataset/%s"`, what, pkg)
}
