package sniff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/calendar"
	"github.com/seawhip/seawhip/dataset/internal/cell"
)

type cellKind int

const (
	missingCell cellKind = iota
	wordCell
	numberCell
	dateCell
)

func kindOf(text string) cellKind {
	switch {
	case cell.IsMissing(text):
		return missingCell
	case cell.IsNumber(text):
		return numberCell
	case calendar.IsDate(text):
		return dateCell
	}
	return wordCell
}

// A heading says where a text file's table starts.
type heading struct {
	names      []string // nil if there is no header
	line       int      // the header's first line
	after      int      // the last line that is not data
	titleLines int      // the last line above the table that holds text, or 0
}

// A sample is the start of a file, in which to find the header among titles and data.
type sample struct {
	records []Record
	kinds   [][]cellKind // of each record's cells
	columns []cellKind   // of most cells in each column
	used    int          // the number of columns up to the last that holds anything
}

func newSample(records []Record) *sample {
	width, _ := usualWidth(records)
	s := &sample{records: records, columns: make([]cellKind, width)}
	counts := make([][dateCell + 1]int, width)
	for i, r := range records {
		kinds := make([]cellKind, max(width, len(r.Cells)))
		for j, text := range r.Cells {
			if kinds[j] = kindOf(text); len(r.Cells) == width {
				counts[j][kinds[j]] += i + 1 // as in usualWidth
			}
		}
		if s.kinds = append(s.kinds, kinds); len(r.Cells) == width {
			s.used = max(s.used, r.Filled())
		}
	}
	for j, count := range counts {
		switch most := max(count[numberCell], count[dateCell]); {
		case most == 0 || most < count[wordCell]:
			s.columns[j] = wordCell
		case most == count[numberCell]:
			s.columns[j] = numberCell
		default:
			s.columns[j] = dateCell
		}
	}
	return s
}

// fit counts a record's cells that do and do not belong in the columns of numbers and dates.
func (s *sample) fit(i int) (fitting, strange int) {
	for j, want := range s.columns {
		switch have := s.kinds[i][j]; {
		case want == wordCell || have == missingCell:
		case have == want:
			fitting++
		default:
			strange++
		}
	}
	return fitting, strange
}

// firstData returns the first record that is plainly data, or −1 if the table is all words.
func (s *sample) firstData() int {
	for i, r := range s.records {
		if fitting, strange := s.fit(i); fitting > 0 && strange == 0 && len(r.Cells) >= s.used && !s.isDetail(i) {
			return i
		}
	}
	return -1
}

// isDetail recognises a line such as "Rows:,120,," above a fuller line of names.
func (s *sample) isDetail(i int) bool {
	r := s.records[i]
	if s.kinds[i][0] != wordCell || r.Filled() > 2 {
		return false
	}
	for k := i + 1; k < len(s.records) && s.records[k].Cells[0] != r.Cells[0]; k++ {
		if fitting, strange := s.fit(k); fitting == 0 && strange > 0 && s.records[k].Filled() >= s.used {
			return s.used > 2 && strange > 1 || strings.HasSuffix(r.Cells[0], ":") || s.records[k].First > s.records[k-1].Last+1 && s.score(0) < s.score(k)
		}
		if s.records[k].Filled() > 2 {
			break
		}
	}
	return false
}

// score says how much a record is like a header: many distinct cells, best of all words.
func (s *sample) score(i int) int {
	score, seen := 0, map[string]bool{}
	for j, text := range s.records[i].Cells {
		if kind := s.kinds[i][j]; kind == wordCell && !seen[text] {
			score += 4
		} else if kind != missingCell {
			score += 2
		}
		seen[text] = true
	}
	// In a narrow table a title can fill every column, but it is a comment or a phrase.
	if first := s.records[i].Cells[0]; strings.HasPrefix(first, "# ") || s.used <= 2 && strings.Count(first, " ") >= s.used {
		score--
	}
	return score
}

// bestHeader returns the likeliest header before a record, or −1. Of equals it takes
// the first, as the others may be faulty data, unless a gap sets a title apart.
func (s *sample) bestHeader(end int, gapsCount bool) int {
	best, bestScore, gap := -1, 0, false
	for i, r := range s.records[:end] {
		gap = gap || gapsCount && i > 0 && r.First > s.records[i-1].Last+1
		score := s.score(i)
		if !s.spans(r) {
			continue
		}
		if best < 0 || !s.namesAll(s.records[best]) && score > bestScore || gapsCount && (score > bestScore || score == bestScore && gap) {
			best, bestScore, gap = i, score, false
		}
	}
	return best
}

// spans reports whether a record is wide enough to be the header, and not a title.
func (s *sample) spans(r Record) bool {
	filled := 0
	for j, text := range r.Cells {
		if text != "" || j == 0 && r.Filled() == s.used {
			filled++
		}
	}
	return 2*filled > s.used || s.lacksRowName(r)
}

// isShortHeader recognises names right above rows with too many cells, as unquoted decimal commas leave them.
func (s *sample) isShortHeader(i int) bool {
	r := s.records[i]
	return len(r.Cells) > 1 && r.Last+1 == s.records[i+1].First && !slices.ContainsFunc(s.kinds[i][:len(r.Cells)], func(kind cellKind) bool { return kind != wordCell })
}

// namesAll reports whether a record fills every column but perhaps the first.
func (s *sample) namesAll(r Record) bool {
	return len(r.Cells) >= s.used && !slices.Contains(r.Cells[min(1, s.used):s.used], "")
}

// lacksRowName recognises R's header, which has no cell above the row names.
func (s *sample) lacksRowName(header Record) bool {
	i := slices.IndexFunc(s.records, func(r Record) bool { return r.First > header.Last })
	if i < 0 || len(header.Cells) != s.used-1 || s.records[i].First != header.Last+1 {
		return false
	}
	rows, seen, counted := s.records[i:], map[string]bool{}, true
	for k, r := range rows {
		if len(r.Cells) != s.used || seen[r.Cells[0]] {
			return false
		}
		seen[r.Cells[0]], counted = true, counted && r.Cells[0] == strconv.Itoa(k+1)
	}
	return header.quoted && rows[0].quoted || counted && (s.used > 2 || !strings.Contains(header.Cells[0], " "))
}

// numbersColumns recognises the header 0,1,2 that pandas gives an array. It is
// not sure if the record could as well be the first of the data.
func (s *sample) numbersColumns(i int) (is, sure bool) {
	cells, rest := s.records[i].Cells[:s.used], s.records[i+1:]
	indexed := len(cells) > 1 && cells[0] == ""
	if indexed {
		cells = cells[1:]
	}
	for j, text := range cells {
		if text != strconv.Itoa(j) {
			return false, false
		}
	}
	if indexed || len(rest) == 0 {
		return indexed, indexed
	}
	hasWhole := slices.ContainsFunc(rest, func(r Record) bool {
		return slices.ContainsFunc(r.Cells, func(text string) bool { return cell.IsNumber(text) && !strings.ContainsAny(text, ".,eE") })
	})
	return !hasWhole, len(cells) > 2
}

// mayBeData reports whether a header is more like a row of data with a stray word in it.
func (s *sample) mayBeData(i int) bool {
	fitting, strange := s.fit(i)
	if fitting == 0 || fitting < strange {
		return false
	}
	cells := s.records[i].Cells
	return s.kinds[i][0] > wordCell || slices.ContainsFunc(cells, func(text string) bool { return cell.IsNumber(text) && strings.ContainsAny(text, ".,-") })
}

// findHeading tells title, header and data apart.
func (s *sample) findHeading(choice Header) (heading, error) {
	data := s.firstData()
	header := s.bestHeader(len(s.records), false)
	if data >= 0 {
		header = s.bestHeader(data, true)
	}
	if header >= 0 && s.score(header) == 0 { // a row of NA
		header = -1
	}
	if header < 0 && data > 0 && choice != NoHeader && s.isShortHeader(data-1) {
		header = data - 1
	}
	data = max(data, 0)
	numbered, sure := false, false
	if header < 0 && len(s.records[data].Cells) >= s.used {
		numbered, sure = s.numbersColumns(data)
	}
	switch {
	case choice == NoHeader && header >= 0:
		return s.withoutHeader(header), nil
	case choice == NoHeader, choice == DetectHeader && header < 0 && !numbered:
		return s.withoutHeader(data), nil
	case header < 0:
		header = data
	}
	if choice == DetectHeader && !sure && (numbered || s.mayBeData(header)) {
		return heading{line: s.records[header].First}, fmt.Errorf("%s could be column names or data; settle it with %s, or correct the line",
			cell.Quote(strings.Join(s.records[header].Cells, ", ")), headerHint)
	}
	return s.withHeader(header), nil
}

func (s *sample) withHeader(i int) heading {
	r := s.records[i]
	h := heading{names: slices.Clone(r.Cells), line: r.First, after: r.Last}
	if i > 0 {
		h.titleLines = s.records[i-1].Last
	}
	// numpy.savetxt writes its header as a comment.
	if h.names[0] == "#" && len(h.names) == s.used+1 {
		h.names = h.names[1:]
	} else if name, ok := strings.CutPrefix(h.names[0], "# "); ok && !strings.HasPrefix(name, "of ") {
		h.names[0] = name
	}
	if s.lacksRowName(r) {
		h.names = slices.Insert(h.names, 0, "")
	}
	return h
}

// withoutHeader starts the table at a record, or at the rows of missing values above it.
func (s *sample) withoutHeader(i int) heading {
	for ; i > 0; i-- {
		if _, strange := s.fit(i - 1); strange > 0 || len(s.records[i-1].Cells) < s.used {
			return heading{line: s.records[i].First, after: s.records[i].First - 1, titleLines: s.records[i-1].Last}
		}
	}
	return heading{line: s.records[0].First, after: s.records[0].First - 1}
}
