package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/report"
	"github.com/seawhip/seawhip/models/nssm"
)

// A backtest is a model trained on the first rows of a table, and the truth to judge it by on the others.
type backtest struct {
	nssmView
	trainRows int
	truth     [][]float64
}

func (cmd demo) backtest(ctx context.Context, m *meter, table *dataset.Table, columns nssm.Columns, trainRows int) (backtest, error) {
	config := nssm.Config{Seed: cmd.Seed, Quick: true, Progress: func(p nssm.Progress) { m.show(progress(p)) }}
	model, _, err := nssm.FitTable(ctx, rowRange(table, 0, trainRows), columns, config)
	if err != nil {
		return backtest{}, err
	}
	truth, err := numbers(table, model.Columns().Outputs, "")
	return backtest{newNSSMView(model, table), trainRows, truth}, err
}

func rowRange(table *dataset.Table, from, to int) *dataset.Table {
	rows := make([]int, to-from)
	for i := range rows {
		rows[i] = from + i
	}
	return table.Take(rows)
}

// forecasts covers the held-out rows with forecasts of a given length, each made from the rows before it.
func (b backtest) forecasts(ctx context.Context, steps int) (report.Timeline, []report.Channel, error) {
	const history = 100
	_, line, channels, err := b.observed()
	if err != nil {
		return line, nil, err
	}
	for i := range channels {
		c := &channels[i]
		c.Observed = append(c.Observed[:b.trainRows], absent(b.table.Len()-b.trainRows)...)
		c.Truth = append(absent(b.trainRows), b.truth[i][b.trainRows:]...)
		c.Mean = absent(b.trainRows)
		c.Intervals = []report.Interval{{Level: 0.9, Lo: absent(b.trainRows), Hi: absent(b.trainRows)}}
	}
	for from := b.trainRows; from < b.table.Len(); from += steps {
		options := nssm.ForecastOptions{Steps: min(steps, b.table.Len()-from)}
		forecast, _, err := b.model.ForecastTable(ctx, rowRange(b.table, from-history, from), options)
		if err != nil {
			return line, nil, err
		}
		parts := make([]report.Channel, len(channels))
		if err := b.addEstimates(parts, forecast, 0.9, 0); err != nil {
			return line, nil, err
		}
		for i, part := range parts {
			c, in := &channels[i], &channels[i].Intervals[0]
			c.Mean, in.Lo, in.Hi = append(c.Mean, part.Mean...), append(in.Lo, part.Intervals[0].Lo...), append(in.Hi, part.Intervals[0].Hi...)
		}
	}
	return line, channels, nil
}

// rmse is the error of a guess over all channels of the held-out rows.
func (b backtest) rmse(guess func(channel, row int) float64) float64 {
	var squares []float64
	for channel, truth := range b.truth {
		for row := b.trainRows; row < len(truth); row++ {
			miss := guess(channel, row) - truth[row]
			squares = append(squares, miss*miss)
		}
	}
	return math.Sqrt(stat.Mean(squares, nil))
}

// judgeForecasts sets forecasts of a given length against a baseline's guesses.
func (b backtest) judgeForecasts(ctx context.Context, name string, steps int, unit, baseline string, guess func(channel, row int) float64) (outcome, error) {
	line, channels, err := b.forecasts(ctx, steps)
	if err != nil {
		return outcome{}, err
	}
	return outcome{
		Task: fmt.Sprintf("%s, 1 to %d %s ahead", name, steps, unit), Model: "NSSM", Baseline: baseline,
		RMSE:         b.rmse(func(channel, row int) float64 { return channels[channel].Mean[row] }),
		BaselineRMSE: b.rmse(guess),
		figure:       report.Forecast(fmt.Sprintf("%s: a new forecast every %d %s", name, steps, unit), line, channels),
	}, nil
}

// carbon trains on all but the last five years of the record, and forecasts those a year at a time.
func (cmd demo) carbon(ctx context.Context, m *meter) (outcomes, error) {
	const year = 52
	table, err := dataset.ReadFile(cmd.path("co2.csv"), nil)
	if err != nil {
		return nil, err
	}
	b, err := cmd.backtest(ctx, m, table, nssm.Columns{Time: "week"}, table.Len()-5*year)
	if err != nil {
		return nil, err
	}
	yearBefore := func(channel, row int) float64 { return b.truth[channel][row-year] }
	o, err := b.judgeForecasts(ctx, "CO2 in ppm", year, "weeks", "a year earlier", yearBefore)
	o.plot = "co2_forecast.png"
	return outcomes{o}, err
}

func (cmd demo) lorenz(ctx context.Context, m *meter) (outcomes, error) {
	const trainRows, testRows, noise, horizon = 1000, 200, 1.0, 10
	truth := simulateLorenz(trainRows + testRows)
	rng := rand.New(rand.NewPCG(cmd.Seed, 0))
	var columns []*dataset.Column
	for i, name := range []string{"x", "y", "z"} {
		noisy := slices.Clone(truth[i])
		for row := range noisy {
			noisy[row] += noise * rng.NormFloat64()
		}
		columns = append(columns, dataset.Numbers(name, noisy))
	}
	table, err := dataset.New(columns...)
	if err != nil {
		return nil, err
	}
	b, err := cmd.backtest(ctx, m, table, nssm.Columns{}, trainRows)
	if err != nil {
		return nil, err
	}
	b.truth = truth
	denoised, err := b.judgeSmoothing(ctx, "Lorenz system")
	if err != nil {
		return nil, err
	}
	trainingMean := func(channel, _ int) float64 { return stat.Mean(truth[channel][:trainRows], nil) }
	ahead, err := b.judgeForecasts(ctx, "Lorenz system", horizon, "steps", "the training mean", trainingMean)
	denoised.plot, ahead.plot = "lorenz_smooth.png", "lorenz_forecast.png"
	return outcomes{denoised, ahead}, err
}

// judgeSmoothing sets the smoothed held-out rows against the rows as they were measured.
func (b backtest) judgeSmoothing(ctx context.Context, name string) (outcome, error) {
	heldOut := newNSSMView(b.model, rowRange(b.table, b.trainRows, b.table.Len()))
	smoothed, err := b.model.SmoothTable(ctx, heldOut.table, nssm.SmoothOptions{})
	if err != nil {
		return outcome{}, err
	}
	line, channels, err := heldOut.smoothed(smoothed, 0.9)
	if err != nil {
		return outcome{}, err
	}
	for i := range channels {
		channels[i].Truth = b.truth[i][b.trainRows:]
	}
	return outcome{
		Task: name + ", denoised", Model: "NSSM", Baseline: "the measurements",
		RMSE:         b.rmse(func(channel, row int) float64 { return channels[channel].Mean[row-b.trainRows] }),
		BaselineRMSE: b.rmse(func(channel, row int) float64 { return channels[channel].Observed[row-b.trainRows] }),
		figure:       report.Smoothed(name+": new measurements, denoised", line, channels),
	}, nil
}

// simulateLorenz returns x, y and z of Lorenz's system (σ = 10, ρ = 28, β = 8/3), every 0.05 units of time.
func simulateLorenz(rows int) [][]float64 {
	const substeps, dt, settling = 500, 0.05 / 500, 200
	x, y, z := 1.0, 1.0, 1.0
	series := make([][]float64, 3)
	for row := -settling; row < rows; row++ {
		for range substeps {
			x, y, z = x+dt*10*(y-x), y+dt*(x*(28-z)-y), z+dt*(x*y-8*z/3)
		}
		if row >= 0 {
			series[0], series[1], series[2] = append(series[0], x), append(series[1], y), append(series[2], z)
		}
	}
	return series
}
