package infer

import (
	"errors"
	"math"
)

// A stepTuner seeks the step with a given mean acceptance, by stochastic approximation (Robbins
// and Monro 1951). Dual averaging would swing the step widely to the end, and as acceptance is
// concave in it, the average step would be too short.
type stepTuner struct {
	target, count float64
}

// next returns the step to try after a trajectory with some acceptance.
func (t *stepTuner) next(step, acceptance float64) float64 {
	const gain, delay = 2, 3
	t.count++
	return step * math.Exp((acceptance-t.target)*gain/math.Pow(t.count+delay, 0.75))
}

// beWary raises the target after a divergence, unless the step is still far from tuned. A step
// that suits most of a posterior may be too long for a narrow part of it.
func (t *stepTuner) beWary() {
	const highest, share, tuned = 0.96, 0.15, 10
	if t.count > tuned {
		t.target += share * max(highest-t.target, 0)
	}
}

// A warmup tunes a sampler. The metric is learnt in windows that grow by half, so that the first
// ones, which are slow, are short. The step is tuned throughout, and alone at the end.
type warmup struct {
	sampler          *nuts
	tuner            stepTuner
	dense            bool
	length, done     int
	window, boundary int // the current window's length, and where it ends
	draws, gradients *spread
}

const firstWindow = 8

func newWarmup(s *nuts, settings *SampleSettings) (*warmup, error) {
	w := &warmup{sampler: s, tuner: stepTuner{target: settings.Acceptance}, dense: settings.Dense, length: settings.Warmup}
	if w.length > 2*firstWindow {
		// A steep coordinate is likely to be a narrow one.
		for i, g := range s.current.gradient {
			s.metric.scale[i] = 1 / math.Sqrt(max(math.Abs(g), 1))
		}
		w.open(firstWindow)
	}
	return w, w.restartStep()
}

// settled is the iteration from which the metric stays as it is.
func (w *warmup) settled() int { return w.length - min(max(w.length/10, 30), w.length/2) }

func (w *warmup) open(window int) {
	w.window, w.boundary = window, w.done+window
	if w.boundary+window*3/2 > w.settled() {
		w.boundary = w.settled()
	}
	n := len(w.sampler.current.x)
	dense := w.dense && (w.boundary == w.settled() || window > 2*n)
	w.draws, w.gradients = newSpread(n, dense), newSpread(n, dense)
}

// learn takes in the latest transition.
func (w *warmup) learn(t transition) error {
	s := w.sampler
	if t.diverged && w.done > w.length/5 {
		w.tuner.beWary()
	}
	s.step = w.tuner.next(s.step, t.acceptance)
	if w.done++; w.done > w.boundary {
		return nil
	}
	w.draws.add(s.current.x)
	w.gradients.add(s.current.gradient)
	if w.done < w.boundary {
		return nil
	}
	s.metric.learn(w.draws, w.gradients)
	if w.done < w.settled() {
		w.open(w.window * 3 / 2)
	}
	return w.restartStep()
}

var (
	errImproper = errors.New("the posterior is improper: the cost is level over any distance; give the parameters priors")
	errNoStep   = errors.New("no step is short enough: the cost jumps, or has no value, right beside the chain")
)

// restartStep doubles or halves the step until one leapfrog's acceptance crosses a half.
func (w *warmup) restartStep() error {
	const longest, shortest = 1e100, 1e-100
	s := w.sampler
	s.metric.pull(s.current.force, s.current.gradient)
	s.refreshMomentum()
	accepted := func() bool {
		s.ends[0].set(s.current)
		return s.leapfrog(s.ends[0], s.step) > -math.Ln2
	}
	for s.step < longest && accepted() {
		s.step *= 2
	}
	if s.step >= longest {
		return errImproper
	}
	for s.step > shortest && !accepted() && s.err == nil {
		s.step /= 2
	}
	if s.step <= shortest {
		return errNoStep
	}
	w.tuner.count = 0
	return s.err
}
