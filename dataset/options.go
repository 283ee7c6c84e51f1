package dataset

import (
	"fmt"
	"slices"
	"strings"
)

// Options settle what a file leaves ambiguous. The zero value detects everything.
type Options struct {
	Separator rune // between cells; a space stands for any run of spaces
	Decimal   rune // '.' or ','; the other one may group thousands
	DateOrder DateOrder
	Header    Header
	Array     string // the array to read from an .npz file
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
	arrayHint     = "Options.Array"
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

func isSeparator(r rune) bool { return strings.ContainsRune(",;\t| :~^!/\\#&*\x1f", r) }
