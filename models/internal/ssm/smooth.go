package ssm

import (
	"context"
	"math"

	"github.com/seawhip/seawhip/internal/cholesky"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Smoothed describes each step of a sequence given all of it. The signal is the outputs without their noise.
type Smoothed struct{ States, StateVar, Signal, SignalVar, NoiseVar dense.Matrix }

func newSmoothed(steps, states, outputs int) Smoothed {
	return Smoothed{dense.New(steps, states), dense.New(steps, states), dense.New(steps, outputs), dense.New(steps, outputs), dense.New(steps, outputs)}
}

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
// beliefs, and each later one around the last pass's result. It takes the likeliest regimes, if there are any, as known.
func (s *System) smooth(ctx context.Context, x, u dense.Matrix) (Smoothed, error) {
	out := newSmoothed(x.Rows, s.states(), x.Cols)
	f := s.newFilter()
	prior := f.belief()
	path := make([]int, x.Rows)
	if s.Switching != nil {
		var err error
		if path, err = f.likeliestRegimes(ctx, x, u); err != nil {
			return out, err
		}
	}
	for i := 0; i < x.Rows && len(f.beliefs) > 1 && s.Switching == nil; i++ {
		f.step(x.Row(i), u.Row(i), 0)
	}
	first := s.opening(s.Regions[f.firstRegion()])
	w := smoother{kalman: f.kalman}
	for from := 0; from < x.Rows; {
		to := afterObserving(x, from, windowSteps)
		end := afterObserving(x, to, lookAhead)
		if end == x.Rows {
			to = end
		}
		w.x, w.u, w.path = x.Span(from, end), u.Span(from, end), path[from:]
		for pass := range smoothingPasses {
			if err := ctx.Err(); err != nil {
				return out, err
			}
			if pass == 0 {
				w.forward(first, false)
				w.backward()
			} else {
				w.forward(prior, true)
				w.backward()
				w.damp()
			}
		}
		for i := from; i < to; i++ {
			w.describe(out, i, w.beliefs[i-from], u.Row(i))
		}
		if to < end {
			prior = w.predicted[to-from].Clone()
			first = prior
		}
		from = to
	}
	return out, w.err
}

// afterObserving returns the row that follows n observed ones from t on, or else the furthest that a window may reach.
func afterObserving(x dense.Matrix, t, n int) int {
	for end := min(x.Rows, t+mostWindowRows); t < end && n > 0; t++ {
		if tabular.AnyPresent(x.Row(t)) {
			n--
		}
	}
	return t
}

// A smoother works on one window.
type smoother struct {
	*kalman
	x, u      dense.Matrix
	path      []int // the regimes from the window's first step on
	predicted []Belief
	beliefs   []Belief       // filtered after forward, smoothed after backward
	around    []Belief       // where the last forward linearised the dynamics
	gains     []dense.Matrix // the covariance of each state with the next
}

func (s *smoother) forward(prior Belief, again bool) {
	n := s.width()
	for len(s.beliefs) < s.x.Rows {
		s.predicted, s.beliefs, s.gains = append(s.predicted, newBelief(n)), append(s.beliefs, newBelief(n)), append(s.gains, dense.New(n, n))
		s.around = append(s.around, newBelief(n))
	}
	b := prior.Clone()
	for t := range s.x.Rows {
		x, u, around := s.x.Row(t), s.u.Row(t), &s.around[t]
		s.predicted[t].set(b)
		switch {
		case !tabular.AnyPresent(x):
		case again:
			s.look(b, s.beliefs[t], u)
			s.absorb(&b, x)
		default:
			s.observe(&b, x, u, nil, 0)
		}
		if again {
			around.set(s.beliefs[t])
		} else {
			around.set(b)
		}
		s.beliefs[t].set(b)
		s.regime = s.path[min(t+1, len(s.path)-1)]
		s.advance(&b, *around, u)
		s.gains[t].MulT(s.beliefs[t].Cov, s.transition, 0)
	}
}

func (s *smoother) backward() {
	for t := s.x.Rows - 2; t >= 0; t-- {
		b, next, predicted, gain := s.beliefs[t], s.beliefs[t+1], s.predicted[t+1], s.gains[t]
		s.factor(s.root, predicted.Cov)
		cholesky.SolveRows(s.root, gain)
		kernel.Sub(s.offset, next.Mean, predicted.Mean)
		for k := range b.Mean {
			b.Mean[k] += dense.Dot(gain.Row(k), s.offset)
		}
		kernel.Sub(s.gram.Data, next.Cov.Data, predicted.Cov.Data)
		s.product.Mul(gain, s.gram, 0)
		b.Cov.MulT(s.product, gain, 1)
	}
}

// damp mixes a later pass with the one before, wherever a value is missing. Left alone in a long gap, each pass is
// surer than the last of a path that may be wrong. The mixture stays wide where they disagree.
func (s *smoother) damp() {
	for t := range s.x.Rows {
		if tabular.CountPresent(s.x.Row(t)) < s.x.Cols {
			s.beliefs[t] = blend([]Belief{s.around[t], s.beliefs[t]}, []float64{0.5, 0.5})
		}
	}
}

func (s *smoother) describe(out Smoothed, t int, b Belief, inputs []float64) {
	for k := range out.States.Cols {
		out.States.Row(t)[k], out.StateVar.Row(t)[k] = b.Mean[k], math.Max(b.Cov.At(k, k), 0)
	}
	s.look(b, b, inputs)
	copy(out.Signal.Row(t), s.expected)
	s.gain.Mul(s.sensor, b.Cov, 0)
	for k := range s.expected {
		out.SignalVar.Row(t)[k] = max(dense.Dot(s.gain.Row(k), s.sensor.Row(k)), 0) + s.observation.rest[k]
		out.NoiseVar.Row(t)[k] = square(s.NoiseSD[k])
	}
}
