package dataset

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// FuzzRead puts whatever can be read to every use. Errors must name the file, and output must be safe CSV.
func FuzzRead(f *testing.F) {
	for _, text := range sameAsClean {
		f.Add(text, uint8(0))
	}
	for i, test := range otherFiles {
		f.Add(test.text, uint8(i))
	}
	for text := range faultyFiles {
		f.Add(text, uint8(0))
	}
	for _, file := range faultyArrays {
		f.Add(file, uint8(0))
	}
	f.Add(matrixNPY, uint8(0))
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		named := func(err error) bool {
			if err != nil && !strings.Contains(err.Error(), "f.csv") {
				t.Errorf("%q does not name the file", err)
			}
			return err != nil
		}
		table, err := Read(strings.NewReader(text), "f.csv", &Options{Header: Header(choice % 3), Separator: []rune{0, 0, ',', ' ', '\t'}[choice%5]})
		if named(err) {
			return
		}
		for _, c := range table.Columns()[:min(4, len(table.Columns()))] {
			if values, err := c.Floats(); !named(err) && slices.ContainsFunc(values, func(v float64) bool { return math.IsInf(v, 0) }) {
				t.Errorf("an infinity passed in %q", c.Name())
			}
			if e, err := NewEncoder(table, []string{c.Name()}); !named(err) {
				_, err = e.Encode(table, nil)
				named(err)
			}
			for _, layout := range []Layout{{}, {Sequence: c.Name()}, {Time: c.Name()}} {
				if s, err := Split(table, layout); !named(err) {
					checkSeries(t, s)
				}
			}
		}
		records, err := csv.NewReader(strings.NewReader(csvOf(t, table.Columns()...))).ReadAll()
		if err != nil || len(records) != table.Len()+1 {
			t.Fatalf("%d records for %d rows: %v", len(records), table.Len(), err)
		}
		for _, text := range slices.Concat(records...) {
			if strings.IndexAny(text, "=+-@") == 0 && !cell.IsNumber(text) {
				t.Errorf("%q is a formula", text)
			}
		}
	})
}

func FuzzTimes(f *testing.F) {
	for _, test := range timeAxes {
		f.Add(test.times, "", "", false)
	}
	for _, test := range settledTimes {
		f.Add(test.times, test.format, test.snap, test.zone != "")
	}
	f.Add("2020;1;24|2020;2;1", "", "", false)
	f.Add("1/31/2020;2330|2/1/2020;0", "", "1h", true)
	f.Add("2020;366|2021;1", "%Y %j", "1d", false)
	f.Fuzz(func(t *testing.T, times, format, snap string, zoned bool) {
		parts := make([][]string, 1+strings.Count(strings.Split(times, "|")[0], ";"))
		for row := range strings.SplitSeq(times, "|") {
			for j := range parts {
				var part string
				part, row, _ = strings.Cut(row, ";")
				parts[j] = append(parts[j], part)
			}
		}
		var columns []*Column
		for j, cells := range parts {
			columns = append(columns, Texts(cell.DefaultName(j), cells))
		}
		table, _ := New(columns...)
		step, _ := ParseStep(snap)
		layout := Layout{Time: strings.Join(table.Names(), ","), TimeFormat: format, TimeZone: map[bool]string{true: berlin}[zoned], Step: step, Snap: !step.IsZero()}
		if s, err := Split(table, layout); err == nil && utf8.ValidString(format) {
			checkSeries(t, s)
			again, err := Split(table, throughJSON(t, s.Layout))
			if err != nil || shape(again) != shape(s) {
				t.Errorf("its own step does not fit the table: %v", err)
			}
		}
	})
}

// checkSeries checks that each row is in one sequence, unless a note says otherwise, at a later step than the row before.
func checkSeries(t *testing.T, s *Series) {
	var rows []int
	for _, q := range s.Sequences {
		rows = append(rows, q.Rows...)
		if q.Steps[0] != 0 || !slices.IsSorted(q.Steps) || len(slices.Compact(slices.Clone(q.Steps))) != len(q.Rows) {
			t.Errorf("steps %v", q.Steps)
		}
		if throughJSON(t, q.Clock).Text(q.Len()) == "" {
			t.Error("the next step has no time")
		}
	}
	if slices.Sort(rows); len(slices.Compact(rows)) != s.Table.Len() && s.Notes == nil {
		t.Errorf("%d of %d rows are in sequences", len(rows), s.Table.Len())
	}
}

func BenchmarkRead(b *testing.B) {
	for _, rows := range []int{100_000, 1_000_000} {
		var file strings.Builder
		file.WriteString("site,t,x,y\n")
		for i := range rows {
			fmt.Fprintf(&file, "%05d,%d,%.4f,%.6f\n", i/1000, i%1000, math.Sin(float64(i)), math.Cos(float64(i)))
		}
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			b.SetBytes(int64(file.Len()))
			b.ReportAllocs()
			for b.Loop() {
				s, err := Split(mustRead(b, file.String(), nil), Layout{Sequence: "site", Time: "t"})
				if err == nil {
					_, err = s.Table.Matrix([]string{"x", "y"}, nil)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkWriteCSV(b *testing.B) {
	values := make([]float64, 100_000)
	for i := range values {
		values[i] = math.Sin(float64(i))
	}
	table, _ := Results(nil, Estimate{"y", values, values, values, values})
	for b.Loop() {
		if err := table.WriteCSV(io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}
