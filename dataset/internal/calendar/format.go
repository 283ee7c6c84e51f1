package calendar

import (
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

var (
	directive    = regexp.MustCompile(`%[-_0^#]?(:*[A-Za-z%])?`)
	digitsFormat = regexp.MustCompile(`^(?:%[ymdjHMS])(?:%[YymdjHMS])+$`)
	pointFormat  = regexp.MustCompile(`^%[YGyH]([.,])%([mVUWjM])$`)
	digitGroup   = regexp.MustCompile(`[1-9]\d*`)
	afterSeconds = regexp.MustCompile(`%:*[fzZ].*`)
)

const knownDirectives = "YyGgCmBbhAawuVUWedjkHlIPpMSsfZztn%c+vrFDxTXRq"

// strftime adds %q, the quarter, to the library's directives.
func strftime(t time.Time, format string) string {
	return timefmt.Format(t, strings.NewReplacer("%%", "%%", "%q", strconv.Itoa((int(t.Month())+2)/3)).Replace(format))
}

// A formatReader reads columns by a format of strftime, which has a piece for each.
type formatReader struct {
	columns []Column
	pieces  []string
	repairs []func(string) string // of each column's cells
	format  string                // the pieces, as the library parses them

	hasQuarter, mayOverflow bool

	// Dates with no year are given one, which goes up or down at the rows in turns.
	year, turn int
	turns      []int
}

func newFormatReader(columns []Column, format string) (*formatReader, error) {
	directives := directive.FindAllStringSubmatch(format, -1)
	for _, d := range directives {
		if d[1] == "" || !strings.Contains(knownDirectives, strings.TrimLeft(d[1], ":")) {
			return nil, fmt.Errorf("Columns.TimeFormat has %s, which is not a directive of strftime", cell.Quote(d[0]))
		}
	}
	if directives == nil {
		return nil, fmt.Errorf(`Columns.TimeFormat is %s, but takes the directives of strftime, as in "%%Y-%%m-%%d %%H:%%M:%%S"`, cell.Quote(format))
	}
	pieces := []string{strings.ReplaceAll(format, Between, " ")}
	if len(columns) > 1 {
		if pieces = splitFormat(columns, format); pieces == nil {
			return nil, fmt.Errorf("Columns.TimeFormat is %s, but needs a part for each of the %d columns, with commas between them", cell.Quote(format), len(columns))
		}
	}
	return readerOfPieces(columns, pieces), nil
}

// splitFormat cuts a format at commas, at the spaces that join the first row's cells, or else into its directives.
func splitFormat(columns []Column, format string) (pieces []string) {
	if pieces = strings.Split(format, ","); len(pieces) == len(columns) {
		for j, piece := range pieces {
			pieces[j] = strings.TrimSpace(piece)
		}
		return pieces
	}
	pieces = nil
	words := strings.Fields(format)
	for _, c := range columns {
		if n := len(strings.Fields(c.Text(0))); n <= len(words) {
			pieces, words = append(pieces, strings.Join(words[:n], " ")), words[n:]
		}
	}
	if len(pieces) == len(columns) && len(words) == 0 {
		return pieces
	}
	if pieces = directive.FindAllString(format, -1); len(pieces) == len(columns) {
		return pieces
	}
	return nil
}

func readerOfPieces(columns []Column, pieces []string) *formatReader {
	f := &formatReader{columns: columns, pieces: pieces}
	has := func(letters string) bool {
		return slices.ContainsFunc(directive.FindAllStringSubmatch(strings.Join(pieces, ""), -1), func(d []string) bool { return strings.ContainsAny(d[1], letters) })
	}
	for j, piece := range pieces {
		if has("V") { // an ISO week belongs to an ISO year
			pieces[j] = strings.NewReplacer("%Y", "%G", "%y", "%g").Replace(piece)
		}
		f.repairs = append(f.repairs, repairFor(columns[j], pieces[j]))
	}
	f.format = directive.ReplaceAllString(strings.Join(pieces, Between), "%$1")
	f.hasQuarter, f.mayOverflow = has("q"), has("dejVFDxvc")
	if f.hasQuarter {
		f.format = strings.ReplaceAll(f.format, "%q", "%m")
	}
	if has("mbBhjdeVUWq") && !has("YyGgsFDxvc") {
		f.format = map[bool]string{true: "%G ", false: "%Y "}[has("V")] + f.format
		f.findYears()
	}
	return f
}

// repairFor gives back the zeros that a program drops when it takes a time for a number: 830 for 0830, and 2019.1 for 2019.10.
func repairFor(c Column, piece string) func(string) string {
	if digitsFormat.MatchString(piece) {
		width := len(strftime(time.Time{}, piece))
		return func(text string) string { return strings.Repeat("0", max(0, width-len(text))) + text }
	}
	if m := pointFormat.FindStringSubmatch(piece); m != nil {
		mark, width := m[1], len(strftime(time.Time{}, "%"+m[2]))
		for row := range c.Len() {
			if _, fraction, _ := strings.Cut(c.Text(row), mark); fraction == "" || fraction[0] == '0' {
				return func(text string) string {
					whole, fraction, _ := strings.Cut(text, mark)
					return whole + mark + fraction + strings.Repeat("0", max(0, width-len(fraction)))
				}
			}
		}
	} else if len(piece) == len("%Y") {
		return func(text string) string { return strings.TrimSuffix(text, ".0") }
	}
	return func(text string) string { return text }
}

// findYears starts a new year at each turn from December to January, if the rows are in order. 29 February gets a leap year.
func (f *formatReader) findYears() {
	const leapYear, commonYear, rowsPerRestart = 2000, 2001, 10
	f.year = leapYear
	var before time.Time
	var ups, downs []int
	rises, falls, leapDay := 0, 0, -1
	for row := range f.columns[0].Len() {
		t, _ := f.at(row)
		switch months := t.Month() - before.Month(); {
		case row == 0:
		case months <= -9:
			ups = append(ups, row)
		case months >= 9:
			downs = append(downs, row)
		case t.After(before):
			rises++
		case t.Before(before):
			falls++
		}
		isLeapDay := t.Month() == time.February && t.Day() == 29
		if strings.Contains(f.format, "%j") {
			isLeapDay = t.YearDay() == 366
		}
		if before = t; isLeapDay && leapDay < 0 {
			leapDay = row
		}
	}
	if rowsPerRestart*falls <= rises {
		f.turn, f.turns = 1, ups
	} else if rowsPerRestart*rises <= falls {
		f.turn, f.turns = -1, downs
	}
	if f.year = commonYear; leapDay >= 0 {
		f.year += leapYear - f.yearOf(leapDay)
	}
}

func (f *formatReader) yearOf(row int) int { return f.year + f.turn*sort.SearchInts(f.turns, row+1) }

func (f *formatReader) text(row int) string {
	text := f.repairs[0](f.columns[0].Text(row))
	for j := 1; j < len(f.columns); j++ {
		text += Between + f.repairs[j](f.columns[j].Text(row))
	}
	return text
}

func (f *formatReader) at(row int) (time.Time, bool) {
	text := f.text(row)
	if f.year != 0 {
		text = strconv.Itoa(f.yearOf(row)) + " " + text
	}
	if t, ok := f.parse(text); ok {
		return t, true
	}
	// Meters stamp a day's last interval with the hour 24, which the library refuses.
	for i := range len(text) - 1 {
		if text[i:i+2] != "24" {
			continue
		}
		if t, ok := f.parse(text[:i] + "23" + text[i+2:]); ok && t.Hour() == 23 {
			if early, ok := f.parse(text[:i] + "22" + text[i+2:]); ok && t.Sub(early) == time.Hour {
				return t.Add(time.Hour), true
			}
		}
	}
	return time.Time{}, false
}

func (f *formatReader) parse(text string) (time.Time, bool) {
	t, err := timefmt.ParseInLocation(text, f.format, time.UTC)
	switch {
	case err != nil:
		return t, false
	case f.hasQuarter:
		return t.AddDate(0, 2*int(t.Month())-2, 0), t.Month() <= 4
	case f.mayOverflow && t.Day() <= 4: // the library reads 30 February as a day in March
		digits := func(text string) string { return strings.Join(digitGroup.FindAllString(text, -1), "") }
		return t, strings.HasPrefix(digits(text), digits(timefmt.Format(t, afterSeconds.ReplaceAllString(f.format, ""))))
	}
	return t, true
}

var paddedDirective = regexp.MustCompile(`%([mdjHIVUWMS])`)

// spelling drops the leading zeros of the directives whose cells have none.
func (f *formatReader) spelling() spelling {
	const sampled = 400
	n, pieces := f.columns[0].Len(), slices.Clone(f.pieces)
	times := map[int]time.Time{}
	for k := range min(n, sampled) {
		row := k * (n / min(n, sampled))
		times[row], _ = f.at(row)
	}
	for j, c := range f.columns {
		misses := func(piece string) (count int) {
			for row, t := range times {
				text := c.Text(row)
				if spelt := strftime(t, piece); spelt != text {
					count += 1 + max(0, len(spelt)-len(text))
				}
			}
			return count
		}
		for _, at := range slices.Backward(paddedDirective.FindAllStringIndex(pieces[j], -1)) {
			joined := at[0] >= 2 && pieces[j][at[0]-2] == '%' // in 830, only the hour can lose its zero
			if short := pieces[j][:at[0]+1] + "-" + pieces[j][at[0]+1:]; !joined && misses(short) < misses(pieces[j]) {
				pieces[j] = short
			}
		}
	}
	return spelling(strings.Join(pieces, Between))
}

func (f *formatReader) refuse(row int) error {
	spaced := func(text string) string { return cell.Quote(strings.ReplaceAll(text, Between, " ")) }
	return f.columns[0].Errorf(row, "%s is not a time of the form %s; correct it, or say how times are written with Columns.TimeFormat",
		spaced(f.text(row)), spaced(strings.Join(f.pieces, Between)))
}
