package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// askedLogs returns the scales that the user has asked for, or nil.
func (t *task) askedLogs() (logs []tabular.Log, err error) {
	if !slices.Contains(t.Log, true) {
		return nil, nil
	}
	logs = make([]tabular.Log, len(t.Log))
	for k, asked := range t.Log {
		if asked {
			if logs[k], err = tabular.NewLog(series.Present(t.raw.X, k)); err != nil {
				return nil, fmt.Errorf("Columns.Log: %s: %w", t.channels.Output(k), err)
			}
		}
	}
	return logs, nil
}

// withLogs returns the task with the outputs on other scales.
func (t *task) withLogs(logs []tabular.Log) (_ *task, err error) {
	other := *t
	if other.model.Scaling, err = t.scaling(logs); err != nil {
		return nil, err
	}
	if t.model.Scaling.Local() {
		other.model.Scaling.Localise(t.raw)
	}
	return &other, other.standardise()
}

// chooseLogs returns the task with each positive output on the scale that predicts it better.
func (s *Search) chooseLogs(ctx context.Context, t *task) (*task, error) {
	active := t.model.Scaling.Active
	if t.Log != nil || t.From != nil || t.Plain || t.Noise != nil || t.Regimes > 0 || len(active) > mostSeparate {
		return t, nil
	}
	logs := make([]tabular.Log, t.channels.Outputs)
	for _, k := range active {
		// Over a narrow range a logarithm is a straight line.
		if values := series.Present(t.raw.X, k); slices.Min(values) >= 0 && slices.Max(values) > leastLogRange*slices.Min(values) {
			logs[k], _ = tabular.NewLog(values)
		}
	}
	if !slices.ContainsFunc(logs, tabular.Log.On) {
		return t, nil
	}
	logged, err := t.withLogs(slices.Clone(logs))
	if err != nil || !slices.Equal(logged.model.Scaling.Active, active) {
		return t, err
	}
	tasks := []*task{t, logged}
	fits, err := s.fitStructural(ctx, []structuralJob{{t, t.widestForm()}, {logged, logged.widestForm()}})
	if err != nil {
		return nil, err
	}
	var losses [2][]scaleLoss
	for i, fit := range fits {
		tasks[i].fitted = fit
		losses[i] = tasks[i].scaleLosses(tasks[i].model.Describe(fit.member))
	}
	for i, k := range active {
		if plain, log := losses[0][i], losses[1][i]; !(log.surprise < plain.surprise && log.error < logTolerance*math.Exp(plain.surprise-log.surprise)*plain.error) {
			logs[k] = tabular.Log{}
		}
	}
	switch {
	case !slices.ContainsFunc(logs, tabular.Log.On):
		return t, nil
	case slices.Equal(logs, logged.model.Scaling.Log):
		return logged, nil
	}
	return t.withLogs(logs)
}

// A scaleLoss judges one output's model in the user's units: by its mean surprise at a step, given the steps
// before, and by its absolute error from the held-out origins, each sequence's in proportion to its size.
type scaleLoss struct{ surprise, error float64 }

func (t *task) scaleLosses(m *ssm.Member) []scaleLoss {
	v, active := t.validation, t.model.Scaling.Active
	losses, row, sds := make([]scaleLoss, len(active)), make([]float64, t.channels.Outputs), make([]float64, t.channels.Outputs)
	out, f, steps := v.Forecast(m), m.NewFilter(), 0.0
	for i, rows := range t.raw.Spans() {
		own := t.raw.Part(rows)
		scaling := t.model.Scaling.For(own.X.Span(0, t.holdout[i]))
		f.Reset()
		for step := rows.From; step < rows.To; step++ {
			if f.Step(v.X.Row(step), v.U.Row(step)); step-rows.From >= min(v.LongestSeason()+heldOutPolicy.SettlingSteps, rows.Len()/2) {
				steps++
				scaling.RestoreShares(row, f.Shares(), t.raw.X.Row(step))
				for j, k := range active {
					losses[j].surprise += row[k] - max(f.Shares()[j]-gate*gate/2, 0) // a wild value counts as one at the gate
				}
			}
		}
		for cell := range out.Mean.Rows {
			target, sequence := v.Target(cell)
			if sequence != rows || target >= rows.To {
				continue
			}
			scaling.RestoreMoments(row, sds, out.Mean.Row(cell), out.Variance.Row(cell))
			for j, k := range active {
				if x := t.raw.X.At(target, k); !math.IsNaN(x) {
					losses[j].error += math.Abs(x-row[k]) / cmp.Or(stat.Mean(series.Present(own.X, k), nil), 1)
				}
			}
		}
	}
	for j := range losses {
		losses[j].surprise /= max(steps, 1)
	}
	return losses
}
