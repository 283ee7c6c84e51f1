package dataset

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

// noSeparator splits nothing in a file of one column: it is ASCII's record separator.
const noSeparator = '\x1e'

// separatorLine is the first line by which some programs tell Excel the separator.
var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([,;\t|])"?[,;\t|]*$`)

// sampleRecords splits the sample, and leaves out the records that are empty or cannot be split.
func sampleRecords(lines []line, separator rune) (records []record, failures int) {
	reader := newRecordReader(&lineReader{queued: lines}, separator)
	for {
		r, err := reader.next()
		switch {
		case errors.Is(err, io.EOF):
			return records, failures
		case err != nil:
			failures++
		case r.filled() > 0:
			r.cells = slices.Clone(r.cells)
			records = append(records, r)
		}
	}
}

// usualWidth returns the most common number of cells, and how many records have
// it. Later records count for more, since a title comes first.
func usualWidth(records []record) (width, count int) {
	weights, counts := map[int]int{}, map[int]int{}
	for i, r := range records {
		n := len(r.cells)
		weights[n] += i + 1
		counts[n]++
		if weights[n] > weights[width] || weights[n] == weights[width] && n > width {
			width = n
		}
	}
	return width, counts[width]
}

// detectSeparator picks the one that gives most lines the same number of cells.
// The comma is last among equals, as it is also found in numbers and in prose.
func detectSeparator(lines []line, options Options) rune {
	best, bestShare, bestNumbers := noSeparator, 0.0, 0
	for _, separator := range "\t;|," {
		records, failures := sampleRecords(lines, separator)
		width, count := usualWidth(records)
		if width < 2 && count > 0 && len(records[0].cells) > 1 && holdsNumbers(records[1:], 2) {
			width = 2 // most rows are short: let them be reported as that
		}
		if width < 2 || separator == ',' && isOneColumnWithCommas(lines, options) {
			continue
		}
		share, numbers := float64(count)/float64(len(records)+failures), countNumbers(records)
		if best == noSeparator || share > bestShare && (numbers > 0 || bestNumbers == 0) && !splitsDecimals(records, best) || bestNumbers == 0 && numbers > 0 && share == bestShare {
			best, bestShare, bestNumbers = separator, share, numbers
		}
	}
	if best == noSeparator && isSpaceSeparated(lines) {
		return ' '
	}
	return best
}

func countNumbers(records []record) (n int) {
	for _, r := range records {
		for _, cell := range r.cells {
			if isNumber(cell) {
				n++
			}
		}
	}
	return n
}

// holdsNumbers reports whether a record has that many cells, all numbers.
func holdsNumbers(records []record, least int) bool {
	return slices.ContainsFunc(records, func(r record) bool { return len(r.cells) >= least && countNumbers([]record{r}) == len(r.cells) })
}

// splitsDecimals reports whether the last record has a cell such as 5;2, which
// is what commas leave of 1,5;2,5.
func splitsDecimals(records []record, separator rune) bool {
	return slices.ContainsFunc(records[len(records)-1].cells, func(cell string) bool {
		before, after, found := strings.Cut(cell, string(separator))
		return found && isNumber(before) && isNumber(after) && len(records[0].cells) != len(records[len(records)-1].cells)
	})
}

// isOneColumnWithCommas reports whether the lines are one name, above numbers
// such as 1,5. With no name, they are two columns unless the options say otherwise.
func isOneColumnWithCommas(lines []line, options Options) bool {
	start := len(lines)
	for ; start > 0; start-- {
		if text := strings.TrimSpace(string(lines[start-1].text)); !isMissing(text) && !isNumber(text) {
			break
		}
	}
	switch {
	case start == len(lines):
		return false
	case start == 0:
		return options.Decimal == ','
	}
	name, _ := sampleRecords(lines[start-1:start], ',')
	above, _ := sampleRecords(lines[:start], ',')
	return options.Header != NoHeader && len(name) == 1 && len(name[0].cells) == 1 &&
		!slices.ContainsFunc(above, func(r record) bool { return len(r.cells) == 2 && r.first == 1 && r.last+1 == lines[1].number })
}

// isSpaceSeparated recognises what numpy.savetxt and R's write.table save by default.
func isSpaceSeparated(lines []line) bool {
	records, _ := sampleRecords(lines, ' ')
	width, count := usualWidth(records)
	if width < 2 || 2*count < len(records) {
		return false
	}
	last := lines[len(lines)-1]
	whole := strings.TrimSpace(string(last.text))
	return countNumbers(records[len(records)-1:]) > 0 && !isDate(whole) && (!isNumber(whole) || count == len(records)) &&
		(len(records[0].cells) > 1 || countNumbers(records[len(records)-1:]) == width)
}
