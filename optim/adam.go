package optim

import (
	"cmp"
	"math"

	"github.com/seawhip/seawhip/internal/kernel"
)

// Adam is the method of Kingma and Ba, with the decoupled weight decay of
// Loshchilov and Hutter. It suits mini-batches, and uses no metric.
type Adam struct {
	// Rate is the learning rate. Zero means 0.001.
	Rate float64
	// Schedule, if not nil, scales the rate.
	Schedule Schedule
	// Beta1 and Beta2 are the decay rates of the averages of the gradient and of
	// its square. Zero means 0.9 and 0.999; a negative value means no averaging.
	Beta1, Beta2 float64
	// Epsilon is added to the root mean square. Zero means 1e-8.
	Epsilon float64
	// WeightDecay times the rate is the fraction by which each step shrinks every
	// unconstrained value.
	WeightDecay float64
	// ClipValue limits each element of the gradient, and then ClipNorm limits its
	// Euclidean norm. Zero means no limit.
	ClipValue, ClipNorm float64
}

func (*Adam) name() string { return "Adam" }

func (m *Adam) stepper(r *run) (stepper, error) {
	a := &adam{Adam: orZero(m), run: r, mean: r.space.vector(), square: r.space.vector()}
	a.Beta1, a.Beta2 = max(0, cmp.Or(a.Beta1, 0.9)), max(0, cmp.Or(a.Beta2, 0.999))
	a.Epsilon = cmp.Or(a.Epsilon, 1e-8)
	if err := checkSpans(r.method, span{"Beta1", a.Beta1, 1}, span{"Beta2", a.Beta2, 1},
		nonNegative("Epsilon", a.Epsilon), nonNegative("WeightDecay", a.WeightDecay)); err != nil {
		return nil, err
	}
	d := &descent{
		run: r, rule: a, rate: cmp.Or(a.Rate, 1e-3), schedule: a.Schedule,
		clipNorm: a.ClipNorm, clipValue: a.ClipValue,
	}
	return d.prepare(a.WeightDecay == 0)
}

type adam struct {
	Adam
	run          *run
	mean, square []float64
}

func (a *adam) absorb(grad []float64) {
	kernel.Linear(a.mean, a.mean, grad, a.Beta1, 1-a.Beta1)
	kernel.ProductAdd(a.square, grad, grad, a.square, 1-a.Beta2, a.Beta2)
	if a.run.at.norm > 1e150 {
		// An infinite average would never decay, and would freeze its parameter.
		for i, v := range a.square {
			a.square[i] = min(v, math.MaxFloat64)
		}
	}
}

func (a *adam) direction(dst []float64) {
	// The averages start at zero, and are corrected for that.
	count := float64(a.run.iteration + 1)
	kernel.Sqrt(dst, a.square)
	kernel.Affine(dst, dst, 1/math.Sqrt(1-math.Pow(a.Beta2, count)), a.Epsilon)
	kernel.Div(dst, a.mean, dst)
	kernel.Linear(dst, dst, a.run.at.x, 1/(1-math.Pow(a.Beta1, count)), a.WeightDecay)
}

func (a *adam) record(book *ledger) {
	book.vector("adam/mean", a.mean)
	book.vector("adam/square", a.square)
}
