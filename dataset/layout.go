package dataset

import (
	"slices"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/calendar"
	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// A Layout says how a table's rows form sequences. It can be saved as JSON.
type Layout struct {
	Sequence string `json:"sequence,omitempty"` // the column of keys; "": the table is one sequence
	Time     string `json:"time,omitempty"`     // the column of times, or several with commas between; "": rows are in order
	Step     Step   `json:"step,omitzero"`      // zero: the table's usual step

	DateOrder  DateOrder `json:"date_order,omitempty"`  // tried first on dates such as 01/02/03, unless Options.DateOrder is set
	TimeFormat string    `json:"time_format,omitempty"` // as strftime, with %q for the quarter; "": found from the times
	TimeZone   string    `json:"time_zone,omitempty"`   // of local times, such as Europe/Berlin
	Snap       bool      `json:"snap,omitempty"`        // move each row to the nearest Step, and average the rows that meet
	// Round puts those steps at round times, such as full hours, wherever the rows lie. [Split] sets it if it has
	// moved rows to such steps, so that a few later rows are placed as many would be.
	Round bool `json:"round,omitempty"`
}

// Keys returns a column of sequence keys and the columns of times, as far as a complete
// layout has them. The times are as [Clock.Text] and [Series.Time] give them.
func (l Layout) Keys(sequences, times []string) []*Column {
	var keys []*Column
	if l.Sequence != "" {
		keys = append(keys, Texts(l.Sequence, sequences))
	}
	if l.Time == "" {
		return keys
	}
	if len(times) == 0 || !strings.Contains(times[0], calendar.Between) {
		return append(keys, Texts(l.Time, times))
	}
	names, _ := cell.SplitList(l.Time) // Split joined them
	rest := slices.Clone(times)
	for _, name := range names {
		cells := make([]string, len(rest))
		for i := range rest {
			cells[i], rest[i], _ = strings.Cut(rest[i], calendar.Between)
		}
		keys = append(keys, Texts(name, cells))
	}
	return keys
}
