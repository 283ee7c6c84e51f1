package nssm

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/seawhip/seawhip/internal/kernel"
)

// Smoothed describes every step of a sequence given the whole of it. The mean is the denoised signal,
// and fills the gaps.
type Smoothed struct {
	Estimate
	// SignalSD is the uncertainty of the mean, without the noise of a measurement.
	SignalSD *mat.Dense
	// States and StateSD, steps × states, are those of the leading fit.
	States, StateSD *mat.Dense
}

// Smooth denoises a sequence and fills its gaps, with the parameters held fixed.
// level is the probability within the intervals; 0 means 0.9.
func (m *Model) Smooth(ctx context.Context, sequence Sequence, level float64) (*Smoothed, error) {
	below, err := tail(level)
	if err != nil {
		return nil, err
	}
	x, u, err := sequence.read(m.Outputs(), m.Inputs(), m.columns)
	if err != nil {
		return nil, err
	}
	scaling := &m.summary.Scaling
	x, u = scaling.standard(x, u)
	out := &Smoothed{Estimate: newEstimate(x.rows, m.Outputs()), SignalSD: mat.NewDense(x.rows, m.Outputs(), nil)}

	// The moments of the mixture of fits, gathered by West's weighted update.
	mean, variance, noise := newMatrix(x.rows, x.cols), newMatrix(x.rows, x.cols), make([]float64, x.cols)
	total := 0.0
	for i, fit := range m.members {
		s, err := smooth(ctx, fit, x, u)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			kernel.Sqrt(s.stateVar.data, s.stateVar.data)
			out.States, out.StateSD = s.states.dense(), s.stateVar.dense()
		}
		w := fit.tuning.Weight
		total += w
		for j, v := range s.signal.data {
			offset := v - mean.data[j]
			mean.data[j] += offset * w / total
			variance.data[j] += w * (s.signalVar.data[j] + offset*(v-mean.data[j]))
		}
		for k, sd := range fit.noiseSD {
			noise[k] += w * sd * sd
		}
	}
	z := -distuv.UnitNormal.Quantile(below)
	for t := range x.rows {
		centre, sd := out.Mean.RawRowView(t), out.SD.RawRowView(t)
		scaling.restore(centre, mean.row(t))
		scaling.restoreSD(out.SignalSD.RawRowView(t), variance.row(t))
		kernel.Add(variance.row(t), variance.row(t), noise)
		scaling.restoreSD(sd, variance.row(t))
		kernel.Linear(out.Lo.RawRowView(t), centre, sd, 1, -z)
		kernel.Linear(out.Hi.RawRowView(t), centre, sd, 1, z)
	}
	return out, out.check()
}

// A smoothing is one fit's account of a sequence, in standard units, a row for each step.
type smoothing struct{ states, stateVar, signal, signalVar matrix }

const (
	// Long sequences are smoothed in windows of this many observed steps, which bounds the covariances kept.
	windowSteps = 4096
	// Each window looks this many observed steps further ahead.
	lookAhead = 512
	// Neither part spans more rows than this, or a long gap would take all the memory.
	mostWindowRows  = 8 * windowSteps
	smoothingPasses = 3
)

// smooth is a Rauch-Tung-Striebel smoother with full covariances. The first pass linearises around the filter's
// beliefs, and each later one around the last pass's result.
func smooth(ctx context.Context, m *member, x, u matrix) (smoothing, error) {
	states := m.weights.States
	out := smoothing{newMatrix(x.rows, states), newMatrix(x.rows, states), newMatrix(x.rows, x.cols), newMatrix(x.rows, x.cols)}
	t := newTracker(m)
	prior := t.belief()
	for i := 0; i < x.rows && len(t.beliefs) > 1; i++ {
		t.step(x.row(i), u.row(i))
	}
	first := m.opening(m.tuning.Regions[t.origin()])
	s := smoother{stepper: t.stepper}
	for from := 0; from < x.rows; {
		to := afterObserving(x, from, windowSteps)
		end := afterObserving(x, to, lookAhead)
		if end == x.rows {
			to = end
		}
		s.x, s.u = x.span(from, end), u.span(from, end)
		for pass := range smoothingPasses {
			if err := ctx.Err(); err != nil {
				return out, err
			}
			if pass == 0 {
				s.forward(first, false)
				s.backward()
			} else {
				s.forward(prior, true)
				s.backward()
				s.damp()
			}
		}
		for i := from; i < to; i++ {
			s.describe(out, i, s.beliefs[i-from], u.row(i))
		}
		if to < end {
			prior = s.predicted[to-from].clone()
			first = prior
		}
		from = to
	}
	return out, nil
}

// afterObserving returns the row that follows n observed ones from t on, or else the furthest that a window may reach.
func afterObserving(x matrix, t, n int) int {
	for end := min(x.rows, t+mostWindowRows); t < end && n > 0; t++ {
		if anyPresent(x.row(t)) {
			n--
		}
	}
	return t
}

type smoother struct {
	*stepper
	x, u      matrix
	predicted []belief
	beliefs   []belief // filtered after forward, smoothed after backward
	around    []belief // where the last forward linearised the dynamics
	gains     []matrix // the covariance of each state with the next
}

func (s *smoother) forward(prior belief, again bool) {
	n := s.width()
	for len(s.beliefs) < s.x.rows {
		s.predicted, s.beliefs, s.gains = append(s.predicted, newBelief(n)), append(s.beliefs, newBelief(n)), append(s.gains, newMatrix(n, n))
		s.around = append(s.around, newBelief(n))
	}
	b := prior.clone()
	for t := range s.x.rows {
		x, u, around := s.x.row(t), s.u.row(t), &s.around[t]
		s.predicted[t].set(b)
		switch {
		case !anyPresent(x):
		case again:
			s.look(b, s.beliefs[t], u)
			s.absorb(&b, x)
		default:
			s.observe(&b, x, u, nil)
		}
		if again {
			around.set(s.beliefs[t])
		} else {
			around.set(b)
		}
		s.beliefs[t].set(b)
		s.advance(&b, *around, u)
		s.gains[t].mulT(s.beliefs[t].cov, s.transition, 0)
	}
}

func (s *smoother) backward() {
	for t := s.x.rows - 2; t >= 0; t-- {
		b, next, predicted, gain := s.beliefs[t], s.beliefs[t+1], s.predicted[t+1], s.gains[t]
		s.root.copyFrom(predicted.cov)
		s.root.factor()
		s.root.solveRows(gain)
		kernel.Sub(s.offset, next.mean, predicted.mean)
		for k := range b.mean {
			b.mean[k] += dot(gain.row(k), s.offset)
		}
		kernel.Sub(s.gram.data, next.cov.data, predicted.cov.data)
		s.product.mul(gain, s.gram, 0)
		b.cov.mulT(s.product, gain, 1)
	}
}

// damp mixes a later pass with the one before, wherever a value is missing. Left alone in a long gap, each pass is
// surer than the last of a path that may be wrong. The mixture stays wide where they disagree.
func (s *smoother) damp() {
	for t := range s.x.rows {
		if countPresent(s.x.row(t)) < s.x.cols {
			s.beliefs[t] = blend([]belief{s.around[t], s.beliefs[t]}, []float64{0.5, 0.5})
		}
	}
}

func (s *smoother) describe(out smoothing, t int, b belief, inputs []float64) {
	for k := range out.states.cols {
		out.states.row(t)[k], out.stateVar.row(t)[k] = b.mean[k], math.Max(b.cov.at(k, k), 0)
	}
	s.look(b, b, inputs)
	copy(out.signal.row(t), s.expected)
	s.gain.mul(s.sensor, b.cov, 0)
	for k := range s.expected {
		out.signalVar.row(t)[k] = max(dot(s.gain.row(k), s.sensor.row(k)), 0) + s.observation.rest[k]
	}
}
