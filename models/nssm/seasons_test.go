package nssm_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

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

func TestADailyShapeKeepsItsHourInSummerTime(t *testing.T) {
	shape := func(hour int) float64 {
		return 50 + 10*math.Sin(float64(hour)*math.Pi/12) + 5*math.Cos(float64(hour)*math.Pi/4)
	}
	random := rand.New(rand.NewPCG(1, 1))
	hourly := func(start time.Time, hours int) *dataset.Table {
		text := "time,y\n"
		for i := range hours {
			at := start.Add(time.Duration(i) * time.Hour)
			text += fmt.Sprintf("%s,%.2f\n", at.Format(time.RFC3339), shape(at.Hour())+0.3*random.NormFloat64())
		}
		return tableOf(t, text)
	}
	winter := hourly(time.Date(2024, 3, 5, 0, 0, 0, 0, time.FixedZone("", 3600)), 24*20)
	model, _, err := nssm.FitTable(t.Context(), winter, nssm.Columns{Time: "time"}, brief)
	expect.NoError(t, err)
	summer := hourly(time.Date(2024, 4, 2, 0, 0, 0, 0, time.FixedZone("", 7200)), 6)
	forecast, _, err := model.ForecastTable(t.Context(), summer, nssm.ForecastOptions{Steps: 18})
	expect.NoError(t, err)
	var squares float64
	for i, mean := range expect.Must(forecast.Matrix([]string{"y_mean"}, nil))(t).RawMatrix().Data {
		squares += math.Pow(mean-shape(6+i), 2)
	}
	expect.Between(t, "the RMSE, where the shape's sd is 8", math.Sqrt(squares/18), 0, 1.2)
}
