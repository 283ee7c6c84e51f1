package calendar

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// A spelling is a layout of package time, with three additions for what that lacks, or a format
// of strftime. A time in several columns has one of them for each.
type spelling string

const (
	quarterMark = "{q}"
	weekMark    = "{w}"
	shortHour   = "{h}" // at the start: the hour has no leading zero
)

// compactLayout is cut to the length of a date or a time that is all digits.
const compactLayout = "20060102150405"

var (
	clockPart   = regexp.MustCompile(`(?i)(^|T|,? +|_)(\d\d?):\d\d(:\d\d([.,]\d{1,9})?)?( ?[AP]M)?( ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?$`)
	dateToken   = regexp.MustCompile(`\d+|[A-Za-z]+|[-/., 年月日]+`)
	quarterDate = regexp.MustCompile(`^(?:(\d{4})([- ]?[Qq])([1-4])|([Qq])([1-4])([- /])(\d{4}))$`)
	weekDate    = regexp.MustCompile(`^(\d{4})(-?W)(\d\d)$`)
	basicTime   = regexp.MustCompile(`^\d{8}([T_ ])(\d{4}|\d{6})(Z|[-+]\d{4})?$`) // ISO 8601 without punctuation
	paddedHour  = regexp.MustCompile(`(^| )0(\d:)`)
)

// spellingOf works out how a date or a time is spelt. It does not check that the day exists.
func spellingOf(text string, order Order) (spelling, bool) {
	if len(text) < 4 || len(text) > 64 || !strings.ContainsAny(text, "0123456789") {
		return "", false
	}
	if m := quarterDate.FindStringSubmatch(text); m != nil && m[1] != "" {
		return spelling("2006" + m[2] + quarterMark), true
	} else if m != nil {
		return spelling(m[4] + quarterMark + m[6] + "2006"), true
	}
	if m := weekDate.FindStringSubmatch(text); m != nil {
		return spelling("2006" + m[2] + weekMark), true
	}
	if m := basicTime.FindStringSubmatch(text); m != nil {
		return spelling("20060102" + m[1] + "150405"[:len(m[2])] + zoneLayout(m[3])), true
	}
	m := clockPart.FindStringSubmatch(text)
	if m == nil {
		layout, ok := dateLayout(text, order)
		return spelling(layout), ok
	}
	layout, ok := "", true
	if date := strings.TrimSuffix(text, m[0]); date != "" {
		layout, ok = dateLayout(date, order)
	}
	if len(m[2]) == 1 {
		layout = shortHour + layout
	}
	return spelling(layout + m[1] + clockLayout(m[3], m[4], m[5]) + zoneLayout(m[6])), ok
}

func clockLayout(seconds, fraction, half string) string {
	layout := "15:04"
	if half != "" {
		layout = "03:04"
	}
	if seconds != "" {
		layout += ":05"
	}
	if fraction != "" {
		layout += fraction[:1] + strings.Repeat("0", len(fraction)-1)
	}
	return layout + strings.NewReplacer("A", "P", "a", "p").Replace(half)
}

func zoneLayout(zone string) string {
	name := strings.TrimSpace(zone)
	space := strings.TrimSuffix(zone, name)
	switch {
	case name == "Z":
		return space + "Z07:00"
	case strings.Contains(name, ":"):
		return space + "-07:00"
	case strings.ContainsAny(name, "+-"):
		return space + "-0700"[:len(name)]
	}
	return zone
}

// dateLayout gives each number and name in a date its role.
func dateLayout(date string, order Order) (string, bool) {
	tokens := dateToken.FindAllString(date, -1)
	if strings.Join(tokens, "") != date {
		return "", false
	}
	var numbers []*string
	monthNamed, padded := false, true
	for i, token := range tokens {
		switch {
		case cell.IsDigit(token[0]):
			numbers, padded = append(numbers, &tokens[i]), padded && len(token) > 1
		case token == "M" || !strings.ContainsFunc(token, isLetter):
		default:
			if tokens[i] = nameLayout(token); tokens[i] == "" {
				return "", false
			}
			monthNamed = monthNamed || tokens[i][0] == 'J'
		}
	}
	roles := numberRoles(numbers, monthNamed, order)
	for i, role := range roles {
		layout, ok := numberLayout(role, len(*numbers[i]), padded)
		if *numbers[i] = layout; !ok {
			return "", false
		}
	}
	return strings.Join(tokens, ""), roles != ""
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

// nameLayout returns the layout of an English month or weekday, or "".
func nameLayout(word string) string {
	for _, layout := range []string{"Jan", "January", "Mon", "Monday"} {
		if _, err := time.Parse(layout, word); err == nil {
			return layout
		}
	}
	return ""
}

// numberRoles returns a letter for each number: y, m, d, or c for a compact date such as 20200131.
func numberRoles(numbers []*string, monthNamed bool, order Order) string {
	if len(numbers) == 0 {
		return ""
	}
	yearFirst, yearLast := len(*numbers[0]) == 4, len(*numbers[len(numbers)-1]) == 4
	switch n := len(numbers); {
	case monthNamed && n == 1:
		return "y"
	case monthNamed && n == 2 && (yearFirst || order == yearFirstOrder && !yearLast):
		return "yd"
	case monthNamed && n == 2:
		return "dy"
	case monthNamed:
		return ""
	case n == 1:
		return "c"
	case n == 2 && yearFirst:
		return "ym"
	case n == 2 && yearLast:
		return "my"
	case n == 3 && yearFirst:
		return "ymd"
	case n == 3:
		return string(order)
	}
	return ""
}

func numberLayout(role rune, digits int, padded bool) (string, bool) {
	switch role {
	case 'c':
		return compactLayout[:min(digits, len(compactLayout))], 6 <= digits && digits <= len(compactLayout) && digits%2 == 0
	case 'y':
		return "2006"[max(0, 4-digits):], digits == 2 || digits == 4
	}
	layout := map[rune]string{'m': "01", 'd': "02"}[role]
	if !padded {
		layout = layout[1:]
	}
	return layout, digits <= 2
}

// parse reads a time. One that names no zone is in UTC, wherever the program runs.
func (s spelling) parse(text string) (time.Time, bool) {
	layout, short := strings.CutPrefix(string(s), shortHour)
	switch {
	case !strings.Contains(layout, "{"):
		if short {
			layout = strings.Replace(layout, "03:", "3:", 1)
		}
		t, err := time.ParseInLocation(layout, text, time.UTC)
		return t, err == nil
	case strings.Contains(layout, weekMark):
		return parseWeek(text)
	}
	m := quarterDate.FindStringSubmatch(text)
	if m == nil {
		return time.Time{}, false
	}
	year, _ := strconv.Atoi(m[1] + m[7])
	quarter, _ := strconv.Atoi(m[3] + m[5])
	return time.Date(year, time.Month(3*quarter-2), 1, 0, 0, 0, 0, time.UTC), true
}

// parseWeek returns the Monday of an ISO week. The first week is the one with 4 January.
func parseWeek(text string) (time.Time, bool) {
	m := weekDate.FindStringSubmatch(text)
	if m == nil {
		return time.Time{}, false
	}
	year, _ := strconv.Atoi(m[1])
	week, _ := strconv.Atoi(m[3])
	day := time.Date(year, time.January, 4+7*(week-1), 0, 0, 0, 0, time.UTC)
	_, actual := day.ISOWeek()
	return day.AddDate(0, 0, -(int(day.Weekday())+6)%7), actual == week
}

func (s spelling) format(t time.Time) string {
	if first, rest, several := strings.Cut(string(s), Between); several {
		return spelling(first).format(t) + Between + spelling(rest).format(t)
	}
	if strings.Contains(string(s), "UTC") || strings.Contains(string(s), "GMT") {
		t = t.UTC()
	}
	if strings.Contains(string(s), "%") {
		return strftime(t, string(s))
	}
	layout, short := strings.CutPrefix(string(s), shortHour)
	if strings.Contains(layout, weekMark) {
		year, week := t.ISOWeek()
		return strings.NewReplacer("2006", fmt.Sprintf("%04d", year), weekMark, fmt.Sprintf("%02d", week)).Replace(layout)
	}
	text := strings.Replace(t.Format(layout), quarterMark, strconv.Itoa((int(t.Month())+2)/3), 1)
	if short {
		return paddedHour.ReplaceAllString(text, "$1$2")
	}
	return text
}

// hasOffset reports whether times of this spelling say how far they are from UTC.
func (s spelling) hasOffset() bool { return offsetMark.MatchString(string(s)) }

var offsetMark = regexp.MustCompile(`[-Z]07|UTC|GMT|%:*z|%s`)

// isTimeOfDay reports whether times of this spelling have no date.
func (s spelling) isTimeOfDay() bool {
	day := time.Date(2001, time.January, 1, 0, 0, 0, 0, time.UTC)
	return s.format(day) == s.format(day.AddDate(1, 4, 1))
}

// IsDate reports whether text is a date or a time in any order, and not just a number.
func IsDate(text string) bool {
	if !mayStartDate(text) {
		return false
	}
	if len(text) < len("September 30.") && dayAndMonth.MatchString(text) {
		return true
	}
	for _, order := range []Order{dayFirstOrder, monthFirstOrder} {
		s, ok := spellingOf(text, order)
		if !ok {
			return false
		}
		if _, ok := s.parse(text); ok {
			return !cell.IsNumber(text)
		}
	}
	return false
}

// mayStartDate spares most words the search for a spelling.
func mayStartDate(text string) bool {
	const names = "jan feb mar apr may jun jul aug sep oct nov dec mon tue wed thu fri sat sun"
	return len(text) >= 4 && (!isLetter(rune(text[0])) || strings.IndexByte("QqT", text[0]) >= 0 || strings.Contains(names, strings.ToLower(text[:3])))
}

// IsTimeOfDay reports whether text is a time with no date.
func IsTimeOfDay(text string) bool { return text != "" && clockPart.FindString(text) == text }

var dayOrMonthFirst = regexp.MustCompile(`^(\d\d?)[-/.](\d\d?)[-/.]\d\d`)

// HasDayOrMonthFirst reports whether a date is like 01/02/2020.
func HasDayOrMonthFirst(text string) bool { return dayOrMonthFirst.MatchString(text) }

// OrderOf returns the order of a date such as 13/02/2020, or "" if it does not show one.
func OrderOf(text string) Order {
	var fitting []Order
	for _, order := range []Order{dayFirstOrder, monthFirstOrder} {
		if s, ok := spellingOf(text, order); ok {
			if _, ok := s.parse(text); ok {
				fitting = append(fitting, order)
			}
		}
	}
	if len(fitting) != 1 {
		return ""
	}
	return fitting[0]
}
