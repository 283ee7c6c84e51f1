package dataset

import (
	"fmt"
	"math"
	"regexp"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/profile"
	"github.com/seawhip/seawhip/dataset/internal/sniff"
)

// inspect notes what looks wrong in a table that is fresh from a file.
func (t *Table) inspect() {
	if t.origin.sideways = t.sequence == "" && profile.LooksSideways(t.profiled()); t.origin.sideways {
		t.note("each row is taken as one step or node, but " + sniff.SeriesInRows)
	}
	t.keepCommaInMark()
	t.doubts = sync.OnceValue(t.noteMarks)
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
	extremes := make([]*profile.Extremes, len(t.columns))
	var scans errgroup.Group
	scans.SetLimit(runtime.GOMAXPROCS(0))
	for j, c := range t.columns {
		scans.Go(func() error {
			extremes[j] = c.extremes()
			return nil
		})
	}
	_ = scans.Wait() // none fails
	for _, s := range profile.Sightings(t.profiled(), extremes) {
		advice := fmt.Sprintf("if it means that a value is missing, set Options.Missing = %q", t.origin.missingWith(cell.FormatNumber(s.Value)))
		notes = append(notes, fmt.Sprintf("%s: %v; %s", t.Source(), s, advice))
	}
	return notes
}

func (t *Table) profiled() []profile.Column {
	columns := make([]profile.Column, len(t.columns))
	for j, c := range t.columns {
		columns[j] = c
	}
	return columns
}

// extremes are none for a column that is not numbers.
func (c *Column) extremes() *profile.Extremes {
	var e profile.Extremes
	if c.unnamed || profile.StartsWithText(c) {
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
