package sniff

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/calendar"
	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// noSeparator splits nothing in a file of one column: it is ASCII's record separator.
const noSeparator = '\x1e'

// separatorLine is the first line by which some programs tell Excel the separator.
var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([,;\t|])"?[,;\t|]*$`)

// sampleRecords splits the sample, and leaves out the records that are empty or cannot be split.
func sampleRecords(lines []line, separator rune) (records []Record, failures int) {
	reader := newRecordReader(&lineReader{queued: lines}, separator)
	for {
		r, err := reader.next()
		switch {
		case errors.Is(err, io.EOF):
			return records, failures
		case err != nil:
			failures++
		case r.Filled() > 0:
			r.Cells = slices.Clone(r.Cells)
			records = append(records, r)
		}
	}
}

// usualWidth returns the most common number of cells, and how many records have
// it. Later records count for more, since a title comes first.
func usualWidth(records []Record) (width, count int) {
	weights, counts := map[int]int{}, map[int]int{}
	for i, r := range records {
		n := len(r.Cells)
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
	best, bestScore := noSeparator, 0.0
	for _, separator := range "\t;|," {
		records, failures := sampleRecords(lines, separator)
		width, count := usualWidth(records)
		if width < 2 && !startsWide(records) || separator == ',' && isOneColumnWithCommas(lines, options) {
			continue
		}
		score := float64(count) / float64(len(records)+failures)
		if slices.ContainsFunc(records, func(r Record) bool { return len(r.Cells) > 1 && r.numbers() > 0 }) {
			score++
		}
		if score > bestScore {
			best, bestScore = separator, score
		}
	}
	if best == noSeparator && isSpaceSeparated(lines) {
		return ' '
	}
	return best
}

// numbers counts the cells that are numbers.
func (r Record) numbers() (n int) {
	for _, text := range r.Cells {
		if cell.IsNumber(text) {
			n++
		}
	}
	return n
}

// startsWide recognises a table of several columns even if most of its rows are short, so that they are reported.
func startsWide(records []Record) bool {
	return len(records) > 1 && len(records[0].Cells) > 1 && len(records[1].Cells) == len(records[0].Cells) && records[1].numbers() > 0
}

// isOneColumnWithCommas reports whether the lines are one name, above numbers
// such as 1,5. With no name, they are two columns unless the options say otherwise.
func isOneColumnWithCommas(lines []line, options Options) bool {
	isValue := func(l line) bool { return cell.IsNumber(strings.TrimSpace(string(l.text))) }
	hasComma := func(l line) bool { return bytes.ContainsRune(l.text, ',') && l.text[0] != '"' }
	first := slices.IndexFunc(lines, isValue)
	if first < 0 || slices.ContainsFunc(lines[first:], func(l line) bool { return hasComma(l) && !isValue(l) }) {
		return false
	}
	if first == 0 || options.Header == NoHeader {
		return options.Decimal == ','
	}
	name, _ := sampleRecords(lines[first-1:first], ',')
	underNames := first > 1 && hasComma(lines[first-2]) && lines[first-2].number+1 == lines[first-1].number
	return len(name) == 1 && len(name[0].Cells) == 1 && !underNames
}

// isSpaceSeparated recognises what numpy.savetxt and R's write.table save by
// default, and not one column of dates, of names or of numbers such as 1 234.
func isSpaceSeparated(lines []line) bool {
	records, _ := sampleRecords(lines, ' ')
	width, count := usualWidth(records)
	if width < 2 || 2*count < len(records) {
		return false
	}
	last, whole := records[len(records)-1], strings.TrimSpace(string(lines[len(lines)-1].text))
	if cell.IsNumber(whole) {
		return count == len(records)
	}
	return !calendar.IsDate(whole) && (last.numbers() == width || last.numbers() > 0 && len(records[0].Cells) > 1)
}
