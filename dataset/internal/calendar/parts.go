package calendar

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// A partsReader reads a time from several columns, some of which give the date and the others the time of day.
type partsReader struct {
	date, clock dates // either may be nil
	isClock     []bool
}

// Parts that are spelt out in one column, and not by a directive.
const (
	wholeDate  = "date"
	wholeClock = "clock"
)

var partNames = []struct {
	name *regexp.Regexp
	part string
}{
	{regexp.MustCompile(`^(year|yr|yy|yyyy)$`), "%Y"},
	{regexp.MustCompile(`^(quarter|qtr|q)$`), "%q"},
	{regexp.MustCompile(`^(month|mon|mo)$`), "%m"},
	{regexp.MustCompile(`^((iso|epi)?week|wk|ww)$`), "%V"},
	{regexp.MustCompile(`^(doy|dayofyear|[jy]day|julianday)$`), "%j"},
	{regexp.MustCompile(`^(day|dy|dd)$`), "%d"},
	{regexp.MustCompile(`^(hour|hr|hh|hhmm|time)$`), "%H"},
	{regexp.MustCompile(`^(minute|min)$`), "%M"},
	{regexp.MustCompile(`^(second|sec|ss)$`), "%S"},
}

// nextPart is what a column of numbers is taken for if its name does not say.
var nextPart = map[string]string{
	"": "%Y", "%Y": "%m", "%m": "%d", "%b": "%d", "%B": "%d", "%d": "%H", "%j": "%H", wholeDate: "%H", "%H": "%M", "%M": "%S",
}

var (
	notLetters  = regexp.MustCompile(`[^a-z]+`)
	monthName   = regexp.MustCompile(`^(?i:` + monthNames + `)$`)
	dottedClock = regexp.MustCompile(`^\d\d?\.\d\d\.\d\d$`)
	periodLabel = regexp.MustCompile(`^([QqMW])\d\d?$`)
)

func newPartsReader(columns []Column, settings Settings) (*partsReader, error) {
	parts, err := findParts(columns)
	if err != nil {
		return nil, err
	}
	p := &partsReader{}
	for _, part := range parts {
		p.isClock = append(p.isClock, part == wholeClock || strings.HasPrefix(part, "%H") || part == "%M" || part == "%S")
	}
	read := func(clock bool) (dates, error) {
		var own []Column
		var pieces []string
		for j, c := range columns {
			if p.isClock[j] == clock {
				own, pieces = append(own, c), append(pieces, parts[j])
			}
		}
		switch {
		case own == nil:
			return nil, nil
		case !slices.Contains(pieces, wholeDate) && !slices.Contains(pieces, wholeClock):
			return readerOfPieces(own, pieces), nil
		case len(own) > 1:
			return nil, unclearPart(own[1])
		}
		d, _, err := readDates(own[0], settings)
		return d, err
	}
	if p.date, err = read(false); err != nil {
		return nil, err
	}
	p.clock, err = read(true)
	return p, err
}

func unclearPart(c Column) error {
	return c.Errorf(0, `it is unclear which part of a time %s is; say it for each column, as in Columns.TimeFormat = "%%Y,%%j,%%H%%M"`, cell.Quote(c.Text(0)))
}

// findParts tells each column's part by its cells, by its name, or else by the order of year, month, day, hour, minute and second.
func findParts(columns []Column) ([]string, error) {
	parts, before := make([]string, len(columns)), ""
	for j, c := range columns {
		part, named := partOf(c)
		switch {
		case part == wholeDate && j > 0 && dottedClock.MatchString(c.Text(0)) && nextPart[before] == "%H":
			part = "%H.%M.%S"
		case part == "" && strings.EqualFold(c.Name(), "mm") && !slices.Contains(parts, "%H"):
			part, named = "%m", true
		case part == "":
			part = nextPart[before]
		}
		if part == "" || slices.Contains(parts, part) || part == "%Y" && !named && len(c.Text(0)) != len("2006") {
			return nil, unclearPart(c)
		}
		if part == "%m" && !named && len(columns) == 2 && largest(c) == 4 { // quarters, or months with a gap in every year
			return nil, unclearPart(c)
		}
		parts[j], before = part, part
	}
	hasMonth := slices.ContainsFunc(parts, func(part string) bool { return strings.ContainsAny(part, "mbB") })
	for j, c := range columns {
		switch part := parts[j]; {
		case part == "%Y" && largest(c) < 100:
			parts[j] = "%y"
		case part == "%d" && !hasMonth:
			parts[j] = "%j"
		case part == "%H" && largest(c) > 2400:
			parts[j] = "%H%M%S"
		case part == "%H" && (largest(c) > 24 || len(c.Text(0)) == len("0000") && !strings.Contains(c.Text(0), ".")):
			parts[j] = "%H%M"
		}
	}
	return parts, nil
}

// partOf returns the part that a column's first cell or its name shows, or "".
func partOf(c Column) (part string, named bool) {
	text := c.Text(0)
	switch m := periodLabel.FindStringSubmatch(text); {
	case m != nil:
		return m[1] + map[string]string{"Q": "%q", "q": "%q", "M": "%m", "W": "%V"}[m[1]], true
	case monthName.MatchString(text):
		for row := range c.Len() {
			if len(c.Text(row)) > len("Jan") {
				return "%B", true
			}
		}
		return "%b", true
	case IsTimeOfDay(text):
		return wholeClock, true
	case !cell.IsNumber(text), len(text) == len("20060102") && compactDate.MatchString(text):
		return wholeDate, true
	}
	name := notLetters.ReplaceAllString(strings.ToLower(c.Name()), "")
	for _, known := range partNames {
		if known.name.MatchString(name) {
			return known.part, true
		}
	}
	return "", false
}

func largest(c Column) (most float64) {
	for row := range c.Len() {
		v, _ := cell.ParseNumber(c.Text(row), '.')
		most = max(most, v)
	}
	return most
}

func (p *partsReader) at(row int) (time.Time, bool) {
	if p.date == nil || p.clock == nil {
		return cmp.Or(p.date, p.clock).at(row)
	}
	date, dateOK := p.date.at(row)
	clock, clockOK := p.clock.at(row)
	// A time of day is on 1 January of some year, or on the 2nd if it is 24:00.
	year, month, day := date.Date()
	return time.Date(year, month, day+clock.Day()-1, clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), clock.Location()), dateOK && clockOK
}

func (p *partsReader) spelling() spelling {
	own := map[bool][]string{}
	for clock, d := range map[bool]dates{false: p.date, true: p.clock} {
		if d != nil {
			own[clock] = strings.Split(string(d.spelling()), Between)
		}
	}
	var pieces []string
	for _, clock := range p.isClock {
		pieces, own[clock] = append(pieces, own[clock][0]), own[clock][1:]
	}
	return spelling(strings.Join(pieces, Between))
}

func (p *partsReader) refuse(row int) error {
	if p.date != nil {
		if _, ok := p.date.at(row); !ok {
			return p.date.refuse(row)
		}
	}
	return p.clock.refuse(row)
}
