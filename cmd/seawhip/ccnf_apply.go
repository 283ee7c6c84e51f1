package main

import (
	"context"
	"path/filepath"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/report"
	"github.com/seawhip/seawhip/models/ccnf"
)

// ccnfQuery is what every use of a saved CCNF takes.
type ccnfQuery struct {
	Model string   `arg:"" name:"MODEL" help:"A model that \"ccnf train\" saved."`
	Data  string   `arg:"" name:"DATA" help:"The table: text, Excel, Parquet or NumPy, or - for standard input."`
	Known string   `placeholder:"FILE" help:"Labelled rows, such as the training table, that join DATA as known nodes and are not printed."`
	Edges []string `sep:"none" placeholder:"PATH" help:"An edge file to use in place of the model's. Repeat it for each file: type, in order."`
	levelFlag
	resultFlags
	mapFlag
	readFlags
}

type givenFlag struct {
	Given bool `help:"Take the filled cells of the targets as known, and predict the empty ones given them."`
}

// open checks the outputs and reads the inputs.
func (q ccnfQuery) open(c *console, title string) (*ccnf.Model, ccnfView, error) {
	if q.Data == standardStream && q.Known == standardStream {
		return nil, ccnfView{}, usagef("DATA and --known cannot both be standard input")
	}
	if err := q.check(append([]string{q.Model, q.Data, q.Known}, q.Edges...)...); err != nil {
		return nil, ccnfView{}, err
	}
	model, err := ccnf.Load(q.Model)
	if err != nil {
		return nil, ccnfView{}, err
	}
	table, err := q.read(c, q.Data)
	if err != nil {
		return nil, ccnfView{}, err
	}
	view := ccnfView{title: title + " for " + filepath.Base(table.Source()), table: table, columns: model.Columns(), coordinates: q.Map.names, level: q.Level}
	if q.Known != "" {
		if view.known, err = q.read(c, q.Known); err != nil {
			return nil, ccnfView{}, err
		}
	}
	return model, view, q.checkMap(table)
}

func (q ccnfQuery) predictOptions(given bool, view ccnfView) ccnf.PredictOptions {
	return ccnf.PredictOptions{Given: given, Known: view.known, Level: float64(q.Level), EdgeFiles: q.Edges}
}

type ccnfPredict struct {
	givenFlag
	ccnfQuery
}

func (ccnfPredict) Help() string {
	return explain("There is a row for each input row: its key columns, then NAME_mean, NAME_sd, NAME_lo and NAME_hi for each target.",
		writeSamples, trainCounty,
		"seawhip ccnf predict turnout.npz samples/turnout_1980.csv -o predicted.csv --plot map.png")
}

func (cmd ccnfPredict) Run(ctx context.Context, c *console) error {
	model, view, err := cmd.open(c, "Predictions")
	if err != nil {
		return err
	}
	prediction, err := model.PredictTable(ctx, view.table, cmd.predictOptions(cmd.Given, view))
	if err != nil {
		return err
	}
	c.note(prediction.Notes...)
	return cmd.deliver(c, prediction.Table, func() (*report.Figure, error) {
		return view.figure(prediction, view.channels(prediction))
	})
}

type ccnfSample struct {
	Samples count  `default:"10" placeholder:"N" help:"The number of draws (default ${default})."`
	Seed    uint64 `placeholder:"N" help:"Seed of the random numbers."`
	givenFlag
	ccnfQuery
}

func (ccnfSample) Help() string {
	return explain("There is a row for each input row: its key columns, then NAME_1, NAME_2 and so on for each target. "+
		"Each of these columns is one draw for all rows together.",
		writeSamples, trainCounty, "seawhip ccnf sample turnout.npz samples/turnout_1980.csv --samples 5 -o draws.csv")
}

func (cmd ccnfSample) Run(ctx context.Context, c *console) error {
	model, view, err := cmd.open(c, "Draws")
	if err != nil {
		return err
	}
	options := ccnf.SampleOptions{Samples: int(cmd.Samples), Seed: cmd.Seed, Given: cmd.Given, Known: view.known, EdgeFiles: cmd.Edges}
	samples, err := model.SampleTable(ctx, view.table, options)
	if err != nil {
		return err
	}
	c.note(samples.Notes...)
	return cmd.deliver(c, samples.Table, func() (*report.Figure, error) {
		prediction, err := model.PredictTable(ctx, view.table, cmd.predictOptions(cmd.Given, view))
		if err != nil {
			return nil, err
		}
		channels := view.channels(prediction)
		if err := addDraws(channels, samples.Table, int(cmd.Samples)); err != nil {
			return nil, err
		}
		return view.figure(prediction, channels)
	})
}

type ccnfScore struct {
	Given bool `help:"Score each tenth of the labels given the others."`
	ccnfQuery
}

func (ccnfScore) Help() string {
	return explain("There is a row for each target: RMSE, Pearson's r, the log-likelihood per label, and the share of labels inside their intervals.",
		writeSamples, trainCounty, "seawhip ccnf score turnout.npz samples/turnout_1980.csv")
}

func (cmd ccnfScore) Run(ctx context.Context, c *console) error {
	model, view, err := cmd.open(c, "Predictions")
	if err != nil {
		return err
	}
	evaluation, err := model.ScoreTable(ctx, view.table, ccnf.ScoreOptions{Given: cmd.Given, Known: view.known, Level: float64(cmd.Level), EdgeFiles: cmd.Edges})
	if err != nil {
		return err
	}
	return cmd.deliverScores(c, evaluation, view)
}

// deliverScores writes an evaluation and its plot, and ends the command. On
// standard output, its aligned or JSON form takes the place of the CSV.
func (f resultFlags) deliverScores(c *console, evaluation *ccnf.Evaluation, view ccnfView) error {
	c.note(evaluation.Prediction.Notes...)
	finish := c.finish
	if f.Output == standardStream && (c.json || terminalWidth(c.stdout) > 0) {
		finish = c.answer
	} else {
		scores, err := evaluation.Table()
		if err != nil {
			return err
		}
		if err := c.writeTable(f.Output, scores); err != nil {
			return err
		}
	}
	if err := c.writePlot(f.Plot, func() (*report.Figure, error) { return view.scoresFigure(evaluation) }); err != nil {
		return err
	}
	return finish(evaluation)
}

type mapFlag struct {
	Map columnPair `placeholder:"X,Y" help:"Plot a map, with these two columns as coordinates. Grids, knn or rbf edges, and nodes with a longitude and a latitude need none."`
}

// checkMap refuses, before any work is done, coordinates that the table lacks or that are not numbers.
func (f mapFlag) checkMap(table *dataset.Table) error {
	_, err := table.Matrix(f.Map.names, nil)
	return err
}
