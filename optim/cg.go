package optim

import "errors"

// ConjugateGradient is the nonlinear conjugate gradient method of Polak and
// Ribière, restarted where β is negative. It keeps two past vectors to the twenty
// of [LBFGS], and takes more evaluations. Given a [Preconditioned] objective it
// follows natural gradients.
type ConjugateGradient struct {
	// MaxStep limits how far any coordinate moves in a step. Zero means no limit.
	// Only a leap off a plateau, to a point that is known to be lower, goes further.
	MaxStep float64
	// IgnoreMetric uses the identity in place of the objective's metric.
	IgnoreMetric bool
}

func (*ConjugateGradient) name() string { return "ConjugateGradient" }

func (m *ConjugateGradient) stepper(r *run) (stepper, error) {
	settings := orZero(m)
	search, err := newLineSearch(r, settings.MaxStep, settings.IgnoreMetric)
	search.curvature, search.strong = 0.1, true
	return &conjugate{lineSearch: search, previous: r.space.vector(), change: r.space.vector()}, err
}

type conjugate struct {
	lineSearch
	// Of the last iteration: the direction, scaled as −Hg + βd; the change of
	// gradient; gᵀHg at its start; and the length times the first slope.
	previous, change []float64
	squaredNorm      float64
	fall             float64

	products [2]float64
}

func (*conjugate) begin() {}

func (c *conjugate) restart() { c.fall = 0 }

func (c *conjugate) step() error {
	c.updateMetric()
	d := c.direction
	c.space.scale(d, c.at.grad, 1)
	c.applyMetric(d)
	c.space.dot(&c.products[0], d, c.at.grad)
	c.space.dot(&c.products[1], d, c.change)
	c.space.flush()
	squaredNorm := c.products[0]

	var first, found sample
	err, scale := errNoDescent, 1.0
	if c.fall != 0 {
		beta := max(0, c.products[1]/c.squaredNorm)
		c.space.linear(d, d, c.previous, -1, beta)
		first = c.origin()
		// Expect the cost to fall as it did the last time.
		found, err = c.search(first, c.fall/first.slope)
	}
	if errors.Is(err, errNoDescent) {
		first, found, err = c.steepest()
		scale = -squaredNorm / first.slope
	}
	if err != nil {
		return err
	}
	c.advance()
	c.space.scale(c.previous, d, scale)
	c.space.linear(c.change, c.at.grad, c.trial.grad, 1, -1)
	c.space.flush()
	c.squaredNorm, c.fall = squaredNorm, found.length*first.slope
	return nil
}

func (c *conjugate) record(book *ledger) {
	book.vector("cg/direction", c.previous)
	book.vector("cg/change", c.change)
	book.numbers("cg/last", &c.squaredNorm, &c.fall)
}
