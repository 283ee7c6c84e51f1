package ssm

import (
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/mixture"
)

// A Belief is a Gaussian over a system's states, followed by a level and a slope for each channel with a trend.
type Belief struct {
	Mean []float64
	Cov  dense.Matrix
	// widening is the factor on the fence, as far as the data have led the state or the inputs outside their training range.
	widening float64
	// ahead is nil, or the probability of each regime at the next step. It is shared, and never changed.
	ahead []float64
}

func newBelief(n int) Belief {
	data := make([]float64, n+n*n)
	return Belief{Mean: data[:n:n], Cov: dense.View(data[n:], n, n), widening: 1}
}

func (b *Belief) set(other Belief) {
	copy(b.Mean, other.Mean)
	copy(b.Cov.Data, other.Cov.Data)
	b.widening, b.ahead = other.widening, other.ahead
}

// Clone returns a copy.
func (b *Belief) Clone() Belief {
	c := newBelief(len(b.Mean))
	c.set(*b)
	return c
}

// blend returns the Gaussian with the mean and covariance of a mixture.
func blend(parts []Belief, weights []float64) Belief {
	b := newBelief(len(parts[0].Mean))
	if n := len(parts[0].ahead); n > 0 {
		b.ahead = make([]float64, n)
	}
	for i, part := range parts {
		dense.AddScaled(b.ahead, weights[i], part.ahead)
		dense.AddScaled(b.Mean, weights[i], part.Mean)
		b.widening = max(b.widening, part.widening)
	}
	offset := make([]float64, len(b.Mean))
	for i, part := range parts {
		dense.AddScaled(b.Cov.Data, weights[i], part.Cov.Data)
		kernel.Sub(offset, part.Mean, b.Mean)
		for k, v := range offset {
			dense.AddScaled(b.Cov.Row(k), weights[i]*v, offset)
		}
	}
	return b
}

// opening is the belief that a sequence starts in a region, with its trends at any level.
func (s *System) opening(region mixture.Component) Belief {
	states, b := s.states(), newBelief(s.width())
	copy(b.Mean, region.Mean)
	b.ahead = s.Switching.second()
	b.Cov.Block(0, 0, states, states).CopyFrom(dense.View(region.Cov, states, states))
	for i := range s.Trend.Outputs() {
		level := states + 2*i
		b.Cov.Row(level)[level] = square(s.Trend.LevelSD[i])
		b.Mean[level+1], b.Cov.Row(level + 1)[level+1] = s.Trend.Slope[i], square(s.Trend.SlopeSD[i])
	}
	return b
}
