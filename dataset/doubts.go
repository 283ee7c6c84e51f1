package dataset

import (
	"fmt"
	"math"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/seawhip/seawhip/dataset/internal/calendar"
	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/sniff"
)

// inspect notes what looks wrong in a table that is fresh from a file.
func (t *Table) inspect() {
	if t.origin.sideways = t.looksSideways(); t.origin.sideways {
		t.note("each row is taken as one step or node, but " + sniff.SeriesInRows)
	}
	t.keepCommaInMark()
	t.doubts = sync.OnceValue(t.noteMarks)
}

var countedName = regexp.MustCompile(`^(\D*)(\d+)$`)

// looksSideways reports whether the last columns count up, as V2, V3 and V4 or years do, and the rows look
// like series: they end at different columns, or have a name each and are fewer than the columns or dated.
func (t *Table) looksSideways() bool {
	last := len(t.columns) - 1
	first, dated := last, false
	for ; first > 0 && !t.columns[first-1].isLabels(); first-- {
		a, b := t.columns[first-1].name, t.columns[first].name
		m, n := countedName.FindStringSubmatch(a), countedName.FindStringSubmatch(b)
		if m != nil && n != nil && m[1] == n[1] {
			if count, _ := strconv.Atoi(m[2]); strconv.Itoa(count+1) == n[2] {
				dated = 1800 <= count && count <= 2200 && last-first < count/2
				continue
			}
		}
		if !calendar.IsDate(a) || !calendar.IsDate(b) {
			break
		}
		dated = true
	}
	width := last + 1 - first
	if width < sniff.LeastSeries || t.sequence != "" {
		return false
	}
	ends := map[int]bool{}
	for row := range min(t.Len(), sampledRows) {
		cells := t.columns[first:]
		end := slices.IndexFunc(cells, func(c *Column) bool { return c.Missing(row) })
		if end > 0 && !slices.ContainsFunc(cells[end:], func(c *Column) bool { return !c.Missing(row) }) {
			ends[end] = true
		}
	}
	const muchWider = 10
	isLabelled := slices.ContainsFunc(t.columns[:first], (*Column).isLabels)
	return len(ends) > 2 || isLabelled && (dated || width > t.Len() || len(ends) > 0) || width > muchWider*max(t.Len(), sniff.LeastSeries)
}

// sampledRows is how many rows show what a column holds.
const sampledRows = 100

// isLabels reports whether a column starts with a word.
func (c *Column) isLabels() bool {
	return c.store.numbers == nil && !c.Missing(0) && !cell.IsNumber(c.Text(0)) && !calendar.IsDate(c.Text(0))
}

var numberWithComma = regexp.MustCompile(`^-?\d+,\d+$`)

// keepCommaInMark takes an Options.Missing such as -999,0 for one mark, and not for two, if a cell is spelt so.
func (t *Table) keepCommaInMark() {
	from := t.origin
	if !numberWithComma.MatchString(from.options.Missing) {
		return
	}
	for _, s := range from.texts {
		for i := range s.n {
			if s.text(i) == from.options.Missing {
				from.missing, _ = cell.ParseMarks(cell.JoinList([]string{from.options.Missing})) // a list that was just joined splits
				return
			}
		}
	}
}

// noteMarks names the numbers that stand again and again, far from all others in their column.
func (t *Table) noteMarks() (notes []string) {
	const mostNotes, rareShare = 5, 0.1
	type sighting struct {
		cell.Tally
		column    *Column
		low, high float64
		others    int // columns
	}
	var sightings []sighting
	extremes := make([]*cell.Extremes, len(t.columns))
	var scans errgroup.Group
	scans.SetLimit(runtime.GOMAXPROCS(0))
	for j, c := range t.columns {
		scans.Go(func() error {
			extremes[j] = c.extremes()
			return nil
		})
	}
	_ = scans.Wait() // none fails
	for j, c := range t.columns {
		marks, low, high := extremes[j].Marks()
		for _, mark := range marks {
			switch i := slices.IndexFunc(sightings, func(s sighting) bool { return s.Value == mark.Value }); {
			case mark.Value == 0 && float64(mark.Count) > rareShare*float64(c.Len()): // as when a machine is off
			case i >= 0:
				sightings[i].others++
			case len(sightings) < mostNotes:
				sightings = append(sightings, sighting{Tally: mark, column: c, low: low, high: high})
			}
		}
	}
	for _, s := range sightings {
		text, elsewhere := cell.FormatNumber(s.Value), ""
		if s.others > 0 {
			elsewhere = ", and so it does in " + cell.Plural(s.others, "other column")
		}
		notes = append(notes, fmt.Sprintf("%s: %s stands in %s of the column %s, far from its other values (%v to %v)%s; if it means that a value is missing, set Options.Missing = %q",
			t.Source(), text, cell.Plural(s.Count, "row"), cell.Quote(s.column.name), s.low, s.high, elsewhere, t.origin.missingWith(text)))
	}
	return notes
}

// extremes are none for a column that is not numbers.
func (c *Column) extremes() *cell.Extremes {
	var e cell.Extremes
	if c.unnamed || c.startsWithText() {
		return &e
	}
	decimal, err := c.decimalMark()
	for row := 0; row < c.Len() && err == nil; row++ {
		if c.store.numbers == nil && e.Surrounds(c.Text(row), decimal) {
			continue
		}
		if v, _ := c.number(c.stored(row), decimal); !math.IsNaN(v) && !math.IsInf(v, 0) {
			e.Add(v)
		}
	}
	return &e
}

// startsWithText reports whether the first rows are all words or dates.
func (c *Column) startsWithText() bool {
	for row := range min(c.Len(), sampledRows) {
		if c.Missing(row) || cell.IsNumber(c.Text(row)) {
			return false
		}
	}
	return true
}
