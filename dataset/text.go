package dataset

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/limit"
	"github.com/seawhip/seawhip/dataset/internal/sniff"
)

var (
	// placeholderName is what pandas and readr call an unnamed column that they read and save again.
	placeholderName = regexp.MustCompile(`^(Unnamed: \d+(\.\d+)?|\.\.\.\d+)$`)
	totalLabel      = regexp.MustCompile(`^(?i:(grand )?totals?|sum):?$`)
)

// A textReader builds a table from the records below a heading.
type textReader struct {
	table    *Table
	file     *sniff.File
	builders []textBuilder
	least    int // the cells that a row must have

	rows, emptyRows int
	bytes           int64
	lastLine        int // of the last record
	nextRowLine     int // where the next row is, if nothing comes between
}

func readText(r io.Reader, from *origin) (*Table, error) {
	o := from.options
	file, err := sniff.Open(r, from.label(), sniff.Options{Separator: o.Separator, Decimal: o.Decimal, Header: sniff.Header(o.Header)})
	if err != nil {
		return nil, err
	}
	from.separator, from.nameless, from.wordsFirst = file.Separator, file.Names == nil, file.WordsFirst
	t := &textReader{table: &Table{origin: from}, file: file, builders: make([]textBuilder, file.Width), least: file.Least, lastLine: file.After}
	if file.TitleLines > 0 {
		t.note("skipped the text above line %d, where the table starts", file.Line)
	}
	if file.Names == nil {
		t.note("found no header, so the columns are named x1, x2, …")
	}
	if err := t.readRows(); err != nil {
		return nil, err
	}
	return t.finish()
}

func (t *textReader) note(format string, args ...any) {
	t.table.notes = append(t.table.notes, t.table.Source()+": "+fmt.Sprintf(format, args...))
}

func (t *textReader) readRows() error {
	for {
		r, err := t.file.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := t.add(r); err != nil {
			return t.file.ErrorAt(r.First, err)
		}
	}
}

func (t *textReader) add(r sniff.Record) error {
	if t.least == 1 { // with one column, a blank line is a row of empty cells
		t.addEmpty(r.First - t.lastLine - 1)
	}
	t.lastLine = r.Last
	switch filled := r.Filled(); {
	case filled == 0 && (len(r.Cells) > 1 || t.least == 1), filled == 1 && t.isRowNumber(r.Cells[0]):
		t.addEmpty(1)
	case filled == 0:
	case filled > len(t.builders) || len(r.Cells) < t.least:
		return t.wrongWidth(r)
	default:
		t.addRow(r)
	}
	return limit.Check(t.rows+t.emptyRows, 0, t.bytes)
}

// isRowNumber reports whether a first cell is just the count that pandas or R put in an unnamed index.
func (t *textReader) isRowNumber(cell string) bool {
	if t.least < 2 || t.file.Names == nil || t.file.Names[0] != "" {
		return false
	}
	n, err := strconv.Atoi(cell)
	return err == nil && (n == t.rows+t.emptyRows || n == t.rows+t.emptyRows+1)
}

func (t *textReader) addEmpty(count int) {
	runs := t.table.empty
	if n := len(runs); n > 0 && runs[n-1].before == t.rows {
		runs[n-1].count += count
	} else if count > 0 {
		t.table.empty = append(t.table.empty, emptyRun{t.rows, count})
	}
	t.emptyRows += count
}

func (t *textReader) addRow(r sniff.Record) {
	if from := t.table.origin; r.First != t.nextRowLine {
		from.lines = append(from.lines, lineJump{t.rows, r.First})
	}
	for j := range t.builders {
		cell := ""
		if j < len(r.Cells) {
			cell = r.Cells[j]
		}
		t.builders[j].add(cell)
		t.bytes += int64(len(cell)) + 4
	}
	t.rows, t.nextRowLine = t.rows+1, r.First+1
}

func (t *textReader) wrongWidth(r sniff.Record) error {
	separator, advice := t.table.origin.separator, "add or remove cells, or remove the line if it is not data"
	if separator == ',' && len(r.Cells) > t.least {
		advice = "a cell with a comma in it needs quotes"
	}
	return fmt.Errorf("%s has %s, but the table has %s: %s (if the separator is not %q, set %s)",
		cell.Quote(strings.Join(r.Cells, string(separator))), cell.Plural(len(r.Cells), "cell"), cell.Plural(t.least, "column"), advice, separator, separatorHint)
}

func (t *textReader) finish() (*Table, error) {
	table, from := t.table, t.table.origin
	if t.rows == 0 {
		return nil, fmt.Errorf("%s has a header but no rows of data", from.label())
	}
	columns := t.columns()
	if err := table.setColumns(columns); err != nil {
		return nil, t.file.ErrorAt(t.file.Line, err)
	}
	t.dropTotals()
	if text, assumed := from.assumedPoint(); assumed {
		t.note(`read the point in %s as a decimal mark; if it groups thousands, set Options.Decimal = ","`, text)
	}
	table.empty = slices.DeleteFunc(table.empty, func(run emptyRun) bool { return run.before >= table.Len() })
	return table, nil
}

// columns leaves out those that have neither a name nor a value, as a trailing separator makes.
func (t *textReader) columns() []*Column {
	from, names := t.table.origin, t.file.Names
	if names == nil {
		for j, b := range t.builders {
			for b.filled && len(names) <= j {
				names = append(names, defaultName(len(names)))
			}
		}
	}
	taken := map[string]bool{}
	for _, name := range names {
		taken[fold(name)] = true
	}
	var columns []*Column
	for j, name := range names {
		if name == "" && !t.builders[j].filled {
			continue
		}
		c := &Column{name: name, unnamed: name == "" || placeholderName.MatchString(name), store: t.builders[j].finish(from)}
		if name == "" {
			c.name = standInName(j, taken)
		}
		if name == "" && j > 0 {
			t.note("column %d has no name, so it is used only if asked for as %s", j+1, c.name)
		}
		columns, from.texts = append(columns, c), append(from.texts, c.store)
	}
	return columns
}

func standInName(j int, taken map[string]bool) string {
	name := "index"
	if j > 0 {
		name = defaultName(j)
	}
	for taken[name] {
		name += "_"
	}
	return name
}

// dropTotals removes a last row that starts with "Total", unless other rows do too.
func (t *textReader) dropTotals() {
	columns, last := t.table.columns, t.rows-1
	j := slices.IndexFunc(columns, func(c *Column) bool { return c.Text(last) != "" })
	label := columns[j].Text(last)
	if last == 0 || len(columns) == 1 || !totalLabel.MatchString(label) {
		return
	}
	for row := range last {
		if columns[j].Text(row) == label {
			return
		}
	}
	t.note("skipped the totals on %s", t.table.origin.position(last))
	for _, c := range columns {
		c.store.n--
	}
}
