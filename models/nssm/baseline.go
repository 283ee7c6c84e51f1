package nssm

import (
	"math"

	"github.com/seawhip/seawhip/internal/kernel"
)

// meanError is the error on a course of always predicting each output's mean.
func (c *course) meanError() float64 {
	predicted := c.table()
	for k := range c.x.cols {
		if values := presentIn(c.x, k); len(values) > 0 {
			mean := kernel.Sum(values) / float64(len(values))
			for i := range predicted.rows {
				predicted.row(i)[k] = mean
			}
		}
	}
	return c.rmse(predicted)
}

// linearError is the error on a course of the best linear autoregression with inputs,
// among the orders that leave ten rows for each coefficient of an output.
func (c *course) linearError(data series) float64 {
	const mostOrder, mostFeatures = 32, 200
	filled, best := data.interpolated(), math.Inf(1)
	for order := 1; order <= mostOrder; order *= 2 {
		a := autoregression{order: order, u: c.u}
		if width := a.width(c.x.cols); order > 1 && (width > mostFeatures || 10*width > c.x.rows || 2*order > typicalLength(data)) {
			break
		}
		a.fit(filled, c.x, data.stretches())
		best = min(best, c.rmse(a.run(c, filled)))
	}
	return best
}

// An autoregression predicts a step from the outputs of the last few, their inputs and its own.
type autoregression struct {
	order   int
	u       matrix
	weights matrix
}

func (a *autoregression) width(outputs int) int { return a.order*outputs + (a.order+1)*a.u.cols + 1 }

// features writes the regressors of step t, given the outputs of the steps before it, oldest first.
func (a *autoregression) features(dst, earlier []float64, rows stretch, t int) {
	dst = append(dst[:0], earlier...)
	dst = embedding{Spacing: 1}.window(dst, a.u, rows, t, -a.order, 0)
	dst[:len(dst)+1][len(dst)] = 1
}

func (a *autoregression) fit(filled, x matrix, sequences []stretch) {
	r := newRegression(a.width(x.cols), x.cols)
	var earlier []float64
	for _, rows := range sequences {
		for t := rows.from + a.order; t < rows.to; t++ {
			if anyPresent(x.row(t)) {
				features, targets := r.next()
				earlier = embedding{Spacing: 1}.window(earlier[:0], filled, rows, t, -a.order, -1)
				a.features(features, earlier, rows, t)
				copy(targets, filled.row(t))
			}
		}
	}
	a.weights, _ = r.solve(func(int) float64 { return 1e-2 })
}

func (a *autoregression) run(c *course, filled matrix) matrix {
	predicted, features, next := c.table(), make([]float64, a.weights.cols), make([]float64, c.x.cols)
	for i, o := range c.origins {
		earlier := embedding{Spacing: 1}.window(nil, filled, o.sequence, o.at, 1-a.order, 0)
		for k := range c.x.cols {
			hideFuture(earlier, c.x, o, k)
		}
		for step, l := 1, 0; l < len(c.leads) && o.at+step < o.sequence.to; step++ {
			a.features(features, earlier, o.sequence, o.at+step)
			a.weights.apply(next, features)
			copy(earlier[copy(earlier, earlier[len(next):]):], next)
			if step == c.leads[l] {
				copy(predicted.row(l*len(c.origins)+i), next)
				l++
			}
		}
	}
	return predicted
}

// hideFuture replaces the interpolation of a gap in output k that is still open at the origin,
// which has seen the gap's far end, by the last value.
func hideFuture(earlier []float64, x matrix, o origin, k int) {
	t, last := o.at, 0.0
	for t >= o.sequence.from && math.IsNaN(x.at(t, k)) {
		t--
	}
	if t >= o.sequence.from {
		last = x.at(t, k)
	}
	for i := len(earlier) - x.cols + k; i >= 0 && t < o.at; i, t = i-x.cols, t+1 {
		earlier[i] = last
	}
}
