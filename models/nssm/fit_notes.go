package nssm

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seawhip/seawhip/dataset"
)

// notes tells the user how the data were treated.
func (t *task) notes() []string {
	s := &t.summary
	var constant, trending, notes []string
	for k := range s.Scaling.Scale {
		name := t.columns.outputName(k)
		if i := slices.Index(s.Scaling.Active, k); i < 0 && !slices.Contains(t.single, name) {
			constant = append(constant, name)
		} else if slices.Contains(s.Trend.channels(), i) {
			trending = append(trending, name)
		}
	}
	list := func(what string, names []string) {
		if names != nil {
			notes = append(notes, what+": "+strings.Join(names, ", ")+".")
		}
	}
	list("Constant, and predicted as such", constant)
	list("Seen only once, and so taken as constant, with an sd of 0", t.single)
	list("No longer constant, which only a new model can learn", t.moved)
	list("Never changed, so the effect of a change is unknown", t.idle)
	list("Forecasts carry on the trend in", trending)
	if t.skipsWeekends {
		notes = append(notes, "No row falls on a Saturday or a Sunday. Weekends are taken as gaps, in which the system runs on, and "+
			"forecasts count them as steps. If only working days count, ignore the time column.")
	}
	return notes
}

// findUninformative lists the channels from which a new model can learn nothing, though the user may expect it to.
func (t *task) findUninformative(raw series) {
	x, u := raw.views()
	for k, scale := range t.summary.Scaling.Scale {
		if scale == 0 && len(presentIn(x, k)) == 1 {
			t.single = append(t.single, t.columns.outputName(k))
		}
	}
	for k := range u.cols {
		if _, scale := spread(presentIn(u, k)); scale == 0 {
			t.idle = append(t.idle, t.columns.inputName(k))
		}
	}
}

// skipsWeekends reports whether steps of a day or less pass two weekends or more, and no row falls on one.
func skipsWeekends(series *dataset.Series) bool {
	seconds := series.Layout.Step.Seconds
	if seconds == 0 || seconds > secondsPerDay {
		return false
	}
	weekends := 0
	for _, s := range series.Sequences {
		last := time.Monday
		for _, step := range s.Steps {
			day := time.Unix(int64(s.Clock.Value(step)), 0).UTC().Weekday()
			if day == time.Saturday || day == time.Sunday {
				return false
			}
			if day < last {
				weekends++
			}
			last = day
		}
	}
	return weekends >= 2
}

// noteSetback says so if more training left a model that forecasts the new data worse than the one that it began with.
func (t *task) noteSetback(m *Model, result *Result) {
	const clearly = 1.1
	mean := t.course.table()
	for _, fit := range t.From.members {
		addScaled(mean.data, fit.tuning.Weight, t.course.outlook(fit).mean.data)
	}
	if before := t.course.rmse(mean); result.Error > clearly*before {
		note := fmt.Sprintf("Before this training the model forecast these data better, with an error of %.3f. Keep that model, or train for longer.", before)
		result.Notes, m.summary.Report.Notes = append(result.Notes, note), append(m.summary.Report.Notes, note)
	}
}
