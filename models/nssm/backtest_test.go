package nssm_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/nssm"
)

// seasonal is a level, a season of 12 steps and a wandering part, with noise of sd 1.
func seasonal(steps int, seed uint64) []float64 {
	random, wander := rand.New(rand.NewPCG(seed, 7)), 0.0
	values := make([]float64, steps)
	for t := range values {
		wander = 0.8*wander + 0.4*random.NormFloat64()
		values[t] = 100 + 8*math.Sin(float64(t)*math.Pi/6) + wander + random.NormFloat64()
	}
	return values
}

func single(values []float64) nssm.Sequence {
	return nssm.Sequence{Outputs: mat.NewDense(len(values), 1, values)}
}

// brief keeps the networks' share of a test short.
var brief = nssm.Config{Seed: 1, Iterations: 10, Log: nssm.Off}

// monthly writes sequences as the columns shop, month and y, leaving out the rows that are NaN.
func monthly(names []string, sequences ...[]float64) string {
	var text strings.Builder
	text.WriteString("shop,month,y\n")
	for t := range len(sequences[0]) {
		for i, values := range sequences {
			if t < len(values) && !math.IsNaN(values[t]) {
				fmt.Fprintf(&text, "%s,%d-%02d-01,%.3f\n", names[i], 1950+t/12, t%12+1, values[t])
			}
		}
	}
	return text.String()
}

var shops = nssm.Columns{Sequence: "shop", Time: "month"}

func tableOf(t *testing.T, text string) *dataset.Table {
	t.Helper()
	return expect.Must(dataset.Read(strings.NewReader(text), "data.csv", nil))(t)
}

func csvOf(t *testing.T, table *dataset.Table) string {
	t.Helper()
	var text strings.Builder
	expect.NoError(t, table.WriteCSV(&text))
	return text.String()
}

func TestBacktestIsTrainingAndForecastingByHand(t *testing.T) {
	const steps, season = 3, 12
	y, config := seasonal(90, 1), brief
	config.Seasons = []float64{season}
	r := expect.Must(nssm.Backtest(t.Context(), []nssm.Sequence{single(y)}, config, nssm.BacktestOptions{Steps: steps, Origins: 3, Spacing: 5, Refit: 2}))(t)
	var want [7]float64
	for i, at := range []struct{ trained, origin int }{{77, 77}, {77, 82}, {87, 87}} {
		model, _, err := nssm.Fit(t.Context(), []nssm.Sequence{single(y[:at.trained])}, config)
		expect.NoError(t, err)
		f := expect.Must(model.Forecast(t.Context(), single(y[:at.origin]), nssm.Horizon{Steps: steps, Seed: config.Seed}))(t)
		if got := r.Forecasts[i]; got.Origin != at.origin || got.Trained != at.trained || !mat.Equal(got.Mean, f.Mean) || !mat.Equal(got.Hi, f.Hi) {
			t.Errorf("forecast %d, from step %d, is %v, and by hand %v", i, got.Origin, got.Mean, f.Mean)
		}
		scale := 0.0
		for s := season; s < at.trained; s++ {
			scale += math.Abs(y[s]-y[s-season]) / float64(at.trained-season)
		}
		truth := y[at.origin+1] // two steps ahead
		for j, v := range []float64{f.Mean.At(1, 0), y[at.origin-1], y[at.origin+1-season]} {
			want[2*j] += math.Abs(v-truth) / scale / 3
			want[2*j+1] = math.Hypot(want[2*j+1], (v-truth)/math.Sqrt(3))
		}
		if f.Lo.At(1, 0) <= truth && truth <= f.Hi.At(1, 0) {
			want[6] += 1.0 / 3
		}
	}
	s := r.ByLead[1]
	expect.Near(t, "the scores", []float64{s.MASE, s.RMSE, s.NaiveMASE, s.NaiveRMSE, s.SeasonalNaiveMASE, s.SeasonalNaiveRMSE, s.Coverage}, want[:], 1e-9)
}

func TestBacktestOfAPanelWithGaps(t *testing.T) {
	a, b := seasonal(96, 2), seasonal(80, 3)
	for i := range b {
		b[i] *= 1000
	}
	a[94] = math.NaN()
	for _, each := range []bool{false, true} {
		config := brief
		config.Each = each
		r := expect.Must(nssm.BacktestTable(t.Context(), tableOf(t, monthly([]string{"a", "b", "new"}, a, b, a[:9])), shops, config, nssm.BacktestOptions{Steps: 6}))(t)
		if all := r.Overall[0]; r.Season != 12 || all.Values != 2*5*6-1 || !(all.MASE < 1 && all.MASE < all.SeasonalNaiveMASE && all.Coverage > 0.75) {
			t.Errorf("each %v: %v", each, r)
		}
		expect.Notes(t, r.Notes[:1], "1 of 3 sequences")
		if text := csvOf(t, expect.Must(r.ForecastTable())(t)); !strings.HasPrefix(text, "shop,month,origin,lead,y,y_mean,") || !strings.Contains(text, fmt.Sprintf("\na,1957-12-01,90,6,%.2f", math.Floor(100*a[95])/100)) {
			t.Errorf("the forecasts are\n%s", text)
		}
	}
}

func TestBacktestUsesTheInputsOfTheFuture(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 5))
	x, u := mat.NewDense(90, 1, nil), mat.NewDense(90, 1, nil)
	for s := range 90 {
		u.Set(s, 0, random.NormFloat64())
		x.Set(s, 0, 5*u.At(s, 0)+0.1*random.NormFloat64())
	}
	r := expect.Must(nssm.Backtest(t.Context(), []nssm.Sequence{{Outputs: x, Inputs: u}}, brief, nssm.BacktestOptions{Steps: 4}))(t)
	expect.Between(t, "the RMSE", r.Overall[0].RMSE, 0.05, 0.3)
	if text := expect.Must(json.Marshal(r))(t); !strings.Contains(string(text), `"seasonal_naive_mase":null`) {
		t.Errorf("without a season the JSON is %s", text)
	}
}

func TestBacktestRefuses(t *testing.T) {
	for want, options := range map[string]nssm.BacktestOptions{
		"BacktestOptions.Steps must":  {},
		"too few of a sequence of 50": {Steps: 48},
		"too few of a sequence":       {Steps: 2, Origins: math.MaxInt32, Spacing: math.MaxInt32},
		"negative":                    {Steps: 2, Refit: -1},
		"level":                       {Steps: 2, Level: 2},
		"before origin 1 of 1":        {Steps: 44},
	} {
		_, err := nssm.Backtest(t.Context(), []nssm.Sequence{single(seasonal(50, 1))}, brief, options)
		expect.Error(t, err, want)
	}
}
