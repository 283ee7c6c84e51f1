package sniff

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/seawhip/seawhip/dataset/internal/calendar"
	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// A kind is what a cell holds. Numbers and dates are values.
type kind int8

const (
	blank kind = iota // missing, or a mark with no letter or digit, such as ***
	word
	number
	date
)

func kindOf(text string, missing cell.Marks) kind {
	switch {
	case cell.IsMissing(text):
		return blank
	case cell.IsNumber(text):
		return number
	case missing.HasWord(text) || !strings.ContainsFunc(text, isLetterOrDigit):
		return blank
	case calendar.IsDate(text):
		return date
	}
	return word
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func (r *record) classify(missing cell.Marks) {
	r.kinds = make([]kind, len(r.cells))
	for j, text := range r.cells {
		r.kinds[j] = kindOf(text, missing)
	}
}

func (r record) kindAt(j int) kind {
	if j < len(r.kinds) {
		return r.kinds[j]
	}
	return blank
}

func (r record) count(kinds ...kind) (n int) {
	for _, k := range r.kinds {
		if slices.Contains(kinds, k) {
			n++
		}
	}
	return n
}

// isRemark tells a plain comment from a line such as "#1,0.5" or "#year value", which may belong to the table.
func (r record) isRemark() bool {
	return r.comment && (len(r.cells[0]) == 1 || !isLetterOrDigit(rune(r.cells[0][1])))
}

// A shape is what a table's rows have in common, as the start of its file shows it.
type shape struct {
	separator rune
	records   []record // those of the sample that hold anything
	width     int      // the cells of a row
	used      int      // and those up to the last that any row fills
	columns   []kind   // of most cells in each column
	values    int      // the columns of numbers or dates
	lead      int      // the first column that holds anything
	keyed     bool     // it holds times, or numbers in order
}

func newShape(sample []record, separator rune, missing cell.Marks) *shape {
	s := &shape{separator: separator}
	apart := false
	for _, r := range sample {
		if apart = apart || r.blanks > 0 || r.filled() == 0; r.filled() > 0 {
			r.apart, apart = apart, false
			r.classify(missing)
			s.records = append(s.records, r)
		}
	}
	body := slices.DeleteFunc(slices.Clone(s.records), record.isRemark)
	s.width = usualWidth(body)
	body = slices.DeleteFunc(body, func(r record) bool { return len(r.cells) != s.width })
	s.findColumns(body)
	if rows := slices.DeleteFunc(slices.Clone(body), func(r record) bool { fitting, _ := s.fit(r); return fitting == 0 }); len(rows) > 0 {
		body = rows
	}
	s.lead = max(0, s.width-1)
	for _, r := range body {
		s.used = max(s.used, r.filled())
		s.lead = min(s.lead, slices.IndexFunc(r.cells, func(text string) bool { return text != "" }))
	}
	s.keyed = s.width > 1 && s.findKey(body) && !s.hasNamedRows(body)
	s.findMarks(body)
	return s
}

// findMarks takes a word that stands in two rows of a column of values, such as M or err, for a mark, which says nothing of its line.
func (s *shape) findMarks(rows []record) {
	if s.values == 1 { // then a row with a mark has no value
		rows = slices.DeleteFunc(slices.Clone(s.records), func(r record) bool { return len(r.cells) != s.width })
	}
	for j, want := range s.columns {
		counts := map[string]int{}
		for _, r := range rows {
			if want != word && r.kinds[j] == word {
				counts[r.cells[j]]++
			}
		}
		for _, r := range s.records[min(1, len(s.records)):] {
			if len(counts) > 0 && r.kindAt(j) == word && counts[r.cells[j]] > 1 && r.cells[j] != s.records[0].at(j) {
				r.kinds[j] = blank
			}
		}
	}
}

// usualWidth returns the number of cells of the lines that hold most values between
// them. In a table of words it is that of most lines. One cell is a last resort.
func usualWidth(records []record) (width int) {
	values, lines, linesWithValues := map[int]int{}, map[int]int{}, 0
	for _, r := range records {
		if n, found := len(r.cells), r.count(number, date); n > 1 {
			values[n] += found
			lines[n]++
			linesWithValues += min(found, 1)
		}
	}
	if linesWithValues < 2 {
		clear(values)
	}
	for n := range lines {
		if cmp.Or(values[n]-values[width], lines[n]-lines[width], n-width) > 0 {
			width = n
		}
	}
	return max(width, 1)
}

// findColumns gives each column the kind of most of its cells. Later ones count for more, since titles come first.
func (s *shape) findColumns(records []record) {
	s.columns = make([]kind, s.width)
	for j := range s.columns {
		var counts [date + 1]int
		for i, r := range records {
			counts[r.kinds[j]] += i + 1
		}
		switch values := counts[number] + counts[date]; {
		case values == 0 || values < counts[word]:
			s.columns[j] = word
			continue
		case counts[number] >= counts[date]:
			s.columns[j] = number
		default:
			s.columns[j] = date
		}
		s.values++
	}
}

// findKey reports whether the leading column says which row is which, so that a line without it is no row.
func (s *shape) findKey(rows []record) bool {
	var keys []float64
	ended := false
	for _, r := range rows {
		switch k := r.kinds[s.lead]; {
		case r.comment, k == blank:
		case isLabel(r, s.lead):
			ended = len(keys) > 0
		case ended: // words among the values
			return false
		default:
			keys = append(keys, valueOf(r.cells[s.lead]))
		}
	}
	const leastRows, rowsPerRestart = 5, 10
	if s.columns[s.lead] != number { // dates, or words that all start with a digit, as times in an unknown form do
		return s.columns[s.lead] == date || len(keys) >= leastRows && 2*len(keys) > len(rows)
	}
	rises, falls := 0, 0
	for i := 1; i < len(keys); i++ {
		rises, falls = rises+max(0, cmp.Compare(keys[i], keys[i-1])), falls+max(0, cmp.Compare(keys[i-1], keys[i]))
	}
	return len(keys) >= leastRows && rowsPerRestart*min(rises, falls) <= len(keys)
}

// hasNamedRows reports whether the leading column mixes numbers with names, as identifiers may.
// Lines of details or summaries are few, differ in their labels, and have no date.
func (s *shape) hasNamedRows(rows []record) bool {
	const mostLabels = 8
	labels := map[string]bool{}
	for _, r := range rows {
		if s.isNamedRow(r) {
			if labels[r.cells[s.lead]] || len(labels) == mostLabels || r.count(date) > 0 && slices.Contains(s.columns, date) {
				return true
			}
			labels[r.cells[s.lead]] = true
		}
	}
	return false
}

// isNamedRow reports whether a record would be a row if the leading column held identifiers.
func (s *shape) isNamedRow(r record) bool {
	fitting, strange := s.fit(r)
	if s.columns[s.lead] == number {
		strange--
	}
	return s.columns[s.lead] != date && !r.comment && isLabel(r, s.lead) && s.hasWidth(r) && fitting > 0 && strange == 0
}

// fit counts a record's cells that do and do not belong in the columns of values.
func (s *shape) fit(r record) (fitting, strange int) {
	for j, want := range s.columns {
		switch have := r.kindAt(j); {
		case want == word || have == blank:
		case have == want:
			fitting++
		default:
			strange++
		}
	}
	return fitting, strange
}

func (s *shape) hasWidth(r record) bool { return len(r.cells) >= s.used && r.filled() <= s.width }

// isRow reports whether a record is plainly a row: it has the cells, and values wherever they belong.
func (s *shape) isRow(r record) bool {
	fitting, strange := s.fit(r)
	return fitting > 0 && strange == 0 && s.hasWidth(r) && !r.isRemark() && (!s.keyed || r.at(s.lead) != "" && !isLabel(r, s.lead))
}

// isLabel reports whether a cell is a word, and not a mistyped value.
func isLabel(r record, j int) bool { return r.kindAt(j) == word && !cell.IsDigit(r.cells[j][0]) }
