// Package predict filters and samples a fitted HMM, in standard units.
package predict

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/cdhmm"
	"github.com/seawhip/seawhip/models/internal/regimes"
)

// A System is a posterior's predictive density, as plain arrays. In regime i, given the lags, output k has
// the mean x_k(t−1) + b̄ + L̄ w, whose first term needs lags, and the variance exp(2v̄n + 2ṽn) + b̃ + L̃ w².
// With correlated noise that variance is of the part that the earlier outputs' noise does not explain.
type System struct {
	regimes.Markov
	design           *cdhmm.Design
	regimes, outputs int

	// These have a row for each regime and output.
	bias, variance     []float64
	tails              []tail
	weights, weightVar dense.Matrix
	onLags             dense.Matrix // the slope of the mean in the window
	// With correlated noise, unmix is I − T̄, and mix its inverse.
	unmix, mix dense.Matrix
}

// New returns the system of a posterior that was fitted with a design.
func New(p *cdhmm.Posterior, design *cdhmm.Design) *System {
	s := &System{Markov: p.Chain.Markov(), design: design, regimes: p.Regimes, outputs: p.Outputs, bias: p.Bias.Means(), variance: p.Bias.Variances()}
	noise := p.NoiseLogSD.Variances()
	for i, logSD := range p.NoiseLogSD.Means() {
		// A regime with no data has a vague noise level, whose mean would be far above its median.
		doubt := min(noise[i], 1)
		noise[i] = math.Exp(2*logSD + 2*doubt)
		s.tails = append(s.tails, newTail(logSD, doubt, noise[i]))
	}
	rows := len(s.bias)
	s.onLags, s.weightVar = dense.New(rows, s.lagged()), dense.New(rows, 0)
	if p.Weights != nil {
		s.weights, s.weightVar = dense.View(p.Weights.Means(), rows, p.Regressors), dense.View(p.Weights.Variances(), rows, p.Regressors)
	}
	if design.Lags > 0 {
		if p.Weights != nil {
			s.onLags.Mul(s.weights, design.Whiten.Block(0, 0, p.Regressors, s.lagged()), 0)
		}
		for i := range rows {
			s.onLags.Row(i)[i%s.outputs]++
		}
	}
	if p.Correlated {
		s.correlate(p.Mixing.Means(), p.Mixing.Variances(), noise)
	}
	floats.Add(s.variance, noise)
	return s
}

// correlate sets the mixing matrices. It adds to the variances the doubt about T, and that about the earlier outputs' means.
func (s *System) correlate(means, variances, noise []float64) {
	d := s.outputs
	s.unmix, s.mix = dense.New(len(noise), d), dense.New(len(noise), d)
	if s.design.Lags == 0 { // The window must have room for one step.
		s.onLags = dense.New(len(noise), d)
	}
	own, ownWeights := slices.Clone(s.variance), s.weightVar.Clone()
	for i := range noise {
		k := i % d
		s.unmix.Row(i)[k], s.mix.Row(i)[k] = 1, 1
		for j := range k {
			t, earlier := means[j], i-k+j
			s.unmix.Row(i)[j] = -t
			dense.AddScaled(s.mix.Row(i), t, s.mix.Row(earlier))
			dense.AddScaled(s.weightVar.Row(i), t*t, ownWeights.Row(earlier))
			s.variance[i] += t * t * own[earlier]
			for l, m := range s.mix.Row(earlier) {
				s.variance[i] += variances[j] * m * m * noise[i-k+l]
			}
		}
		means, variances = means[k:], variances[k:]
	}
}

func (s *System) correlated() bool { return s.mix.Rows > 0 }

// lagged is the number of past values that a step depends on.
func (s *System) lagged() int { return s.design.Lags * s.outputs }

// An emitter finds the moments of one step.
type emitter struct {
	*System
	z, w, squares []float64
	// For each regime and output.
	means, variances []float64
}

func (s *System) newEmitter() emitter {
	vector := func(n int) []float64 { return make([]float64, n) }
	n := s.design.Whiten.Rows
	return emitter{s, vector(len(s.design.Centre)), vector(n), vector(n), vector(len(s.bias)), vector(len(s.bias))}
}

// emit sets the moments of the regimes from ≤ i < to.
func (e *emitter) emit(lags, inputs []float64, from, to int) {
	copy(e.z, lags)
	copy(e.z[len(lags):], inputs)
	floats.Sub(e.z, e.design.Centre)
	e.design.Whiten.Apply(e.w, e.z)
	floats.MulTo(e.squares, e.w, e.w)
	for i := from * e.outputs; i < to*e.outputs; i++ {
		e.means[i], e.variances[i] = e.bias[i], e.variance[i]
		if len(e.w) > 0 {
			e.means[i] += dense.Dot(e.w, e.weights.Row(i))
			e.variances[i] += dense.Dot(e.squares, e.weightVar.Row(i))
		}
		if len(lags) > 0 {
			e.means[i] += lags[i%e.outputs]
		}
	}
}
