package main

import (
	"context"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/report"
	"github.com/seawhip/seawhip/models/hmm"
	"github.com/seawhip/seawhip/models/nssm"
)

// An hmmView is a model and the table that it is applied to.
type hmmView struct {
	model *hmm.Model
	seriesView
}

func newHMMView(model *hmm.Model, table *dataset.Table) hmmView {
	return hmmView{model, newSeriesView(hmmSeries{model}, model.Columns().Outputs, table)}
}

// hmmSeries makes an HMM a [seriesModel].
type hmmSeries struct{ *hmm.Model }

func (m hmmSeries) ForecastTable(ctx context.Context, table *dataset.Table, o nssm.ForecastOptions) (forecast, paths *dataset.Table, err error) {
	return m.Model.ForecastTable(ctx, table, hmm.ForecastOptions{Steps: o.Steps, Level: o.Level, Paths: o.Paths, Seed: o.Seed, Continue: o.Continue})
}

func (v hmmView) segmentsFigure(results *dataset.Table) (*report.Figure, error) {
	var names []string
	for _, regime := range v.model.Inspect().Regimes {
		names = append(names, regime.Name)
	}
	return v.regimesFigure(results, names)
}

// hmmQuery is what every use of a saved HMM takes.
type hmmQuery struct {
	Model string `arg:"" name:"MODEL" help:"A model that \"hmm train\" saved."`
	resultFlags
	readFlags
}

// open checks the outputs and reads the inputs. With no path, the table is nil.
func (q hmmQuery) open(c *console, path string, moreOutputs ...string) (view hmmView, err error) {
	if err := checkOutputs(append(moreOutputs, q.Output, string(q.Plot)), []string{q.Model, path}); err != nil {
		return view, err
	}
	model, err := hmm.Load(q.Model)
	if err != nil {
		return view, err
	}
	table, err := q.readIfGiven(c, path)
	view = newHMMView(model, table)
	view.noteGaps(c)
	return view, err
}

type hmmSegment struct {
	hmmQuery
	Data string `arg:"" name:"DATA" help:"The table: text, Excel, Parquet or NumPy, or - for standard input."`
}

func (hmmSegment) Help() string {
	return explain(segmentHelp+" A label from training stands in place of its regime's number.",
		writeSamples, trainSunspots, "seawhip hmm segment sunspots.npz samples/sunspots.csv -o regimes.csv --plot regimes.png")
}

func (cmd hmmSegment) Run(ctx context.Context, c *console) error {
	view, err := cmd.open(c, cmd.Data)
	if err != nil {
		return err
	}
	results, err := view.model.SegmentTable(ctx, view.table)
	if err != nil {
		return err
	}
	return cmd.deliver(c, results, func() (*report.Figure, error) { return view.segmentsFigure(results) })
}

type hmmScore struct {
	hmmQuery
	Data string `arg:"" name:"DATA" help:"The table: text, Excel, Parquet or NumPy, or - for standard input."`
}

func (hmmScore) Help() string {
	return explain("Surprise is each row's negative log density, given the rows before. To classify sequences, train a model "+
		"for each class, and take the one under which a sequence's surprises add up to least.",
		writeSamples, trainSunspots, "seawhip hmm score sunspots.npz samples/sunspots.csv -o scores.csv --plot scores.png")
}

func (cmd hmmScore) Run(ctx context.Context, c *console) error {
	view, err := cmd.open(c, cmd.Data)
	if err != nil {
		return err
	}
	results, err := view.model.ScoreTable(ctx, view.table)
	if err != nil {
		return err
	}
	return cmd.deliver(c, results, func() (*report.Figure, error) {
		line, m, err := view.monitoring(results, "surprise")
		if err != nil {
			return nil, err
		}
		return report.Monitor("Surprise in "+view.source, line, m), nil
	})
}

type hmmForecast struct {
	hmmQuery
	forecastFlags
}

func (hmmForecast) Help() string {
	return explain("The future is each sequence's last rows that have a key or inputs but no outputs, and then --steps more. "+
		"Each has its key columns, then NAME_mean, NAME_sd, NAME_lo and NAME_hi for each output.",
		writeSamples, trainSunspots, "seawhip hmm forecast sunspots.npz --steps 22 --plot forecast.png")
}

func (cmd hmmForecast) Run(ctx context.Context, c *console) error {
	view, err := cmd.open(c, cmd.Data, cmd.Paths)
	if err != nil {
		return err
	}
	return cmd.forecast(ctx, c, view.seriesView, cmd.resultFlags)
}
