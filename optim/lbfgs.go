package optim

import (
	"errors"
	"fmt"
)

const (
	maxMemory = 1000
	// historyBudget is the number of values, 256 MiB, past which the default
	// memory shrinks.
	historyBudget = 32 << 20
)

// LBFGS is the limited-memory BFGS method, the first choice for a smooth cost
// on all the data. Most iterations take one evaluation.
//
// Given a [Preconditioned] objective, the initial inverse Hessian is its metric
// H at the current point, scaled by sᵀy / yᵀHy for the latest step s and change
// of gradient y. An iteration updates the metric once and applies it twice.
type LBFGS struct {
	// Memory is the number of past steps kept, at most 1,000, at two vectors each.
	// Zero means 10, or as few as 5 where they would take more than 256 MiB.
	Memory int
	// MaxStep limits how far any coordinate moves in a step. Zero means no limit.
	// Only a leap off a plateau, to a point that is known to be lower, goes further.
	MaxStep float64
	// IgnoreMetric uses the identity in place of the objective's metric.
	IgnoreMetric bool
}

func (*LBFGS) name() string { return "LBFGS" }

func (m *LBFGS) stepper(r *run) (stepper, error) {
	settings := orZero(m)
	search, err := newLineSearch(r, settings.MaxStep, settings.IgnoreMetric)
	if err = errors.Join(err, checkSpans(r.method, span{"Memory", float64(settings.Memory), maxMemory + 1})); err != nil {
		return nil, err
	}
	search.curvature = 0.9
	memory := settings.Memory
	if memory == 0 {
		memory = min(10, max(5, historyBudget/(2*r.space.split.Longest)))
	}
	return &lbfgs{
		lineSearch: search,
		memory:     memory,
		sy:         make([]float64, memory*memory),
		sg:         make([]float64, memory),
		alpha:      make([]float64, memory),
		weights:    make([]float64, memory),
	}, nil
}

// lbfgs runs the two-loop recursion on inner products instead of on vectors.
// With the products sᵢ·yⱼ at hand, each loop is a small triangular solve, and an
// iteration reads each vector of the history twice, in four blocked passes.
type lbfgs struct {
	lineSearch
	memory int
	pairs  int
	s, y   [][]float64 // steps and changes of gradient, oldest first; spare past pairs
	sy     []float64   // sᵢ·yⱼ at i·memory + j, for i ≤ j
	sg     []float64   // sᵢ·g at the current point

	alpha, weights []float64
	yhy            float64
}

func (*lbfgs) begin() {}

func (l *lbfgs) restart() { l.pairs = 0 }

func (l *lbfgs) step() error {
	l.updateMetric()
	var first, found sample
	err := errNoDescent
	if l.pairs > 0 {
		l.quasiNewton()
		first = l.origin()
		found, err = l.search(first, 1)
	}
	restart := errors.Is(err, errNoDescent)
	if restart {
		first, found, err = l.steepest()
	}
	if err != nil {
		return err
	}
	if restart {
		l.pairs = 0
	}
	l.advance()
	l.remember(found.length, first.slope, found.slope)
	return nil
}

// quasiNewton sets the direction to minus the inverse Hessian times the gradient.
func (l *lbfgs) quasiNewton() {
	k, m, d := l.pairs, l.memory, l.direction
	s, y, alpha, weights := l.s[:k], l.y[:k], l.alpha[:k], l.weights[:k]

	hy := y[k-1]
	if l.metric != nil {
		hy = d
		l.space.scale(hy, y[k-1], 1)
		l.applyMetric(hy)
	}
	l.space.dot(&l.yhy, y[k-1], hy)

	// αᵢ = sᵢ·(g − Σ_{j>i} αⱼyⱼ) / sᵢ·yᵢ, and d = H(Σ αᵢyᵢ − g).
	for i := k - 1; i >= 0; i-- {
		sum := l.sg[i]
		for j := i + 1; j < k; j++ {
			sum -= alpha[j] * l.sy[i*m+j]
		}
		alpha[i] = sum / l.sy[i*m+i]
	}
	l.space.combine(d, l.at.grad, -1, y, alpha)
	l.applyMetric(d)

	// wᵢ = −αᵢ − yᵢ·(γd + Σ_{j<i} wⱼsⱼ) / sᵢ·yᵢ, and d = γd + Σ wᵢsᵢ.
	l.products(weights, d, y)
	gamma := l.sy[(k-1)*(m+1)] / l.yhy
	for i := range k {
		sum := gamma * weights[i]
		for j := range i {
			sum += weights[j] * l.sy[j*m+i]
		}
		weights[i] = -alpha[i] - sum/l.sy[i*m+i]
	}
	l.space.combine(d, d, gamma, s, weights)
}

// remember adds the step just taken to the history, given its length and the
// slopes at its ends, unless the cost did not curve upwards along it.
func (l *lbfgs) remember(length, before, after float64) {
	curved := after-before > -1e-10*before
	if curved && l.pairs == l.memory {
		l.forgetOldest()
	}
	k, m := l.pairs, l.memory
	sg := l.weights[:k]
	if curved {
		// Scaling both vectors of a pair changes nothing. So the direction serves as s,
		// y overwrites the old gradient, and they trade places with the spare pair.
		l.grow(k + 1)
		l.s[k], l.direction = l.direction, l.s[k]
		l.y[k], l.trial.grad = l.trial.grad, l.y[k]
		l.space.linear(l.y[k], l.at.grad, l.y[k], 1/length, -1/length)
	}
	l.products(sg, l.at.grad, l.s[:k])
	if curved {
		// sᵢ·y follows from the change in sᵢ·g, which saves a pass.
		for i := range k {
			l.sy[i*m+k] = (sg[i] - l.sg[i]) / length
		}
		l.sy[k*m+k], l.sg[k] = (after-before)/length, after
		l.pairs++
	}
	copy(l.sg, sg)
}

// products sets out[i] = a·vectors[i], and flushes the queue.
func (l *lbfgs) products(out, a []float64, vectors [][]float64) {
	for i, v := range vectors {
		l.space.dot(&out[i], a, v)
	}
	l.space.flush()
}

func (l *lbfgs) forgetOldest() {
	rotate(l.s)
	rotate(l.y)
	copy(l.sg, l.sg[1:])
	if l.memory > 1 {
		copy(l.sy, l.sy[l.memory+1:])
	}
	l.pairs--
}

// rotate moves the first vector to the end.
func rotate(vectors [][]float64) {
	first := vectors[0]
	vectors[copy(vectors, vectors[1:])] = first
}

// grow makes room for pairs as they come, since many runs are short.
func (l *lbfgs) grow(pairs int) {
	for len(l.s) < pairs {
		l.s, l.y = append(l.s, l.space.vector()), append(l.y, l.space.vector())
	}
}

func (l *lbfgs) record(book *ledger) {
	book.vector("lbfgs/sg", l.sg)
	book.vector("lbfgs/sy", l.sy)
	book.count("lbfgs/pairs", &l.pairs, l.memory)
	l.grow(l.pairs)
	for i := range l.pairs {
		book.vector(fmt.Sprint("lbfgs/s", i), l.s[i])
		book.vector(fmt.Sprint("lbfgs/y", i), l.y[i])
	}
}
