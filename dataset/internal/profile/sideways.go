package profile

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/seawhip/seawhip/dataset/internal/calendar"
	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/sniff"
)

var (
	countedName = regexp.MustCompile(`^(\D*)(\d+)$`)
	timePrefix  = regexp.MustCompile(`^(?i:d|t|day|week|month|time|step)[_ ]?$`)
)

// LooksSideways reports whether the last columns count up, as V2, V3 and V4 or years do, and the rows look
// like series: they end at different columns, or have a name each and are fewer than the columns or dated.
func LooksSideways(columns []Column) bool {
	last := len(columns) - 1
	first, dated := last, false
	for ; first > 0 && !isLabels(columns[first-1]); first-- {
		a, b := columns[first-1].Name(), columns[first].Name()
		m, n := countedName.FindStringSubmatch(a), countedName.FindStringSubmatch(b)
		if m != nil && n != nil && m[1] == n[1] {
			if count, _ := strconv.Atoi(m[2]); strconv.Itoa(count+1) == n[2] {
				dated = 1800 <= count && count <= 2200 && last-first < count/2 || timePrefix.MatchString(m[1])
				continue
			}
		}
		if !calendar.IsDate(a) || !calendar.IsDate(b) {
			break
		}
		dated = true
	}
	width := last + 1 - first
	if width < sniff.LeastSeries {
		return false
	}
	ends := map[int]bool{}
	for row := range min(columns[0].Len(), sampledRows) {
		cells := columns[first:]
		end := slices.IndexFunc(cells, func(c Column) bool { return c.Missing(row) })
		if end > 0 && !slices.ContainsFunc(cells[end:], func(c Column) bool { return !c.Missing(row) }) {
			ends[end] = true
		}
	}
	const muchWider = 10
	isLabelled := slices.ContainsFunc(columns[:first], isLabels)
	hasTarget := slices.ContainsFunc(columns[:first], func(c Column) bool { return cell.IsNumber(c.Text(0)) }) // as beside pixels or a spectrum
	isWide := isLabelled && width > columns[0].Len() || width > muchWider*max(columns[0].Len(), sniff.LeastSeries)
	return len(ends) > 2 || isLabelled && (dated || len(ends) > 0) || isWide && !hasTarget
}

// isLabels reports whether a column starts with a word.
func isLabels(c Column) bool {
	return !c.Missing(0) && !cell.IsNumber(c.Text(0)) && !calendar.IsDate(c.Text(0))
}
