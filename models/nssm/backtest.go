package nssm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/backtest"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/seriestable"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// BacktestOptions holds the settings of [Backtest]. Only Steps is needed.
type BacktestOptions struct {
	Steps int // how far ahead each forecast goes
	// Origins is the number of forecasts of each sequence, and Spacing the steps between them. 0: chosen, so that
	// up to 20 forecasts follow each other through the last third of the data, and overlap if fewer than 5 would.
	Origins, Spacing int
	// Refit trains again after every so many origins. 0: one model, trained up to the first origin, makes all the forecasts.
	Refit int
	Level float64 // probability of the intervals; 0 means 0.9
}

// Backtest forecasts the end of each sequence from rolling origins, and scores the forecasts beside the naive and the
// seasonal naive one. Each comes from a model that was chosen and trained on earlier steps alone, and is given the
// steps up to its origin, and the true inputs. The last forecast ends at the sequence's last step.
//
// Config.TimeLimit is shared among the trainings. Unlike [Fit], Backtest returns an error if ctx is cancelled.
func Backtest(ctx context.Context, sequences []Sequence, config Config, options BacktestOptions) (*BacktestResult, error) {
	return (&job{config: config}).backtest(ctx, plainSequences(sequences), options)
}

// BacktestTable is [Backtest] on the columns of a table.
func BacktestTable(ctx context.Context, table *dataset.Table, roles Columns, config Config, options BacktestOptions) (*BacktestResult, error) {
	j, sequences, err := tableJob(table, roles, config)
	if err != nil {
		return nil, err
	}
	return j.backtest(ctx, sequences, options)
}

// A trial is one training of a backtest, with the forecasts that it makes.
type trial struct {
	origin    int           // the first
	sequences []int         // that have enough steps before it
	rows      []series.Span // those steps
	model     *Model
	result    *Result
}

// A backtester holds the data of a backtest, in which job.raw has every step.
type backtester struct {
	*job
	plan  backtest.Plan
	level tabular.Level
	spans []series.Span
}

func (j *job) backtest(ctx context.Context, sequences []series.Sequence, options BacktestOptions) (*BacktestResult, error) {
	b, err := j.newBacktester(sequences, options)
	if err != nil {
		return nil, err
	}
	trials, err := b.train(ctx)
	if err != nil {
		return nil, err
	}
	forecasts, err := b.forecast(ctx, trials)
	if err != nil {
		return nil, err
	}
	return b.score(trials, forecasts)
}

func (j *job) newBacktester(sequences []series.Sequence, options BacktestOptions) (b *backtester, err error) {
	switch c := j.config; {
	case c.From != nil:
		return nil, errors.New("a backtest takes no Config.From: that model may have seen the steps that are to be forecast")
	case c.Checkpoint != "" || c.Resume:
		return nil, errors.New("a backtest keeps no Config.Checkpoint")
	}
	if _, err := j.join(sequences); err != nil {
		return nil, err
	}
	b = &backtester{job: j, spans: j.raw.Spans()}
	if b.level, err = tabular.NewLevel(options.Level); err != nil {
		return nil, err
	}
	b.plan, err = backtest.Plan{Steps: options.Steps, Origins: options.Origins, Spacing: options.Spacing, Refit: options.Refit}.Complete(j.raw)
	return b, err
}

func (b *backtester) train(ctx context.Context) ([]trial, error) {
	trials := make([]trial, b.plan.Trainings())
	for i := range trials {
		t := &trials[i]
		t.origin = i * b.plan.Refit
		for sequence, rows := range b.spans {
			if seen := b.plan.Seen(b.raw, rows, t.origin); seen.Len() > 0 {
				t.sequences, t.rows = append(t.sequences, sequence), append(t.rows, seen)
			}
		}
	}
	if trials[0].sequences == nil {
		return nil, errors.New("no sequence has values enough to train on before the first origin: lower BacktestOptions.Steps or BacktestOptions.Origins")
	}
	attempts, err := newFitGroup(b.config, len(trials), "trainings").run(ctx, func(i int, config Config) (*job, []series.Sequence) {
		return b.part(config, trials[i].sequences, trials[i].rows)
	})
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	for i, a := range attempts {
		t := &trials[i]
		if t.model, err = a.model(); err != nil {
			return nil, fmt.Errorf("training on the steps before origin %d of %d: %w", t.origin+1, b.plan.Origins, err)
		}
		t.result = a.result
	}
	return trials, nil
}

// forecast returns the forecasts by sequence, and then by origin.
func (b *backtester) forecast(ctx context.Context, trials []trial) ([]BacktestForecast, error) {
	var forecasts []BacktestForecast
	var models []*Model
	for sequence := range b.spans {
		for origin := range b.plan.Origins {
			t := trials[origin/b.plan.Refit]
			if i, found := slices.BinarySearch(t.sequences, sequence); found {
				trained := t.rows[i].Len()
				forecasts = append(forecasts, BacktestForecast{Sequence: sequence, Trained: trained, Origin: trained + (origin-t.origin)*b.plan.Spacing})
				models = append(models, t.model.own(i))
			}
		}
	}
	return forecasts, fit.NewCores().Each(ctx, len(forecasts), func(ctx context.Context, i int) error {
		f, m := &forecasts[i], models[i]
		past, future := b.around(f)
		horizon := Horizon{Steps: b.plan.Steps, Level: float64(b.level), Seed: b.config.Seed}
		if m.Inputs() > 0 {
			horizon.Inputs = future.U.Gonum()
		}
		made, _, err := m.forecastAfter(ctx, past.Ends(remembered(m.trained.Seasons, 1)), horizon)
		if err != nil {
			return fmt.Errorf("forecasting from %s: %w", b.schema.Place(f.Sequence, f.Origin-1), err)
		}
		f.Estimate, f.Truth = made.Estimate, future.X.Gonum()
		return nil
	})
}

// around returns the steps before a forecast, and its own.
func (b *backtester) around(f *BacktestForecast) (past, future series.Series) {
	first := b.spans[f.Sequence].From
	at := first + f.Origin
	return b.raw.Part(series.Span{From: first, To: at}), b.raw.Part(series.Span{From: at, To: at + b.plan.Steps})
}

// season does not depend on the model where it need not, so that the MASEs of different settings can be compared.
func (b *backtester) season(first *Result) int {
	periods := b.config.Seasons
	if len(periods) == 0 && b.table != nil {
		periods = b.table.Calendar()
	}
	return cmp.Or(b.plan.Season(b.raw, periods), first.Season)
}

func (b *backtester) score(trials []trial, forecasts []BacktestForecast) (*BacktestResult, error) {
	p := b.plan
	r := &BacktestResult{
		Steps: p.Steps, Origins: p.Origins, Spacing: p.Spacing, Trainings: len(trials), Season: b.season(trials[0].result), Level: float64(b.level),
		Forecasts: forecasts, schema: b.schema, data: b.raw, names: trials[0].model.outputNames(),
	}
	tally := backtest.NewTally(len(r.names), p.Steps, r.Season)
	for _, f := range forecasts {
		past, future := b.around(&f)
		tally.Add(backtest.Forecast{Training: past.X.Span(0, f.Trained), Past: past.X, Truth: future.X, Mean: f.Mean, Lo: f.Lo, Hi: f.Hi})
	}
	for k, name := range r.names {
		r.Overall = append(r.Overall, backtestScore(name, 0, tally.Score(k, 0)))
		for lead := 1; lead <= p.Steps; lead++ {
			r.ByLead = append(r.ByLead, backtestScore(name, lead, tally.Score(k, lead)))
		}
	}
	if !slices.ContainsFunc(r.Overall, func(s BacktestScore) bool { return s.Values > 0 }) {
		return nil, errors.New("the steps after the origins have no values to judge the forecasts by")
	}
	r.Notes = b.remarks(trials, tally)
	return r, nil
}

func (b *backtester) remarks(trials []trial, tally *backtest.Tally) (notes []string) {
	if b.table != nil {
		notes = slices.Clone(b.table.Notes)
	}
	notes = append(notes, b.notes...)
	if short := len(b.spans) - len(trials[0].sequences); short > 0 {
		notes = append(notes, fmt.Sprintf("%d of %d sequences have too few values before the first origin, and are left out until a training has enough of them.", short, len(b.spans)))
	}
	if tally.Unscaled > 0 {
		notes = append(notes, fmt.Sprintf("%d values have no part in the MASE, because their sequence never changed from one step to the next in training.", tally.Unscaled))
	}
	if slices.ContainsFunc(trials, func(t trial) bool { return t.result.Status == TimeLimit }) {
		notes = append(notes, "Training was cut short by Config.TimeLimit.")
	}
	if b.raw.U.Cols > 0 {
		notes = append(notes, "The forecasts were given the true inputs. If those must be forecast too, the errors will be larger.")
	}
	last := func(e seriestable.End) float64 { return e.Clock.Value(e.Steps - 1) }
	if b.table != nil && b.table.Dated() && !b.config.Each && slices.ContainsFunc(b.schema.Ends, func(e seriestable.End) bool { return last(e) != last(b.schema.Ends[0]) }) {
		notes = append(notes, "The sequences end at different times, and each has its own origins. So the model may have learned from one sequence's dates that it forecasts in another.")
	}
	return notes
}
