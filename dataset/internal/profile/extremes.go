package profile

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// kept is how many distinct numbers are kept at each end: two marks, and enough others to show a spread.
const kept = 7

// A Tally is a number, and how often it stands.
type Tally struct {
	Value float64
	Count int
}

// Extremes holds the lowest and the highest distinct numbers of a column. The zero value has none.
type Extremes struct {
	low, high []Tally // from the outside in; high has its signs turned
}

// Add counts a finite number.
func (e *Extremes) Add(v float64) {
	if len(e.low) < kept || v <= e.low[kept-1].Value {
		e.low = tally(e.low, v)
	}
	if len(e.high) < kept || -v <= e.high[kept-1].Value {
		e.high = tally(e.high, -v)
	}
}

// Surrounds reports whether a cell's first digits show that it is no extreme, which spares reading the others.
func (e *Extremes) Surrounds(text string, decimal rune) bool {
	const digits = 8
	if len(e.low) < kept || len(text) <= digits {
		return false
	}
	v, ok := cell.ParseNumber(text[:digits], decimal)
	if !ok || strings.IndexByte(text[:digits], byte(decimal)) < 0 {
		return false
	}
	if i := strings.IndexByte(text, 'e') + strings.IndexByte(text, 'E') + 1; i > 0 {
		exponent, _ := strconv.Atoi(text[min(i+1, len(text)):])
		v *= math.Pow10(exponent)
	}
	return e.low[kept-1].Value < v && v < -e.high[kept-1].Value
}

func tally(lowest []Tally, v float64) []Tally {
	i := 0
	for i < len(lowest) && lowest[i].Value < v {
		i++
	}
	if i == len(lowest) || lowest[i].Value != v {
		lowest = slices.Insert(lowest, i, Tally{Value: v})
	}
	lowest[i].Count++
	return lowest[:min(len(lowest), kept)]
}

var nines = regexp.MustCompile(`^-?99+(\.9+)?$`)

// isCode reports whether a number could be a mark: it is repeated, or is all nines.
func (t Tally) isCode() bool { return t.Count > 1 || nines.MatchString(cell.FormatNumber(t.Value)) }

// marks returns the numbers that look like marks for a missing value, and the range of the others. Up to two at each
// end are, if they are further from the others than those are from each other. So is a column's only negative number.
func (e *Extremes) marks() (marks []Tally, low, high float64) {
	const leastOthers, leastShare = 4, 0.05
	for _, ends := range [][2]int{{2, 2}, {2, 1}, {1, 2}, {1, 1}, {2, 0}, {0, 2}, {1, 0}, {0, 1}} {
		i, j := ends[0], ends[1]
		if len(e.low) < i+leastOthers || len(e.high) <= j || e.low[i+leastOthers-1].Value > -e.high[j].Value {
			continue
		}
		low, high = e.low[i].Value, -e.high[j].Value
		isOnlyNegative := i == 1 && e.low[0].Value < 0 && low >= 0 && low-e.low[0].Value > max(leastShare*(high-low), 2*(e.low[2].Value-low))
		isFar := (i == 0 || low-e.low[i-1].Value > high-low || isOnlyNegative) && (j == 0 || -e.high[j-1].Value-high > high-low)
		marks = slices.Clone(e.low[:i])
		for _, t := range e.high[:j] {
			marks = append(marks, Tally{-t.Value, t.Count})
		}
		if isFar && !slices.ContainsFunc(marks, func(t Tally) bool { return !t.isCode() }) {
			return marks, low, high
		}
	}
	// A flag or a small count has too few values to judge by, but is never far below zero.
	const highestCode = -99
	if len(e.low) > 1 && e.low[0].Value <= highestCode && e.low[0].isCode() {
		if low, high = e.low[1].Value, -e.high[0].Value; low >= 0 && low-e.low[0].Value > high-low {
			return e.low[:1], low, high
		}
	}
	return nil, 0, 0
}

// A Sighting is a number that may be a mark, in the first column that has it.
type Sighting struct {
	Tally
	column    string
	low, high float64
	others    int // columns
}

// Sightings returns the first few marks in columns with the given extremes.
func Sightings(columns []Column, extremes []*Extremes) (sightings []Sighting) {
	const most, rareShare = 5, 0.1
	for j, c := range columns {
		marks, low, high := extremes[j].marks()
		for _, mark := range marks {
			switch i := slices.IndexFunc(sightings, func(s Sighting) bool { return s.Value == mark.Value }); {
			case mark.Value == 0 && float64(mark.Count) > rareShare*float64(c.Len()): // as when a machine is off
			case mark.Value == 1: // a share or a flag
			case i >= 0:
				sightings[i].others++
			case len(sightings) < most:
				sightings = append(sightings, Sighting{Tally: mark, column: c.Name(), low: low, high: high})
			}
		}
	}
	return sightings
}

func (s Sighting) String() string {
	text := fmt.Sprintf("%s stands in %s of the column %s, far from its other values (%v to %v)",
		cell.FormatNumber(s.Value), cell.Plural(s.Count, "row"), cell.Quote(s.column), s.low, s.high)
	if s.others > 0 {
		text += ", and so it does in " + cell.Plural(s.others, "other column")
	}
	return text
}
