package optim

import (
	"errors"
	"fmt"
	"math"
)

const (
	sufficientDecrease = 1e-4
	maxTrials          = 60
	// rounding is the relative change in a cost that is put down to rounding.
	rounding = 0x1p-48
)

// errNoDescent is the failure of a line search.
var errNoDescent = errors.New("no lower cost along the direction")

// A sample is the cost and its slope at some length along the search direction.
type sample struct{ length, cost, slope float64 }

// A lineSearch looks along a direction for a step that meets the Wolfe
// conditions, by bracketing and cubic interpolation.
type lineSearch struct {
	*run
	offered   Metric // the objective's
	metric    Metric // that, or the one that a survey measured
	maxStep   float64
	direction []float64
	size      float64 // the direction's largest magnitude

	// The slope must rise to the fraction curvature of the first slope. If strong,
	// it must not pass that far beyond zero.
	curvature float64
	strong    bool

	// promised is the fall that the first slope predicted for the first step.
	promised float64
}

func newLineSearch(r *run, maxStep float64, ignoreMetric bool) (lineSearch, error) {
	if r.batches != nil {
		return lineSearch{}, fmt.Errorf("%s needs the same cost at each iteration: use Adam or SGD with mini-batches", r.method)
	}
	s := lineSearch{run: r, maxStep: maxStep, direction: r.space.vector()}
	if p, ok := r.objective.(Preconditioned); ok && !ignoreMetric {
		s.offered = p.Metric()
		s.metric = s.offered
	}
	return s, checkSpans(r.method, nonNegative("MaxStep", maxStep))
}

// updateMetric moves the metric, if there is one, to the current point.
func (s *lineSearch) updateMetric() {
	if s.metric != nil {
		s.metric.Update(s.at.x)
	}
}

func (s *lineSearch) applyMetric(v []float64) {
	if s.metric != nil {
		s.space.flush()
		s.metric.Apply(v)
	}
}

// steepest searches down the natural gradient, and returns the ending if that
// fails too. The first trial moves no coordinate by more than 1, unless the
// curvature has been measured.
func (s *lineSearch) steepest() (first, found sample, err error) {
	s.space.scale(s.direction, s.at.grad, -1)
	s.applyMetric(s.direction)
	first = s.origin()
	if !finite(s.size) && !s.measured() {
		return first, found, fmt.Errorf("the metric times the gradient is %w", ErrNotFinite)
	}
	if s.size > 1 && !s.measured() || s.size > 0 && s.metric == nil {
		s.space.scale(s.direction, s.direction, 1/s.size)
		first = s.origin()
	}
	if first.slope > 0 && !s.measured() {
		return first, found, errors.New("the metric is not positive semi-definite: it turns the gradient uphill")
	}
	found, err = s.search(first, 1)
	if errors.Is(err, errNoDescent) {
		err = s.stuck(s.promised)
	}
	return first, found, err
}

func (s *lineSearch) follow(step []float64) error {
	s.space.scale(s.direction, step, 1)
	_, err := s.search(s.origin(), 1)
	return err
}

func (s *lineSearch) allows(step []float64) bool {
	s.space.maxAbs(&s.size, step)
	s.space.flush()
	return s.maxStep == 0 || s.size <= s.maxStep
}

func (s *lineSearch) adopt() {
	if s.metric = s.offered; s.offered == nil || s.reviews.metric.scales == nil {
		s.metric = &s.reviews.metric
	}
}

// measured reports whether the metric is a survey's.
func (s *lineSearch) measured() bool { return s.metric == &s.reviews.metric }

func (s *lineSearch) scaled() bool { return s.offered != nil && !s.measured() }

// origin measures a new direction, and returns the sample at the current point.
func (s *lineSearch) origin() sample {
	s.space.dot(&s.at.slope, s.at.grad, s.direction)
	s.space.maxAbs(&s.size, s.direction)
	s.space.flush()
	return sample{cost: s.at.cost, slope: s.at.slope}
}

// search leaves an acceptable point in run.trial, starting from a guess at the
// length, and returns its sample.
func (s *lineSearch) search(origin sample, length float64) (sample, error) {
	longest := math.MaxFloat64
	if s.maxStep > 0 {
		longest = s.maxStep / s.size
	}
	length = min(length, longest)
	if s.trials == 0 {
		s.promised = -origin.slope * length
	}
	if !(origin.slope < 0 && finite(origin.slope)) {
		return origin, errNoDescent
	}
	noise := rounding * math.Abs(origin.cost)

	// The cost falls at short; long is past a minimum, or past the finite costs.
	short, long := origin, sample{length: math.Inf(1)}
	for range maxTrials {
		at, err := s.sample(s.direction, length)
		if err != nil {
			return at, err
		}
		lower := at.cost < origin.cost && at.cost <= origin.cost+sufficientDecrease*length*origin.slope
		// Where rounding hides the fall, a slope that has levelled out still shows
		// it: the approximate Wolfe conditions of Hager and Zhang.
		level := at.cost <= origin.cost+noise && math.Abs(at.slope) <= -s.curvature*origin.slope
		steep := at.slope < s.curvature*origin.slope
		switch {
		case level, lower && !steep && !s.strong:
			return at, nil
		case lower && steep && (length == longest || math.IsInf(long.cost, 1)):
			return at, nil
		case steep && at.cost <= short.cost+noise:
			if length == longest {
				return at, errNoDescent
			}
			length, short = beyond(short, at, long), at
		default:
			length, long = between(short, at), at
		}
		length = min(length, longest)
		if width := long.length - short.length; width < 1e-3*short.length || -origin.slope*width < noise/4 {
			break
		}
	}
	if short.cost < origin.cost-noise {
		return s.sample(s.direction, short.length)
	}
	if !finite(long.length) {
		// The slope never levelled out, however far we went.
		s.promised = math.Inf(1)
	}
	return origin, errNoDescent
}

// beyond returns a length past b, where the cost still falls, and short of limit.
func beyond(a, b, limit sample) float64 {
	if finite(limit.length) {
		return between(b, limit)
	}
	if guess := cubicMinimum(a, b); guess > b.length {
		return min(max(guess, 1.1*b.length), 100*b.length)
	}
	return 4 * b.length
}

// between returns a length well inside a bracket.
func between(a, b sample) float64 {
	width := b.length - a.length
	guess := cubicMinimum(a, b)
	if math.IsNaN(guess) {
		return a.length + width/4
	}
	return min(max(guess, a.length+width/20), b.length-width/10)
}

// cubicMinimum returns where the cubic through two samples has its minimum, or
// NaN if it has none. a is the shorter.
func cubicMinimum(a, b sample) float64 {
	width := b.length - a.length
	theta := a.slope + b.slope - 3*(b.cost-a.cost)/width
	scale := max(math.Abs(theta), math.Abs(a.slope), math.Abs(b.slope))
	root := scale * math.Sqrt((theta/scale)*(theta/scale)-(a.slope/scale)*(b.slope/scale))
	return b.length - width*(b.slope+root-theta)/(b.slope-a.slope+2*root)
}
