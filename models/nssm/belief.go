package nssm

import (
	"math"

	"github.com/seawhip/seawhip/internal/kernel"
)

// A belief is a Gaussian over a fit's states, followed by a level and a slope for each channel with a trend.
type belief struct {
	mean []float64
	cov  matrix
	// stretch widens the fence, as far as the data have led the state or the inputs outside their training range.
	stretch float64
}

func newBelief(n int) belief {
	data := make([]float64, n+n*n)
	return belief{mean: data[:n:n], cov: matrixOf(data[n:], n, n), stretch: 1}
}

func (b *belief) set(other belief) {
	copy(b.mean, other.mean)
	copy(b.cov.data, other.cov.data)
	b.stretch = other.stretch
}

func (b *belief) clone() belief {
	c := newBelief(len(b.mean))
	c.set(*b)
	return c
}

// blend returns the Gaussian with the mean and covariance of a mixture.
func blend(parts []belief, weights []float64) belief {
	b := newBelief(len(parts[0].mean))
	for i, part := range parts {
		addScaled(b.mean, weights[i], part.mean)
		b.stretch = max(b.stretch, part.stretch)
	}
	offset := make([]float64, len(b.mean))
	for i, part := range parts {
		addScaled(b.cov.data, weights[i], part.cov.data)
		kernel.Sub(offset, part.mean, b.mean)
		for k, v := range offset {
			addScaled(b.cov.row(k), weights[i]*v, offset)
		}
	}
	return b
}

// A stepper takes the two steps of a Kalman filter through a fit's linearised networks.
type stepper struct {
	*member
	observation, dynamics *tangent

	transition matrix    // of the last advance
	sensor     matrix    // the outputs' slope, of the last look
	expected   []float64 // the outputs' mean, of the last look
	shares     []float64 // of the last absorb's surprise, by output

	root, product, gram, gain matrix
	offset, residual, scale   []float64
	prior                     belief
}

func newStepper(m *member) *stepper {
	n, outputs := m.width(), m.weights.Outputs
	s := &stepper{
		member: m, observation: newTangent(m.f), dynamics: newTangent(m.g),
		transition: newMatrix(n, n), sensor: newMatrix(outputs, n),
		expected: make([]float64, outputs), shares: make([]float64, outputs),
		root: newMatrix(n, n), product: newMatrix(n, n), gram: newMatrix(n, n), gain: newMatrix(outputs, n),
		offset: make([]float64, n), residual: make([]float64, outputs), scale: make([]float64, outputs),
		prior: newBelief(n),
	}
	for i, channel := range m.trend.channels() {
		level := m.weights.States + 2*i
		s.sensor.row(channel)[level] = 1
		s.transition.row(level)[level], s.transition.row(level)[level+1] = 1, 1
		s.transition.row(level + 1)[level+1] = 1
	}
	return s
}

// advance moves b one step on, with g linearised around the given belief, which may be b itself.
func (s *stepper) advance(b *belief, around belief, inputs []float64) {
	states, g := s.weights.States, s.dynamics
	g.fit(around, inputs)
	s.transition.block(0, 0, states, states).copyFrom(g.slope)
	kernel.Sub(s.offset, b.mean, around.mean)
	b.stretch = max(b.stretch, s.inputRange.excess(inputs))
	s.product.mul(s.transition, b.cov, 0)
	b.cov.mulT(s.product, s.transition, 0)
	for k := range states {
		low, high := s.tuning.Visited.fence(k, b.stretch)
		b.mean[k] = min(max(g.mean[k]+dot(g.slope.row(k), s.offset), low), high)
		b.cov.row(k)[k] += g.rest[k] + square(s.processSD[k])
		if sd, most := math.Sqrt(b.cov.at(k, k)), (high-low)/2; sd > most {
			s.narrow(b, k, most/sd)
		}
	}
	for i := range s.trend.channels() {
		level := states + 2*i
		b.mean[level] += b.mean[level+1]
		b.cov.row(level + 1)[level+1] += square(s.trend.Wander[i])
	}
}

// narrow scales state k about its mean, so that unstable dynamics cannot blow up a belief in a long gap.
func (s *stepper) narrow(b *belief, k int, factor float64) {
	for j := range b.mean {
		b.cov.row(k)[j] *= factor
		b.cov.row(j)[k] *= factor
		s.transition.row(k)[j] *= factor
	}
}

// look sets expected and sensor for b, with f linearised around the given belief.
func (s *stepper) look(b, around belief, inputs []float64) {
	states, f := s.weights.States, s.observation
	f.fit(around, inputs)
	s.sensor.block(0, 0, s.sensor.rows, states).copyFrom(f.slope)
	kernel.Sub(s.offset, b.mean, around.mean)
	f.slope.apply(s.expected, s.offset[:states])
	kernel.Add(s.expected, s.expected, f.mean)
	for i, channel := range s.trend.channels() {
		s.expected[channel] += b.mean[states+2*i]
	}
}

// absorb conditions b on the outputs that are present, after a look, and returns their negative log density.
// With cov = L Lᵀ and G = R^-½ H L, the new covariance is L (I + GᵀG)⁻¹ Lᵀ: it stays positive, and its cost is
// linear in the number of outputs.
func (s *stepper) absorb(b *belief, outputs []float64) (surprise float64) {
	s.root.copyFrom(b.cov)
	s.root.factor()
	s.gain.mul(s.sensor, s.root, 0)
	step := s.offset
	clear(step)
	for k, x := range outputs {
		s.scale[k], s.residual[k] = 0, 0
		if !math.IsNaN(x) {
			s.scale[k] = 1 / math.Sqrt(square(s.noiseSD[k])+s.observation.rest[k])
			s.residual[k] = (x - s.expected[k]) * s.scale[k]
		}
		row := s.gain.row(k)
		kernel.Affine(row, row, s.scale[k], 0)
		addScaled(step, s.residual[k], row)
	}
	s.gram.tMul(s.gain, s.gain, 0)
	s.gram.addDiagonal(1)
	logDet := s.gram.factor()
	s.gram.forward(step)
	s.gram.backward(step)
	for i := range b.mean {
		b.mean[i] += dot(s.root.row(i), step)
		s.gram.forward(s.root.row(i))
	}
	b.cov.mulT(s.root, s.root, 0)
	b.stretch = s.tuning.Visited.excess(b.mean[:s.weights.States])
	return s.apportion(step, logDet)
}

// apportion splits the surprise ½ (eᵀ S⁻¹ e + log det 2πS) among the outputs, whatever their order. Output k takes
// e_k (S⁻¹ e)_k, its own noise, and the state's part of the determinant in proportion to its doubt about the state.
func (s *stepper) apportion(step []float64, logDet float64) (surprise float64) {
	doubt := 1e-300
	for k := range s.shares {
		s.shares[k] = kernel.Dot(s.gain.row(k), s.gain.row(k))
		doubt += s.shares[k]
	}
	for k, e := range s.residual {
		if s.scale[k] > 0 {
			misfit := e * (e - kernel.Dot(s.gain.row(k), step))
			s.shares[k] = (misfit+log2Pi+logDet*s.shares[k]/doubt)/2 - math.Log(s.scale[k])
			surprise += s.shares[k]
		}
	}
	return surprise
}

// observe conditions b on one step. Where f bends over the width of b, as it does at a start or after a gap,
// it linearises again around the result (iterated posterior linearisation). The surprise and its shares are those
// of the first linearisation, which has not seen the outputs.
func (s *stepper) observe(b *belief, outputs, inputs, shares []float64) (surprise float64) {
	const repeats = 2
	s.prior.set(*b)
	s.look(*b, *b, inputs)
	surprise = s.absorb(b, outputs)
	copy(shares, s.shares)
	for i := 0; i < repeats && s.bent(); i++ {
		s.look(s.prior, *b, inputs)
		b.set(s.prior)
		s.absorb(b, outputs)
	}
	return surprise
}

// bent reports whether the last look's error of linearisation is comparable to the noise.
func (s *stepper) bent() bool {
	for k, bend := range s.observation.bend {
		if bend > square(s.noiseSD[k])/4 {
			return true
		}
	}
	return false
}
