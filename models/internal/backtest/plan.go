// Package backtest places rolling forecast origins in some sequences, and scores forecasts from them beside the naive
// and the seasonal naive forecast. It knows nothing of any model. docs/backtest.md describes the method.
package backtest

import (
	"cmp"
	"fmt"
	"math"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

const (
	// By default the forecasts cover the last third of a typical sequence. A number of origins that was asked for may take half.
	usualShare, askedShare = 3, 2
	// Fewer origins say little of one lead, and more mostly take time.
	leastUsualOrigins, mostUsualOrigins = 5, 20
	// leastHistory is the fewest steps with a value from which a sequence is forecast, and its scale measured.
	leastHistory = 4
	// maxCells bounds the values that are forecast.
	maxCells = 50_000_000
)

// A Plan says where the forecasts start. Origins are counted back from each sequence's end, so that the last forecast ends with it.
type Plan struct {
	Steps, Origins int
	// Spacing is the number of steps between origins, and Refit that of the origins which share a training.
	Spacing, Refit int
}

// Complete checks a plan against the data, and chooses what is 0 in it.
func (p Plan) Complete(data series.Series) (Plan, error) {
	length := data.TypicalLength()
	switch {
	case p.Steps < 1:
		return p, fmt.Errorf("BacktestOptions.Steps must say how far ahead to forecast, from 1, not %d", p.Steps)
	case min(p.Origins, p.Spacing, p.Refit) < 0:
		return p, fmt.Errorf("BacktestOptions.Origins, BacktestOptions.Spacing and BacktestOptions.Refit cannot be negative: they are %d, %d and %d", p.Origins, p.Spacing, p.Refit)
	}
	room := max(length/askedShare-p.Steps, 0)
	if p.Origins == 0 {
		room = max(length/usualShare-p.Steps, min(room, leastUsualOrigins-1))
		p.Origins = min(room/cmp.Or(p.Spacing, p.Steps)+1, mostUsualOrigins)
		if p.Spacing == 0 {
			p.Origins = max(p.Origins, min(leastUsualOrigins, room+1))
		}
	}
	if p.Spacing == 0 {
		p.Spacing = min(max(room/max(p.Origins-1, 1), 1), p.Steps)
	}
	p.Refit = min(cmp.Or(p.Refit, p.Origins), p.Origins)
	if span := float64(p.Origins-1)*float64(p.Spacing) + float64(p.Steps); span+leastHistory > float64(length) {
		return p, fmt.Errorf("%d origin(s) %d apart, each with %d steps ahead, take the last %.0f steps, which leaves too few of a sequence of %d to train on: "+
			"lower BacktestOptions.Steps, BacktestOptions.Origins or BacktestOptions.Spacing", p.Origins, p.Spacing, p.Steps, span, length)
	}
	if cells := float64(p.Origins) * float64(p.Steps) * float64(len(data.Lengths)*data.X.Cols); cells > maxCells {
		return p, fmt.Errorf("the backtest would forecast %.3g values, and the limit is %d: lower BacktestOptions.Steps or BacktestOptions.Origins", cells, maxCells)
	}
	return p, nil
}

// Trainings is the number of models. Number i is trained up to the origin i·Refit.
func (p Plan) Trainings() int { return (p.Origins + p.Refit - 1) / p.Refit }

// Seen returns the rows of a sequence that are known at an origin, counted from 0. It is empty if they have too few values.
func (p Plan) Seen(data series.Series, sequence series.Span, origin int) series.Span {
	sequence.To -= p.Steps + (p.Origins-1-origin)*p.Spacing
	for t, values := sequence.From, 0; t < sequence.To; t++ {
		if tabular.AnyPresent(data.X.Row(t)) {
			if values++; values == leastHistory {
				return sequence
			}
		}
	}
	return series.Span{}
}

// Season picks, of some periods, the one that the steps before the first origin follow most clearly: that for which a step
// is most like the one a period earlier, compared with half a period earlier. It is 0 if they span none of the periods twice.
func (p Plan) Season(data series.Series, periods []float64) (season int) {
	lowest := math.Inf(1)
	for _, period := range periods {
		steps, sum, count := int(math.Round(period)), 0.0, 0.0
		for _, rows := range data.Spans() {
			seen := p.Seen(data, rows, 0)
			for k := 0; k < data.X.Cols && seen.Len() >= 2*steps; k++ {
				x := data.Part(seen).X
				if whole, half := meanChange(x, k, steps), meanChange(x, k, steps/2); whole+half > 0 {
					sum, count = sum+whole/(whole+half), count+1
				}
			}
		}
		if sum/count < lowest {
			season, lowest = steps, sum/count
		}
	}
	return season
}

// meanChange is the mean absolute difference between values of column k that are a lag apart, or NaN if none are.
func meanChange(x dense.Matrix, k, lag int) float64 {
	var sum, count float64
	for t := lag; t < x.Rows; t++ {
		if change := math.Abs(x.At(t, k) - x.At(t-lag, k)); !math.IsNaN(change) {
			sum, count = sum+change, count+1
		}
	}
	return sum / count
}
