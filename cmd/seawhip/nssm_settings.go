package main

import (
	"time"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/nssm"
)

// nssmSettings are the columns and the form of an NSSM, for training it and for a backtest.
type nssmSettings struct {
	Outputs []string `group:"columns" placeholder:"COL" help:"The channels to model. By default, every column with no other role."`
	Inputs  []string `group:"columns" placeholder:"COL" help:"Known signals that drive the system."`
	seriesFlags

	States  count       `group:"model" placeholder:"N" help:"The number of hidden states."`
	Hidden  count       `group:"model" placeholder:"N" help:"The number of hidden units in each network."`
	Linear  nssm.Choice `group:"model" placeholder:"WHEN" help:"A linear term beside each network: auto, on or off."`
	Regimes count       `group:"model" placeholder:"N" help:"Let the dynamics switch among this many regimes. By default there are none."`
	Dwell   count       `group:"model" placeholder:"STEPS" help:"About how long a regime lasts. It keeps the regimes from flickering."`
	Fits    count       `group:"model" placeholder:"N" help:"The most fits to average."`
	Horizon count       `group:"model" placeholder:"H" help:"Judge fits by their error this many steps ahead."`
	Noise   []float64   `group:"model" placeholder:"SD" help:"The known sd of each output's noise, in order; 0 to learn it."`
	Season  seasons     `group:"model" placeholder:"P" help:"The seasons' periods in steps, as in 24,168; or auto or none."`
	Log     []string    `group:"model" placeholder:"COL" help:"Outputs to model on a log scale, or none. Zeros are allowed."`
	Plain   bool        `group:"model" help:"Fit the model as published: one fit, with no linear term, trend or calibration."`
	Taylor  bool        `group:"model" help:"Train with Taylor's rule for moments, not the probit rule (with --plain, Gauss-Hermite)."`
	Each    bool        `group:"model" help:"Train a model for each sequence, and keep them all as one."`
}

func (s nssmSettings) validate(fit fitFlags) error {
	for _, sd := range s.Noise {
		if err := checkAmount("--noise", sd); err != nil {
			return err
		}
	}
	switch {
	case s.Plain && (s.Linear == nssm.On || s.Fits > 1):
		return usagef("--plain is one fit with no linear term, so it takes neither --linear on nor --fits above 1")
	case fit.Quick && s.Fits > 1:
		return usagef("--quick makes one fit, so it takes no --fits above 1")
	}
	return nil
}

func (s nssmSettings) config(fit fitFlags) nssm.Config {
	return nssm.Config{
		States: int(s.States), Hidden: int(s.Hidden), Linear: s.Linear, Fits: int(s.Fits), Horizon: int(s.Horizon),
		Regimes: int(s.Regimes), Dwell: int(s.Dwell),
		Noise: s.Noise, Plain: s.Plain, Taylor: s.Taylor, Seasons: s.Season.periods, NoSeasons: s.Season.none, Each: s.Each,
		Seed: fit.Seed, Quick: fit.Quick, Iterations: int(fit.Iterations), TimeLimit: time.Duration(fit.TimeLimit),
	}
}

func (s nssmSettings) columns() nssm.Columns {
	return nssm.Columns{
		Outputs: s.Outputs, Inputs: s.Inputs, Ignore: s.Ignore, Sequence: s.Sequence, Time: s.Time,
		TimeFormat: s.TimeFormat, TimeZone: s.TimeZone, Step: dataset.Step(s.Step), Log: s.Log,
	}
}
