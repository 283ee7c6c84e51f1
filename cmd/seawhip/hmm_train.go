package main

import (
	"context"
	"path/filepath"
	"time"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/internal/report"
	"github.com/seawhip/seawhip/models/hmm"
)

const trainSunspots = "seawhip hmm train samples/sunspots.csv --time year --regimes 2 --lags 2 -o sunspots.npz"

type hmmTrain struct {
	Data    string   `arg:"" name:"DATA" help:"The table: text, Excel, Parquet or NumPy, or - for standard input."`
	Outputs []string `group:"columns" placeholder:"COL" help:"The channels to model. By default, every column with no other role."`
	Inputs  []string `group:"columns" placeholder:"COL" help:"Known signals that act on the outputs, in each regime in its own way."`
	Labels  string   `group:"columns" placeholder:"COL" help:"The regime of each row where it is known. The labels name the regimes."`
	seriesFlags

	Regimes     count      `group:"model" placeholder:"N" help:"The number of regimes. With two or more labels, by default their number."`
	Lags        *uint16    `group:"model" placeholder:"P" help:"The number of past steps on which the outputs depend, or 0."`
	Correlated  hmm.Choice `group:"model" placeholder:"on|off" help:"Whether the outputs' noise is correlated within a regime."`
	Dwell       count      `group:"model" placeholder:"STEPS" help:"About how long a regime lasts. It keeps the regimes from flickering."`
	LeftToRight bool       `group:"model" help:"Start every sequence in the first regime, and move only to the next."`
	trainFlags
	readFlags
}

func (hmmTrain) Help() string {
	return explain("Each row is a time step, and any output cell may be empty. Without lags a regime is a level and a spread; "+
		"with them it is a way of moving. Ctrl-C saves the best model so far.", writeSamples, trainSunspots)
}

func (cmd hmmTrain) Run(ctx context.Context, c *console) error {
	if err := cmd.check(cmd.Data); err != nil {
		return err
	}
	table, err := cmd.read(c, cmd.Data)
	if err != nil {
		return err
	}
	columns := hmm.Columns{
		Outputs: cmd.Outputs, Inputs: cmd.Inputs, Labels: cmd.Labels, Ignore: cmd.Ignore, Sequence: cmd.Sequence, Time: cmd.Time,
		TimeFormat: cmd.TimeFormat, TimeZone: cmd.TimeZone, Step: dataset.Step(cmd.Step),
	}
	config := hmm.Config{
		Regimes: int(cmd.Regimes), Correlated: cmd.Correlated, Dwell: int(cmd.Dwell), LeftToRight: cmd.LeftToRight,
		Seed: cmd.Seed, Quick: cmd.Quick, Iterations: int(cmd.Iterations), TimeLimit: time.Duration(cmd.TimeLimit),
		Checkpoint: cmd.Checkpoint, Resume: cmd.Resume, CheckGradient: cmd.CheckGradient,
	}
	if cmd.Lags != nil {
		config.Lags = new(int(*cmd.Lags))
	}
	return cmd.train(ctx, c, func(ctx context.Context, m *meter) (trained, error) {
		config.Progress = func(p hmm.Progress) { m.show(progress(p)) }
		model, result, err := hmm.FitTable(ctx, table, columns, config)
		if err != nil {
			return trained{}, err
		}
		m.clear()
		newHMMView(model, table).noteGaps(c)
		c.sayColumns("outputs", model.Columns().Outputs)
		return trained{
			save: model.Save, summary: result, interrupted: result.Status == hmm.Cancelled, gradients: []*gradcheck.Report{result.Gradient},
			curve: report.Training("HMM training on "+filepath.Base(table.Source()), "cost", []report.Curve{{Name: "The best start, trained on with all the data", Values: result.Curve}}),
		}, nil
	})
}
