package calendar

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// compactDate matches 202001 and 20200131 for the years 1700 to 2199. With a time, as in
// 202001311430, it matches only 1900 to 2099: today's Unix seconds start with 17 or 18.
var compactDate = regexp.MustCompile(`^(?:(?:1[7-9]|2[01])\d{4}(?:\d\d)?|(?:19|20)\d{6}(?:\d\d){1,3})$`)

// A dateReader reads a column's cells as times, in one date order.
type dateReader struct {
	column      Column
	order       Order
	spellings   []spelling // those met so far, the latest first
	offsetsVary bool
}

// endOfDay matches the 24:00 with which meters stamp a day's last interval. Package time refuses it.
var endOfDay = regexp.MustCompile(`(^|[T _])24(:00(?::00)?(?:$|[ Z+-]))`)

func (d *dateReader) at(row int) (time.Time, bool) {
	text := d.column.Text(row)
	if strings.Contains(text, "24:00") && endOfDay.MatchString(text) {
		t, ok := d.parse(endOfDay.ReplaceAllString(text, "${1}00$2"))
		return t.Add(24 * time.Hour), ok
	}
	return d.parse(text)
}

func (d *dateReader) parse(text string) (time.Time, bool) {
	const remembered = 16
	for i, s := range d.spellings {
		if t, ok := s.parse(text); ok {
			d.spellings[0], d.spellings[i] = s, d.spellings[0]
			return t, true
		}
	}
	s, ok := spellingOf(text, d.order)
	if !ok {
		return time.Time{}, false
	}
	d.spellings = slices.Insert(d.spellings[:min(len(d.spellings), remembered)], 0, s)
	return s.parse(text)
}

func (d *dateReader) refuse(row int) error {
	c := d.column
	if text := c.Text(row); IsDate(text) && !dayAndMonth.MatchString(text) {
		return c.Errorf(row, "%s does not have its day and month in the order that the column is read with; correct it, or use %s", cell.Quote(text), dateOrderHint)
	}
	return c.Errorf(row, `%s is not a date, a time or a number; correct it, or say how times are written, as in Columns.TimeFormat = "%%d.%%m.%%Y %%Hh%%M"`, cell.Quote(c.Text(row)))
}

// spelling returns the one that loses least of the column's times, and then reproduces most of its cells.
func (d *dateReader) spelling() spelling {
	const sampled = 200
	var rows []int
	n := d.column.Len()
	for k := range min(n, sampled) {
		rows = append(rows, k, n-1-k, k*(n/min(n, sampled)))
	}
	candidates := slices.Clone(d.spellings)
	for _, row := range rows {
		if s, ok := spellingOf(d.column.Text(row), d.order); ok && len(candidates) < 32 && !slices.Contains(candidates, s) {
			candidates = append(candidates, s)
		}
	}
	slices.Sort(candidates)
	best, bestScore := candidates[0], -1
	for _, s := range candidates {
		score := 0
		for _, row := range rows {
			t, _ := d.at(row)
			text := s.format(t)
			if back, ok := s.parse(text); ok && back.Equal(t) {
				score += len(rows)
			}
			if text == d.column.Text(row) {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = s, score
		}
	}
	return best
}

// readDates reads a column in the date order that is asked for, in the usual one, or else in the only one that fits every cell.
func readDates(c Column, settings Settings) (*dateReader, []float64, error) {
	orders := []Order{dayFirstOrder, monthFirstOrder, yearFirstOrder}
	if settings.Order != "" {
		orders = []Order{settings.Order}
	} else if slices.Contains(orders, settings.UsualOrder) {
		orders = slices.Insert(orders, 0, settings.UsualOrder)
	}
	if err := checkHasYear(c); err != nil {
		return nil, nil, err
	}
	worst := 0
	for _, order := range orders {
		d := &dateReader{column: c, order: order}
		values, offsetsVary, badRow := seconds(d, c.Len())
		if badRow >= 0 {
			worst = max(worst, badRow)
			continue
		}
		if len(orders) > 1 && order == dayFirstOrder && order != settings.UsualOrder {
			if err := d.checkUnambiguous(); err != nil {
				return nil, nil, err
			}
		}
		d.offsetsVary = offsetsVary
		return d, values, d.checkCentury(values)
	}
	return nil, nil, (&dateReader{column: c}).refuse(worst)
}

// orderOf returns the order that dates were read in, if they have one to choose.
func orderOf(d dates) Order {
	switch d := d.(type) {
	case *partsReader:
		return orderOf(d.date)
	case *dateReader:
		if HasDayOrMonthFirst(d.column.Text(0)) {
			return d.order
		}
	}
	return ""
}

var dayAndMonth = regexp.MustCompile(`^(?i:(\d\d?)\.?[-/ ]?(` + monthNames + `)|(` + monthNames + `)[-/. ]?(\d\d?))$`)

const monthNames = `jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?`

// checkHasYear refuses dates such as 01-Jan if the number may be a day: it then changes more often than the month.
func checkHasYear(c Column) error {
	var before []string
	lead, short := 0, false
	for row := range c.Len() {
		m := dayAndMonth.FindStringSubmatch(c.Text(row))
		if m == nil {
			return nil
		}
		now := []string{m[1] + m[4], m[2] + m[3]}
		if day, _ := strconv.Atoi(now[0]); day < 1 || day > lastDay {
			return nil
		}
		if row > 0 && now[0] != before[0] {
			lead++
		}
		if row > 0 && now[1] != before[1] {
			lead--
		}
		before, short = now, short || len(now[0]) == 1
	}
	if lead <= 0 && !short {
		return nil
	}
	text := c.Text(c.Len() - 1)
	month := map[bool]string{true: "%b", false: "%B"}[len(before[1]) == 3]
	format := strings.NewReplacer(before[0], "%d", before[1], month).Replace(text)
	return c.Errorf(0, "the date %s is ambiguous: its number could be a day or a year; settle it with Columns.TimeFormat = %q or Columns.TimeFormat = %q",
		cell.Quote(c.Text(0)), format, strings.Replace(format, "%d", "%y", 1))
}

// checkUnambiguous refuses day-first dates if month-first fits too, and means something else.
func (d *dateReader) checkUnambiguous() error {
	if !slices.ContainsFunc(d.spellings, func(s spelling) bool { return dayThenMonth.MatchString(string(s)) }) {
		return nil
	}
	c, other, differing := d.column, &dateReader{column: d.column, order: monthFirstOrder}, -1
	for row := range c.Len() {
		monthFirst, ok := other.at(row)
		if !ok {
			return nil
		}
		if dayFirst, _ := d.at(row); differing < 0 && !dayFirst.Equal(monthFirst) {
			differing = row
		}
	}
	if differing < 0 {
		return nil
	}
	dayFirst, _ := d.at(differing)
	monthFirst, _ := other.at(differing)
	return c.Errorf(differing, "the date %s is ambiguous: it could be %s or %s; settle it with %s",
		cell.Quote(c.Text(differing)), dayFirst.Format("2 January 2006"), monthFirst.Format("2 January 2006"), dateOrderHint)
}

var dayThenMonth = regexp.MustCompile(`(^|\D)0?2[-/. ]+0?1\D`)

// checkCentury refuses two-digit years on both sides of 68 and 69, which are read as 2068 and 1969.
func (d *dateReader) checkCentury(values []float64) error {
	latest := slices.Index(values, slices.Max(values))
	t, _ := d.at(latest)
	if text := d.column.Text(latest); values[latest]-slices.Min(values) > 90*365*secondsPerDay && !strings.Contains(text, t.Format("2006")) {
		return d.column.Errorf(latest, "the century of %s is unclear; write years with four digits", cell.Quote(text))
	}
	return nil
}

// holdsCompactDates reports whether every cell is a date such as 202001, 20200131 or 202001311430.
func holdsCompactDates(c Column) bool {
	width := len(c.Text(0))
	for row := range c.Len() {
		text := c.Text(row)
		if len(text) != width || !compactDate.MatchString(text) {
			return false
		}
		if _, err := time.Parse(compactLayout[:width], text); err != nil {
			return false
		}
	}
	return true
}
