package calendar

import (
	"cmp"
	"errors"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// An axis is the time of each row, as a number or a date.
type axis struct {
	Settings
	columns []Column
	column  Column    // the first, which messages name
	values  []float64 // the numbers, or seconds after base
	step    Step      // Settings.Step, or the one that was found
	given   bool
	notes   []string

	unit   float64 // of the numbers' last digit; 0 for dates
	mark   rune    // their decimal mark
	origin int64   // what values count from, for whole numbers with more digits than a float64

	dates       dates // nil for numbers
	spelling    spelling
	base        time.Time
	zone        *time.Location // nil unless one is named
	hasOffsets  bool
	offsetsVary bool
	wall        bool // values count time on the wall clock
	moved       bool // some values differ from their text, by a day or by the hour that the clocks repeat
}

// Dates are the rows of one or more columns, read as times. One that names no zone is in UTC.
type dates interface {
	at(row int) (time.Time, bool)
	spelling() spelling
	// refuse explains why a row is no time.
	refuse(row int) error
}

func newAxis(columns []Column, settings Settings) (*axis, error) {
	c, step := columns[0], settings.Step
	a := &axis{Settings: settings, columns: columns, column: c, step: step, given: !step.IsZero()}
	if err := step.check(settings.Snap); err != nil {
		return nil, err
	}
	var err error
	if a.zone, err = LoadZone(settings.Zone); err != nil {
		return nil, err
	}
	if len(columns) == 1 && a.Format == "" && cell.IsNumber(c.Text(0)) && (step.Number != 0 || !holdsCompactDates(c)) {
		err = a.readNumbers()
	} else {
		err = a.readDates()
	}
	switch {
	case err != nil:
		return nil, err
	case a.dates == nil && a.zone != nil:
		return nil, c.Errorf(0, "the times are plain numbers, such as %s, which have no Columns.TimeZone; say how to read them with Columns.TimeFormat", a.quote(0))
	case !a.given || (a.dates == nil) == (a.step.Number != 0):
		return a, nil
	case !a.Snap:
		kinds := map[bool]string{true: "plain numbers", false: "dates or times"}
		return nil, c.Errorf(0, "the times are %s, such as %s, but the model's are %s", kinds[a.dates == nil], a.quote(0), kinds[a.dates != nil])
	case a.dates != nil:
		return nil, c.Errorf(0, "the times are dates or times, such as %s, so Columns.Step needs a unit, as in 10s, 1d or 1mo", a.quote(0))
	}
	return a, a.countSeconds()
}

func (a *axis) readDates() (err error) {
	switch {
	case a.Format != "":
		a.dates, err = newFormatReader(a.columns, a.Format)
	case len(a.columns) > 1:
		a.dates, err = newPartsReader(a.columns, a.Settings)
	default:
		var d *dateReader
		d, a.values, err = readDates(a.column, a.Settings)
		a.dates, a.offsetsVary = d, err == nil && d.offsetsVary
	}
	if err != nil {
		return err
	}
	if a.values == nil {
		var badRow int
		if a.values, a.offsetsVary, badRow = seconds(a.dates, a.column.Len()); badRow >= 0 {
			return a.dates.refuse(badRow)
		}
	}
	a.base, _ = a.dates.at(0)
	a.spelling = a.dates.spelling()
	if a.hasOffsets = a.spelling.hasOffset(); a.zone == nil && strings.Contains(string(a.spelling), "%Z") {
		return errors.New("a name such as CET or IST, which %Z reads, does not tell the zone: set Columns.TimeZone too")
	}
	return nil
}

// seconds returns each row's time since the first row's, or else the first row that is not a time.
func seconds(d dates, rows int) (values []float64, offsetsVary bool, badRow int) {
	values = make([]float64, rows)
	first, _ := d.at(0)
	for row := range values {
		t, ok := d.at(row)
		if !ok {
			return nil, false, row
		}
		values[row], offsetsVary = secondsBetween(first, t), offsetsVary || offsetOf(t) != offsetOf(first)
	}
	return values, offsetsVary, -1
}

// secondsBetween spans more than the 292 years of a time.Duration.
func secondsBetween(a, b time.Time) float64 {
	return float64(b.Unix()-a.Unix()) + float64(b.Nanosecond()-a.Nanosecond())/1e9
}

func addSeconds(t time.Time, seconds float64) time.Time {
	whole, fraction := math.Modf(seconds)
	return time.Unix(t.Unix()+int64(whole), int64(t.Nanosecond())+int64(math.Round(fraction*1e9))).In(t.Location())
}

// time returns a row's time, in the named zone if there is one.
func (a *axis) time(row int) time.Time {
	t := a.written(row)
	if a.moved {
		t = addSeconds(t, math.Round(a.values[row]-a.value(t)))
	}
	return t
}

// quote shows a row's time in a message.
func (a *axis) quote(row int) string {
	cells := make([]string, len(a.columns))
	for j, c := range a.columns {
		cells[j] = c.Text(row)
	}
	return cell.Quote(strings.Join(cells, " "))
}

// sort orders a sequence's rows by time.
func (a *axis) sort(rows []int) {
	byTime := func(i, j int) int { return cmp.Or(cmp.Compare(a.values[i], a.values[j]), i-j) }
	if !slices.IsSortedFunc(rows, byTime) {
		a.passMidnight(rows)
		slices.SortFunc(rows, byTime)
	}
}

// passMidnight moves times of day to the next day, if they are in order but for one leap back at midnight.
func (a *axis) passMidnight(rows []int) {
	if a.dates == nil || !a.spelling.isTimeOfDay() || a.values[rows[len(rows)-1]] >= a.values[rows[0]] {
		return
	}
	var leaps []int
	for k := 1; k < len(rows) && len(leaps) < 2; k++ {
		if a.values[rows[k]] < a.values[rows[k-1]] {
			leaps = append(leaps, k)
		}
	}
	if k := leaps[0]; len(leaps) == 1 && a.values[rows[k-1]]-a.values[rows[k]] > secondsPerDay/2 {
		a.moved = true
		for _, row := range rows[k:] {
			a.values[row] += secondsPerDay
		}
	}
}

// neighbours yields each pair of rows that follow each other in a sequence.
func neighbours(sequences []Sequence) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for _, s := range sequences {
			for k, row := range s.Rows[1:] {
				if !yield(s.Rows[k], row) {
					return
				}
			}
		}
	}
}
