package nssm

import (
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/expect"
)

func mustForecast(t *testing.T, model *Model, table *dataset.Table, options ForecastOptions) (forecast, paths *dataset.Table) {
	t.Helper()
	forecast, paths, err := model.ForecastTable(t.Context(), table, options)
	if err != nil {
		t.Fatal(err)
	}
	return forecast, paths
}

func TestForecastTableReportsOnlyTheFuture(t *testing.T) {
	table := csvTable("run,t,path", "p,0,0", "q,3,0.5", "q,4.5,", "p,0.5,", "p,1,0.9", "q,3.5,", "p,1.5,", "r,9,0.1", ",,")
	forecast, paths := mustForecast(t, waveModel(), table, ForecastOptions{})
	checkStrings(t, "keys", keysIn(forecast, 2), "q 4.5", "q 3.5", "p 1.5")
	checkStrings(t, "columns", forecast.Names(), "run", "t", "path_mean", "path_sd", "path_lo", "path_hi")
	if paths != nil {
		t.Error("got paths without asking")
	}
	longer, _ := mustForecast(t, waveModel(), table, ForecastOptions{Steps: 1})
	checkStrings(t, "keys", keysIn(longer, 2), "q 4.5", "q 3.5", "q 5.0", "p 1.5", "p 2.0", "r 9.5")

	// The skipped step is simulated, and the other sequences change nothing.
	alone, _ := mustForecast(t, waveModel(), csvTable("run,t,path", "q,3,0.5"), ForecastOptions{Steps: 3})
	want := numbersIn(alone, "path_mean")
	checkSameNumbers(t, "q's means", numbersIn(forecast, "path_mean")[:2], []float64{want[2], want[0]})
}

func TestForecastTablePaths(t *testing.T) {
	const count = 400
	forecast, paths := mustForecast(t, waveModel(), nil, ForecastOptions{Steps: 2, Paths: count})
	checkStrings(t, "columns", paths.Names(), "run", "t", "path_", "path")
	checkStrings(t, "keys", keysIn(paths, 3)[:5], "a 25.0 1", "a 25.5 1", "b 25.0 1", "b 25.5 1", "a 25.0 2")
	values := mat.NewDense(count, forecast.Len(), numbersIn(paths, "path"))
	for row, want := range numbersIn(forecast, "path_mean") {
		mean, sd := stat.MeanStdDev(mat.Col(nil, row, values), nil)
		if wantSD := numbersIn(forecast, "path_sd")[row]; math.Abs(mean-want) > wantSD/4 || math.Abs(sd/wantSD-1) > 0.25 {
			t.Errorf("row %d: the paths give %.3f ± %.3f, and the forecast %.3f ± %.3f", row, mean, sd, want, wantSD)
		}
	}
}

func TestForecastTableContinuesTraining(t *testing.T) {
	lines := roomLines("01", 62, 60)
	remembered, _ := mustForecast(t, roomModel(), nil, ForecastOptions{})
	checkStrings(t, "keys", keysIn(remembered, 2), "01 2005-01", "01 2005-02")
	got := numbersIn(remembered, "heat_mean")
	if truth := numbersIn(roomTable(roomLines("01", 62, 62)), "heat")[60:]; floats.Distance(got, truth, math.Inf(1)) > 0.4 {
		t.Errorf("forecast %.2f, but the room had %.2f", got, truth)
	}
	followsOn, _ := mustForecast(t, roomModel(), roomTable(lines[60:]), ForecastOptions{})
	checkSameNumbers(t, "rows that follow on", numbersIn(followsOn, "heat_mean"), got)

	onlyInputs := csvTable("room,month,power,window", strings.TrimRight(lines[60], ","), strings.TrimRight(lines[61], ","))
	told, _ := mustForecast(t, roomModel(), onlyInputs, ForecastOptions{Continue: true})
	checkSameNumbers(t, "with Continue", numbersIn(told, "heat_mean"), got)

	// Skipped months take the inputs of the training data's trailing rows, and then keep the last ones.
	room, hall := roomLines("01", 64, 60), roomLines("hall", 50, 47)
	for _, rows := range [][]string{
		{room[60], room[61]},
		{room[60], room[61], strings.Replace(room[61], "2005-02", "2005-03", 1), room[63]},
		{strings.Replace(hall[47], "2003-12", "2004-01", 1), hall[49]},
	} {
		last := len(rows) - 1
		filled, _ := mustForecast(t, roomModel(), roomTable(rows), ForecastOptions{})
		bridged, _ := mustForecast(t, roomModel(), roomTable(rows[last:]), ForecastOptions{})
		checkSameNumbers(t, rows[last], numbersIn(bridged, "heat_mean"), numbersIn(filled, "heat_mean")[last:])
	}

	noPast, _ := mustForecast(t, roomModel(), roomTable(roomLines("01", 1, 0)), ForecastOptions{})
	if sd, known := numbersIn(noPast, "heat_sd")[0], numbersIn(remembered, "heat_sd")[0]; sd < 3*known {
		t.Errorf("with no past the sd is %.3f, and with one %.3f", sd, known)
	}
}

func TestForecastTableRefusals(t *testing.T) {
	for _, c := range []struct {
		model   *Model
		table   *dataset.Table
		options ForecastOptions
		want    string
	}{
		{roomModel(), nil, ForecastOptions{Steps: 1}, "no future inputs"},
		{roomModel(), roomTable(roomLines("a", 5, 5)), ForecastOptions{}, "no future inputs"},
		{roomModel(), roomTable(roomLines("a", 2, 0)), ForecastOptions{Continue: true}, `no sequence "a"`},
		{roomModel(), roomTable(roomLines("01", 2, 0)), ForecastOptions{Continue: true}, "next time is 2005-01"},
		{roomModel(), roomTable(roomLines("01", 2, 1)), ForecastOptions{Continue: true}, "outputs of its own"},
		{roomModel(), csvTable("room,month,power,window", "01,2005-01,1,open"), ForecastOptions{}, "ForecastOptions.Continue"},
		{waveModel(), csvTable("run,t", "a,25.1"), ForecastOptions{Continue: true}, "next time is 25.0"},
		{waveModel(), nil, ForecastOptions{Steps: -1}, "-1 steps"},
		{waveModel(), nil, ForecastOptions{Steps: math.MaxInt}, "limit"},
		{waveModel(), nil, ForecastOptions{Steps: 2_000_000}, "limit"},
		{waveModel(), nil, ForecastOptions{Steps: 1, Paths: math.MaxInt}, "limit"},
		{waveModel(), nil, ForecastOptions{Steps: 1, Level: 90}, "between 0 and 1"},
	} {
		_, _, err := c.model.ForecastTable(t.Context(), c.table, c.options)
		expect.Error(t, err, c.want)
	}
	if _, _, err := waveModel().ForecastTable(t.Context(), nil, ForecastOptions{}); !errors.Is(err, ErrNoFuture) {
		t.Errorf("with no future got %v, want ErrNoFuture", err)
	}
}
