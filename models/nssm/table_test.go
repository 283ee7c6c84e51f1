package nssm

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/expect"
)

func csvTable(lines ...string) *dataset.Table {
	table, err := dataset.Read(strings.NewReader(strings.Join(lines, "\n")+"\n"), "test.csv", nil)
	if err != nil {
		panic(err)
	}
	return table
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func numbersIn(table *dataset.Table, name string) []float64 {
	return must(must(table.Column(name)).Floats())
}

// keysIn joins the text of the first n columns of every row.
func keysIn(table *dataset.Table, n int) []string {
	keys := make([]string, table.Len())
	for row := range keys {
		for _, column := range table.Columns()[:n] {
			keys[row] = strings.TrimSpace(keys[row] + " " + column.Text(row))
		}
	}
	return keys
}

const roomHeader = "room,month,power,window,heat,fixed"

// roomLines simulates a heated room from January 2000. Its outputs are empty from step `until` on.
func roomLines(room string, steps, until int) []string {
	random := rand.New(rand.NewPCG(uint64(len(room)), 1))
	lines, heat := make([]string, steps), 0.0
	for t := range lines {
		power, window := random.NormFloat64(), random.IntN(2)
		outputs := fmt.Sprintf("%.4f,7", 20+heat+0.05*random.NormFloat64())
		if t >= until {
			outputs = ","
		}
		lines[t] = fmt.Sprintf("%s,%d-%02d,%.3f,%s,%s", room, 2000+t/12, 1+t%12, power, []string{"shut", "open"}[window], outputs)
		heat = 0.7*heat + power - float64(window)
	}
	return lines
}

func roomTable(lines ...[]string) *dataset.Table {
	return csvTable(append([]string{roomHeader}, slices.Concat(lines...)...)...)
}

var roomColumns = Columns{Inputs: []string{"power", "window"}, Sequence: "room", Time: "month"}

func tableConfig(states int) Config {
	return Config{Quick: true, States: states, Hidden: 3, Linear: On, Iterations: 200}
}

func fitTableOnce(table func() *dataset.Table, roles Columns, states int) func() *Model {
	return sync.OnceValue(func() *Model {
		model, _, err := FitTable(context.Background(), table(), roles, tableConfig(states))
		return must(model, err)
	})
}

// roomModel's training table ends in two future rows for the room 01.
var roomModel = fitTableOnce(func() *dataset.Table { return roomTable(roomLines("01", 62, 60), roomLines("hall", 48, 48)) }, roomColumns, 1)

func waveLines(steps int) []string {
	random, lines := rand.New(rand.NewPCG(1, 1)), []string{"run,t,path"}
	for _, run := range []string{"a", "b"} {
		for t := range steps {
			lines = append(lines, fmt.Sprintf("%s,%.1f,%.4f", run, 0.5*float64(t), math.Sin(0.6*float64(t))+0.05*random.NormFloat64()))
		}
	}
	return lines
}

var waveModel = fitTableOnce(func() *dataset.Table { return csvTable(waveLines(50)...) }, Columns{Sequence: "RUN", Time: "t"}, 2)

func checkStrings(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s are %q, want %q", what, got, want)
	}
}

func checkSameNumbers(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if !floats.Equal(got, want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func TestTableMethodsAreTheMatrixMethods(t *testing.T) {
	model := roomModel()
	table := csvTable("Heat,extra,window,MONTH,fixed,power,room",
		"21.5,x,open,2010-05,7,0.5,den",
		"20.1,x,shut,2010-01,7,1.5,den",
		",x,open,2010-02,7,-1,den",
		"19.2,x,shut,2010-04,,2,den")
	nan := math.NaN()
	// The categories are open and shut. March is skipped, and keeps February's inputs.
	sequence := Sequence{
		Outputs: mat.NewDense(5, 2, []float64{20.1, 7, nan, 7, nan, nan, 19.2, nan, 21.5, 7}),
		Inputs:  mat.NewDense(5, 3, []float64{1.5, 0, 1, -1, 1, 0, -1, 1, 0, 2, 0, 1, 0.5, 1, 0}),
	}
	inTableOrder := func(v []float64) []float64 { return []float64{v[4], v[0], v[1], v[3]} }

	smoothed, wantSmoothed := must(model.SmoothTable(t.Context(), table, SmoothOptions{Level: 0.5, Signal: true, States: true})), must(model.Smooth(t.Context(), sequence, 0.5))
	checkStrings(t, "keys", keysIn(smoothed, 2), "den 2010-05", "den 2010-01", "den 2010-02", "den 2010-04")
	checkStrings(t, "first columns", smoothed.Names()[:7], "room", "MONTH", "heat_mean", "heat_sd", "heat_lo", "heat_hi", "fixed_mean")
	scored, wantScores := must(model.ScoreTable(t.Context(), table, ScoreOptions{Shares: true})), must(model.Score(t.Context(), sequence))
	for name, want := range map[string]*mat.Dense{
		"heat_mean": wantSmoothed.Mean, "heat_sd": wantSmoothed.SD, "heat_lo": wantSmoothed.Lo, "heat_hi": wantSmoothed.Hi,
		"heat_signal_sd": wantSmoothed.SignalSD, "state1_mean": wantSmoothed.States, "state1_sd": wantSmoothed.StateSD,
	} {
		checkSameNumbers(t, name, numbersIn(smoothed, name), inTableOrder(mat.Col(nil, 0, want)))
	}
	for name, want := range map[string][]float64{
		"surprise": wantScores.Surprise, "novelty": wantScores.Novelty,
		"heat_surprise": mat.Col(nil, 0, wantScores.SurpriseShares), "fixed_novelty": mat.Col(nil, 1, wantScores.NoveltyShares),
	} {
		checkSameNumbers(t, name, numbersIn(scored, name), inTableOrder(want))
	}
}

func TestOrderOfRowsAndColumnsDoesNotMatter(t *testing.T) {
	x, lines := vanDerPol(70, 1), []string{"run,t,a,fixed,b,c"}
	for i := range 70 {
		lines = append(lines, fmt.Sprintf("%d,%d,%g,7,%g,%g", i/40, i, x.At(i, 0), x.At(i, 1), x.At(i, 2)))
	}
	lines[20] = "0,19,,7,0,0"
	table, roles := csvTable(lines...), Columns{Sequence: "run", Time: "t"}
	slices.Reverse(lines[1:])
	columns := csvTable(lines...).Columns()
	slices.Reverse(columns)

	want, _, err := FitTable(t.Context(), table, roles, Config{Quick: true, Iterations: 10, Noise: []float64{150, 0, 0, 0}})
	expect.NoError(t, err)
	got, _, err := FitTable(t.Context(), must(dataset.New(columns...)), roles, Config{Quick: true, Iterations: 10, Noise: []float64{0, 0, 0, 150}})
	expect.NoError(t, err)
	got, _ = savedAndLoaded(t, got)
	checkStrings(t, "outputs", got.Columns().Outputs, "c", "b", "fixed", "a")
	expect.Between(t, "the known noise of a", got.Inspect().Outputs[3].Noise, 150-1e-9, 150+1e-9)

	results := func(m *Model) []*dataset.Table {
		forecast, _ := mustForecast(t, m, table, ForecastOptions{Steps: 2})
		return []*dataset.Table{forecast, must(m.SmoothTable(t.Context(), table, SmoothOptions{})), must(m.ScoreTable(t.Context(), table, ScoreOptions{Shares: true}))}
	}
	gots := results(got)
	for i, result := range results(want) {
		for _, name := range result.Names() {
			checkSameNumbers(t, name, numbersIn(gots[i], name), numbersIn(result, name))
		}
	}
	gotOnward, _ := mustForecast(t, got, nil, ForecastOptions{Steps: 1})
	wantOnward, _ := mustForecast(t, want, nil, ForecastOptions{Steps: 1})
	checkStrings(t, "keys", keysIn(gotOnward, 2), "1 70", "0 40")
	checkSameNumbers(t, "continued", numbersIn(gotOnward.Take([]int{1, 0}), "a_mean"), numbersIn(wantOnward, "a_mean"))
}

func TestEmptyRowsAreMissingSteps(t *testing.T) {
	lines := []string{"y,u"}
	for _, line := range roomLines("a", 40, 40) {
		cells := strings.Split(line, ",")
		lines = append(lines, cells[4]+","+cells[2])
	}
	lines[1], lines[10] = ",", ","
	table := csvTable(append(lines, ",", ",")...)
	model, _, err := FitTable(t.Context(), table, Columns{Inputs: []string{"u"}}, Config{Quick: true, States: 1, Hidden: 2, Iterations: 10})
	if err != nil {
		t.Fatal(err)
	}
	smoothed := must(model.SmoothTable(t.Context(), table, SmoothOptions{}))
	checkStrings(t, "columns", smoothed.Names(), "y_mean", "y_sd", "y_lo", "y_hi")
	if sd := numbersIn(smoothed, "y_sd"); len(sd) != 40 || floats.HasNaN(sd) || sd[9] <= sd[20] {
		t.Errorf("want 40 rows, the tenth being less certain than its peers, but the sds are %.3f", sd)
	}
}

func TestFitTableChecksItsTable(t *testing.T) {
	lines := roomLines("a", 30, 30)
	with := func(row int, line string) *dataset.Table {
		return roomTable(slices.Replace(slices.Clone(lines), row, row+1, line))
	}
	for _, c := range []struct {
		table *dataset.Table
		roles Columns
		want  []string
	}{
		{nil, roomColumns, []string{"no table"}},
		{with(3, "a,2000-03,1,open,20,7"), roomColumns, []string{"line 5", "2000-03"}},
		{with(3, "a,2000-04,1,open,warm,7"), roomColumns, []string{"line 5", "heat", "warm"}},
		{roomTable(lines), Columns{Inputs: []string{"power", "window"}, Sequence: "room"}, []string{"month", "every column without another role"}},
		{roomTable(lines), Columns{Outputs: []string{"haet"}}, []string{"haet", "heat"}},
		{roomTable(lines), Columns{Outputs: []string{"heat"}, Inputs: []string{"Heat"}}, []string{"heat", "input", "output"}},
		{roomTable(lines), Columns{Inputs: []string{"power"}, Ignore: []string{"room", "month", "window", "heat", "fixed"}}, []string{"no column is left"}},
		{roomTable(roomLines("a", 30, 0)), roomColumns, []string{`"heat"`, "no value"}},
		{csvTable(append([]string{"y,z"}, slices.Repeat([]string{"1,", "2,", "4,"}, 9)...)...), Columns{}, []string{`"z"`, "no value"}},
		{roomTable(lines[:4]), roomColumns, []string{"too few steps"}},
		{csvTable("t,y", "1,1", "2,2", "3,1", "4,1", "5.37,2", "6,1", "7,3"), Columns{Time: "t"}, []string{"5.37"}},
	} {
		_, _, err := FitTable(t.Context(), c.table, c.roles, tableConfig(1))
		expect.Error(t, err, c.want...)
	}
}

func TestTableMethodsCheckTheirTable(t *testing.T) {
	unnamed := *waveModel()
	unnamed.memory.Schema = nil
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		ctx   context.Context
		model *Model
		table *dataset.Table
		want  string
	}{
		{t.Context(), roomModel(), csvTable("room,month,power,window,hot,fixed", "a,2000-01,1,open,20,7"), `"heat"`},
		{t.Context(), roomModel(), csvTable("month,power,window,heat,fixed", "2000-01,1,open,20,7"), `"room"`},
		{t.Context(), waveModel(), csvTable("run,t,path", "a,0,1", "a,0.7,1"), "0.7"},
		{t.Context(), &unnamed, csvTable(waveLines(3)...), "matrices"},
		{cancelled, waveModel(), csvTable(append(waveLines(3), "b,1.5,")...), "cancel"},
	} {
		_, smoothErr := c.model.SmoothTable(c.ctx, c.table, SmoothOptions{})
		_, scoreErr := c.model.ScoreTable(c.ctx, c.table, ScoreOptions{})
		_, _, forecastErr := c.model.ForecastTable(c.ctx, c.table, ForecastOptions{})
		for _, err := range []error{smoothErr, scoreErr, forecastErr} {
			expect.Error(t, err, c.want)
		}
	}
}

func TestRefitTableKeepsColumnsAndMovesTheEnd(t *testing.T) {
	model := waveModel()
	more, _, err := model.RefitTable(t.Context(), csvTable(waveLines(70)[:71]...), Config{Quick: true, Iterations: 10})
	if err != nil {
		t.Fatal(err)
	}
	for m, want := range map[*Model][]string{model: {"a 25.0", "b 25.0"}, more: {"a 35.0"}} {
		forecast, _ := mustForecast(t, m, nil, ForecastOptions{Steps: 1})
		checkStrings(t, "keys", keysIn(forecast, 2), want...)
	}
	if got := more.Columns(); got.Sequence != "run" || got.Time != "t" || !slices.Equal(got.Outputs, []string{"path"}) {
		t.Errorf("the columns are %+v", got)
	}
}

func TestSeriesOfTheTrainingEnds(t *testing.T) {
	series, training := must(waveModel().Series(nil)), csvTable(waveLines(50)...)
	last := series.Sequences[1]
	row := last.Rows[len(last.Rows)-1]
	if got := keysIn(series.Table, 2)[row]; got != "b 24.5" || last.Len() != 50 || numbersIn(series.Table, "path")[row] != numbersIn(training, "path")[99] {
		t.Errorf("the last remembered row is %q, at step %d", got, last.Len())
	}
}

func TestClashOfResultNamesIsExplained(t *testing.T) {
	model, names := *waveModel(), *waveModel().memory.Schema
	model.memory.Schema, names.Layout.Time = &names, "surprise"
	_, err := model.ScoreTable(t.Context(), csvTable("run,surprise,path", "a,0,1"), ScoreOptions{})
	expect.Error(t, err, `"surprise"`, "in the results", "rename")
}

func TestTablesNoteTheInputsThatTheyFill(t *testing.T) {
	table := roomTable(roomLines("a", 2, 2), []string{"a,2000-03,,ajar,,"})
	forecast, _, err := roomModel().ForecastTable(t.Context(), table, ForecastOptions{})
	expect.NoError(t, err)
	for _, results := range []*dataset.Table{forecast, must(roomModel().SmoothTable(t.Context(), table, SmoothOptions{})), must(roomModel().ScoreTable(t.Context(), table, ScoreOptions{}))} {
		if notes := strings.Join(results.Notes(), "\n"); !strings.Contains(notes, "ajar") || !strings.Contains(notes, `line 4: input "power" is missing`) {
			t.Errorf("the notes are:\n%s", notes)
		}
	}
}
