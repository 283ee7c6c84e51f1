package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// placeholderName is what pandas and readr call an unnamed column that they read and save again.
	placeholderName = regexp.MustCompile(`^(Unnamed: \d+(\.\d+)?|\.\.\.\d+)$`)
	totalLabel      = regexp.MustCompile(`^(?i:(grand )?totals?|sum):?$`)
)

// A textReader builds a table from the records below a heading.
type textReader struct {
	table    *Table
	lines    *lineReader
	heading  heading
	builders []textBuilder
	least    int // the cells that a row must have

	rows, emptyRows int
	bytes           int64
	lastLine        int // of the last record
	nextRowLine     int // where the next row is, if nothing comes between
}

func readText(r io.Reader, from *origin) (*Table, error) {
	lines := newLineReader(r, from.label())
	start, err := lines.sample()
	if err != nil {
		return nil, err
	}
	from.separator = from.options.Separator
	if len(start) > 0 {
		if match := separatorLine.FindSubmatch(start[0].text); match != nil {
			start, lines.queued = start[1:], start[1:]
			if from.separator == 0 {
				from.separator = rune(match[1][0])
			}
		}
	}
	if from.separator == 0 {
		from.separator = detectSeparator(start, from.options)
	}
	records, failures := sampleRecords(start, from.separator)
	if len(records) == 0 && failures > 0 {
		return nil, lines.errorAt(start[0].number, errQuote)
	} else if len(records) == 0 || !slices.ContainsFunc(start, func(l line) bool { return len(bytes.Trim(l.text, ",;")) > 0 }) {
		return nil, fmt.Errorf("%s is empty", from.label())
	}
	t := &textReader{table: &Table{origin: from}, lines: lines}
	if err := t.begin(records); err != nil {
		return nil, err
	}
	if err := t.readRows(); err != nil {
		return nil, err
	}
	return t.finish()
}

func (t *textReader) begin(records []record) error {
	for _, r := range records {
		if err := checkSize(0, len(r.cells), 0); err != nil {
			return t.lines.errorAt(r.first, err)
		}
	}
	from, s := t.table.origin, newSample(records)
	h, err := s.findHeading(from.options.Header)
	if err != nil {
		return t.lines.errorAt(h.line, err)
	}
	width := len(s.columns)
	t.heading, t.lastLine, t.least, from.nameless = h, h.after, s.used, h.names == nil
	if h.names != nil {
		width, t.least = len(h.names), record{cells: h.names}.filled()
	}
	if i := slices.IndexFunc(records, func(r record) bool { return r.first > h.after }); i >= 0 {
		fitting, strange := s.fit(i)
		from.wordsFirst = fitting == 0 && strange > 0
	}
	t.builders = make([]textBuilder, width)
	t.lines.queued = slices.DeleteFunc(t.lines.queued, func(l line) bool { return l.number <= h.after })
	if h.titleLines > 0 {
		t.note("skipped the text above line %d, where the table starts", h.line)
	}
	if h.names == nil {
		t.note("found no header, so the columns are named x1, x2, …")
	}
	return nil
}

func (t *textReader) note(format string, args ...any) {
	t.table.notes = append(t.table.notes, t.table.Source()+": "+fmt.Sprintf(format, args...))
}

func (t *textReader) readRows() error {
	records := newRecordReader(t.lines, t.table.origin.separator)
	for {
		r, err := records.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := t.add(r); err != nil {
			return t.lines.errorAt(r.first, err)
		}
	}
}

func (t *textReader) add(r record) error {
	if t.least == 1 { // with one column, a blank line is a row of empty cells
		t.addEmpty(r.first - t.lastLine - 1)
	}
	t.lastLine = r.last
	switch filled := r.filled(); {
	case filled == 0 && (len(r.cells) > 1 || t.least == 1), filled == 1 && t.isRowNumber(r.cells[0]):
		t.addEmpty(1)
	case filled == 0:
	case filled > len(t.builders) || len(r.cells) < t.least:
		return t.wrongWidth(r)
	default:
		t.addRow(r)
	}
	return checkSize(t.rows+t.emptyRows, 0, t.bytes)
}

// isRowNumber reports whether a first cell is just the count that pandas or R put in an unnamed index.
func (t *textReader) isRowNumber(cell string) bool {
	if t.least < 2 || t.heading.names == nil || t.heading.names[0] != "" {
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

func (t *textReader) addRow(r record) {
	if from := t.table.origin; r.first != t.nextRowLine {
		from.lines = append(from.lines, lineJump{t.rows, r.first})
	}
	for j := range t.builders {
		cell := ""
		if j < len(r.cells) {
			cell = r.cells[j]
		}
		t.builders[j].add(cell)
		t.bytes += int64(len(cell)) + 4
	}
	t.rows, t.nextRowLine = t.rows+1, r.first+1
}

func (t *textReader) wrongWidth(r record) error {
	separator, advice := t.table.origin.separator, "add or remove cells, or remove the line if it is not data"
	if separator == ',' && len(r.cells) > t.least {
		advice = "a cell with a comma in it needs quotes"
	}
	return fmt.Errorf("%s has %s, but the table has %s: %s (if the separator is not %q, set %s)",
		quote(strings.Join(r.cells, string(separator))), plural(len(r.cells), "cell"), plural(t.least, "column"), advice, separator, separatorHint)
}

func (t *textReader) finish() (*Table, error) {
	table, from := t.table, t.table.origin
	if t.rows == 0 {
		return nil, fmt.Errorf("%s has a header but no rows of data", from.label())
	}
	columns := t.columns()
	if err := table.setColumns(columns); err != nil {
		return nil, t.lines.errorAt(t.heading.line, err)
	}
	t.dropTotals()
	if text, assumed := from.assumedPoint(); assumed {
		t.note(`read the point in %s as a decimal mark; if it groups thousands, use --decimal ","`, text)
	}
	table.empty = slices.DeleteFunc(table.empty, func(run emptyRun) bool { return run.before >= table.Len() })
	return table, nil
}

// columns leaves out those that have neither a name nor a value, as a trailing separator makes.
func (t *textReader) columns() []*Column {
	from, names := t.table.origin, t.heading.names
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
