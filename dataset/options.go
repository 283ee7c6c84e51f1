package dataset

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/sniff"
)

// Options settle what a file leaves ambiguous. The zero value detects everything.
type Options struct {
	Separator rune // between cells; a space stands for any run of spaces
	Decimal   rune // '.' or ','; the other one may group thousands
	DateOrder DateOrder
	Header    Header
	Array     string // the array to read from an .npz file
	Sheet     string // the sheet to read from a workbook, by name or number, or the file from a zip archive
	Encoding  string // of a text file, by a name that web browsers know, such as windows-1252; "" is UTF-8

	// Missing lists what else stands for a missing value, with commas between, as in "-9999,***".
	// A number stands for every spelling of it. The marks do not hold for keys and times.
	Missing string

	// Skip lists the lines to leave out, from 1, as in "1,3-4,26-". Keep lists those that are
	// rows even if they look like a title, units, a comment, totals or notes.
	Skip, Keep string
}

// A DateOrder says how to read a date such as 01/02/03.
type DateOrder string

// The date orders. A date that starts with a four-digit year needs none.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
	YearFirst  DateOrder = "ymd"
)

// A Header says whether a text file names its columns.
type Header int

// Without a header, the columns are named x1, x2 and so on.
const (
	DetectHeader Header = iota
	WithHeader
	NoHeader
)

// How messages name each option.
const (
	separatorHint = "Options.Separator"
	decimalHint   = `Options.Decimal = "." or Options.Decimal = ","`
	dateOrderHint = "Options.DateOrder (dmy, mdy or ymd)"
	headerHint    = "Options.Header = WithHeader or Options.Header = NoHeader"
)

func (o Options) check() error {
	switch {
	case o.Separator != 0 && !isSeparator(o.Separator):
		return fmt.Errorf("%q cannot separate cells: set %s to a comma, a semicolon, a tab or the like", o.Separator, separatorHint)
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return fmt.Errorf("%q is not a decimal mark: use %s", o.Decimal, decimalHint)
	case !slices.Contains([]DateOrder{"", DayFirst, MonthFirst, YearFirst}, o.DateOrder):
		return fmt.Errorf("%q is not a date order: use %s", o.DateOrder, dateOrderHint)
	case o.Header < DetectHeader || o.Header > NoHeader:
		return fmt.Errorf("Options.Header is %d, not DetectHeader, WithHeader or NoHeader", o.Header)
	}
	return nil
}

// parse checks the options, and reads those that are lists or names.
func (o Options) parse() (parsed sniff.Options, err error) {
	parsed = sniff.Options{Separator: o.Separator, Decimal: o.Decimal, Header: sniff.Header(o.Header)}
	if parsed.Skip, err = sniff.ParseLines(o.Skip); err != nil {
		return parsed, fmt.Errorf("Options.Skip: %w", err)
	}
	if parsed.Keep, err = sniff.ParseLines(o.Keep); err != nil {
		return parsed, fmt.Errorf("Options.Keep: %w", err)
	}
	if parsed.Missing, err = cell.ParseMarks(o.Missing); err != nil {
		return parsed, fmt.Errorf("Options.Missing: %w", err)
	}
	if o.Encoding != "" {
		if parsed.Encoding, err = htmlindex.Get(o.Encoding); err != nil {
			return parsed, fmt.Errorf("the encoding %s is unknown: Options.Encoding takes a name such as windows-1252, latin1, shift_jis or utf-16le", cell.Quote(o.Encoding))
		}
	}
	if parsed.Encoding == unicode.UTF8 { // whose decoder would hide the bytes that are not UTF-8
		parsed.Encoding = nil
	}
	return parsed, o.check()
}

func isSeparator(r rune) bool { return strings.ContainsRune(",;\t| :~^!/\\#&*\x1f", r) }
