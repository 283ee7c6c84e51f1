package predict

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/cholesky"
	"github.com/seawhip/seawhip/internal/dense"
)

// A window is a Gaussian belief about the lags [x(t−1); … x(t−p)], which are unknown where a sequence starts and after
// a missing value. Each regime takes a Kalman step from it, and the results are merged. With one regime that is exact.
type window struct {
	*System
	mean []float64
	cov  dense.Matrix
	// unsure is the number of whole rows that it takes for all the lags to be known.
	unsure int

	// The belief after a step, in each regime.
	means dense.Matrix
	covs  []dense.Matrix

	present              []int
	cross, factor, gains dense.Matrix
	miss                 []float64
}

func newWindow(s *System) window {
	n := s.onLags.Cols
	w := window{
		System: s, mean: make([]float64, n), cov: dense.New(n, n), means: dense.New(s.regimes, n),
		cross: dense.New(s.outputs, n), miss: make([]float64, s.outputs),
	}
	if n > 0 {
		w.factor, w.gains = dense.New(2*s.outputs, s.outputs), dense.New(s.outputs, n)
	}
	for range s.regimes {
		w.covs = append(w.covs, dense.New(n, n))
	}
	return w
}

// forget takes the lags to be like those of any training step.
func (w *window) forget() {
	copy(w.mean, w.design.Centre)
	copy(w.cov.Data, w.design.LagCov.Data)
	w.unsure = w.design.Lags
}

// push moves a window that is known on by a whole row.
func (w *window) push(outputs []float64) {
	if len(w.mean) > 0 {
		copy(w.mean[w.outputs:], w.mean)
		copy(w.mean, outputs)
	}
}

// condition takes a step in one regime, whose moments at the window's mean are given, and returns its cost.
func (w *window) condition(regime int, outputs, means, variances []float64) (cost float64) {
	d, n := w.outputs, len(w.mean)
	slope, mean, cov := w.onLags.Span(regime*d, (regime+1)*d), w.means.Row(regime), w.covs[regime]
	copy(mean, means)
	copy(mean[d:], w.mean)
	w.cross.Mul(slope, w.cov, 0)
	cov.Block(0, 0, d, d).MulT(w.cross, slope, 0)
	for k := range d {
		if !w.correlated() {
			cov.Row(k)[k] += variances[k]
		}
		for j := 0; j < d && w.correlated(); j++ {
			for l, m := range w.mix.Row(regime*d + k)[:min(j, k)+1] {
				cov.Row(k)[j] += m * variances[l] * w.mix.At(regime*d+j, l)
			}
		}
		copy(cov.Row(k)[d:], w.cross.Row(k))
	}
	for j := d; j < n; j++ {
		copy(cov.Row(j)[d:], w.cov.Row(j-d))
		for k := range d {
			cov.Row(j)[k] = cov.At(k, j)
		}
	}

	w.present = w.present[:0]
	for k, x := range outputs {
		if !math.IsNaN(x) {
			w.present = append(w.present, k)
		}
	}
	seen := len(w.present)
	if seen == 0 {
		return 0
	}
	spread, factor := dense.View(w.factor.Data[:seen*seen], seen, seen), dense.View(w.factor.Data[d*d:][:seen*seen], seen, seen)
	gains, miss := w.gains.Span(0, seen), w.miss[:seen]
	for i, k := range w.present {
		miss[i] = outputs[k] - mean[k]
		copy(gains.Row(i), cov.Row(k))
		for j, l := range w.present {
			spread.Row(i)[j] = cov.At(k, l)
		}
	}
	if !cholesky.Covariance(factor, spread) {
		return math.NaN()
	}
	cholesky.ForwardVector(factor, miss)
	cholesky.Forward(factor, gains)
	for i, e := range miss {
		dense.AddScaled(mean, e, gains.Row(i))
	}
	floats.Scale(-1, cov.Data)
	cov.TMul(gains, gains, 1)
	floats.Scale(-1, cov.Data)
	return (dense.Dot(miss, miss) + cholesky.LogDet(factor) + float64(seen)*log2Pi) / 2
}

// lost is the variance, in units of the training data's, at which a lag is as good as unknown. In a long gap an
// unstable regime would take it past any bound.
const lost = 1e4

// merge makes one Gaussian of the regimes' beliefs, given their log probabilities.
func (w *window) merge(logProbabilities, outputs []float64) {
	clear(w.mean)
	clear(w.cov.Data)
	for i, logP := range logProbabilities {
		dense.AddScaled(w.mean, math.Exp(logP), w.means.Row(i))
	}
	for i, logP := range logProbabilities {
		p, offset := math.Exp(logP), w.means.Row(i)
		floats.Sub(offset, w.mean)
		dense.AddScaled(w.cov.Data, p, w.covs[i].Data)
		for j, v := range offset {
			dense.AddScaled(w.cov.Row(j), p*v, offset)
		}
	}
	w.cov.Symmetrize(0.5)
	for k, x := range outputs {
		if math.IsNaN(x) && w.cov.At(k, k) > lost {
			w.forget()
		}
	}
	w.unsure--
	for k, x := range outputs {
		if math.IsNaN(x) {
			w.unsure = w.design.Lags
			continue
		}
		w.mean[k] = x
		for j := range w.mean {
			w.cov.Row(k)[j], w.cov.Row(j)[k] = 0, 0
		}
	}
}
