package dataset

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func notesOf(t *testing.T, text string, options *Options) error {
	t.Helper()
	return errors.New(strings.Join(mustRead(t, text, options).Notes(), "\n"))
}

func TestOptionsSettleAndOverrule(t *testing.T) {
	for _, test := range []struct {
		text    string
		options Options
		want    string
	}{
		{"a,b\n.,1\n2,***\n3,?\n", Options{Missing: ".,***, ?"}, "a[NaN 2 3] b[1 NaN NaN]"},
		{"a,b\n-9999,1\n-9999.00,2\n", Options{Missing: "-9999"}, "a[NaN NaN] b[1 2]"},
		{"a;b\n-200,0;0\n1,5;-200\n", Options{Missing: "-200,0"}, "a[NaN 1.5] b[0 NaN]"},
		{"a;b\n-200;0\n1,5;2\n", Options{Missing: "-200,0"}, "a[NaN 1.5] b[NaN 2]"},
		{"site,y\n99,99\n", Options{Missing: "99"}, "site[99] y[NaN]"},
		{matrixNPY, Options{Missing: "3", Skip: "3-"}, "x1[1 NaN] x2[2 4]"},
		{"x,x\na,b\n9,9\n1,2\n3,4\ncaf\xe9\n\"", Options{Skip: "6-, 3,1"}, "a[1 3] b[2 4]"},
		{"y\n1\n2\n\n3\n", Options{Skip: "3"}, "y[1 3]"},
		{"site,y\nA,1\nTotal,2\n", Options{Keep: "3"}, "site[A Total] y[1 2]"},
		{"site,y\nA,1\n\nNew York,\n", Options{Keep: "1-"}, "site[A New York] y[1 NaN]"},
		{"site,y\nA,m\nB,1\n", Options{Keep: "2", Missing: "m"}, "site[A B] y[NaN 1]"},
		{"H\xf6he;\x80\n1;2\n", Options{Encoding: "windows-1252"}, "höhe[1] €[2]"},
		{"\x8bC\x89\xb7\n1\n", Options{Encoding: "Shift_JIS"}, "気温[1]"},
		{"a\x00\n\x001\x00", Options{Encoding: "utf-16le"}, "a[1]"},
		{"0,1,2\n5,6,7\n1,1,3\n", Options{Header: NoHeader}, "x1[0 5 1] x2[1 6 1] x3[2 7 3]"},
		{"# a b\n1 2\n", Options{Header: NoHeader}, "x1[1] x2[2]"},
		{zipFile("a/one.csv", "a\n1\n", "a/two.csv", "b\n2\n"), Options{Sheet: "two.csv"}, "b[2]"},
	} {
		got, err := content(test.text, &test.options)
		wantText(t, fmt.Sprint(got, err), test.want+"<nil>")
	}
	s, err := Split(mustRead(t, "t,y\n0,0\n1,5\n", &Options{Missing: "0"}), Layout{Time: "t"})
	wantText(t, fmt.Sprint(shape(s), err), "[0 1][0 1]<nil>")
}

func TestMessagesNameTheOption(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n1,2\n3,.\n5,6\n":                       `Options.Missing = "."`,
		"a,b\n1,M\n3,M\n5,6\n":                       `Options.Missing = "M"`,
		"a,b\n1,2\n3\n5,6\n":                         `Options.Skip = "3"`,
		"a,b\n1,2\nsee page 2\n5,6\n":                `Options.Skip = "3"`,
		"a,b\n2020-01-01,2\n2020-01-02":              `Options.Skip = "3"`,
		"a,b\n1\n2,3\n4,5\n":                         `line 2`,
		"H\xf6he\n1\n":                               "Options.Encoding",
		"0,1,2\n5,6,7\n1,1,3\n":                      "Options.Header",
		"site,2019,2020,2021\nA,2000,1990,2100\n":    "Options.Header",
		"N1,1,2,3,4,5,6,7,8\nN2,1,2,3,4,5,6,7,8,9\n": "one series per row",
		"V1,V2,V3,V4,V5,V6,V7,V8,V9\nH1,1,2,3,4,5,6,7,8\nH2,1,2,3,4,5,6,7,\n": "one series per row",
		zipFile("one.csv", clean, "two.csv", clean):                           "Options.Sheet",
		zipFile("xl/workbook.xml", ""):                                        "dataset/xlsx",
		"PAR1\x15\x04":                                                        "dataset/parquet",
	} {
		_, err := content(text, nil)
		wantError(t, err, want)
	}
	for want, options := range map[string]Options{
		"Options.Skip": {Skip: "0"}, `"3-2" is not`: {Skip: "3-2"}, "Options.Keep": {Keep: "a"}, "Options.Encoding": {Encoding: "ansi"},
		"Options.Missing": {Missing: `"`}, "empty but for": {Skip: "1-"},
	} {
		_, err := content(clean, &options)
		wantError(t, err, want)
	}
	wantError(t, mustRead(t, clean, nil).WriteFile(filepath.Join(t.TempDir(), "out.parquet")), "dataset/parquet")
}

func TestHeadersOfNumbers(t *testing.T) {
	const rows = "A,31,52,40\nB,35,58,47\nC,38,50,41\nD,30,55,44\n"
	unlabelled := strings.NewReplacer("A,", "", "B,", "", "C,", "", "D,", "").Replace(rows)
	for text, want := range map[string]string{
		"site,2019,2020,2021\n" + rows:               "[site 2019 2020 2021]",
		"Source: us\n\nsite,2000,2010,2015\n" + rows: "[site 2000 2010 2015]",
		",2019,2020,2021\n" + rows:                   "[index 2019 2020 2021]",
		"site,450.5,451,451.5\n" + rows:              "[site 450.5 451 451.5]",
		"site,1/22/20,1/23/20,1/24/20\n" + rows:      "[site 1/22/20 1/23/20 1/24/20]",
		"0,1,2\n" + unlabelled:                       "[0 1 2]",
		"E,32,42,52\n" + rows:                        "[x1 x2 x3 x4]",
		"E,900,100,500\n" + rows:                     "[x1 x2 x3 x4]",
	} {
		wantText(t, mustRead(t, text, nil).Names(), want)
	}
	wantError(t, notesOf(t, "0,1\n1,2\n", nil), "Options.Header = WithHeader")
}

func TestDoubtfulFirstRowGetsANote(t *testing.T) {
	rows := strings.Repeat("north,1.5\nsouth,2.5\n", 4)
	wantError(t, notesOf(t, "site,y\nseries id,4410921\n"+rows, nil), `Options.Skip = "2"`)
	wantText(t, notesOf(t, "site,y\neast,2\n"+rows, nil), "")
}

func TestMarksGetANote(t *testing.T) {
	column := func(more string) string {
		return "y\n" + strings.ReplaceAll("3 17 8 12 25 4 9 31 22 14 6 19 27 11 5 "+more, " ", "\n")
	}
	for more, want := range map[string]string{
		"-9999 -9999": `"-9999"`, "999.9": `"999.9"`, "1.15000000e+01 9.999000000E+03": `"9999"`, "-200 -200.0": `"-200"`, "1400 900 -200 -200": `"-200"`, "-9999 -9999 9999 9999": `"9999"`, "-8888 -8888 -9999": `"-8888"`,
	} {
		wantError(t, notesOf(t, column(more), nil), "Options.Missing = "+want)
	}
	for _, more := range []string{"", "500", "40 40", "0 0 0", "-1 -1 -2"} {
		wantText(t, notesOf(t, column(more), nil), "")
	}
	wantText(t, notesOf(t, "y\n0\n1\n1\n0\n100\n100\n", nil), "")
	wantError(t, notesOf(t, "y\n0\n1\n-9999\n0\n1\n", nil), `Options.Missing = "-9999"`)
	wantText(t, notesOf(t, column("-9999 -9999"), &Options{Missing: "-9999"}), "")
	wantError(t, notesOf(t, column("? -9999 -9999"), &Options{Missing: "?"}), `"?,-9999"`)
}

func TestAPointAmongWholeNumbersInATabbedFileGetsANote(t *testing.T) {
	wantError(t, notesOf(t, "t\ty\n1\t998\n2\t1.000\n3\t1.002\n", nil), "Options.Decimal")
	wantText(t, notesOf(t, "t\ty\n1\t0.998\n2\t1.000\n", nil), "")
}

func TestColumnsByNumber(t *testing.T) {
	table := mustRead(t, "n,east,change,,west,change,1\n1,2,3,,4,5,6\n", nil).Take([]int{0})
	names, err := table.Select("2", "3", "5", "6", "1")
	wantText(t, fmt.Sprint(names, err, table.Has("2")), "[east change_3 west change_6 1] <nil> false")
	names, err = table.Rest("Change", "1")
	wantText(t, fmt.Sprint(names, err), "[n east west] <nil>")
	_, err = table.Column("change")
	wantError(t, err, "stands twice, in columns 3 and 6")
	_, err = (&Encoder{Features: []Feature{{Name: "2"}}}).Encode(table, nil)
	wantError(t, err, `no column "2"`)
}

func TestCellsAreKeptWhole(t *testing.T) {
	wantText(t, cellsOf(mustRead(t, "note,y\n\"a \r\n\r\n# b\",1\n#2,2\n", nil)), "[[note y] [a \n\n# b 1] [#2 2]]")
	for _, file := range []string{
		npyFile[int64]("'<i8'", "True", "(2, 2)", 1<<53, 1<<53+1, -1, 2),
		npyFile[int64]("'>i8'", "False", "(2, 2)", 1<<53, -1, 1<<53+1, 2),
	} {
		table := mustRead(t, file, nil)
		ints, err := table.Columns()[0].Ints()
		wantText(t, fmt.Sprint(cellsOf(table)[1:], ints, err), "[[9007199254740992 -1] [9007199254740993 2]] [9007199254740992 9007199254740993] <nil>")
	}
	wantText(t, cellsOf(mustRead(t, npyFile[uint64]("'<u8'", "False", "(1,)", 1<<64-1), nil)), "[[x1] [18446744073709551615]]")
}

func TestArchiveOfOneTable(t *testing.T) {
	file := zipFile("d/", "", "__MACOSX/d/._t.txt", "x", "d/README.txt", "1 2", "d/Metadata_t.csv", "a\n1\n", "d/t.txt", clean)
	got, err := content(file, nil)
	wantText(t, fmt.Sprint(got, err), cleanContent+"<nil>")
	wantError(t, notesOf(t, file, nil), "f.csv (t.txt)", "2 other files")
	_, err = content(zipFile("a.zip", file), nil)
	wantError(t, err, "compressed twice")
}

func TestConcat(t *testing.T) {
	later, _ := Read(strings.NewReader("y;t\n7;1,5\nx;2,5\n"), "g.csv", nil)
	table, err := Concat(mustRead(t, "t,y\n0.5,1\n1,2\n", nil), later)
	if err != nil {
		t.Fatal(err)
	}
	s, err := Split(table, Layout{Time: "t"})
	wantText(t, fmt.Sprint(shape(s), err), "[0 1 2 3][0 1 2 4]<nil>")
	_, err = table.Matrix([]string{"y"}, nil)
	wantError(t, err, `g.csv, line 3, column "y"`)
	_, err = Concat(later, mustRead(t, clean, nil))
	wantError(t, err, `f.csv has no column "t"`)
}

func TestEncodeLenient(t *testing.T) {
	e := &Encoder{Features: []Feature{{Name: "x"}, {"kind", []string{"north", "south"}}}}
	x, notes, err := e.EncodeLenient(mustRead(t, "x,kind\n1,south\n,nroth\n3,\n4,east\n", nil), nil)
	wantText(t, fmt.Sprint(x.RawMatrix().Data, len(notes), err), "[1 0 1 NaN 0 0 3 NaN NaN 4 0 0] 1 <nil>")
	wantError(t, errors.New(notes[0]), "line 3", "2 rows", `did you mean "north"`)
}

// Identifiers may turn from numbers to names anywhere, inside the sample or after it.
func TestNamesAmongNumberedRowsAreRows(t *testing.T) {
	for _, numbered := range []int{6, 40, 1500} {
		var rows string
		for i := range numbered {
			rows += fmt.Sprintf("%02d,%d.5\n", i/2, i)
		}
		for text, named := range map[string]int{
			rows + "X,1\n": 1, rows + "hall,1\nhall,2\nhall,3\n": 3, rows + "\nhall,1\nhall,2\n": 2, "hall,1\nhall,2\n" + rows: 2, rows + "Mean,2\nSD,1\n": 0,
		} {
			wantText(t, mustRead(t, "room,y\n"+text, nil).Len(), fmt.Sprint(numbered+named))
		}
	}
}
