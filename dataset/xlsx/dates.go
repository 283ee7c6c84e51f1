package xlsx

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/seawhip/seawhip/dataset/internal/format"
)

// A date is a number of days with the style of a date. The library streams a sheet without its
// styles, but shows cells as their styles ask. So styles are changed to ones that give dates away.
const dateMark = "§date"

var (
	formatLiteral = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^]]*[^]hms][^]]*\]|(?i:general|e[-+])`)
	elapsedTime   = regexp.MustCompile(`(?i)\[[hms]+\]`)
)

// isDateStyle reports whether a style shows a date or a time of day. The built-in formats are those of ECMA-376, 18.8.30.
func isDateStyle(style *excelize.Style) bool {
	if code := style.CustomNumFmt; code != nil {
		return !elapsedTime.MatchString(*code) && strings.ContainsAny(formatLiteral.ReplaceAllString(*code, ""), "ymdhsYMDHS")
	}
	id := style.NumFmt
	return 14 <= id && id <= 22 || 27 <= id && id <= 36 || id == 45 || id == 47 || 50 <= id && id <= 58
}

// markDateStyles reports whether the workbook has any.
func markDateStyles(book *excelize.File) (bool, error) {
	code := `"` + dateMark + `"0`
	marked, err := book.NewStyle(&excelize.Style{CustomNumFmt: &code})
	if err != nil {
		return false, err
	}
	styles, found := book.Styles.CellXfs.Xf, false
	for i := range styles {
		style, err := book.GetStyle(i)
		if err != nil || i == marked {
			continue
		}
		if styles[i].NumFmtID = nil; isDateStyle(style) {
			styles[i].NumFmtID, found = styles[marked].NumFmtID, true
		}
	}
	return found, nil
}

// spellDates rewrites a sheet's dates. Those of a column have a time of day if any has one.
func spellDates(book *excelize.File, sheet *format.Sheet) error {
	if found, err := markDateStyles(book); !found {
		return err
	}
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return err
	}
	from1904 := properties.Date1904 != nil && *properties.Date1904
	columns, row := map[int][]dateCell{}, 0
	err = eachRow(book, sheet.Name, len(sheet.Rows), excelize.Options{}, func(shown []string) error {
		for j, text := range shown[:min(len(shown), len(sheet.Rows[row]))] {
			if days, err := strconv.ParseFloat(sheet.Rows[row][j], 64); strings.HasPrefix(text, dateMark) && err == nil && 0 <= days && days < mostDays {
				columns[j] = append(columns[j], dateCell{row, days})
			}
		}
		row++
		return nil
	})
	for j, cells := range columns {
		layout := layoutOf(cells)
		for _, c := range cells {
			sheet.Rows[c.row][j] = c.time(from1904).Format(layout[min(int(c.days), 1)])
		}
	}
	return err
}

// mostDays reaches the year 10000.
const mostDays = 2958466

type dateCell struct {
	row  int
	days float64
}

const millisecondsPerDay = 24 * 60 * 60 * 1000

// milliseconds is as fine as a workbook shows times, and hides the rounding of the days.
func (c dateCell) milliseconds() int64 { return int64(math.Round(c.days * millisecondsPerDay)) }

func (c dateCell) time(from1904 bool) time.Time {
	const falseLeapDay = 60 // Excel counts a 29 February 1900
	start := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case from1904:
		start = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	case c.days < falseLeapDay:
		start = start.AddDate(0, 0, 1)
	}
	return time.UnixMilli(start.UnixMilli() + c.milliseconds()).UTC()
}

// layoutOf returns the layouts of a column's cells below one day, which are times of day, and of its others.
func layoutOf(cells []dateCell) [2]string {
	clock := ""
	for _, c := range cells {
		if ms := c.milliseconds(); ms%1000 != 0 {
			clock = time.TimeOnly + ".000"
		} else if ms%millisecondsPerDay != 0 {
			clock = cmp.Or(clock, time.TimeOnly)
		}
	}
	return [2]string{cmp.Or(clock, time.TimeOnly), strings.TrimSpace(time.DateOnly + " " + clock)}
}
