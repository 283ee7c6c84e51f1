package search

import (
	"math"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/regression"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// meanError is the validation error of always predicting each output's mean.
func (v *validation) meanError() float64 {
	predicted := v.table()
	for k := range v.X.Cols {
		if values := series.Present(v.X, k); len(values) > 0 {
			mean := kernel.Sum(values) / float64(len(values))
			for i := range predicted.Rows {
				predicted.Row(i)[k] = mean
			}
		}
	}
	return v.rmse(predicted)
}

// linearError is the validation error of the best linear autoregression with inputs,
// among the orders that leave ten rows for each coefficient of an output.
func (v *validation) linearError() (float64, error) {
	filled, best := v.Interpolated(), math.Inf(1)
	for order := 1; order <= mostOrder; order *= 2 {
		a := autoregression{order: order, u: v.U}
		if width := a.width(v.X.Cols); order > 1 && (width > mostCoefficients || rowsPerCoefficient*width > v.X.Rows || 2*order > v.TypicalLength()) {
			break
		}
		if err := a.fit(filled, v.X, v.Spans()); err != nil {
			return 0, err
		}
		best = min(best, v.rmse(a.run(v, filled)))
	}
	return best, nil
}

// An autoregression predicts a step from the outputs of the last few, their inputs and its own.
type autoregression struct {
	order   int
	u       dense.Matrix
	weights dense.Matrix
}

func (a *autoregression) width(outputs int) int { return a.order*outputs + (a.order+1)*a.u.Cols + 1 }

// features writes the regressors of step t, given the outputs of the steps before it, oldest first.
func (a *autoregression) features(dst, earlier []float64, rows series.Span, t int) {
	dst = append(dst[:0], earlier...)
	dst = rows.Window(dst, a.u, t, -a.order, 0, 1)
	dst[:len(dst)+1][len(dst)] = 1
}

func (a *autoregression) fit(filled, x dense.Matrix, sequences []series.Span) (err error) {
	r := regression.New(a.width(x.Cols), x.Cols)
	var earlier []float64
	for _, rows := range sequences {
		for t := rows.From + a.order; t < rows.To; t++ {
			if tabular.AnyPresent(x.Row(t)) {
				features, targets := r.Next()
				earlier = rows.Window(earlier[:0], filled, t, -a.order, -1, 1)
				a.features(features, earlier, rows, t)
				copy(targets, filled.Row(t))
			}
		}
	}
	a.weights, _, err = r.Solve(regression.Uniform(baselinePenalty))
	return err
}

func (a *autoregression) run(v *validation, filled dense.Matrix) dense.Matrix {
	predicted, features, next := v.table(), make([]float64, a.weights.Cols), make([]float64, v.X.Cols)
	for i, o := range v.origins {
		earlier := o.sequence.Window(nil, filled, o.at, 1-a.order, 0, 1)
		for k := range v.X.Cols {
			hideFuture(earlier, v.X, o, k)
		}
		for step, l := 1, 0; l < len(v.leads) && o.at+step < o.sequence.To; step++ {
			a.features(features, earlier, o.sequence, o.at+step)
			a.weights.Apply(next, features)
			copy(earlier[copy(earlier, earlier[len(next):]):], next)
			if step == v.leads[l] {
				copy(predicted.Row(l*len(v.origins)+i), next)
				l++
			}
		}
	}
	return predicted
}

// hideFuture replaces the interpolation of a gap in output k that is still open at the origin,
// which has seen the gap's far end, by the last value.
func hideFuture(earlier []float64, x dense.Matrix, o origin, k int) {
	t, last := o.at, 0.0
	for t >= o.sequence.From && math.IsNaN(x.At(t, k)) {
		t--
	}
	if t >= o.sequence.From {
		last = x.At(t, k)
	}
	for i := len(earlier) - x.Cols + k; i >= 0 && t < o.at; i, t = i-x.Cols, t+1 {
		earlier[i] = last
	}
}
