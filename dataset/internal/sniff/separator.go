package sniff

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

const (
	// spaces, as a separator, is any run of spaces and tabs.
	spaces = ' '
	// noSeparator splits nothing in a file of one column: it is ASCII's record separator.
	noSeparator = '\x1e'
)

// separatorLine is the first line by which some programs tell Excel the separator.
var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([,;\t|])"?[,;\t| ]*$`)

// A trial is what one separator makes of the sample.
type trial struct {
	*shape
	rows   int    // the lines of one width that hold values, or all of them in a table of words
	headed bool   // a line of that width stands above them
	last   record // of the rows
}

func try(lines []line, separator rune, options Options) trial {
	if !slices.ContainsFunc(lines, func(l line) bool {
		return bytes.ContainsRune(l.text, separator) || separator == spaces && bytes.ContainsRune(l.text, '\t')
	}) {
		lines = nil
	}
	t := trial{shape: newShape(splitSample(lines, separator), separator, options.Missing)}
	for i, r := range t.records {
		switch fitting, _ := t.fit(r); {
		case t.width == 1 || r.isRemark() || len(r.cells) != t.width:
		case separator == spaces && i == 0 && len(t.records) > 2 && r.kinds[0] == word && fitting > 0: // a title such as "Station 12" is no evidence
		case fitting > 0 || t.values == 0:
			t.rows, t.last = t.rows+r.last-r.first+1, r
		case t.rows == 0:
			t.headed = true
		}
	}
	return t
}

func (t trial) lines() int {
	if t.headed {
		return t.rows + 1
	}
	return t.rows
}

// merit counts the lines, and those of a table of words for half: any mark can split prose into words.
func (t trial) merit() int { return t.lines() * (1 + min(t.values, 1)) }

// detectSeparator picks the mark that gives most lines the same number of cells. The comma
// is last among equals, as it is also found in numbers and in prose. Spaces must do better.
func detectSeparator(lines []line, options Options) rune {
	best := try(nil, noSeparator, options)
	for _, separator := range "\t;|," {
		t := try(lines, separator, options)
		if t.rows == 0 || separator == ',' && isOneColumnWithCommas(lines, options) {
			continue
		}
		if t.merit() > best.merit() {
			best = t
		}
	}
	if t := try(lines, spaces, options); t.beats(best) {
		best = t
	}
	values := 0
	for _, l := range lines {
		if text := string(bytes.Trim(l.text, `" `)); cell.IsMissing(text) || kindOf(text, options.Missing) > word {
			values++
		}
	}
	if best.isOneColumn(values) {
		return noSeparator
	}
	return best.separator
}

// beats reports whether splitting at spaces does better than at a mark.
func (t trial) beats(mark trial) bool {
	for j, text := range t.last.cells {
		if mark.rows > 0 && strings.ContainsRune(text, mark.separator) && (t.last.kinds[j] != number || strings.HasSuffix(text, ",")) {
			return false
		}
	}
	switch {
	case t.values == 0 || t.rows == 0:
		return false
	case t.lines() > 2*mark.lines():
		return true
	case mark.headed && !t.headed:
		return false
	}
	return t.lines() > mark.lines() || t.lines() == mark.lines() && t.last.count(word) < mark.last.count(word)
}

// isOneColumn reports whether the trial only splits prose, or values such as 1 234 and 31 Jan 2020, given how many lines are one value.
func (t trial) isOneColumn(values int) bool {
	if t.separator != spaces {
		return values > t.rows && (!t.headed || t.last.count(number) == 0)
	}
	allNumbers := t.last.count(number) == t.width
	return values > t.rows || values == t.rows && (!allNumbers || t.lines() < len(t.records))
}

// isOneColumnWithCommas reports whether the lines are one name, above numbers
// such as 1,5. With no name, they are two columns unless the options say otherwise.
func isOneColumnWithCommas(lines []line, options Options) bool {
	isValue := func(l line) bool { return cell.IsNumber(string(bytes.TrimSpace(l.text))) }
	hasComma := func(l line) bool { return bytes.ContainsRune(l.text, ',') && l.text[0] != '"' }
	first := slices.IndexFunc(lines, isValue)
	if first < 0 || slices.ContainsFunc(lines[first:], func(l line) bool { return hasComma(l) && !isValue(l) }) {
		return false
	}
	if first == 0 || options.Header == NoHeader {
		return options.Decimal == ','
	}
	above := splitSample(lines[:first], ',')
	name := above[len(above)-1]
	underNames := len(above) > 1 && len(above[len(above)-2].cells) > 1 && name.blanks == 0
	return len(name.cells) == 1 && !underNames && (!name.comment || options.Decimal == ',' || len(strings.Fields(name.cells[0][1:])) == 1)
}
