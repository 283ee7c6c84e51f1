package infer

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/internal/op"
)

// elementName names an element of an array, as in "sd" or "factor[1,0]".
func elementName(name string, shape []int, offset int) string {
	return indexed(name, op.Shape{Dims: shape}.Position(offset))
}

func indexed(name string, index []int) string {
	if len(index) == 0 {
		return name
	}
	return name + strings.ReplaceAll(fmt.Sprint(index), " ", ",")
}

// isListed is false for the zeros of a Cholesky factor, and for the diagonal of a correlation's.
func isListed(p *graph.Param, element int) bool {
	c := p.Constraint()
	if c != graph.CholeskyCovariance && c != graph.CholeskyCorrelation {
		return true
	}
	side := p.Shape()[len(p.Shape())-1]
	row, column := element/side%side, element%side
	return column < row || column == row && c == graph.CholeskyCovariance
}

func appendListed[Row any](table []Row, p *graph.Param, rows []Row) []Row {
	for i, row := range rows {
		if isListed(p, i) {
			table = append(table, row)
		}
	}
	return table
}

// some lists the first few names.
func some(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// number prints some significant digits, or a dash for a number that is not known.
func number(v float64, digits int) string {
	if math.IsNaN(v) {
		return "-"
	}
	if size := math.Abs(v); size >= math.Pow10(digits-1) && size < 1e9 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', digits, 64)
}

// digitsFor returns enough digits for a value to show the first two of its error.
func digitsFor(value, spread float64) int {
	if ratio := math.Abs(value) / spread; ratio > 1000 && finite(ratio) {
		return min(int(math.Log10(ratio))+3, 15)
	}
	return 5
}

// tabulate aligns rows of cells.
func tabulate(rows [][]string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return text.String()
}

func warningLines(warnings []string) string {
	var text strings.Builder
	for _, w := range warnings {
		fmt.Fprintf(&text, "warning: %s\n", w)
	}
	return text.String()
}
