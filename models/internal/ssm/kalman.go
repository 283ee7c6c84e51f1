package ssm

import (
	"math"

	"github.com/seawhip/seawhip/internal/cholesky"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
)

const log2Pi = 1.8378770664093453

// A kalman takes the two steps of a Kalman filter through a system's linearised networks.
type kalman struct {
	*System
	observation *linearisation
	dynamics    []*linearisation // of each regime
	regime      int              // of the next advance

	transition dense.Matrix // of the last advance
	sensor     dense.Matrix // the outputs' slope, of the last look
	expected   []float64    // the outputs' mean, of the last look
	shares     []float64    // of the last absorb's surprise, by output

	root, product, gram, gain dense.Matrix
	offset, residual, scale   []float64
	prior                     Belief
	tame, held                []float64
	wild                      []bool // whether each output's last value was beyond the gate

	err error // the first failure, after which the beliefs mean nothing
}

func newKalman(m *System) *kalman {
	n, outputs := m.width(), m.outputs()
	s := &kalman{
		System: m, observation: newLinearisation(m.Observation),
		transition: dense.New(n, n), sensor: dense.New(outputs, n),
		expected: make([]float64, outputs), shares: make([]float64, outputs),
		root: dense.New(n, n), product: dense.New(n, n), gram: dense.New(n, n), gain: dense.New(outputs, n),
		offset: make([]float64, n), residual: make([]float64, outputs), scale: make([]float64, outputs),
		prior: newBelief(n), tame: make([]float64, outputs), wild: make([]bool, outputs),
	}
	for _, dynamics := range m.allDynamics() {
		s.dynamics = append(s.dynamics, newLinearisation(dynamics))
	}
	for i, channel := range m.Trend.Outputs() {
		level := m.states() + 2*i
		s.sensor.Row(channel)[level] = 1
		s.transition.Row(level)[level], s.transition.Row(level)[level+1] = 1, 1
		s.transition.Row(level + 1)[level+1] = 1
	}
	return s
}

// advance moves b one step on, with g linearised around the given belief, which may be b itself.
func (s *kalman) advance(b *Belief, around Belief, inputs []float64) {
	states, g := s.states(), s.dynamics[s.regime]
	s.held = s.takeInputs(s.held, inputs)
	g.linearise(around, s.held)
	s.transition.Block(0, 0, states, states).CopyFrom(g.slope)
	kernel.Sub(s.offset, b.Mean, around.Mean)
	b.widening = max(b.widening, s.InputRange.excess(s.held))
	s.product.Mul(s.transition, b.Cov, 0)
	b.Cov.MulT(s.product, s.transition, 0)
	lost := false
	for k := range states {
		low, high := s.Visited.fence(k, s.room(b.widening))
		free := g.mean[k] + dense.Dot(g.slope.Row(k), s.offset)
		b.Mean[k] = min(max(free, low), high)
		lost = lost || b.Mean[k] != free
		b.Cov.Row(k)[k] += g.rest[k] + square(s.ProcessSD[s.regime*states+k])
		if sd, most := math.Sqrt(b.Cov.At(k, k)), (high-low)/2; sd > most {
			s.narrow(b, k, most/sd)
			lost = true
		}
	}
	if lost && s.steep() {
		s.restart(b)
	}
	for i := range s.Trend.Outputs() {
		level := states + 2*i
		b.Mean[level] += b.Mean[level+1]
		b.Cov.Row(level + 1)[level+1] += square(s.Trend.Wander[i])
	}
}

// restart makes the states those of the long run, whatever came before.
func (s *kalman) restart(b *Belief) {
	var parts []Belief
	var weights []float64
	for _, region := range s.Regions {
		parts, weights = append(parts, s.opening(region)), append(weights, region.Weight)
	}
	anywhere, states := blend(parts, weights), s.states()
	for k := range states {
		s.narrow(b, k, 0)
	}
	copy(b.Mean, anywhere.Mean[:states])
	b.Cov.Block(0, 0, states, states).CopyFrom(anywhere.Cov.Block(0, 0, states, states))
}

// narrow scales state k about its mean, so that unstable dynamics cannot blow up a belief in a long gap.
func (s *kalman) narrow(b *Belief, k int, factor float64) {
	for j := range b.Mean {
		b.Cov.Row(k)[j] *= factor
		b.Cov.Row(j)[k] *= factor
		s.transition.Row(k)[j] *= factor
	}
}

// look sets expected and sensor for b, with f linearised around the given belief.
func (s *kalman) look(b, around Belief, inputs []float64) {
	states, f := s.states(), s.observation
	s.held = s.takeInputs(s.held, inputs)
	f.linearise(around, s.held)
	s.sensor.Block(0, 0, s.sensor.Rows, states).CopyFrom(f.slope)
	kernel.Sub(s.offset, b.Mean, around.Mean)
	f.slope.Apply(s.expected, s.offset[:states])
	kernel.Add(s.expected, s.expected, f.mean)
	for i, channel := range s.Trend.Outputs() {
		s.expected[channel] += b.Mean[states+2*i]
	}
}

// absorb conditions b on the outputs that are present, after a look, and returns their negative log density.
// With cov = L Lᵀ and G = R^-½ H L, the new covariance is L (I + GᵀG)⁻¹ Lᵀ: it stays positive, and its cost is
// linear in the number of outputs.
func (s *kalman) absorb(b *Belief, outputs []float64) (surprise float64) {
	s.factor(s.root, b.Cov)
	s.gain.Mul(s.sensor, s.root, 0)
	step := s.offset
	clear(step)
	for k, x := range outputs {
		s.scale[k], s.residual[k] = 0, 0
		if !math.IsNaN(x) {
			s.scale[k] = 1 / math.Sqrt(square(s.NoiseSD[k])+s.observation.rest[k])
			s.residual[k] = (x - s.expected[k]) * s.scale[k]
		}
		row := s.gain.Row(k)
		kernel.Affine(row, row, s.scale[k], 0)
		dense.AddScaled(step, s.residual[k], row)
	}
	s.product.TMul(s.gain, s.gain, 0)
	s.product.AddDiagonal(1)
	s.factor(s.gram, s.product)
	cholesky.SolveVector(s.gram, step)
	for i := range b.Mean {
		b.Mean[i] += dense.Dot(s.root.Row(i), step)
		cholesky.ForwardVector(s.gram, s.root.Row(i))
	}
	b.Cov.MulT(s.root, s.root, 0)
	b.widening = s.Visited.excess(b.Mean[:s.states()])
	return s.apportion(step, cholesky.LogDet(s.gram))
}

func (s *kalman) factor(l, covariance dense.Matrix) {
	if !cholesky.Covariance(l, covariance) {
		s.err = ErrNotCovariance
	}
}

// apportion splits the surprise ½ (eᵀ S⁻¹ e + log det 2πS) among the outputs, whatever their order. Output k takes
// e_k (S⁻¹ e)_k, its own noise, and the state's part of the determinant in proportion to its doubt about the state.
func (s *kalman) apportion(step []float64, logDet float64) (surprise float64) {
	doubt := 1e-300
	for k := range s.shares {
		s.shares[k] = kernel.Dot(s.gain.Row(k), s.gain.Row(k))
		doubt += s.shares[k]
	}
	for k, e := range s.residual {
		if s.scale[k] > 0 {
			misfit := e * (e - kernel.Dot(s.gain.Row(k), step))
			s.shares[k] = (misfit+log2Pi+logDet*s.shares[k]/doubt)/2 - math.Log(s.scale[k])
			surprise += s.shares[k]
		}
	}
	return surprise
}

// observe conditions b on one step. Where f bends over the width of b, as it does at a start or after a gap,
// it linearises again around the result (iterated posterior linearisation). The surprise and its shares are those
// of the first linearisation, which has not seen the outputs.
func (s *kalman) observe(b *Belief, outputs, inputs, shares []float64, gate float64) (surprise float64) {
	const repeats = 2
	s.prior.set(*b)
	s.look(*b, *b, inputs)
	surprise = s.absorb(b, outputs)
	copy(shares, s.shares)
	if gate > 0 && s.passOver(outputs, gate) {
		outputs = s.tame
		b.set(s.prior)
		s.absorb(b, outputs)
	}
	for i := 0; i < repeats && s.bent(); i++ {
		s.look(s.prior, *b, inputs)
		b.set(s.prior)
		s.absorb(b, outputs)
	}
	return surprise
}

// passOver marks the outputs that the last absorb found beyond the gate. It leaves in tame the row without those
// that follow an ordinary value, and reports whether there were any.
func (s *kalman) passOver(outputs []float64, gate float64) (found bool) {
	for k, e := range s.residual {
		if s.tame[k] = outputs[k]; math.IsNaN(outputs[k]) {
			continue
		}
		wild := e*e > gate*gate*(1+kernel.Dot(s.gain.Row(k), s.gain.Row(k)))
		if wild && !s.wild[k] {
			s.tame[k], found = math.NaN(), true
		}
		s.wild[k] = wild
	}
	return found
}

// bent reports whether the last look's error of linearisation is comparable to the noise.
func (s *kalman) bent() bool {
	for k, bend := range s.observation.bend {
		if bend > square(s.NoiseSD[k])/4 {
			return true
		}
	}
	return false
}
