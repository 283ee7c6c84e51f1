package dataset

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/limit"
	"github.com/seawhip/seawhip/dataset/internal/sniff"
)

// placeholderName is what pandas and readr call an unnamed column that they read and save again.
var placeholderName = regexp.MustCompile(`^(Unnamed: \d+(\.\d+)?|\.\.\.\d+)$`)

// A rowSink collects the rows of a text file or a sheet in columns.
type rowSink struct {
	table   *Table
	columns []cell.Texts

	rows, emptyRows int
	bytes           int64
	nextLine        int // where the next row is, if nothing comes between
}

func newRowSink(file *sniff.Table, from *origin) *rowSink {
	from.separator, from.nameless = file.Separator, file.Names == nil
	return &rowSink{table: &Table{origin: from, otherNames: file.OtherNames, unsure: file.Unsure}, columns: make([]cell.Texts, file.Width)}
}

func readRows(file *sniff.Table, from *origin) (*Table, error) {
	sink := newRowSink(file, from)
	if err := file.ReadRows(sink); err != nil {
		return nil, err
	}
	t := sink.table
	t.note(file.Notes...)
	t.setFileColumns(sink.finish(file.Names))
	if t.columns == nil {
		return nil, fmt.Errorf("%s is empty", from.label())
	}
	if text, assumed := from.assumedPoint(); assumed {
		t.note(fmt.Sprintf(`read the point in %s as a decimal mark; if it groups thousands, set Options.Decimal = ","`, text))
	}
	return t, nil
}

func (s *rowSink) Empty(count int) error {
	runs := s.table.empty
	if n := len(runs); n > 0 && runs[n-1].before == s.rows {
		runs[n-1].count += count
	} else {
		s.table.empty = append(s.table.empty, emptyRun{s.rows, count})
	}
	s.emptyRows += count
	return limit.Check(s.rows+s.emptyRows, 0, s.bytes)
}

func (s *rowSink) Row(cells []string, line int) error {
	if from := s.table.origin; line != s.nextLine {
		from.lines = append(from.lines, lineJump{s.rows, line})
	}
	for j := range s.columns {
		text := ""
		if j < len(cells) {
			text = cells[j]
		}
		s.columns[j].Add(text)
		s.bytes += int64(len(text)) + 4
	}
	s.rows, s.nextLine = s.rows+1, line+1
	return limit.Check(s.rows+s.emptyRows, 0, s.bytes)
}

// finish returns nil for a column that has neither a name nor a value, as a trailing separator makes.
func (s *rowSink) finish(names []string) []*Column {
	if names == nil {
		for j := range s.columns {
			for s.columns[j].Filled() && len(names) <= j {
				names = append(names, cell.DefaultName(len(names)))
			}
		}
	}
	s.table.empty = slices.DeleteFunc(s.table.empty, func(run emptyRun) bool { return run.before >= s.rows })
	from, columns := s.table.origin, make([]*Column, len(names))
	for j, name := range names {
		if name != "" || s.columns[j].Filled() {
			columns[j] = &Column{name: name, unnamed: placeholderName.MatchString(name), store: textStore(&s.columns[j], from)}
			from.texts = append(from.texts, columns[j].store)
		}
	}
	return columns
}

// setFileColumns gives a name of its own to each of a file's columns that has none, or shares one. Some may be nil.
func (t *Table) setFileColumns(columns []*Column) {
	taken, byName := map[string]bool{}, map[string][]*Column{}
	for _, c := range columns {
		if c != nil {
			taken[cell.Fold(c.name)], byName[c.name] = true, append(byName[c.name], c)
		}
	}
	t.numbered, t.shared = columns, map[string][]*Column{}
	for j, c := range columns {
		if c == nil || c.name != "" && len(byName[c.name]) == 1 {
			continue
		}
		name := c.name + "_" + strconv.Itoa(j+1)
		switch key := cell.Fold(c.name); {
		case c.name != "":
			t.shared[key] = append(t.shared[key], c)
		case j == 0:
			name = "index"
		default:
			name = cell.DefaultName(j)
		}
		for taken[cell.Fold(name)] {
			name += "_"
		}
		if c.name == "" && j > 0 {
			t.note(fmt.Sprintf("column %d has no name, so it is used only if asked for as %s", j+1, name))
		}
		c.name, c.unnamed, taken[cell.Fold(name)] = name, c.unnamed || c.name == "", true
	}
	if kept := slices.DeleteFunc(slices.Clone(columns), func(c *Column) bool { return c == nil }); len(kept) > 0 {
		_ = t.setColumns(kept) // the names are distinct now
	}
}
