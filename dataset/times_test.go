package dataset

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func step(t *testing.T, text string) Step {
	t.Helper()
	s, err := ParseStep(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

const berlin = "Europe/Berlin"

// Each has the steps of its rows, and the next two times.
var settledTimes = []struct{ times, format, zone, snap, steps, next string }{
	{times: "2019.11|2019.12|2020.01", format: "%Y.%m", steps: "[0 1 2]", next: "2020.02|2020.03"},
	{times: "2019.08|2019.09|2019.1|2019.11", format: "%Y.%m", steps: "[0 1 2 3]", next: "2019.12|2020.01"},
	{times: "2019.11|2019.12|2020.1|2020.2", format: "%Y.%m", steps: "[0 1 2 3]", next: "2020.3|2020.4"},
	{times: "2019.3|2019.4|2020.1", format: "%Y.%q", steps: "[0 1 2]", next: "2020.2|2020.3"},
	{times: "202052|202053|202101", format: "%G%V", steps: "[0 1 2]", next: "202102|202103"},
	{times: "202150|202151", format: "%Y%V", steps: "[0 1]", next: "202152|202201"},
	{times: "202151|202152|202201", format: "%Y%W", steps: "[0 1 2]", next: "202202|202203"},
	{times: "202151|202152|202201", format: "%Y%U", steps: "[0 1 2]", next: "202202|202203"},
	{times: "2020365|2020366|2021001", format: "%Y%j", steps: "[0 1 2]", next: "2021002|2021003"},
	{times: "0830|0845|0900", format: "%H%M", steps: "[0 1 2]", next: "0915|0930"},
	{times: "2330|2400|30|100", format: "%H%M", steps: "[0 1 2 3]", next: "130|200"},
	{times: "2330|0000|0030", format: "%H%M", steps: "[0 1 2]", next: "0100|0130"},
	{times: "2024-01-24 23|2024-01-24 24|2024-01-25 01", format: "%Y-%m-%d %H", steps: "[0 1 2]", next: "2024-01-25 02|2024-01-25 03"},
	{times: "27-Feb|28-Feb|01-Mar", format: "%d-%b", steps: "[0 1 2]", next: "02-Mar|03-Mar"},
	{times: "28-Feb|29-Feb|1-Mar", format: "%d-%b", steps: "[0 1 2]", next: "2-Mar|3-Mar"},
	{times: "30-Dec|31-Dec|01-Jan", format: "%d-%b", steps: "[0 1 2]", next: "02-Jan|03-Jan"},
	{times: "01-Jan|02-Jan", format: "%y-%b", steps: "[0 1]", next: "03-Jan|04-Jan"},
	{times: "1700000000|1700000060", format: "%s", zone: berlin, steps: "[0 1]", next: "1700000120|1700000180"},
	{times: "9007199254740993|9007199254740994|9007199254740996", steps: "[0 1 3]", next: "9007199254740997|9007199254740998"},

	{times: "2021-05-03|2021-06-01|2021-07-01|2021-08-02|2021-09-01", steps: "[0 1 2 3 4]", next: "2021-10-01|2021-11-01"},
	{times: "2021-10-29|2021-11-30|2021-12-31|2022-01-31|2022-02-28", steps: "[0 1 2 3 4]", next: "2022-03-31|2022-04-29"},

	{times: "2022-10-29T18:00+02:00|2022-10-30T00:00+02:00|2022-10-30T06:00+01:00|2022-10-30T12:00+01:00", steps: "[0 1 2 3]", next: "2022-10-30T18:00+01:00|2022-10-31T00:00+01:00"},
	{times: "2022-10-30T02:00+02:00|2022-10-30T02:00+01:00|2022-10-30T03:00+01:00", steps: "[0 1 2]", next: "2022-10-30T04:00+01:00|2022-10-30T05:00+01:00"},
	{times: "2022-03-26T12:00+01:00|2022-03-26T18:00+01:00", zone: berlin, steps: "[0 1]", next: "2022-03-27T00:00+01:00|2022-03-27T06:00+02:00"},
	{times: "2022-03-27 00:00|2022-03-27 01:00", zone: berlin, steps: "[0 1]", next: "2022-03-27 03:00|2022-03-27 04:00"},
	{times: "2022-03-27 01:00|2022-03-27 03:00|2022-03-27 04:00", zone: berlin, steps: "[0 1 2]", next: "2022-03-27 05:00|2022-03-27 06:00"},
	{times: "2022-10-30 01:30|2022-10-30 02:00|2022-10-30 02:30|2022-10-30 02:00", zone: berlin, steps: "[0 1 2 3]", next: "2022-10-30 02:30|2022-10-30 03:00"},
	{times: "2022-10-30 02:00|2022-10-30 02:00|2022-10-30 02:30|2022-10-30 02:30", zone: berlin, steps: "[0 1 2 3]", next: "2022-10-30 03:00|2022-10-30 03:30"},
	{times: "2022-10-29 22:00|2022-10-30 01:00|2022-10-30 03:00|2022-10-30 06:00", zone: berlin, steps: "[0 1 2 3]", next: "2022-10-30 09:00|2022-10-30 12:00"},
	{times: "2022-10-28|2022-10-29", zone: berlin, steps: "[0 1]", next: "2022-10-30|2022-10-31"},
	{times: "2022-11-06 00:00 EDT|2022-11-06 01:00 EDT", format: "%F %R %Z", zone: "America/New_York", steps: "[0 1]", next: "2022-11-06 01:00 EST|2022-11-06 02:00 EST"},

	{times: "10:00:01|10:00:09|10:00:22|10:00:30|10:00:48", snap: "10s", steps: "[0 1 2 3 5]", next: "10:01:00|10:01:10"},
	{times: "10:00:04|10:00:16|10:00:25|10:00:34|10:00:46", snap: "10s", steps: "[0 1 2 3 4]", next: "10:00:55|10:01:05"},
	{times: "2022-01-01 00:53|2022-01-01 01:53|2022-01-01 02:10|2022-01-01 02:53", snap: "1h", steps: "[0 1 2]", next: "2022-01-01 03:53|2022-01-01 04:53"},
	{times: "2022-04-01|2022-04-08|2022-04-14", snap: "1w", steps: "[0 1 2]", next: "2022-04-22|2022-04-29"},
	{times: "2022-01-03|2022-02-07|2022-03-07|2022-04-04|2022-05-02", snap: "1mo", steps: "[0 1 2 3 4]", next: "2022-06-06|2022-07-04"},
	{times: "2022-01-01|2022-01-31|2022-03-01|2022-04-02|2022-05-01|2022-06-01|2022-06-30", snap: "1mo", steps: "[0 1 2 3 4 5 6]", next: "2022-08-01|2022-09-01"},
	{times: "2022-03-31|2022-07-01|2022-09-30|2022-12-31", snap: "1q", steps: "[0 1 2 3]", next: "2023-03-31|2023-06-30"},
	{times: "2022-04-14|2022-04-19|2022-04-20|2022-04-21", snap: "workday", steps: "[0 3 4 5]", next: "2022-04-22|2022-04-25"},
	{times: "1969-12-25|1969-12-26|1969-12-27|1969-12-29", snap: "workday", steps: "[0 1 2]", next: "1969-12-30|1969-12-31"},
	{times: "1700000041|1700000099|1700000162", snap: "1min", steps: "[0 1 2]", next: "1700000220|1700000280"},
	{times: "0.1|1.0|1.9|3.1", snap: "1", steps: "[0 1 2 3]", next: "4.0|5.0"},
}

func TestSettledTimes(t *testing.T) {
	for _, test := range settledTimes {
		t.Run(test.times, func(t *testing.T) {
			layout := Layout{Time: "t", TimeFormat: test.format, TimeZone: test.zone, Snap: test.snap != ""}
			if layout.Snap {
				layout.Step = step(t, test.snap)
			}
			for range 2 { // the second time as a model does
				s := mustSplit(t, timeFile(test.times), layout)
				q := s.Sequences[0]
				wantText(t, q.Steps, test.steps)
				clock := throughJSON(t, q.Clock)
				wantText(t, clock.Text(q.Len())+"|"+clock.Text(q.Len()+1), test.next)
				layout = throughJSON(t, s.Layout)
			}
		})
	}
}

// The setting that a message suggests must settle the file, with no gap.
func TestMessagesNameWhatSettlesTheTimes(t *testing.T) {
	suggested := regexp.MustCompile(`Columns\.(\w+) = "([^"]*)"`)
	for times, want := range map[string]string{
		"2019.10|2019.11|2019.12|2020.01|2020.02": "%Y.%m",
		"2019.09|2019.1|2019.11|2019.12|2020.01":  "%Y.%m",
		"2019.2|2019.3|2019.4|2020.1|2020.2":      "%Y.%q",
		"202150|202151|202152|202201|202202":      "%G%V",
		"2021363|2021364|2021365|2022001":         "%Y%j",
		"0830|0840|0850|0900|0910":                "%H%M",
		"830|845|900|915|930":                     "%H%M",
		"85958|85959|90000|90001":                 "%H%M%S",
		"8.30|8.45|9.00|9.15":                     "%H.%M",
		"210130|210131|210201|210202":             "%y%m%d",
		"30-Jan|31-Jan|01-Feb|02-Feb":             "%d-%b",
		"Jan 8|Jan 9|Jan 10":                      "%b %d",
		"2022-10-30 00:00|2022-10-30 01:00|2022-10-30 02:00|2022-10-30 02:00|2022-10-30 03:00": berlin,
		"2022-03-26 19:00|2022-03-26 22:00|2022-03-27 01:00|2022-03-27 05:00|2022-03-27 08:00": berlin,
		"10:00:01|10:00:09|10:00:19|10:00:30|10:00:40":                                         "10s",
		"2022-03-25|2022-04-01|2022-04-08|2022-04-14|2022-04-22":                               "1w",
		"2022-01-03|2022-02-07|2022-03-07|2022-04-04|2022-05-02|2022-06-06|2022-07-04":         "1mo",
		"2022-01-01|2022-01-02|2022-01-02|2022-01-03":                                          "1d",
	} {
		t.Run(times, func(t *testing.T) {
			_, err := Split(mustRead(t, timeFile(times), nil), Layout{Time: "t"})
			m := suggested.FindStringSubmatch(fmt.Sprint(err))
			if m == nil || m[2] != want {
				t.Fatalf("want the advice %s: %v", want, err)
			}
			layout := Layout{Time: "t"}
			switch m[1] {
			case "TimeFormat":
				layout.TimeFormat = want
			case "TimeZone":
				layout.TimeZone = want
			default:
				layout.Step, layout.Snap = step(t, want), true
			}
			wantText(t, mustSplit(t, timeFile(times), layout).Skipped, "0")
		})
	}
}

func TestNumbersThatAreNoDisguise(t *testing.T) {
	for times, skipped := range map[string]string{
		"1|2|3|10|11|12": "6", "10|20|30|50|60|100|110": "4", "1990|1991|1992|2000|2001": "7", "2000.1|2000.2|2000.5|2000.6": "2",
		"100|101|102|105": "2", "0.1|0.2|0.3|0.7|1.0": "5", "200|300|400|700": "2", "1950|1955|1960|2000": "7",
	} {
		s := mustSplit(t, timeFile(times), Layout{Time: "t"})
		wantText(t, fmt.Sprint(s.Skipped, s.Notes), skipped+" []")
	}
}

func TestTimesThatGetANote(t *testing.T) {
	for times, want := range map[string]string{
		"2019.10|2019.11|2019.12": `Columns.TimeFormat = "%Y.%m"`,
		"2022-03-27 00:00|2022-03-27 01:00|2022-03-27 03:00|2022-03-27 04:00": "Columns.TimeZone",
	} {
		wantError(t, errors.New(fmt.Sprint(mustSplit(t, timeFile(times), Layout{Time: "t"}).Notes)), want)
	}
}

func TestFaultySettings(t *testing.T) {
	for want, test := range map[string]struct {
		times  string
		layout Layout
	}{
		`"2021-02-30" is not a time of the form`: {"2021-02-27|2021-02-30", Layout{TimeFormat: "%F"}},
		`"2021366" is not a time`:                {"2021365|2021366", Layout{TimeFormat: "%Y%j"}},
		`"202153" is not a time`:                 {"202152|202153", Layout{TimeFormat: "%G%V"}},
		`"2021.5" is not a time`:                 {"2021.4|2021.5", Layout{TimeFormat: "%Y.%q"}},
		`"%K", which is not a directive`:         {"1|2", Layout{TimeFormat: "%K"}},
		"takes the directives of strftime":       {"1|2", Layout{TimeFormat: "yyyy-mm"}},
		`"Berlin" is unknown`:                    {"2021-01-01", Layout{TimeZone: "Berlin"}},
		"have no Columns.TimeZone":               {"1|2", Layout{TimeZone: berlin}},
		"needs a unit":                           {"2021-01-01", Layout{Step: Step{Number: 1}, Snap: true}},
		"as a plain number too":                  {"1|2|3", Layout{Step: Step{Seconds: 86400}, Snap: true}},
		"one field set":                          {"1|2", Layout{Snap: true}},
		"more skipped steps than the limit":      {"2021-01-01|2022-01-01", Layout{Step: Step{Seconds: 1}, Snap: true}},
	} {
		test.layout.Time = "t"
		_, err := Split(mustRead(t, timeFile(test.times), nil), test.layout)
		wantError(t, err, want)
	}
	_, err := Split(mustRead(t, clean, nil), Layout{TimeZone: berlin})
	wantError(t, err, "name their column")
	for _, text := range []string{"", "0", "-1", "1M", "1.5mo", "NaN", "inf", "soon"} {
		_, err := ParseStep(text)
		wantError(t, err, "is not a step")
	}
	for text, want := range map[string]string{"1h30m": "90 minutes", "2 weeks": "2 weeks", "500ms": "0.5 seconds", "5workdays": "5 working days", "1Y": "1 year"} {
		wantText(t, step(t, text), want)
		wantText(t, step(t, want), want)
	}
}

func TestRepeatsAreAveraged(t *testing.T) {
	table := mustRead(t, "t,y,kind\n1,10,a\n2,20,\n3,,a\n2.1,40,b\n3,7,a\n1.9,NA,b\n9,9,a\n", nil).Take([]int{0, 1, 2, 3, 4, 5})
	s, err := Split(table, Layout{Time: "t", Step: Step{Number: 1}, Snap: true})
	if err != nil {
		t.Fatal(err)
	}
	rows := s.Sequences[0].RowsByStep()
	y, _ := s.Table.Matrix([]string{"y"}, rows)
	x, err := (&Encoder{Features: []Feature{{"kind", []string{"a", "b"}}}}).Encode(s.Table, rows)
	wantText(t, fmt.Sprint(y.RawMatrix().Data, x.RawMatrix().Data, err), "[10 30 7] [1 0 0 1 1 0] <nil>")
	wantText(t, s.Notes, "[f.csv: moved 2 rows to the nearest step of 1, and averaged 3 repeats into the row before]")
	results := make([]float64, s.Table.Len())
	for step, row := range rows {
		results[row] = float64(step + 1)
	}
	s.FillMerged(results)
	wantText(t, fmt.Sprint(results, s.Time(3)), "[1 2 3 2 3 2]2.1")

	s = mustSplit(t, "t,y\n1,1\n2,2\n2,oops\n", s.Layout)
	_, err = s.Table.Matrix([]string{"y"}, s.Sequences[0].Rows)
	wantError(t, err, "line 4", "oops")
}

func TestEventsAreLeftOut(t *testing.T) {
	const file = "t,n,y\n09:41,1,\n10:00,2,1.5\n10:00,3,\n11:00,4,2.5\n11:20,5,\n12:00,6,\n13:00,7,3\n14:00,8,4\n15:00,9,\n15:58,10,\n"
	for _, layout := range []Layout{{Time: "t"}, {Time: "t", Step: Step{Seconds: 3600}, Snap: true}} {
		s := mustSplit(t, file, layout)
		wantText(t, shape(s), "[1 3 5 6 7 8][0 1 2 3 4 5]")
		wantText(t, s.Sequences[0].Clock.Text(6), "16:00")
		wantError(t, errors.New(fmt.Sprint(s.Notes)), "no measurement", "line 2")
	}
	_, err := Split(mustRead(t, strings.Replace(file, "11:20,5,", "11:20,5,0", 1), nil), Layout{Time: "t"})
	wantError(t, err, "irregular")
}

// Local times, as package time makes them, must give back their steps in any zone and season.
func TestLocalTimesAcrossChangesOfTheClocks(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for trial := range 60 {
		name := []string{berlin, "America/New_York", "Australia/Lord_Howe", "America/Santiago"}[trial%4]
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Skip(err)
		}
		_, change := time.Date(2015+rng.IntN(8), time.Month(1+rng.IntN(12)), 1, 0, 0, 0, 0, zone).ZoneBounds()
		size := []time.Duration{10, 15, 30, 60}[rng.IntN(4)] * time.Minute
		start := change.Add(-time.Duration(20+rng.IntN(20)) * size)
		at := func(k int) string { return start.Add(time.Duration(k) * size).In(zone).Format(time.DateTime) }
		const rows = 60
		var times []string
		for k := range rows {
			times = append(times, at(k))
		}
		if trial%3 == 0 {
			slices.Reverse(times)
		}
		s := mustSplit(t, timeFile(strings.Join(times, "|")), Layout{Time: "t", TimeZone: name})
		if q := s.Sequences[0]; q.Len() != rows || s.Skipped > 0 || q.Clock.Text(20000) != at(20000) {
			t.Fatalf("%s from %s by %v: %d steps, %d skipped; %s, want %s", name, at(0), size, q.Len(), s.Skipped, q.Clock.Text(20000), at(20000))
		}
		if notes := strings.Join(s.Notes, " "); !strings.Contains(notes, "the clocks change at") {
			t.Fatalf("%s from %s: the notes are %q", name, at(0), notes)
		}
	}
}

func TestJitterIsUndone(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	for range 100 {
		size := []int{10, 60, 300, 3600, 86400}[rng.IntN(5)]
		start, times, steps := 1_600_000_000+rng.IntN(1_000_000), []time.Time{}, []int{}
		for k := range 80 {
			if k == 0 || rng.IntN(8) > 0 {
				times, steps = append(times, time.Unix(int64(start+k*size+rng.IntN(size/2)), 0).UTC()), append(steps, k)
			}
		}
		table, _ := New(Times("t", times))
		s, err := Split(table, Layout{Time: "t", Step: Step{Seconds: float64(size)}, Snap: true})
		if err != nil || !slices.Equal(s.Sequences[0].Steps, steps) {
			t.Fatalf("from %v by %d s: %v, %v", times[0], size, s, err)
		}
	}
}

func TestKeysOfSeveralColumns(t *testing.T) {
	s := mustSplit(t, "site,\"Day, local\",Hour,y\nA,2020-01-31,23,1\nA,2020-01-31,24,2\n", Layout{Sequence: "1", Time: "2,hour"})
	rest, err := s.Table.Rest(s.Layout.Time, s.Layout.Sequence)
	wantText(t, fmt.Sprint(rest, len(s.Keys()), err), "[y] 3 <nil>")
	wantText(t, csvOf(t, s.Layout.Keys([]string{"A", "A"}, []string{s.Time(1), s.Sequences[0].Clock.Text(2)})...), "site,\"Day, local\",Hour\nA,2020-01-31,24\nA,2020-02-01,01\n")

	s = mustSplit(t, "\"a,b\",a,b\n1,2020,1\n2,2020,3\n", Layout{Time: "a,b"})
	wantText(t, fmt.Sprint(s.Layout.Step, len(s.Keys())), "1 1")
	_, err = Split(mustRead(t, "a,b\n2020,3\n2020,4\n2021,1\n", nil), Layout{Time: "a,b"})
	wantError(t, err, "unclear", "Columns.TimeFormat")
}

func TestLaterTablesKeepTheOrderOfDates(t *testing.T) {
	for training, want := range map[string]string{"13/01/2020|14/01/2020": "1 February", "01/13/2020|01/14/2020": "2 January"} {
		layout := throughJSON(t, mustSplit(t, timeFile(training), Layout{Time: "t"}).Layout)
		for times, want := range map[string]string{"01/02/2020": want, "25/12/2020": "25 December", "12/25/2020": "25 December"} {
			wantText(t, mustSplit(t, timeFile(times), layout).Sequences[0].Clock.Date(0).Format("2 January"), want)
		}
	}
}
