package dataset

import (
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// A markCount counts the cells that are numbers under just one decimal mark,
// and notes the first that is a different number under each.
type markCount struct {
	points, commas int
	ambiguous      int  // a row of the store, or −1
	unmarked       bool // some number has neither mark
}

func (s *store) countMarks() markCount {
	const enough = 100
	count := markCount{ambiguous: -1}
	for i := 0; i < s.n && count.points+count.commas < enough; i++ {
		text := s.text(i)
		if !strings.ContainsAny(text, ".,") {
			count.unmarked = count.unmarked || cell.IsNumber(text)
			continue
		}
		_, point := cell.ParseNumber(text, '.')
		_, comma := cell.ParseNumber(text, ',')
		switch {
		case point && !comma:
			count.points++
		case comma && !point:
			count.commas++
		case point && count.ambiguous < 0:
			count.ambiguous = i
		}
	}
	return count
}

// allMarks adds up the counts of a file's columns.
func (o *origin) allMarks() markCount {
	o.addMarks.Do(func() {
		for _, s := range o.texts {
			o.marks.points += s.marks().points
			o.marks.commas += s.marks().commas
		}
	})
	return o.marks
}

// decimalMark finds the mark from the option, the column's own cells, or the
// file's other columns, in that order.
func (c *Column) decimalMark() (rune, error) {
	from := c.store.origin
	if from.options.Decimal != 0 {
		return from.options.Decimal, nil
	}
	if c.store.numbers != nil {
		return '.', nil
	}
	own := c.store.marks()
	if own.commas > own.points {
		return ',', nil
	}
	if own.points > 0 || own.ambiguous < 0 {
		return '.', nil
	}
	all, text := from.allMarks(), c.store.text(own.ambiguous)
	hasComma := strings.Contains(text, ",")
	switch {
	case all.points > 0 && all.commas == 0:
		return '.', nil
	case all.commas > 0 && all.points == 0 && (hasComma || from.separator == ';'):
		return ',', nil
	case hasComma:
	case from.separator != ';' && (all.commas == 0 || all.points > 0), all.commas == 0 && !own.unmarked:
		// 1.234 is in doubt only beside decimal commas, or among semicolons and numbers such as 800.
		return '.', nil
	}
	asPoint, _ := cell.ParseNumber(text, '.')
	asComma, _ := cell.ParseNumber(text, ',')
	whole := Column{name: c.name, store: c.store}
	return 0, whole.errorAt(own.ambiguous, "%s is ambiguous: it could be %v or %v; name the decimal mark with %s", cell.Quote(text), asPoint, asComma, decimalHint)
}

// assumedPoint returns a cell such as 1.234 that is read as a fraction with no
// evidence, where semicolons, or tabs and whole numbers beside it, suggest that it might be thousands.
func (o *origin) assumedPoint() (text string, assumed bool) {
	if o.separator != ';' && o.separator != '\t' || o.options.Decimal != 0 || o.allMarks() != (markCount{}) {
		return "", false
	}
	for _, s := range o.texts {
		if own := s.marks(); own.ambiguous >= 0 && own.unmarked == (o.separator == '\t') && strings.Contains(s.text(own.ambiguous), ".") {
			return s.text(own.ambiguous), true
		}
	}
	return "", false
}
