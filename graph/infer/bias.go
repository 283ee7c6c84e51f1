package infer

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// checkLaplace warns if the next term of the approximation would move an estimate far. Its error
// grows with the number of effects, while standard errors shrink, so more groups do not cure it.
func (r *Result) checkLaplace() {
	const step, negligible = 0.05, 1e-4
	m, x := r.marginal, r.point.x
	here := m.correction(x)
	if math.Abs(here) < negligible {
		return
	}
	shift := make([]float64, len(x))
	for _, root := range r.survey.roots {
		if length := min(step, 0.5/r.point.reach(root)); finite(here) {
			floats.AddScaled(shift, (m.correction(floats.AddScaledTo(slices.Clone(x), x, length, root))-here)/length, root)
		}
	}
	var names []string
	for i, d := range shift {
		if math.Abs(d) > r.spread(i) {
			name, _ := m.Locate(i)
			names = append(names, name)
		}
	}
	switch {
	case !finite(here) || !finite(floats.Sum(shift)):
		r.warn("the cost has no value within the random effects' errors, so the Laplace approximation is in doubt: check it with Sample")
	case names != nil:
		r.warn("the Laplace approximation may bias %s by a standard error or more, as the data on each effect are few: check it with Sample", some(slices.Compact(names)))
	}
}

// correction estimates what the marginal cost at x lacks, or is NaN. Over draws from the Gaussian
// that stands in for the effects, let d be the joint cost less its parabola. The exact correction
// is −log E exp(−d), which is about the mean of d's even part less half the variance of its odd part.
func (m *Marginal) correction(x []float64) (sum float64) {
	const pairs = 24
	if m.settle(x) != nil {
		return math.NaN()
	}
	h, random := m.hessian, rand.New(rand.NewPCG(1, 2))
	z, step, whole := make([]float64, len(h.places)), make([]float64, len(h.places)), slices.Clone(m.mode)
	at := func(side float64) float64 {
		for k, i := range h.places {
			whole[i] = m.mode[i] + side*step[k]
		}
		if cost, err := m.joint.Evaluate(whole, nil); err == nil {
			return cost
		}
		return math.NaN()
	}
	least := at(0)
	for range pairs {
		for k := range z {
			z[k] = random.NormFloat64()
		}
		h.solver.Correlate(step, h.factor, z)
		ahead, behind := at(1)-least, at(-1)-least
		sum += (ahead+behind-floats.Dot(z, z))/2 - (ahead-behind)*(ahead-behind)/8
	}
	return sum / pairs
}
