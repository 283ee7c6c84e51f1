package main

import (
	"context"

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
	model, err := nssm.Load(q.Model)
	if err != nil {
		return view, err
	}
	table, err := q.readIfGiven(c, path)
	view = newNSSMView(model, table)
	view.noteGaps(c)
	return view, err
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
	forecastFlags
}

func (nssmForecast) Help() string {
	return explain("The future is each sequence's last rows that have a key or inputs but no outputs, and then --steps more. "+
		"Each has its key columns, then NAME_mean, NAME_sd, NAME_lo and NAME_hi for each output.",
		writeSamples, trainCarbon, "seawhip nssm forecast co2.npz --steps 104 --plot forecast.png")
}

func (cmd nssmForecast) Run(ctx context.Context, c *console) error {
	view, err := cmd.open(c, cmd.Data, cmd.Paths)
	if err != nil {
		return err
	}
	return cmd.forecast(ctx, c, view.seriesView, cmd.resultFlags)
}
