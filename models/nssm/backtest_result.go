package nssm

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/backtest"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/seriestable"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// A BacktestResult describes a run of [Backtest].
type BacktestResult struct {
	Steps     int     `json:"steps"`
	Origins   int     `json:"origins"`
	Spacing   int     `json:"spacing"`
	Trainings int     `json:"trainings"`
	Level     float64 `json:"level"`
	// Season is the period, in steps, of the seasonal naive forecast and of the MASE's scale. With 0 there is no such forecast.
	Season int `json:"season"`

	// Overall has a score for each output, and ByLead one for each output and lead.
	Overall []BacktestScore `json:"overall"`
	ByLead  []BacktestScore `json:"by_lead"`
	// Forecasts are in order of their sequence, and then of their origin.
	Forecasts []BacktestForecast `json:"-"`
	Notes     []string           `json:"notes,omitempty"`

	schema *seriestable.Schema
	data   series.Series
	names  []string
}

// A BacktestScore sums up the forecasts of one output, over all sequences and origins.
//
// MASE is the mean absolute error, in units of the mean absolute change over a season (or a step) in the sequence's
// training steps. RMSE is in the output's own units. A figure that no value counts towards is NaN, and null in JSON.
type BacktestScore struct {
	Output string
	Lead   int // steps ahead; 0: all
	Values int

	MASE, RMSE float64
	// Coverage is the share of the values within their intervals.
	Coverage float64
	// The naive forecast repeats the last value, and the seasonal naive one the last season.
	NaiveMASE, NaiveRMSE                 float64
	SeasonalNaiveMASE, SeasonalNaiveRMSE float64
}

func backtestScore(output string, lead int, s backtest.Score) BacktestScore {
	return BacktestScore{output, lead, s.Values, s.Model.MASE, s.Model.RMSE, s.Coverage, s.Naive.MASE, s.Naive.RMSE, s.SeasonalNaive.MASE, s.SeasonalNaive.RMSE}
}

var figureNames = []string{"lead", "values", "mase", "rmse", "coverage", "naive_mase", "naive_rmse", "seasonal_naive_mase", "seasonal_naive_rmse"}

func (s BacktestScore) figures() []float64 {
	return []float64{float64(s.Lead), float64(s.Values), s.MASE, s.RMSE, s.Coverage, s.NaiveMASE, s.NaiveRMSE, s.SeasonalNaiveMASE, s.SeasonalNaiveRMSE}
}

// MarshalJSON implements [json.Marshaler], with the names of [BacktestResult.Table].
func (s BacktestScore) MarshalJSON() ([]byte, error) {
	output, err := json.Marshal(s.Output)
	text := fmt.Appendf(nil, `{"output":%s`, output)
	for i, v := range s.figures() {
		number := "null"
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			number = strconv.FormatFloat(v, 'f', -1, 64)
		}
		text = fmt.Appendf(text, ",%q:%s", figureNames[i], number)
	}
	return append(text, '}'), err
}

// A BacktestForecast is one forecast of one sequence.
type BacktestForecast struct {
	// Sequence counts from 0. The model was trained on its first Trained steps, and the forecast follows its first Origin steps.
	Sequence, Trained, Origin int
	Estimate
	// Truth is what happened.
	Truth *mat.Dense
}

// Table has a row for each of ByLead, in the columns output, lead, values, mase, rmse, coverage, naive_mase, naive_rmse,
// seasonal_naive_mase and seasonal_naive_rmse.
func (r *BacktestResult) Table() (*dataset.Table, error) {
	var outputs []string
	figures := make([][]float64, len(figureNames))
	for _, s := range r.ByLead {
		outputs = append(outputs, s.Output)
		for i, v := range s.figures() {
			figures[i] = append(figures[i], v)
		}
	}
	columns := []*dataset.Column{dataset.Texts("output", outputs)}
	for i, name := range figureNames {
		columns = append(columns, dataset.Numbers(name, figures[i]))
	}
	return dataset.New(columns...)
}

// Series returns the data of [BacktestTable], with a row for every step of each sequence up to its last value.
func (r *BacktestResult) Series() (*dataset.Series, error) {
	return seriestable.Memory{Schema: r.schema, Tails: r.data}.Series()
}

// ForecastTable has a row for each step of each forecast: the sequence and time columns, if there are such; origin,
// the number of steps known, and lead; what happened, under each output's name; and NAME_mean, NAME_sd, NAME_lo and NAME_hi.
func (r *BacktestResult) ForecastTable() (*dataset.Table, error) {
	rows := len(r.Forecasts) * r.Steps
	truth, estimates := tabular.NewBlock(rows, r.names, ""), tabular.NewEstimates(rows, r.names)
	var sequences, times []string
	var origins, leads []float64
	to, from := make([]int, r.Steps), make([]int, r.Steps)
	for _, f := range r.Forecasts {
		end := seriestable.End{Key: strconv.Itoa(f.Sequence + 1)}
		if r.schema != nil {
			end = r.schema.Ends[f.Sequence]
		}
		for step := range r.Steps {
			to[step], from[step] = len(leads), step
			sequences, times = append(sequences, end.Key), append(times, end.Clock.Text(f.Origin+step))
			origins, leads = append(origins, float64(f.Origin)), append(leads, float64(step+1))
		}
		truth.Fill(to, from, f.Truth)
		estimates.Fill(to, from, f.Mean, f.SD, f.Lo, f.Hi)
	}
	layout := dataset.Layout{Sequence: "sequence"}
	if r.schema != nil {
		layout = r.schema.Layout
	}
	keys, taken := layout.Keys(sequences, times), slices.Clone(r.names)
	for _, key := range keys {
		taken = append(taken, key.Name())
	}
	keys = append(keys, dataset.Numbers(tabular.UnusedName("origin", taken), origins), dataset.Numbers(tabular.UnusedName("lead", taken), leads))
	return tabular.Results(keys, truth, estimates)
}

// String shows the scores over all leads, and at a few of them.
func (r *BacktestResult) String() string {
	const mostLeads, mostOutputsByLead = 12, 3
	var text strings.Builder
	fmt.Fprintf(&text, "Forecasts %d steps ahead, from %d origin(s) %d steps apart, after %d training(s). Intervals: %.4g%%.\n", r.Steps, r.Origins, r.Spacing, r.Trainings, 100*r.Level)
	header := "output\tlead\tvalues\tMASE\tRMSE\tcoverage\tnaive MASE\tRMSE"
	if r.Season > 0 {
		header += "\tseasonal naive MASE\tRMSE"
		fmt.Fprintf(&text, "The seasonal naive forecast, and the scale of the MASE, have a season of %d steps.\n", r.Season)
	}
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\n", header)
	line := func(s BacktestScore, lead string) {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%.2f\t%s", s.Output, lead, s.Values, errorCells(s.MASE, s.RMSE), s.Coverage, errorCells(s.NaiveMASE, s.NaiveRMSE))
		if r.Season > 0 {
			fmt.Fprintf(table, "\t%s", errorCells(s.SeasonalNaiveMASE, s.SeasonalNaiveRMSE))
		}
		fmt.Fprintln(table)
	}
	stride := (r.Steps + mostLeads - 1) / mostLeads
	for k, all := range r.Overall {
		for _, s := range r.ByLead[k*r.Steps:][:r.Steps] {
			if r.Steps > 1 && len(r.Overall) <= mostOutputsByLead && (s.Lead == 1 || (r.Steps-s.Lead)%stride == 0) {
				line(s, strconv.Itoa(s.Lead))
			}
		}
		line(all, "all")
	}
	table.Flush() //nolint:errcheck // a strings.Builder cannot fail
	return strings.TrimRight(text.String()+strings.Join(r.Notes, "\n"), "\n")
}

func errorCells(mase, rmse float64) string {
	if rmse >= 1e3 && rmse < 1e9 {
		return fmt.Sprintf("%.3f\t%.0f", mase, rmse)
	}
	return fmt.Sprintf("%.3f\t%.4g", mase, rmse)
}
