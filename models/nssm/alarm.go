package nssm

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/models/internal/alarm"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/nssm/internal/search"
)

// NewAlarmFilter is [Model.NewFilter] with [Score.Strength] set, so that a share of normal steps, above 0 and below 0.5,
// raise an alarm. The threshold comes from the steps that were held out in training.
func (m *Model) NewAlarmFilter(rate float64) (*Filter, error) {
	if err := errors.Join(m.checkSingle(), alarm.CheckRate(rate)); err != nil {
		return nil, err
	}
	if m.alarms == nil {
		return nil, errors.New("the model has no threshold for alarms, which is set on held-out rows when training ends. " +
			"It was saved by an older seawhip, is the checkpoint of an unfinished run, or had under 40 rows: train it again")
	}
	f := m.NewFilter()
	f.startWatch(m.alarms.Lag)
	f.threshold = m.alarms.Threshold(rate)
	return f, nil
}

func (f *Filter) startWatch(lag int) { f.watch, f.lag = f.states.NewWatch(lag), lag }

// distances say how far a step lies from its forecasts, as ssm.Watch does.
type distances struct{ sudden, lasting float64 }

// judge completes a step's distances, and gives the score their strength.
func (f *Filter) judge(score *Score) {
	d := f.last
	if f.opening != nil && f.Steps() <= unscaledRows {
		d = distances{}
	}
	for k, scale := range f.scaling.Scale {
		if scale == 0 { // The filter knows nothing of a constant output, whose share is half a squared distance.
			d.sudden = max(d.sudden, math.Sqrt(2*score.SurpriseShares[k]))
		}
	}
	if f.last = d; f.threshold > 0 {
		score.Strength = f.model.alarms.Score(d.sudden, d.lasting) / f.threshold
	}
}

// A sequence's own scale is a guess until it has so many rows.
const unscaledRows = 8

// calibrateAlarms filters the held-out steps with the fits as they were before they learned from them.
// A filter that breaks down on them leaves the model without alarms.
func (j *job) calibrateAlarms(outcome *search.Outcome) *alarm.Calibration {
	const leastRunUp = 512 // steps after which a filter has forgotten where it began
	if outcome.Judged == nil {
		return nil
	}
	m, data := newModel(outcome.Judged, j.memory(outcome), nil), j.raw.Reordered(j.order).Without(outcome.Wild)
	held, rows := sampleHeldOut(outcome.HeldOut)
	lag, spans := alarm.Lag(m.trained.Seasons, rows), data.Spans()
	sudden, lasting := make([][]float64, len(held)), make([][]float64, len(held))
	err := fit.NewCores().Each(context.Background(), len(held), func(_ context.Context, i int) error {
		at, _ := slices.BinarySearchFunc(spans, held[i].To, func(s series.Span, end int) int { return s.To - end })
		from := max(spans[at].From, held[i].From-leastRunUp-seasonalMemory(m.trained.Seasons))
		f, score := m.NewFilter(), m.newScore()
		for t := from; t < held[i].To; t++ {
			if t == max(from, held[i].From-3*lag) {
				f.startWatch(lag)
			}
			if err := f.score(&score, data.X.Row(t), data.U.Row(t)); err != nil {
				return err
			}
			if t >= held[i].From && f.last.sudden > 0 {
				sudden[i], lasting[i] = append(sudden[i], f.last.sudden), append(lasting[i], f.last.lasting)
			}
		}
		return nil
	})
	if err != nil {
		return nil
	}
	return alarm.Calibrate(lag, slices.Concat(sudden...), slices.Concat(lasting...))
}

// sampleHeldOut keeps the ends of evenly spread sequences, as far as they are worth filtering, and counts their rows.
func sampleHeldOut(all []series.Span) (sample []series.Span, rows int) {
	const leastRows = 64
	all = slices.DeleteFunc(slices.Clone(all), func(s series.Span) bool { return s.Len() == 0 })
	each := max(alarm.MostRows/max(len(all), 1), leastRows)
	for i := range all {
		all[i].From = max(all[i].From, all[i].To-each)
		rows += all[i].Len()
	}
	n := len(all)
	if rows > alarm.MostRows {
		n = max(int(float64(n)*alarm.MostRows/float64(rows)), 1)
	}
	for i := range n {
		sample = append(sample, all[mixture.SpreadOut(i, n, len(all))])
	}
	return sample, min(rows, alarm.MostRows)
}
