package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"path/filepath"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/report"
	"github.com/seawhip/seawhip/models/nssm"
)

type nssmBacktest struct {
	Data      string `arg:"" name:"DATA" help:"The table: text, Excel, Parquet or NumPy, or - for standard input."`
	Steps     count  `required:"" placeholder:"H" help:"How many steps ahead each forecast goes."`
	Origins   count  `placeholder:"N" help:"The number of forecasts of each sequence. By default, 5 to 20 in its last third."`
	Spacing   count  `placeholder:"N" help:"The steps between origins. By default --steps, or fewer where the data are short."`
	Refit     count  `placeholder:"N" help:"Train again after every N origins. By default one model, trained up to the first, makes all the forecasts."`
	Forecasts string `type:"csv" placeholder:"FILE" help:"Also write every forecast, beside what happened, to this CSV or .parquet file."`
	levelFlag
	resultFlags
	nssmSettings
	fitFlags
	readFlags
}

func (nssmBacktest) Help() string {
	return explain("Forecasts the end of the data from rolling origins, with a model that was trained on earlier rows alone. "+
		"For each output and lead it gives the MASE, the RMSE and the intervals' coverage, beside the naive and the seasonal naive forecast.",
		writeSamples, "seawhip nssm backtest samples/co2.csv --time week --steps 52 --quick --iterations 200 --plot backtest.png")
}

func (cmd nssmBacktest) Validate() error { return cmd.validate(cmd.fitFlags) }

func (cmd nssmBacktest) Run(ctx context.Context, c *console) error {
	if err := checkOutputs([]string{cmd.Output, cmd.Forecasts, string(cmd.Plot)}, []string{cmd.Data}); err != nil {
		return err
	}
	table, err := cmd.read(c, cmd.Data)
	if err != nil {
		return err
	}
	m, config := c.newMeter(), cmd.config(cmd.fitFlags)
	config.Progress = func(p nssm.Progress) { m.show(progress(p)) }
	result, err := nssm.BacktestTable(ctx, table, cmd.columns(), config, nssm.BacktestOptions{
		Steps: int(cmd.Steps), Origins: int(cmd.Origins), Spacing: int(cmd.Spacing), Refit: int(cmd.Refit), Level: float64(cmd.Level),
	})
	if m.clear(); err != nil {
		return err
	}
	c.note(result.Notes...)
	result.Notes = nil
	if cmd.Forecasts != "" {
		forecasts, err := result.ForecastTable()
		if err != nil {
			return err
		}
		if err := c.writeTable(cmd.Forecasts, forecasts); err != nil {
			return err
		}
	}
	finish := c.answer
	if cmd.Output != standardStream || !c.json && terminalWidth(c.stdout) == 0 {
		scores, err := result.Table()
		if err != nil {
			return err
		}
		if err := c.writeTable(cmd.Output, scores); err != nil {
			return err
		}
		finish = c.finish
	}
	plotErr := c.writePlot(cmd.Plot, func() (*report.Figure, error) { return backtestFigure(result, filepath.Base(table.Source())) })
	return errors.Join(finish(result), plotErr)
}

func backtestFigure(r *nssm.BacktestResult, source string) (*report.Figure, error) {
	series, err := r.Series()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, score := range r.Overall {
		names = append(names, score.Output)
	}
	values, err := numbers(series.Table, names, "")
	if err != nil {
		return nil, err
	}
	var channels []report.Channel
	for k, name := range names {
		channels = append(channels, report.Channel{Name: name, Observed: values[k]})
	}
	var fans []report.Fan
	for _, f := range r.Forecasts {
		for k := range names {
			fans = append(fans, report.Fan{
				Sequence: f.Sequence, Channel: k, Origin: f.Origin, Mean: mat.Col(nil, k, f.Mean),
				Interval: report.Interval{Level: r.Level, Lo: mat.Col(nil, k, f.Lo), Hi: mat.Col(nil, k, f.Hi)},
			})
		}
	}
	// byLead takes the mean over the outputs.
	byLead := func(figure func(nssm.BacktestScore) float64) []float64 {
		means, counts := make([]float64, r.Steps), make([]float64, r.Steps)
		for _, s := range r.ByLead {
			if v := figure(s); !math.IsNaN(v) {
				means[s.Lead-1] += v
				counts[s.Lead-1]++
			}
		}
		floats.Div(means, counts)
		return means
	}
	figure := report.Backtest("Backtest on "+source, timeline(cmp.Or(series.Layout.Time, "step"), series.Sequences, series.Table.Len()), channels, fans)
	figure.ByLead("MASE", []report.Curve{
		{Name: "forecast", Values: byLead(func(s nssm.BacktestScore) float64 { return s.MASE })},
		{Name: "naive", Values: byLead(func(s nssm.BacktestScore) float64 { return s.NaiveMASE })},
		{Name: "seasonal naive", Values: byLead(func(s nssm.BacktestScore) float64 { return s.SeasonalNaiveMASE })},
	}, byLead(func(s nssm.BacktestScore) float64 { return s.Coverage }), r.Level)
	return figure, nil
}
