package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/report"
	"github.com/seawhip/seawhip/models/nssm"
)

// forecastFlags are those of a forecast by any model of time series.
type forecastFlags struct {
	Data     string `arg:"" name:"DATA" optional:"" help:"The past, and any future inputs; - for standard input. Without it, the training data is continued."`
	Steps    uint32 `placeholder:"H" help:"The number of steps to add after the last row."`
	Continue bool   `help:"The table has only the future of the training data, such as its next inputs."`
	Paths    string `type:"csv" placeholder:"FILE" help:"Also write sampled paths to this CSV or .parquet file."`
	Samples  count  `placeholder:"N" help:"The number of paths in that file (default 100)."`
	Seed     uint64 `placeholder:"N" help:"Seed of the random numbers."`
	levelFlag
}

// usualSamples is not the flag's default, so that Validate can tell whether it was given.
const usualSamples = 100

func (cmd forecastFlags) Validate() error {
	if cmd.Samples != 0 && cmd.Paths == "" {
		return usagef("--samples needs --paths FILE; the forecast itself always rests on 1,000 paths or more")
	}
	return nil
}

func (cmd forecastFlags) forecast(ctx context.Context, c *console, view seriesView, results resultFlags) error {
	options := nssm.ForecastOptions{Steps: int(cmd.Steps), Level: float64(cmd.Level), Seed: cmd.Seed, Continue: cmd.Continue}
	if cmd.Paths != "" {
		options.Paths = cmp.Or(int(cmd.Samples), usualSamples)
	}
	forecast, paths, err := view.series.ForecastTable(ctx, view.table, options)
	if errors.Is(err, nssm.ErrNoFuture) {
		return usagef("there is nothing to forecast: give --steps H, or end the data with rows whose outputs are empty")
	}
	if err != nil {
		return err
	}
	if paths != nil {
		if err := c.writeTable(cmd.Paths, paths); err != nil {
			return err
		}
	}
	return results.deliver(c, forecast, func() (*report.Figure, error) {
		line, channels, err := view.fan(ctx, forecast, options)
		if err != nil {
			return nil, err
		}
		return report.Forecast("Forecast from "+view.source, line, channels), nil
	})
}

// readIfGiven returns nil for an empty path.
func (f readFlags) readIfGiven(c *console, path string) (*dataset.Table, error) {
	if path == "" {
		return nil, nil
	}
	return f.read(c, path)
}
