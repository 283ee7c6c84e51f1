package start

import (
	"math/rand/v2"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/regression"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// An Embedding says how the first guess at the states is made from a window of steps.
type Embedding struct {
	// The window has this many steps on each side, Spacing apart.
	Taps    int
	Spacing int
	// Predictive takes the part of the future that the past predicts (subspace identification).
	// Otherwise the states are the window's principal components.
	Predictive bool
	// Delays takes that past whole, so the fit starts as an autoregression.
	Delays bool
}

// features appends what the states at step t are a linear function of.
func (e Embedding) features(dst []float64, s *Sketch, rows series.Span, t int) []float64 {
	if !e.Predictive {
		return rows.Window(dst, s.X, t, -e.Taps, e.Taps, e.Spacing)
	}
	return rows.Window(rows.Window(dst, s.X, t, -e.Taps, 0, e.Spacing), s.U, t-1, 1-e.Taps, 0, e.Spacing)
}

// projection returns the map from features to at most n states.
func (e Embedding) projection(s *Sketch, n int) (dense.Matrix, error) {
	past, driven, future := len(e.features(nil, s, series.Span{To: 1}, 0)), 0, 0
	if e.Delays {
		return dense.Identity(past), nil
	}
	if e.Predictive {
		driven, future = (e.Taps+1)*s.U.Cols, (e.Taps+1)*s.X.Cols
	}
	r := regression.New(past+driven, future)
	for _, rows := range s.Spans() {
		for t := rows.From; t < rows.To; t++ {
			features, targets := r.Next()
			features = e.features(features[:0], s, rows, t)
			if e.Predictive {
				rows.Window(features, s.U, t, 0, e.Taps, e.Spacing)
				rows.Window(targets[:0], s.X, t, 0, e.Taps, e.Spacing)
			}
		}
	}
	cov := r.Moments().Block(0, 0, past, past)
	if !e.Predictive {
		axes, _ := regression.LeadingAxes(cov, n)
		return axes, nil
	}
	weights, _, err := r.Solve(regression.Uniform(s.policy.CollinearPenalty.on(r.Rows())))
	if err != nil {
		return weights, err
	}
	weights = weights.Block(0, 0, future, past)
	half, predicted := dense.New(future, past), dense.New(future, future)
	half.Mul(weights, cov, 0)
	predicted.MulT(half, weights, 0)
	axes, _ := regression.LeadingAxes(predicted, n)
	projection := dense.New(axes.Rows, past)
	projection.Mul(axes, weights, 0)
	return projection, nil
}

// States returns a guess at n states, of unit variance. A state for which the data have no direction left is random.
func (s *Sketch) States(e Embedding, n int, seed uint64) (dense.Matrix, error) {
	const rounding = 1e-6
	projection, err := e.projection(s, n)
	if err != nil {
		return projection, err
	}
	guess := dense.New(s.X.Rows, n)
	var features []float64
	for _, rows := range s.Spans() {
		for t := rows.From; t < rows.To; t++ {
			features = e.features(features[:0], s, rows, t)
			projection.Apply(guess.Row(t), features)
		}
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for k := range n {
		centre, scale := tabular.Spread(series.Present(guess, k))
		for t := range guess.Rows {
			if scale > rounding {
				guess.Row(t)[k] = (guess.At(t, k) - centre) / scale
			} else {
				guess.Row(t)[k] = random.NormFloat64()
			}
		}
	}
	return guess, nil
}
