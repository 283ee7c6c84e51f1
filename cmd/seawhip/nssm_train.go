package main

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/internal/report"
	"github.com/seawhip/seawhip/models/nssm"
)

type nssmTrain struct {
	Data string `arg:"" name:"DATA" help:"The table: text, Excel, Parquet or NumPy, or - for standard input."`
	nssmSettings

	From string   `group:"training" placeholder:"MODEL" help:"Train this saved model further. Its columns and sizes stay."`
	Hold []string `group:"training" placeholder:"GROUP" help:"What stays as it is in --from: observation, dynamics, observation-noise, process-noise, priors."`
	trainFlags
	readFlags
}

func (nssmTrain) Help() string {
	return explain("Each row is a time step, and any output cell may be empty. Ctrl-C saves the best model so far.", writeSamples, trainCarbon)
}

func (cmd nssmTrain) Validate() error {
	switch {
	case cmd.Hold != nil && cmd.From == "":
		return usagef("--hold needs --from MODEL; for a known noise level, use --noise")
	case cmd.From != "" && (cmd.States != 0 || cmd.Hidden != 0 || cmd.Linear != nssm.Auto || cmd.Plain || cmd.Taylor):
		return usagef("--from keeps the model's form, so it takes no --states, --hidden, --linear, --plain or --taylor")
	case cmd.From != "" && (cmd.Season.periods != nil || cmd.Season.none || cmd.Log != nil):
		return usagef("--from keeps the model's seasons and scale, so it takes no --season or --log")
	case cmd.Each && cmd.Checkpoint != "":
		return usagef("--each keeps no --checkpoint")
	}
	return cmd.validate(cmd.fitFlags)
}

func (cmd nssmTrain) trainingConfig() (config nssm.Config, err error) {
	config = cmd.config(cmd.fitFlags)
	config.Checkpoint, config.Resume, config.CheckGradient = cmd.Checkpoint, cmd.Resume, cmd.CheckGradient
	if cmd.Hold != nil {
		if config.Hold, err = nssm.ParseGroups(strings.Join(cmd.Hold, ",")); err != nil {
			return config, usagef("--hold: %w", err)
		}
	}
	if cmd.From == "" {
		return config, nil
	}
	if config.From, err = nssm.Load(cmd.From); err != nil {
		return config, err
	}
	return config, cmd.checkColumns(config.From.Columns())
}

// checkColumns lets the flags repeat the columns of a saved model, but not change them.
func (cmd nssmTrain) checkColumns(saved nssm.Columns) error {
	for _, role := range []struct{ flag, given, saved string }{
		{"--outputs", strings.Join(cmd.Outputs, ","), strings.Join(saved.Outputs, ",")},
		{"--inputs", strings.Join(cmd.Inputs, ","), strings.Join(saved.Inputs, ",")},
		{"--sequence", cmd.Sequence, saved.Sequence},
		{"--time", cmd.Time, saved.Time},
		{"--time-format", cmd.TimeFormat, saved.TimeFormat},
		{"--time-zone", cmd.TimeZone, saved.TimeZone},
		{"--step", cmd.Step.String(), timeStep(saved.Step).String()},
	} {
		if role.given != "" && !strings.EqualFold(role.given, role.saved) {
			return usagef("%s: %s has %q, and more training cannot change that to %q", role.flag, cmd.From, role.saved, role.given)
		}
	}
	for _, used := range slices.Concat(saved.Outputs, saved.Inputs, []string{saved.Sequence, saved.Time}) {
		if slices.ContainsFunc(cmd.Ignore, func(name string) bool { return used != "" && strings.EqualFold(name, used) }) {
			return usagef("--ignore: %s uses the column %q, and more training cannot drop it", cmd.From, used)
		}
	}
	return nil
}

func (cmd nssmTrain) fit(ctx context.Context, table *dataset.Table, config nssm.Config) (*nssm.Model, *nssm.Result, error) {
	if config.From != nil {
		return config.From.RefitTable(ctx, table, config)
	}
	return nssm.FitTable(ctx, table, cmd.columns(), config)
}

func (cmd nssmTrain) Run(ctx context.Context, c *console) error {
	if err := cmp.Or(cmd.check(cmd.Data, cmd.From), c.checkSameFiles(cmd.From)); err != nil {
		return err
	}
	config, err := cmd.trainingConfig()
	if err != nil {
		return err
	}
	table, err := cmd.read(c, cmd.Data)
	if err != nil {
		return err
	}
	return cmd.train(ctx, c, func(ctx context.Context, m *meter) (trained, error) {
		config.Progress = func(p nssm.Progress) { m.show(progress(p)) }
		model, result, err := cmd.fit(ctx, table, config)
		if err != nil {
			return trained{}, err
		}
		m.clear()
		newNSSMView(model, table).noteGaps(c)
		c.sayColumns("outputs", model.Columns().Outputs)
		return trained{
			save: model.Save, summary: result, interrupted: result.Status == nssm.Cancelled, gradients: []*gradcheck.Report{result.Gradient},
			curve: report.Training("NSSM training on "+filepath.Base(table.Source()), "cost", costCurves(result)),
		}, nil
	})
}

// costCurves returns that of the leading fit, or those of the first few sequences' own.
func costCurves(result *nssm.Result) (curves []report.Curve) {
	if result.Each == nil {
		return []report.Curve{{Name: "The leading fit", Values: result.Curve}}
	}
	for _, own := range result.Each[:min(len(result.Each), mostDraws)] {
		curves = append(curves, report.Curve{Name: own.Sequence, Values: own.Result.Curve})
	}
	return curves
}
