package sniff

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// Lines is a set of line numbers, as ranges in order that do not touch.
type Lines []lineRange

type lineRange struct{ from, to int }

// ParseLines reads numbers and ranges, as in 1,3-4,26-.
func ParseLines(list string) (Lines, error) {
	if strings.TrimSpace(list) == "" {
		return nil, nil
	}
	var ranges []lineRange
	for item := range strings.SplitSeq(list, ",") {
		first, last, isRange := strings.Cut(strings.ReplaceAll(item, " ", ""), "-")
		from, err := strconv.Atoi(first)
		to := from
		if isRange && last == "" {
			to = math.MaxInt
		} else if isRange && err == nil {
			to, err = strconv.Atoi(last)
		}
		if err != nil || from < 1 || to < from {
			return nil, fmt.Errorf("%s is not a line number or a range of them; they count from 1, as in 1,3-4,26-", cell.Quote(item))
		}
		ranges = append(ranges, lineRange{from, to})
	}
	slices.SortFunc(ranges, func(a, b lineRange) int { return a.from - b.from })
	var lines Lines
	for _, r := range ranges {
		lines.add(r.from, r.to)
	}
	return lines, nil
}

// add takes a range that starts no earlier than the others.
func (l *Lines) add(from, to int) {
	if n := len(*l); n > 0 && from-1 <= (*l)[n-1].to {
		(*l)[n-1].to = max((*l)[n-1].to, to)
	} else {
		*l = append(*l, lineRange{from, to})
	}
}

// Has reports whether a line is in the set.
func (l Lines) Has(line int) bool { return l.Count(line, line) > 0 }

// Count returns how many of the lines from one to another are in the set.
func (l Lines) Count(from, to int) (n int) {
	for _, r := range l {
		n += max(0, min(r.to, to)-max(r.from, from)+1)
	}
	return n
}

// hasAllFrom reports whether the set takes the rest of a file.
func (l Lines) hasAllFrom(line int) bool {
	return len(l) > 0 && l[len(l)-1].to == math.MaxInt && l[len(l)-1].from <= line
}

// String spells the set as [ParseLines] takes it, or the start of a long one.
func (l Lines) String() string {
	const listed = 8
	var items []string
	for _, r := range l[:min(len(l), listed)] {
		item := strconv.Itoa(r.from)
		if r.to > r.from {
			item += "-" + strconv.Itoa(r.to)
		}
		items = append(items, item)
	}
	if len(l) > listed {
		items = append(items, "…")
	}
	return strings.Join(items, ",")
}

// phrase gives "line 2" or "lines 2-3".
func (l Lines) phrase() string {
	if len(l) == 1 && l[0].from == l[0].to {
		return "line " + l.String()
	}
	return "lines " + l.String()
}
