package backtest

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/series"
)

// A Forecast is a model's, from one origin of one sequence. Its matrices are steps × outputs.
type Forecast struct {
	// Training is what the model had of the sequence, Past what was known at the origin, and Truth what followed.
	Training, Past, Truth dense.Matrix
	Mean, Lo, Hi          *mat.Dense
}

// Accuracy holds the mean absolute scaled error (Hyndman and Koehler 2006) and the root mean squared error.
// Each is NaN if no value counts towards it.
type Accuracy struct{ MASE, RMSE float64 }

// A Score is that of one output at one lead, or at all of them.
type Score struct {
	Values                      int
	Coverage                    float64
	Model, Naive, SeasonalNaive Accuracy
}

// A Tally adds up the errors of forecasts.
type Tally struct {
	season int
	sums   [][]sums // by output and lead; lead 0 is all of them
	// Unscaled counts the values that have no part in the MASE, because their sequence never changed in training.
	Unscaled int
}

type sums struct {
	values, scalable, covered float64
	scaled, squared           [3]float64 // of the model, the naive and the seasonal naive forecast
}

// NewTally takes a season of 0 for none.
func NewTally(outputs, steps, season int) *Tally {
	t := &Tally{season: max(season, 1)}
	for range outputs {
		t.sums = append(t.sums, make([]sums, steps+1))
	}
	return t
}

// Add scores a forecast. A value counts only if it is known and the baselines can forecast it too.
func (t *Tally) Add(f Forecast) {
	for k, byLead := range t.sums {
		scale := meanChange(f.Training, k, t.season)
		if !(scale > 0) {
			scale = meanChange(f.Training, k, 1)
		}
		naive := series.Naive(f.Past, k, 1, 1)
		for step := range f.Truth.Rows {
			truth := f.Truth.At(step, k)
			if math.IsNaN(truth) || math.IsNaN(naive) {
				continue
			}
			predicted := [3]float64{f.Mean.At(step, k), naive, series.Naive(f.Past, k, step+1, t.season)}
			covered := f.Lo.At(step, k) <= truth && truth <= f.Hi.At(step, k)
			byLead[0].add(truth, predicted, covered, scale)
			if byLead[step+1].add(truth, predicted, covered, scale); !(scale > 0) {
				t.Unscaled++
			}
		}
	}
}

func (s *sums) add(truth float64, predicted [3]float64, covered bool, scale float64) {
	if s.values++; covered {
		s.covered++
	}
	if scale > 0 {
		s.scalable++
	}
	for i, v := range predicted {
		if s.squared[i] += (v - truth) * (v - truth); scale > 0 {
			s.scaled[i] += math.Abs(v-truth) / scale
		}
	}
}

// Score returns that of output k at a lead from 1, or with 0 over all leads.
func (t *Tally) Score(k, lead int) Score {
	s := t.sums[k][lead]
	accuracy := func(i int) Accuracy { return Accuracy{s.scaled[i] / s.scalable, math.Sqrt(s.squared[i] / s.values)} }
	score := Score{int(s.values), s.covered / s.values, accuracy(0), accuracy(1), accuracy(2)}
	if t.season == 1 {
		score.SeasonalNaive = Accuracy{math.NaN(), math.NaN()}
	}
	return score
}
