package dataset

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/limit"
)

func TestNames(t *testing.T) {
	table := mustRead(t, ",Wind  Speed,temperature,ab,AB\n0,1,2,3,4\n", nil)
	names, err := table.Select("wind speed ", "AB", "index")
	wantText(t, fmt.Sprint(names, err), "[Wind  Speed AB index] <nil>")
	names, err = table.Rest("", "TEMPERATURE")
	wantText(t, fmt.Sprint(names, err), "[Wind  Speed ab AB] <nil>")

	_, err = table.Rest("temprature")
	wantError(t, err, `f.csv has no column "temprature"`, `did you mean "temperature"?`)
	wantText(t, cell.Suggest("tmep", []string{"date", "temp"}, "columns"), `did you mean "temp"?`)
	wantText(t, cell.Suggest("site", []string{"date", "temp"}, "columns"), `the columns are "date", "temp"`)
	_, err = table.Column("z")
	wantError(t, err, `the columns are "index", "Wind  Speed"`)
	_, err = table.Column("Ab")
	wantError(t, err, `"ab" or "AB"`)
	_, err = table.Select("temperature", "Temperature")
	wantError(t, err, "named twice")
	wantError(t, table.CheckRoles(map[string][]string{"target": {"ab"}, "time": {""}, "feature": {"AB", "ab"}}), `"ab" has two roles, feature and target`)

	bare := mustRead(t, "1,2\n", nil)
	names, err = bare.Select("2", "X1")
	wantText(t, fmt.Sprint(names, err), "[x2 x1] <nil>")
	_, err = bare.Column("y")
	wantError(t, err, "Options.Header")
	names, err = mustRead(t, "Key,Value\nid,n\n1,2\n3,4\n", nil).Select("id")
	wantText(t, fmt.Sprint(names, err), "[Key] <nil>")
}

func TestViewsKeepTheirPlaces(t *testing.T) {
	table := mustRead(t, "a,b\n1,2\n\n3,4.5\n5,oops\n7,8\n", nil)
	view := table.Take([]int{3, 2, 1}).Take([]int{2, -1, 0, 1})
	m, err := view.Matrix([]string{"b", "a"}, []int{0, 1, -1, 2})
	wantText(t, fmt.Sprint(m.RawMatrix().Data, err), "[4.5 3 NaN NaN NaN NaN 8 7] <nil>")
	wantText(t, view.Place(1), "f.csv, an empty row after line 4")
	_, err = view.Matrix([]string{"b"}, nil)
	wantError(t, err, "line 5", "oops")
	_, err = view.Matrix([]string{"a"}, []int{4})
	wantError(t, err, "4 rows")
	wantText(t, table.Take(nil).Len(), "0")
}

func TestInts(t *testing.T) {
	ints, err := Texts("n", []string{"1", "-2.0", "3e2"}).Ints()
	wantText(t, fmt.Sprint(ints, err), "[1 -2 300] <nil>")
	for cell, want := range map[string]string{"1.5": "not a whole number", "NA": "missing", "1e30": "too large"} {
		_, err := Texts("n", []string{"1", cell}).Ints()
		wantError(t, err, `row 2, column "n"`, want)
	}
}

func TestTablesFromValues(t *testing.T) {
	table, err := FromMatrix(nil, mat.NewDense(2, 2, []float64{1, math.NaN(), 3, 4}))
	wantText(t, fmt.Sprint(table.Names(), table.Len(), err), "[x1 x2] 2 <nil>")
	wantError(t, table.Columns()[1].Complete(), `row 1, column "x2"`, "missing")
	_, err = FromMatrix([]string{"a"}, mat.NewDense(1, 2, nil))
	wantError(t, err, "1 name for a matrix of 2 columns")
	_, err = New(Numbers("a", []float64{1}), Texts("b", nil))
	wantError(t, err, `"b" has 0 rows`)
	_, err = New(Numbers("a", nil), Numbers("a", nil))
	wantError(t, err, "stands twice")
	_, err = New()
	wantError(t, err, "at least one column")
}

func TestEncoderRemembersCategories(t *testing.T) {
	train := mustRead(t, "season,x,zip\nwinter,1,01001\nSummer,2,1001\nWINTER,3,01001\nwinter,4,1001\n", nil)
	e, err := NewEncoder(train, train.Names())
	if err != nil {
		t.Fatal(err)
	}
	e = throughJSON(t, e)
	wantText(t, fmt.Sprint(e.Width(), e.Names()), "5 [season=Summer season=winter x zip=01001 zip=1001]")
	x, err := e.Encode(mustRead(t, "ZIP,other,x,season\n1001,?,7,summer\n01001,?,8,winter\n", nil), []int{1, -1, 0})
	wantText(t, fmt.Sprint(x.RawMatrix().Data, err), "[0 1 8 1 0 NaN NaN NaN NaN NaN 1 0 7 0 1] <nil>")

	for row, parts := range map[string][]string{
		"wintre,1,1001": {`column "season"`, `"wintre" was not in the training data`, `did you mean "winter"`},
		"NA,1,1001":     {`column "season"`, "missing"},
		"winter,,1001":  {`column "x"`, "missing"},
		"winter,?,1001": {`column "x"`, `"?" is not a number`},
	} {
		_, err := e.Encode(mustRead(t, "season,x,zip\nwinter,1,1001\n"+row, nil), nil)
		wantError(t, err, append(parts, "f.csv, line 3")...)
	}
	if x, err := new(Encoder).Encode(train, nil); x != nil || err != nil {
		t.Errorf("no features gave %v, %v", x, err)
	}
}

func TestColumnsThatAreNotCategories(t *testing.T) {
	numbered := func(n, repeats int) (cells string) {
		for i := range n * repeats {
			cells += fmt.Sprintf("id%d|", i/repeats)
		}
		return cells
	}
	for cells, want := range map[string]string{
		"1|2|oops|4":                      `line 4, column "t": "oops" is not a number`,
		"1.5|?|?|?|?|2.5|3.5":             `line 3, column "t": "?" is not a number`,
		"2020-01-01|2020-01-02":           "Columns.Time",
		"1|(2)|(3)":                       `line 3, column "t": "(2)" is not a number`,
		"0.5|0.6|0.7|<0.1|<0.2|<0.3|<0.4": `line 5, column "t": "<0.1" is not a number`,
		"12%|15%":                         "not a plain number",
		"$1,200.50|$3.00":                 "not a plain number",
		numbered(20, 1):                   "differs in every row",
		numbered(limit.Categories+1, 2):   "limit of 1000 categories",
	} {
		table := mustRead(t, timeFile(strings.TrimSuffix(cells, "|")), nil)
		e, err := NewEncoder(table, []string{"t"})
		if err == nil {
			_, err = e.Encode(table, nil)
		}
		wantError(t, err, want)
	}
}
