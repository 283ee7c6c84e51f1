package search

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/tabular"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
)

// describeChannels tells the user of the channels that are not treated as the others are.
func (t *task) describeChannels(m *trained.Model) (notes []string) {
	var constant, single, moved, idle, trending, logged []string
	s, raw, channels := &m.Scaling, t.raw, t.channels
	centres := make([]float64, len(s.Scale))
	s.Restore(centres, make([]float64, len(s.Active)))
	for k := range s.Scale {
		name, values := channels.Output(k), series.Present(raw.X, k)
		if s.Log != nil && s.Log[k].On() {
			logged = append(logged, name)
		}
		switch i := slices.Index(s.Active, k); {
		case slices.Contains(m.Trend.Outputs(), i) && slices.ContainsFunc(m.Members, func(f *trained.Member) bool { return f.Kind == trained.Network }):
			trending = append(trending, name)
		case i >= 0:
		case t.From == nil && len(values) == 1:
			single = append(single, name)
		default:
			constant = append(constant, name)
			if _, sd := tabular.Spread(append(values, centres[k])); sd > 0 {
				moved = append(moved, name)
			}
		}
	}
	for k := 0; t.From == nil && k < raw.U.Cols; k++ {
		if _, sd := tabular.Spread(series.Present(raw.U, k)); sd == 0 {
			idle = append(idle, channels.Input(k))
		}
	}
	list := func(what string, names []string) {
		if names != nil {
			notes = append(notes, what+": "+strings.Join(names, ", ")+".")
		}
	}
	list("Constant, and predicted as such", constant)
	list("Seen only once, and so taken as constant, with an sd of 0", single)
	list("No longer constant, which only a new model can learn", moved)
	list("Never changed, so the effect of a change is unknown", idle)
	list("Forecasts carry on the trend in", trending)
	list("Modelled on a log scale", logged)
	if s.Local() {
		notes = append(notes, "The sequences differ in level or scale, so each is measured against its own.")
	}
	return notes
}

// verdict says so if the model does not clearly beat a baseline.
func (r *Report) verdict(fixedForm bool) []string {
	switch {
	case r.Error > clearlyBetter*r.MeanError:
		return []string{"The model forecasts no better than the mean. It may still denoise and fill short gaps."}
	case fixedForm && r.LinearError > 0 && r.Error > clearlyWorse*r.LinearError:
		return []string{"The model forecasts worse than a linear autoregression, which the settings keep out of its average."}
	case r.Error > clearlyBetter*r.NaiveError:
		return []string{"The model forecasts no better than the last value. Nothing does, if the series is a random walk."}
	case r.Season > 0 && r.Error > clearlyBetter*r.SeasonalNaiveError:
		return []string{"The model forecasts no better than the last season's values."}
	}
	return nil
}

// setback says so if more training left a model that forecasts the new data worse than the one that it began with.
func (t *task) setback(after float64) []string {
	if t.From == nil {
		return nil
	}
	var earlier []*finalist
	for _, m := range t.From.Members {
		earlier = append(earlier, &finalist{member: m, forecasts: t.validation.Forecast(t.From.Describe(m))})
	}
	if before := t.validation.RMSE(average(t.validation, earlier).Mean); after > clearlyWorse*before {
		return []string{fmt.Sprintf("Before this training the model forecast these data better, with an error of %.3f. Keep that model, or train for longer.", before)}
	}
	return nil
}
