package heldout

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/models/internal/series"
)

// MeanError is the validation error of always predicting each output's mean in some training data.
func (v *Validation) MeanError(training series.Series) float64 {
	predicted := v.table()
	for k := range v.X.Cols {
		if values := series.Present(training.X, k); len(values) > 0 {
			mean := stat.Mean(values, nil)
			for i := range predicted.Rows {
				predicted.Row(i)[k] = mean
			}
		}
	}
	return v.RMSE(predicted)
}

// NaiveError is that of repeating the last value at the same place in a period. A period of 1 is the naive forecast.
func (v *Validation) NaiveError(period int) float64 {
	predicted := v.table()
	for cell := range predicted.Rows {
		o, lead := v.origins[cell%len(v.origins)], v.leads[cell/len(v.origins)]
		for k := range v.X.Cols {
			if last := series.Naive(v.X.Span(o.sequence.From, o.at+1), k, lead, period); !math.IsNaN(last) {
				predicted.Row(cell)[k] = last
			}
		}
	}
	return v.RMSE(predicted)
}

// SeasonalError returns the period whose seasonal naive forecast is best, and its error; or zeros.
func (v *Validation) SeasonalError() (period int, lowest float64) {
	for _, season := range v.seasons {
		steps := int(math.Round(season))
		if e := v.NaiveError(steps); period == 0 || e < lowest {
			period, lowest = steps, e
		}
	}
	return period, lowest
}
