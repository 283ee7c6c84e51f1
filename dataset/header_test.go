package dataset

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/dataset/internal/calendar"
	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// randomTable returns a header and rows of numbers, dates and awkward text, with some cells missing.
func randomTable(rng *rand.Rand, decimal string) [][]string {
	pick := func(options ...string) string { return options[rng.IntN(len(options))] }
	kinds := []func() string{
		func() string { return strings.Replace(fmt.Sprintf("%.2f", 100*rng.NormFloat64()), ".", decimal, 1) },
		func() string { return fmt.Sprint(rng.IntN(2000)) },
		func() string { return fmt.Sprintf("2020-01-%02d 10:00", 1+rng.IntN(28)) },
		func() string { return pick("north", "New York, NY", "a;b", "x|y", `say "hi"`, "Route 66", "7") },
	}
	rows := make([][]string, 2+rng.IntN(12))
	for j := range 1 + rng.IntN(5) {
		rows[0] = append(rows[0], fmt.Sprintf(pick("x%d", "Mean air temp %d", "v%d (m/s)", "name_%d"), j))
		kind, gaps := kinds[rng.IntN(len(kinds))], rng.IntN(3) == 0
		for i := 1; i < len(rows); i++ {
			text := kind()
			if gaps && rng.IntN(2) == 0 {
				text = pick("NA", []string{"NaN", ""}[min(j, 1)])
			}
			rows[i] = append(rows[i], text)
		}
	}
	return rows
}

// Whatever the cells hold, detection must find the separator and the header, and lose no row.
func TestRandomTablesAreReadCellForCell(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for trial := range 1000 {
		dialect := []string{",.", ";.", ";,", "\t.", "\t,"}[trial%5]
		rows := randomTable(rng, dialect[1:])
		var file strings.Builder
		if len(rows[0]) > 2 && rng.IntN(2) == 0 {
			file.WriteString("Results for March\n" + strings.Repeat("\n", rng.IntN(2)))
		}
		w := csv.NewWriter(&file)
		w.Comma = rune(dialect[0])
		if err := w.WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		if len(rows[0]) == 1 && slices.ContainsFunc(rows[1:], func(row []string) bool {
			return !cell.IsMissing(row[0]) && !cell.IsNumber(row[0]) && !calendar.IsDate(row[0])
		}) {
			continue // one column of text with separators in it cannot be told from several
		}
		table, err := Read(strings.NewReader(file.String()), "f.csv", nil)
		if err != nil || !slices.EqualFunc(cellsOf(table), rows, slices.Equal) {
			t.Fatalf("%q\ngave %q, %v", file.String(), cellsOf(table), err)
		}
	}
}

func cellsOf(table *Table) [][]string {
	if table == nil {
		return nil
	}
	rows := append([][]string{table.Names()}, make([][]string, table.Len())...)
	for _, c := range table.Columns() {
		for row := range c.Len() {
			rows[row+1] = append(rows[row+1], c.Text(row))
		}
	}
	return rows
}
