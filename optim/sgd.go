package optim

import (
	"cmp"

	"github.com/seawhip/seawhip/internal/kernel"
)

// SGD is gradient descent with momentum: v = Momentum·v + g, then x = x − Rate·v.
// It suits mini-batches, and uses no metric.
type SGD struct {
	// Rate is the learning rate. Zero means 0.01.
	Rate float64
	// Schedule, if not nil, scales the rate.
	Schedule Schedule
	// Momentum is below 1. Zero means none.
	Momentum float64
	// Nesterov looks ahead: it steps along g + Momentum·v.
	Nesterov bool
	// ClipValue limits each element of the gradient, and then ClipNorm limits its
	// Euclidean norm. Zero means no limit.
	ClipValue, ClipNorm float64
}

func (*SGD) name() string { return "SGD" }

func (m *SGD) stepper(r *run) (stepper, error) {
	s := &sgd{SGD: orZero(m), velocity: r.space.vector(), heading: r.space.vector()}
	if err := checkSpans(r.method, span{"Momentum", s.Momentum, 1}); err != nil {
		return nil, err
	}
	d := &descent{
		run: r, rule: s, rate: cmp.Or(s.Rate, 0.01), schedule: s.Schedule,
		clipNorm: s.ClipNorm, clipValue: s.ClipValue,
	}
	return d.prepare(true)
}

type sgd struct {
	SGD
	velocity, heading []float64
}

func (s *sgd) absorb(grad []float64) {
	kernel.Linear(s.velocity, s.velocity, grad, s.Momentum, 1)
	if s.Nesterov {
		kernel.Linear(s.heading, s.velocity, grad, s.Momentum, 1)
	} else {
		copy(s.heading, s.velocity)
	}
}

func (s *sgd) direction(dst []float64) { copy(dst, s.heading) }

func (s *sgd) record(book *ledger) {
	book.vector("sgd/velocity", s.velocity)
	book.vector("sgd/heading", s.heading)
}
