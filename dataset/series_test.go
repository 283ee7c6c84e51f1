package dataset

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func mustSplit(t *testing.T, text string, layout Layout) *Series {
	t.Helper()
	s, err := Split(mustRead(t, text, nil), layout)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// shape shows each sequence's key, rows and steps.
func shape(s *Series) string {
	var parts []string
	for _, q := range s.Sequences {
		parts = append(parts, fmt.Sprintf("%s%v%v", q.Key, q.Rows, q.Steps))
	}
	return strings.Join(parts, " ")
}

// timeFile makes a table of times that are separated by bars.
func timeFile(times string) string {
	return "t\ty\n" + strings.ReplaceAll(times, "|", "\t1\n") + "\t1\n"
}

func throughJSON[T any](t *testing.T, value T) (back T) {
	t.Helper()
	text, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(text, &back)
	}
	if err != nil {
		t.Fatal(err)
	}
	return back
}

func TestRowsInAnyOrder(t *testing.T) {
	s := mustSplit(t, "id,t,y\n01,30,1\n1,5,2\n01,10,3\n,,\n1,15,4\n01,20,5\n01,60,6\n", Layout{Sequence: "ID", Time: " T"})
	wantText(t, shape(s), "01[2 4 0 5][0 1 2 5] 1[1 3][0 1]")
	wantText(t, []any{s.Layout.Sequence, s.Layout.Time, s.Layout.Step, s.Skipped, s.EmptyRows, len(s.Keys())}, "[id t 10 2 0 2]")
	wantText(t, s.Sequences[0].RowsByStep(), "[2 4 0 -1 -1 5]")
}

func TestEmptyRowsAreMissingSteps(t *testing.T) {
	for _, test := range []struct{ text, sequence, want string }{
		{"y\n1\n\n\n4\n\n\n", "", "2 [1 NaN NaN 4] [0 1 2 3][0 1 2 3]"},
		{"y\r\n1\r\n\"\"\r\n3\r\n\"\"\r\n", "", "1 [1 NaN 3] [0 1 2][0 1 2]"},
		{"y\n\"\"\n2\n", "", "1 [NaN 2] [0 1][0 1]"},
		{"y\r\r\n1\r\r\n2\r\r\n", "", "0 [1 2] [0 1][0 1]"},
		{"x,y\n1,1\n\n2,2\n,\n4,4\n,\n", "", "1 [1 2 NaN 4] [0 1 2 3][0 1 2 3]"},
		{",y\n0,1\n1,\n2,3\n3,\n", "", "1 [1 NaN 3] [0 1 2][0 1 2]"},
		{"x\ty\n1\t1\n\t\n3\t3\n", "", "1 [1 NaN 3] [0 1 2][0 1 2]"},
		{"s,y\n,\na,1\n,\na,3\n,\nb,4\nb,5\n", "s", "1 [1 NaN 3 4 5] a[0 1 2][0 1 2] b[3 4][0 1]"},
	} {
		s := mustSplit(t, test.text, Layout{Sequence: test.sequence})
		y, _ := s.Table.Column("y")
		values, _ := y.Floats()
		wantText(t, fmt.Sprint(s.EmptyRows, values, " ", shape(s)), test.want)
	}

	table := mustRead(t, "s,u\na,1\n,\na,3\n", nil)
	s, _ := Split(table, Layout{Sequence: "s"})
	wantText(t, s.Keys()[0].Text(1), "a")
	x, err := (&Encoder{Features: []Feature{{Name: "u"}}}).Encode(s.Table, nil)
	wantText(t, fmt.Sprint(x.RawMatrix().Data, err), "[1 NaN 3] <nil>")
	s, _ = Group(table, Layout{Sequence: "s"})
	wantText(t, fmt.Sprint(s.Table == table, s.EmptyRows, " ", shape(s)), "true 1 a[0 1][0 2]")
}

var timeAxes = []struct{ times, step, steps, next string }{
	{"1|2|4", "1", "[0 1 3]", "5|6"},
	{"7", "1", "[0]", "8|9"},
	{"-3|-2", "1", "[0 1]", "-1|0"},
	{"0|2|4|5|6|7|9|11|13", "1", "[0 2 4 5 6 7 9 11 13]", "14|15"},
	{"0.1|0.2|0.30000000000000004|0.5", "0.1", "[0 1 2 4]", "0.6|0.7"},
	{"0.50|0.75|1.00", "0.25", "[0 1 2]", "1.25|1.50"},
	{"0|0,5|1", "0.5", "[0 1 2]", "1,5|2,0"},
	{"1e-3|2e-3", "0.001", "[0 1]", "0.003|0.004"},
	{"0.000|0.033|0.067|0.100|0.133|0.167|0.200|0.300", "0.0333", "[0 1 2 3 4 5 6 9]", "0.333|0.367"},
	{"1700000000.1|1700000000.2|1700000000.3|1700000000.4", "0.1", "[0 1 2 3]", "1700000000.5|1700000000.6"},
	{"2000.00|2000.08|2000.17|2000.25|2000.33|2000.42|2000.50|2000.58|2000.67|2000.75|2001.00", "0.083", "[0 1 2 3 4 5 6 7 8 9 12]", "2001.08|2001.17"},
	{"1903-01-30|1903-02-27|1903-03-31", "1 month", "[0 1 2]", "1903-04-30|1903-05-29"},
	{"1999|2000|2001", "1", "[0 1 2]", "2002|2003"},
	{"2020-02-27|2020-02-28|2020-03-01", "1 day", "[0 1 3]", "2020-03-02|2020-03-03"},
	{"20201230|20201231|20210101", "1 day", "[0 1 2]", "20210102|20210103"},
	{"2020013122|2020013123|2020020100", "1 hour", "[0 1 2]", "2020020101|2020020102"},
	{"202001312300|202001312330|202002010000", "30 minutes", "[0 1 2]", "202002010030|202002010100"},
	{"20200131235958|20200131235959", "1 second", "[0 1]", "20200201000000|20200201000001"},
	{"20200131T220000Z|20200131T230000Z", "1 hour", "[0 1]", "20200201T000000Z|20200201T010000Z"},
	{"20200131_2330|20200131_2345", "15 minutes", "[0 1]", "20200201_0000|20200201_0015"},
	{"1701011222|1701011223", "1", "[0 1]", "1701011224|1701011225"},
	{"202011|202012|202101", "1 month", "[0 1 2]", "202102|202103"},
	{"2020-11|2020-12|2021-02", "1 month", "[0 1 3]", "2021-03|2021-04"},
	{"2020M11|2020M12", "1 month", "[0 1]", "2021M01|2021M02"},
	{"11/2020|12/2020", "1 month", "[0 1]", "01/2021|02/2021"},
	{"2020-07-01|2020-08-01|2020-09-01", "1 month", "[0 1 2]", "2020-10-01|2020-11-01"},
	{"2019-12-31|2020-01-31|2020-02-29", "1 month", "[0 1 2]", "2020-03-31|2020-04-30"},
	{"2020-12-30|2021-01-30|2021-02-28", "1 month", "[0 1 2]", "2021-03-30|2021-04-30"},
	{"2021-03-31|2021-04-30|2021-05-28|2021-06-30", "1 month", "[0 1 2 3]", "2021-07-30|2021-08-31"},
	{"2021-01-04|2021-02-01|2021-03-01|2021-03-29", "4 weeks", "[0 1 2 3]", "2021-04-26|2021-05-24"},
	{"1700-01-01|1701-01-01|2020-01-01", "1 year", "[0 1 320]", "2021-01-01|2022-01-01"},
	{"2020Q3|2020Q4", "3 months", "[0 1]", "2021Q1|2021Q2"},
	{"Q3 2020|Q4 2020", "3 months", "[0 1]", "Q1 2021|Q2 2021"},
	{"2020-W51|2020-W52", "1 week", "[0 1]", "2020-W53|2021-W01"},
	{"Nov-20|Dec-20", "1 month", "[0 1]", "Jan-21|Feb-21"},
	{"April 2020|May 2020", "1 month", "[0 1]", "June 2020|July 2020"},
	{"30/01/2020|31/01/2020", "1 day", "[0 1]", "01/02/2020|02/02/2020"},
	{"1/30/2020|1/31/2020", "1 day", "[0 1]", "2/1/2020|2/2/2020"},
	{"12/30/19|12/31/19", "1 day", "[0 1]", "01/01/20|01/02/20"},
	{"30.01.2020|31.01.2020", "1 day", "[0 1]", "01.02.2020|02.02.2020"},
	{"2020/1/30|2020/1/31", "1 day", "[0 1]", "2020/2/1|2020/2/2"},
	{"2020年1月30日|2020年1月31日", "1 day", "[0 1]", "2020年2月1日|2020年2月2日"},
	{"30-Jan-2020|31-Jan-2020", "1 day", "[0 1]", "01-Feb-2020|02-Feb-2020"},
	{"Thu, Jan 2, 2020|Fri, Jan 3, 2020", "1 day", "[0 1]", "Sat, Jan 4, 2020|Sun, Jan 5, 2020"},
	{"2020-01-31 23:30|2020-01-31 23:45", "15 minutes", "[0 1]", "2020-02-01 00:00|2020-02-01 00:15"},
	{"1/31/2020 8:00|1/31/2020 16:00", "8 hours", "[0 1]", "2/1/2020 0:00|2/1/2020 8:00"},
	{"1/31/2020 9:00:00 AM|1/31/2020 11:00:00 AM", "2 hours", "[0 1]", "1/31/2020 1:00:00 PM|1/31/2020 3:00:00 PM"},
	{"2020-01-01|2020-01-01 12:00:00|2020-01-02", "12 hours", "[0 1 2]", "2020-01-02 12:00:00|2020-01-03 00:00:00"},
	{"2020-01-01T00:00:00Z|2020-01-01T00:00:00.5Z|2020-01-01T00:00:01Z", "0.5 seconds", "[0 1 2]", "2020-01-01T00:00:01.5Z|2020-01-01T00:00:02.0Z"},
	{"2020-01-01 00:00:00 UTC|2020-01-01 00:00:01 UTC", "1 second", "[0 1]", "2020-01-01 00:00:02 UTC|2020-01-01 00:00:03 UTC"},
	{"2021-03-28 01:00:00+01:00|2021-03-28 03:00:00+02:00", "1 hour", "[0 1]", "2021-03-28 04:00:00+02:00|2021-03-28 05:00:00+02:00"},
	{"2021-03-27T00:00+0100|2021-03-28T00:00+0100|2021-03-29T00:00+0200", "1 day", "[0 1 2]", "2021-03-30T00:00+0200|2021-03-31T00:00+0200"},
	{"2020-01-31 23:00|2020-01-31 24:00|2020-02-01 01:00", "1 hour", "[0 1 2]", "2020-02-01 02:00|2020-02-01 03:00"},
	{"31.01.2020 23:30:00|31.01.2020 24:00:00", "30 minutes", "[0 1]", "01.02.2020 00:30:00|01.02.2020 01:00:00"},
	{"12:23:00|12:24:00", "1 minute", "[0 1]", "12:25:00|12:26:00"},
	{"23:58:00|23:59:00|00:00:00", "1 minute", "[0 1 2]", "00:01:00|00:02:00"},
}

func TestTimeAxes(t *testing.T) {
	for _, test := range timeAxes {
		t.Run(test.times, func(t *testing.T) {
			s := mustSplit(t, timeFile(test.times), Layout{Time: "t"})
			q := s.Sequences[0]
			wantText(t, throughJSON(t, s.Layout).Step, test.step)
			wantText(t, q.Steps, test.steps)
			clock := throughJSON(t, q.Clock)
			wantText(t, clock.Text(q.Len())+"|"+clock.Text(q.Len()+1), test.next)
		})
	}
}

func TestFaultyTimes(t *testing.T) {
	for times, parts := range map[string][]string{
		"1|2|3|2":           {"line 5", "repeated", "line 3", "Columns.Sequence"},
		"0|1|2|2.5|3|4|5":   {"line 5", `"2.5" is irregular`, "usual step is 1"},
		"0|10|20|31|40|50":  {"line 5", "irregular"},
		"1|2||4":            {"line 4", "missing"},
		"1|2|soon|4":        {"line 4", `"soon"`},
		"1|2|3|99999999999": {"line 5", "more skipped steps than the limit"},
		"-1e308|1e308":      {"line 3"},
		"2020-01-01|2020-02-01|2020-03-15|2020-04-01|2020-05-01|2020-06-01": {"line 4", "irregular", "1 month"},
		"2020-01-01|2020-02-01|2020-03-15|2020-04-01|2020-05-01":            {"line 4", "irregular", "1 month"},
		"2021-02-28|2021-02-29":            {"line 3", "not a date"},
		"01/01/2020|01/02/2020":            {"line 3", "ambiguous", "1 February 2020 or 2 January 2020", "Options.DateOrder"},
		"13/01/2020|14/01/2020|01/15/2020": {"line 4", "Options.DateOrder"},
		"Dec-68|Jan-69":                    {"century"},
	} {
		t.Run(times, func(t *testing.T) {
			_, err := Split(mustRead(t, timeFile(times), nil), Layout{Time: "t"})
			wantError(t, err, append(parts, `column "t"`)...)
		})
	}
}

func TestDateOrderSettlesIt(t *testing.T) {
	for order, want := range map[DateOrder]string{DayFirst: "1 year", MonthFirst: "1 year", YearFirst: "1 day"} {
		s, err := Split(mustRead(t, timeFile("01/02/03|01/02/04"), &Options{DateOrder: order}), Layout{Time: "t"})
		if err != nil {
			t.Fatal(err)
		}
		wantText(t, s.Layout.Step, want)
		first := map[DateOrder]string{DayFirst: "2003-02-01", MonthFirst: "2003-01-02", YearFirst: "2001-02-03"}[order]
		wantText(t, time.Unix(int64(s.Sequences[0].Clock.Value(0)), 0).UTC().Format(time.DateOnly), first)
	}
}

func TestLaterTablesCountInTheTrainingStep(t *testing.T) {
	layout := mustSplit(t, timeFile("0|0.5|1"), Layout{Time: "t"}).Layout
	q := mustSplit(t, timeFile("2|3|4"), layout).Sequences[0]
	wantText(t, fmt.Sprint(q.Steps, " ", q.Clock.Text(5)), "[0 2 4] 4.5")
	_, err := Split(mustRead(t, timeFile("2|2.25"), nil), layout)
	wantError(t, err, "irregular", "the model's step is 0.5")
	_, err = Split(mustRead(t, timeFile("2020-01-01"), nil), layout)
	wantError(t, err, "the model's are plain numbers")
	_, err = Split(mustRead(t, timeFile("1"), nil), Layout{Time: "t", Step: Step{Number: -1}})
	wantError(t, err, "positive")
	wantText(t, Clock{}.Text(4), "5")
}

func TestMistypedKey(t *testing.T) {
	_, err := Split(mustRead(t, "s,y\nnorth,1\nNorth,2\nnorth,3\n", nil), Layout{Sequence: "s"})
	wantError(t, err, "line 3", `did you mean "north"`)
}

// Times made by package time, thinned and shuffled, must give back their steps.
func TestShuffledCalendars(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for trial := range 200 {
		start := time.Date(1800+rng.IntN(300), time.Month(1+rng.IntN(12)), 1+rng.IntN(28), 0, 0, 0, 0, time.UTC)
		size := 1 + rng.IntN(14)
		at := []func(int) time.Time{
			func(k int) time.Time { return start.AddDate(0, size*k, 0) },
			func(k int) time.Time { return start.AddDate(0, 0, size*k) },
			func(k int) time.Time { return start.Add(time.Duration(size*k) * time.Minute) },
		}[trial%3]
		steps := []int{0}
		for k := 1; k < 60; k++ {
			if rng.IntN(4) > 0 {
				steps = append(steps, k)
			}
		}
		times := make([]time.Time, len(steps))
		for i, k := range rng.Perm(len(steps)) {
			times[i] = at(steps[k])
		}
		table, _ := New(Times("t", times))
		s, err := Split(table, Layout{Time: "t"})
		if err != nil {
			t.Fatal(err)
		}
		if q := s.Sequences[0]; !slices.Equal(q.Steps, steps) || q.Clock.Value(70) != float64(at(70).Unix()) {
			t.Fatalf("from %v by %v: steps %v, want %v; step 70 is %s", start, s.Layout.Step, q.Steps, steps, q.Clock.Text(70))
		}
	}
}
