package nssm_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/nssm"
)

func TestALaterHistoryNeedNotTeachTheSeasonsAgain(t *testing.T) {
	values := seasonal(150, 1)
	model, _, err := nssm.FitTable(t.Context(), tableOf(t, monthly([]string{"a"}, values[:120])), shops, brief)
	expect.NoError(t, err)
	later := func(name string, from, to int, sign float64) (*dataset.Table, []float64) {
		rows, truth := slices.Repeat([]float64{math.NaN()}, to), []float64{}
		for i := from; i < to; i++ {
			rows[i] = 100 + sign*(values[i]-100)
		}
		for i := to; i < to+6; i++ {
			truth = append(truth, 100+sign*8*math.Sin(float64(i)*math.Pi/6))
		}
		return tableOf(t, monthly([]string{name}, rows)), truth
	}
	for _, c := range []struct {
		what, name string
		from, to   int
		sign       float64
	}{
		{"three months after a gap", "a", 130, 133, 1},
		{"three months within the training data", "a", 70, 73, 1},
		{"three months under another name", "b", 130, 133, 1},
		{"a series of the opposite shape", "a", 122, 148, -1},
	} {
		table, truth := later(c.name, c.from, c.to, c.sign)
		forecast, _, err := model.ForecastTable(t.Context(), table, nssm.ForecastOptions{Steps: 6})
		expect.NoError(t, err)
		means := expect.Must(forecast.Matrix([]string{"y_mean"}, nil))(t).RawMatrix().Data
		expect.Between(t, c.what+": the RMSE", floats.Distance(means, truth, 2)/math.Sqrt(6), 0, 2)
	}

	// A season that has turned over is a surprise from its first months on. Without the training data's, both signs are as likely.
	var totals []float64
	for _, sign := range []float64{1, -1} {
		table, _ := later("a", 130, 135, sign)
		scores := expect.Must(model.ScoreTable(t.Context(), table, nssm.ScoreOptions{}))(t)
		totals = append(totals, mat.Sum(expect.Must(scores.Matrix([]string{"surprise"}, nil))(t)))
	}
	expect.Between(t, "the surprise that it adds", totals[1]-totals[0], 6, math.Inf(1))
}
