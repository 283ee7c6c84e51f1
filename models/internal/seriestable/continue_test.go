package seriestable

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/expect"
)

// A future that would be regular at the end of the training table is so in a table of its own.
func TestFutureFollowsTimesThatStray(t *testing.T) {
	split := func(lines []string, layout dataset.Layout) *dataset.Series {
		table := expect.Must(dataset.Read(strings.NewReader(strings.Join(lines, "\n")), "test.csv", nil))(t)
		return expect.Must(dataset.Split(table, layout))(t)
	}
	var rounded []string
	for step := range 102 {
		rounded = append(rounded, fmt.Sprintf("%.2f", float64(step)/30))
	}
	for name, times := range map[string][]string{
		"last working days": {"2020-02-28", "2020-03-31", "2020-04-30", "2020-05-29", "2020-06-30"},
		"jitter":            {"0", "100", "200", "300", "403"},
		"rounding":          rounded,
		"summer time":       {"2021-03-28T00:00+01:00", "2021-03-28T01:00+01:00", "2021-03-28T03:00+02:00"},
		"a short day":       {"2021-03-27T00:00+01:00", "2021-03-28T00:00+01:00", "2021-03-29T00:00+02:00"},
	} {
		n, lines := len(times)-1, append([]string{"t"}, times...)
		past := split(lines[:1+n], dataset.Layout{Time: "t"})
		next := split([]string{"t", times[n]}, past.Layout)
		end := End{Clock: past.Sequences[0].Clock, Steps: n}
		if gap, err := end.gapBefore(next.Sequences[0].Clock, false); gap != 0 || err != nil {
			t.Errorf("%s: got a gap of %d steps, and the error %v", name, gap, err)
		}
	}
}
