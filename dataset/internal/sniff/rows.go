package sniff

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// A Sink takes a table's rows in order.
type Sink interface {
	// Row takes cells that last until the next call. There may be fewer than the table's width.
	Row(cells []string, line int) error
	// Empty takes a number of rows that have nothing in them.
	Empty(count int) error
}

// mostNotes is the most lines below a table that are taken for notes.
const mostNotes = 1000

var (
	totalLabel   = regexp.MustCompile(`^(?i:(grand )?totals?|sum):?$`)
	summaryLabel = regexp.MustCompile(`^(?i:mean|average|median|min(imum)?|max(imum)?|count|source|notes?)\b|:`)
)

// A rowReader holds back the lines that may be notes below the table. Another row shows that they are not.
type rowReader struct {
	*Table
	sink      Sink
	rows      int // with the empty ones
	filled    bool
	afterGap  bool
	hasTotals bool // "Total" is a key like any other
	held      []record

	comments, headers, remarks Lines
}

// ReadRows hands the rows to a sink.
func (t *Table) ReadRows(sink Sink) error {
	rr := &rowReader{Table: t, sink: sink}
	for {
		r, err := t.next()
		if errors.Is(err, io.EOF) {
			return rr.finish()
		} else if err != nil {
			return err
		}
		if err := rr.read(r); err != nil {
			return err
		}
	}
}

func (rr *rowReader) read(r record) error {
	r.apart = rr.afterGap || r.blanks > 0
	rr.afterGap = r.filled() == 0
	switch {
	case rr.held == nil && rr.isPlain(r):
	case rr.options.Keep.Has(r.first):
	case r.comment && !rr.isTaggedRow(r):
		rr.remember(&rr.comments, r)
		return nil
	case rr.shape.values > 0 && rr.header != nil && slices.Equal(r.cells, rr.header):
		rr.remember(&rr.headers, r)
		return nil
	case rr.following:
	case rr.held == nil && rr.startsNotes(r), rr.held != nil && len(rr.held) < mostNotes && !rr.resumes(r):
		r.cells = slices.Clone(r.cells)
		rr.held = append(rr.held, r)
		return nil
	}
	for _, held := range rr.held {
		if err := rr.add(held); err != nil {
			return errorAt(rr.name, held.first, err)
		}
	}
	rr.held = nil
	if err := rr.add(r); err != nil {
		return errorAt(rr.name, r.first, err)
	}
	return nil
}

// isPlain passes most rows at a glance: they start with a digit, and end with one or follow the row before.
func (rr *rowReader) isPlain(r record) bool {
	first, n := r.at(rr.shape.lead), r.filled()
	if first == "" || !cell.IsDigit(first[0]) || !rr.fits(r) {
		return false
	}
	last := r.cells[n-1]
	return cell.IsDigit(last[len(last)-1]) || !r.apart && (n > rr.shape.lead+1 || rr.Width == 1)
}

// remember keeps a record's lines for a note, unless there would be no end to them.
func (rr *rowReader) remember(lines *Lines, r record) {
	if !rr.following {
		lines.add(r.first, r.last)
	}
}

func (rr *rowReader) fits(r record) bool {
	return len(r.cells) >= rr.least && (len(r.cells) <= rr.Width || r.filled() <= rr.Width)
}

// isTaggedRow tells a row such as "#1,0.5", in a column of words, from a comment.
func (rr *rowReader) isTaggedRow(r record) bool {
	s := rr.shape
	if s.columns[0] != word || !rr.fits(r) {
		return false
	}
	r.classify(rr.options.Missing)
	fitting, strange := s.fit(r)
	return strange == 0 && (!r.isRemark() || fitting > 0 && rr.Separator != spaces)
}

func isTotals(r record) bool {
	for _, text := range r.cells {
		if text != "" {
			return !cell.IsDigit(text[0]) && strings.IndexByte("TtGgSs", text[0]) >= 0 && totalLabel.MatchString(text)
		}
	}
	return false
}

func (rr *rowReader) startsNotes(r record) bool {
	s := rr.shape
	switch {
	case !rr.filled || r.filled() == 0:
		return false
	case rr.Width > 1 && !rr.hasTotals && isTotals(r):
		return true
	case rr.fits(r) && !r.apart && !s.keyed && !strings.ContainsAny(r.at(s.lead), " :"):
		return false
	}
	r.classify(rr.options.Missing)
	return s.isText(r) && (!s.isNamedRow(r) || r.apart || summaryLabel.MatchString(r.cells[s.lead]))
}

// resumes reports whether a record shows that the table goes on. A footnote may start with a number, but has no more.
func (rr *rowReader) resumes(r record) bool {
	s := rr.shape
	r.classify(rr.options.Missing)
	fitting, strange := s.fit(r)
	if s.keyed && s.columns[s.lead] == date {
		return r.kindAt(s.lead) == date && (fitting > 1 || strange == 0 && rr.fits(r))
	}
	if last := rr.held[len(rr.held)-1]; s.isNamedRow(r) && r.cells[s.lead] == last.at(s.lead) {
		return true
	}
	return rr.fits(r) && fitting >= min(s.values, 2) && fitting >= strange && r.filled() > 0 && !s.isText(r)
}

func (rr *rowReader) add(r record) error {
	if rr.least == 1 && r.blanks > 0 && (rr.Names != nil || rr.rows > 0) { // with one column, a blank line is a row of empty cells
		if err := rr.addEmpty(r.blanks); err != nil {
			return err
		}
	}
	switch filled := r.filled(); {
	case r.broken:
		return errQuote
	case filled == 0 && (len(r.cells) > 1 || rr.least == 1), filled == 1 && rr.isRowNumber(r.cells[0]):
		return rr.addEmpty(1)
	case filled == 0:
		return nil
	case filled > rr.Width && rr.endsInRemark(r):
		rr.remember(&rr.remarks, r)
	case !rr.fits(r):
		return rr.wrongWidth(r)
	}
	rr.rows, rr.filled, rr.hasTotals = rr.rows+1, true, rr.hasTotals || isTotals(r)
	return rr.sink.Row(r.cells, r.first)
}

func (rr *rowReader) addEmpty(count int) error {
	rr.rows += count
	return rr.sink.Empty(count)
}

// isRowNumber reports whether a first cell is just the count that pandas or R put in an unnamed index.
func (rr *rowReader) isRowNumber(text string) bool {
	if rr.least < 2 || rr.Names == nil || rr.Names[0] != "" {
		return false
	}
	n, err := strconv.Atoi(text)
	return err == nil && (n == rr.rows || n == rr.rows+1)
}

// endsInRemark recognises a word such as "provisional" after the last of the columns that spaces separate.
func (rr *rowReader) endsInRemark(r record) bool {
	s := rr.shape
	if rr.Separator != spaces || s.columns[s.width-1] == word {
		return false
	}
	r.classify(rr.options.Missing)
	fitting, strange := s.fit(r)
	return fitting > strange && !slices.ContainsFunc(r.kinds[rr.Width:], func(k kind) bool { return k > word })
}

func (rr *rowReader) wrongWidth(r record) error {
	separator, advice := cmp.Or(rr.Separator, ','), "add or remove cells"
	if rr.Separator == ',' && len(r.cells) > rr.least {
		advice = "a cell with a comma in it needs quotes"
	}
	err := fmt.Errorf("%s has %s, but the table has %s", cell.Quote(strings.Join(r.cells, string(separator))), cell.Plural(len(r.cells), "cell"), cell.Plural(rr.least, "column"))
	if rr.shape.isRagged() {
		return fmt.Errorf("%w: %s", err, SeriesInRows)
	}
	return fmt.Errorf(`%w: %s (if the line is not a row, set Options.Skip = "%d"; if the separator is not %q, set Options.Separator)`, err, advice, r.first, separator)
}

// SeriesInRows describes a table that is the wrong way round.
const SeriesInRows = "the file looks like one series per row; give each series a column, or each value a row with the name of its series (Columns.Sequence)"

// LeastSeries is the fewest numbers in a row that are taken for a series.
const LeastSeries = 8

// isRagged reports whether most lines are long runs of numbers, and of several lengths.
func (s *shape) isRagged() bool {
	lengths, long := map[int]bool{}, 0
	for _, r := range s.records {
		if r.count(number) >= LeastSeries {
			lengths[len(r.cells)], long = true, long+1
		}
	}
	return 2*long > len(s.records) && (len(lengths) > 2 || len(lengths) == 2 && long < s.width && s.columns[s.lead] == word)
}

func (rr *rowReader) finish() error {
	if !rr.filled {
		return fmt.Errorf("%s has a header but no rows of data", rr.name)
	}
	if rr.comments != nil {
		rr.note("skipped the comments on %s (Options.Keep makes them rows)", rr.comments.phrase())
	}
	if rr.headers != nil {
		rr.note("skipped the header where it stands again, on %s", rr.headers.phrase())
	}
	if rr.remarks != nil {
		rr.note("left out the words after the last column on %s", rr.remarks.phrase())
	}
	notes := slices.DeleteFunc(rr.held, func(r record) bool { return r.filled() == 0 })
	if len(notes) > 0 && isTotals(notes[0]) {
		rr.note(`skipped the totals on line %d; if they are a row, set Options.Keep = "%[1]d"`, notes[0].first)
		notes = notes[1:]
	}
	if len(notes) > 0 {
		lines := Lines{{notes[0].first, notes[len(notes)-1].last}}
		rr.note("skipped the notes on %s, below the table (Options.Skip leaves out lines, and Options.Keep makes them rows)", lines.phrase())
	}
	return nil
}
