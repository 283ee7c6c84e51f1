package sniff

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// A heading divides the records above a table's rows into title, header and details.
type heading struct {
	header int // an index of the sample's records, or −1
	first  int // the index of the first row, which may be past the last record
}

// findHeading takes the first line that is plainly a row, finds the header above it, and
// then gives back to the rows whatever stands between the two and is not details.
func (s *shape) findHeading(choice Header, keep Lines) (heading, error) {
	first := s.firstRow()
	h := heading{header: s.chooseHeader(first), first: first}
	if h.header < 0 {
		h.first = s.topOfRows(first)
		h.header = s.misfitHeader(h.first)
	}
	var err error
	switch {
	case choice == NoHeader && h.header >= 0 && !s.mayBeProse(s.records[h.header]):
		h = heading{header: -1, first: s.topOfRows(h.header)}
	case choice == NoHeader:
		h = heading{header: -1, first: s.topOfRows(first)}
	case h.header >= 0 && choice == DetectHeader && s.mayBeData(s.records[h.header]):
		err = errUnsure
	case h.header < 0 && h.first < len(s.records):
		if is, sure := s.namesByNumber(h.first); choice == WithHeader || is {
			if h.header = h.first; choice == DetectHeader && !sure {
				err = errUnsure
			}
		}
	}
	if h.header >= 0 {
		h.first = h.header + 1
		for h.first < len(s.records) && s.isDetails(h.first) {
			h.first++
		}
	}
	for i := h.first - 1; i > h.header; i-- {
		if keep.Has(s.records[i].first) {
			h.first = i
		}
	}
	return h, err
}

var errUnsure = errors.New("could be column names or data; settle it with Options.Header = WithHeader or Options.Header = NoHeader, or correct the line")

// firstRow returns the first record that is plainly a row. In a table of words, that is the second that is full.
func (s *shape) firstRow() int {
	for i, r := range s.records {
		if s.isRow(r) && !s.isSetting(i) {
			return i
		}
	}
	if i := slices.IndexFunc(s.records, func(r record) bool { return !r.isRemark() && s.namesAll(r) }); i >= 0 {
		return i + 1
	}
	return min(1, len(s.records))
}

// isSetting recognises a label and one value, as in "Rows:,120,,", above a header.
func (s *shape) isSetting(i int) bool {
	r := s.records[i]
	if r.kinds[0] != word || r.filled() > 2 {
		return false
	}
	for _, below := range s.records[i+1:] {
		if fitting, strange := s.fit(below); below.cells[0] == r.cells[0] {
			break
		} else if fitting == 0 && strange > 0 && below.filled() >= s.used {
			return s.used > 2 && strange > 1 || i == 0 && below.first == r.last+1 || strings.HasSuffix(r.cells[0], ":") || below.apart && s.records[0].count(word) < below.count(word)
		} else if below.filled() > 2 {
			break
		}
	}
	return false
}

// chooseHeader returns the header among the records above a row, or −1. Of those that
// could be it, each rule in turn keeps the ones that it holds for, if there are any.
func (s *shape) chooseHeader(row int) int {
	var candidates []int
	const farthest = 200
	for i := max(0, row-farthest); i < row; i++ {
		if s.couldName(i, row) {
			candidates = append(candidates, i)
		}
	}
	if candidates == nil {
		return -1
	}
	for _, holds := range []func(i int, r record) bool{
		// It has words where the rows have values, is no comment or title, and names every column.
		func(_ int, r record) bool { _, strange := s.fit(r); return strange > 0 && !s.mayBeData(r) },
		func(_ int, r record) bool { return !r.isRemark() && !s.isTitle(r, row) },
		func(_ int, r record) bool { return s.namesAll(r) && !s.recurs(r, s.lead, row) },
		// No blank line parts it from a later one.
		func(i int, _ record) bool {
			return !slices.ContainsFunc(s.records[i+1:candidates[len(candidates)-1]+1], func(r record) bool { return r.apart })
		},
		// It is no phrase, which can fill a table of one or two columns, and no line of units below another.
		func(_ int, r record) bool { return s.used > 2 || strings.Count(r.cells[0], " ") < s.used },
		func(i int, r record) bool { return i == candidates[0] || !isUnits(r) },
		// Its names are plain words, one of which may be "date", and are distinct.
		func(_ int, r record) bool { return r.count(number, date) == 0 },
		func(_ int, r record) bool { return !r.comment },
		func(_ int, r record) bool { return slices.ContainsFunc(r.cells, timeName.MatchString) },
		func(_ int, r record) bool {
			return len(slices.Compact(slices.Sorted(slices.Values(r.cells[:r.filled()])))) == r.filled()
		},
	} {
		if kept := slices.DeleteFunc(slices.Clone(candidates), func(i int) bool { return !holds(i, s.records[i]) }); len(kept) > 0 {
			candidates = kept
		}
	}
	if s.mayBeProse(s.records[candidates[0]]) {
		return candidates[len(candidates)-1]
	}
	return candidates[0]
}

var timeName = regexp.MustCompile(`^(?i:date|time|date[ _/]?time|timestamp|time[ _]period|year|datum|fecha)$`)

// mayBeProse reports whether a record could have the table's width by chance.
func (s *shape) mayBeProse(r record) bool {
	fitting, _ := s.fit(r)
	return r.comment || s.separator == spaces && fitting == 0
}

// couldName reports whether a record above a row has a cell for each column, and names in more than half.
func (s *shape) couldName(i, row int) bool {
	r := s.records[i]
	if fitting, strange := s.fit(r); r.broken || strange == 0 && (fitting > 0 || r.count(word) == 0) {
		return false
	}
	names, named := s.names(i), 0
	for j, name := range names {
		if name != "" || j == s.lead && r.filled() >= s.used {
			named++
		}
	}
	if !s.hasWidth(record{cells: names}) || 2*named <= s.used-s.lead {
		return false
	}
	if !s.mayBeProse(r) {
		return true
	}
	return !strings.HasSuffix(names[0], ":") && !slices.ContainsFunc(s.records[i+1:row], func(below record) bool {
		isProse := len(below.cells) > len(r.cells) || r.comment && below.comment && len(below.cells) < len(r.cells)
		return isProse && below.count(word) > 0 && !isUnits(below)
	})
}

// recurs reports whether a word stands in the same column again, from some record on, in a row.
func (s *shape) recurs(r record, j, from int) bool {
	return r.kindAt(j) == word && slices.ContainsFunc(s.records[from:], func(other record) bool {
		if other.at(j) != r.cells[j] {
			return false
		}
		fitting, _ := s.fit(other)
		return fitting > 0
	})
}

// namesAll reports whether a record fills every column but perhaps the first.
func (s *shape) namesAll(r record) bool {
	return r.filled() >= s.used-1 && len(r.cells) >= s.used && !slices.Contains(r.cells[min(s.lead+1, s.used):s.used], "")
}

// isTitle recognises a label, and a sentence whose commas are not like the rows'.
func (s *shape) isTitle(r record, row int) bool {
	return strings.HasSuffix(r.cells[0], ":") || r.spaced && row < len(s.records) && !s.records[row].spaced
}

// topOfRows returns the first of the rows with faults or missing values that stand right above a record.
func (s *shape) topOfRows(i int) int {
	for ; i > 0; i-- {
		r := s.records[i-1]
		fitting, strange := s.fit(r)
		isEmpty := r.count(blank) == len(r.cells) && s.hasWidth(r) && !isRule(r)
		isFaulty := fitting > strange && !s.isText(r) && (s.hasWidth(r) || i < len(s.records) && !s.records[i].apart)
		if r.comment || !isEmpty && !isFaulty {
			break
		}
	}
	return i
}

// misfitHeader returns the record above a row if it is names for more or fewer
// columns than the rows have, so that they are reported. Otherwise it returns −1.
func (s *shape) misfitHeader(row int) int {
	if row == 0 || row == len(s.records) || s.separator == spaces {
		return -1
	}
	r := s.records[row-1]
	if r.comment || r.broken || s.records[row].apart || r.count(word) < 2 || r.count(number, date) > 0 || r.spaced && !s.records[row].spaced {
		return -1
	}
	return row - 1
}

// mayBeData reports whether a header is more like a row with a stray word in it.
func (s *shape) mayBeData(r record) bool {
	if fitting, strange := s.fit(r); fitting == 0 || fitting < strange {
		return false
	}
	return r.kinds[0] > word || slices.ContainsFunc(r.cells, func(text string) bool { return cell.IsNumber(text) && strings.ContainsAny(text, ".,-") })
}
