package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/seawhip/seawhip/internal/report"
	"github.com/seawhip/seawhip/models/nssm"
)

// nssmQuery is what every use of a saved NSSM takes.
type nssmQuery struct {
	Model string `arg:"" name:"MODEL" help:"A model that \"nssm train\" saved."`
	resultFlags
	readFlags
}

// open checks the outputs and reads the inputs. With no path, the table is nil.
func (q nssmQuery) open(c *console, path string, moreOutputs ...string) (view nssmView, err error) {
	if err := checkOutputs(append(moreOutputs, q.Output, string(q.Plot)), []string{q.Model, path}); err != nil {
		return view, err
	}
	if view.model, err = nssm.Load(q.Model); err != nil {
		return view, err
	}
	view.source = "the training data"
	if path != "" {
		if view.table, err = q.read(c, path); err != nil {
			return view, err
		}
		view.source = filepath.Base(view.table.Source())
		view.noteGaps(c)
	}
	return view, nil
}

// noteGaps says how many steps of the table are missing altogether.
func (v nssmView) noteGaps(c *console) {
	series, err := v.model.Series(v.table)
	if v.table == nil || err != nil {
		return // A table that cannot be split is refused where it is used.
	}
	c.note(series.Notes...)
	if series.EmptyRows > 0 {
		c.note(fmt.Sprintf("%s: rows of empty cells, taken as missing steps: %d", v.source, series.EmptyRows))
	}
	if series.Skipped > 0 {
		c.note(fmt.Sprintf("%s: time steps with no row, taken as gaps: %d", v.source, series.Skipped))
	}
}

type nssmSmooth struct {
	nssmQuery
	Data   string `arg:"" name:"DATA" help:"The table: text, Excel, Parquet or NumPy, or - for standard input."`
	States bool   `help:"Add the mean and sd of each hidden state."`
	Signal bool   `help:"Add NAME_signal_sd: the sd of the signal, without the noise of a measurement."`
	levelFlag
}

func (nssmSmooth) Help() string {
	return explain("Each row is estimated from the rows before and after it. There is a row for each input row: "+
		"its key columns, then NAME_mean, NAME_sd, NAME_lo and NAME_hi for each output.",
		writeSamples, trainCarbon, "seawhip nssm smooth co2.npz samples/co2.csv -o smooth.csv --plot smooth.png")
}

func (cmd nssmSmooth) Run(ctx context.Context, c *console) error {
	view, err := cmd.open(c, cmd.Data)
	if err != nil {
		return err
	}
	smoothed, err := view.model.SmoothTable(ctx, view.table, nssm.SmoothOptions{Level: float64(cmd.Level), States: cmd.States, Signal: cmd.Signal})
	if err != nil {
		return err
	}
	return cmd.deliver(c, smoothed, func() (*report.Figure, error) {
		line, channels, err := view.smoothed(smoothed, cmd.Level)
		if err != nil {
			return nil, err
		}
		return report.Smoothed("The signal in "+view.source, line, channels), nil
	})
}

type nssmForecast struct {
	nssmQuery
	Data     string `arg:"" name:"DATA" optional:"" help:"The past, and any future inputs; - for standard input. Without it, the training data is continued."`
	Steps    uint32 `placeholder:"H" help:"The number of steps to add after the last row."`
	Continue bool   `help:"The table has only the future of the training data, such as its next inputs."`
	Paths    string `type:"csv" placeholder:"FILE" help:"Also write sampled paths to this CSV or .parquet file."`
	Samples  count  `placeholder:"N" help:"The number of paths in that file (default 100)."`
	Seed     uint64 `placeholder:"N" help:"Seed of the random numbers."`
	levelFlag
}

func (nssmForecast) Help() string {
	return explain("The future is each sequence's last rows that have a key or inputs but no outputs, and then --steps more. "+
		"Each has its key columns, then NAME_mean, NAME_sd, NAME_lo and NAME_hi for each output.",
		writeSamples, trainCarbon, "seawhip nssm forecast co2.npz --steps 104 --plot forecast.png")
}

// usualSamples is not the flag's default, so that Validate can tell whether it was given.
const usualSamples = 100

func (cmd nssmForecast) Validate() error {
	if cmd.Samples != 0 && cmd.Paths == "" {
		return usagef("--samples needs --paths FILE; the forecast itself always rests on 1,000 paths or more")
	}
	return nil
}

func (cmd nssmForecast) Run(ctx context.Context, c *console) error {
	view, err := cmd.open(c, cmd.Data, cmd.Paths)
	if err != nil {
		return err
	}
	options := nssm.ForecastOptions{Steps: int(cmd.Steps), Level: float64(cmd.Level), Seed: cmd.Seed, Continue: cmd.Continue}
	if cmd.Paths != "" {
		options.Paths = cmp.Or(int(cmd.Samples), usualSamples)
	}
	forecast, paths, err := view.model.ForecastTable(ctx, view.table, options)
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
	return cmd.deliver(c, forecast, func() (*report.Figure, error) {
		line, channels, err := view.fan(ctx, forecast, options)
		if err != nil {
			return nil, err
		}
		return report.Forecast("Forecast from "+view.source, line, channels), nil
	})
}

type nssmScore struct {
	nssmQuery
	Data   string `arg:"" name:"DATA" help:"The table: text, Excel, Parquet or NumPy, or - for standard input."`
	Shares bool   `help:"Add each output's share of both scores: NAME_surprise and NAME_novelty."`
}

func (nssmScore) Help() string {
	return explain("Both scores are negative log densities. Surprise is given the rows before, and shows sudden change. "+
		"Novelty is under the model's long-run distribution, and shows lasting change.",
		writeSamples, trainCarbon, "seawhip nssm score co2.npz samples/co2.csv -o scores.csv --plot scores.png")
}

func (cmd nssmScore) Run(ctx context.Context, c *console) error {
	view, err := cmd.open(c, cmd.Data)
	if err != nil {
		return err
	}
	scores, err := view.model.ScoreTable(ctx, view.table, nssm.ScoreOptions{Shares: cmd.Shares})
	if err != nil {
		return err
	}
	return cmd.deliver(c, scores, func() (*report.Figure, error) { return view.scoresFigure(scores, cmd.Shares) })
}
