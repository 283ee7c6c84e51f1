package sniff

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// names returns a record's cells as a header's.
func (s *shape) names(i int) []string {
	r := s.records[i]
	names := slices.Clone(r.cells)
	if r.comment {
		// numpy.savetxt writes its header as a comment, and so do many who publish.
		if strings.Trim(names[0], "#%") == "" && len(names) > s.width {
			names = names[1:]
		} else if name, ok := strings.CutPrefix(names[0], "# "); ok && !strings.HasPrefix(name, "of ") {
			names[0] = strings.TrimSpace(name)
		}
	}
	if s.separator == spaces {
		if len(names) == s.width+1 && strings.HasSuffix(names[0], ":") {
			names = names[1:]
		}
		if len(r.aligned) == s.width && len(names) > s.width {
			names = slices.Clone(r.aligned)
		}
		for j, name := range names {
			names[j] = strings.TrimSuffix(name, ",")
		}
	}
	if s.lacksRowName(i) {
		names = slices.Insert(names, 0, "")
	}
	return names
}

// lacksRowName recognises R's header, which has no cell above the row names.
func (s *shape) lacksRowName(i int) bool {
	header, rows := s.records[i], s.records[i+1:]
	if len(rows) == 0 || header.comment || len(header.cells) != s.used-1 || rows[0].apart {
		return false
	}
	seen, counted := map[string]bool{}, true
	for k, r := range rows {
		if len(r.cells) != s.used || seen[r.cells[0]] {
			return false
		}
		seen[r.cells[0]], counted = true, counted && r.cells[0] == strconv.Itoa(k+1)
	}
	return header.quoted && rows[0].quoted || counted && (s.used > 2 || !strings.Contains(header.cells[0], " "))
}

// namesByNumber recognises a header that passes for a row: the 0,1,2 that pandas gives an
// array, or years or wavelengths. It is not sure if the record could as well be a row.
func (s *shape) namesByNumber(i int) (is, sure bool) {
	r, rows := s.records[i], s.records[i+1:]
	if !s.hasWidth(r) || len(rows) == 0 {
		return false, false
	}
	var names []float64
	var columns []int
	for j := range s.used {
		if r.kinds[j] == number {
			names, columns = append(names, valueOf(r.cells[j])), append(columns, j)
		}
	}
	if len(names) == 0 || r.count(date) > 0 || columns[0] != s.used-len(names) {
		return false, false
	}
	counts, years, even, rises, falls, unlike := true, true, len(names) > 2, true, true, true
	for k, v := range names {
		counts = counts && r.cells[columns[k]] == strconv.Itoa(k)
		years = years && len(r.cells[columns[k]]) == 4 && v == math.Trunc(v) && 1800 <= v && v <= 2200
		unlike = unlike && isFarFrom(v, rows, columns[k])
		if k > 0 {
			rises, falls = rises && v > names[k-1], falls && v < names[k-1]
			even = even && math.Abs(v-names[k-1]-(names[1]-names[0])) < 1e-6
		}
	}
	labelled, indexed := columns[0] > 0, columns[0] == 1 && r.cells[0] == ""
	switch {
	case counts && indexed:
		return true, true
	case counts && !labelled:
		hasWhole := slices.ContainsFunc(rows, func(row record) bool {
			return slices.ContainsFunc(row.cells, func(text string) bool { return cell.IsNumber(text) && !strings.ContainsAny(text, ".,eE") })
		})
		return !hasWhole || unlike || len(names) > 2, len(names) > 2 && (!hasWhole || unlike)
	case !rises && !falls, s.used == 1:
		return false, false
	case years:
		return unlike || even || indexed, len(names) > 1 && (unlike && labelled || indexed)
	}
	return unlike && len(names) > 2, even && labelled
}

// isFarFrom reports whether v is further from a column's numbers than they are from each other.
func isFarFrom(v float64, rows []record, j int) bool {
	low, high, n := math.Inf(1), math.Inf(-1), 0
	for _, r := range rows {
		if r.kindAt(j) == number {
			x := valueOf(r.cells[j])
			low, high, n = min(low, x), max(high, x), n+1
		}
	}
	const leastRows = 4
	return n >= leastRows && max(low-v, v-high) > high-low
}

// valueOf reads a number under whichever decimal mark it may have.
func valueOf(text string) float64 {
	v, ok := cell.ParseNumber(text, '.')
	if !ok {
		v, _ = cell.ParseNumber(text, ',')
	}
	return v
}
