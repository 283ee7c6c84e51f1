package infer

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/optim"
)

// A modeError says why the random effects have no mode. To an optimiser it is a point to avoid.
type modeError string

func (e modeError) Error() string { return "the random effects have no mode: " + string(e) }
func (modeError) Unwrap() error   { return optim.ErrNotFinite }

// These are squared distances to the mode, in standard deviations.
const exact, near = 1e-20, 1e-6

// findMode minimises the joint cost in the effects by Newton's method, and returns it. The
// determinant is sensitive to the mode in the first order, so the search goes on to the last digits.
func (m *Marginal) findMode() (float64, error) {
	const iterations = 200
	h := m.hessian
	cost, err := m.joint.Evaluate(m.mode, m.gradient)
	for i, previous := 0, math.Inf(1); err == nil; i++ {
		if cost, err = m.coast(cost); err != nil {
			break
		}
		if err = h.measure(m.mode); err != nil {
			break
		}
		convex := h.factorise(h.values.Diagonal)
		if !convex && !h.factoriseDamped() {
			return 0, m.notConvex()
		}
		step := h.solve(m.gradient)
		distance := floats.Dot(step, pick(m.gradient, h.places))
		switch arrived := distance < exact || distance < near && distance > previous/2; {
		case arrived && convex:
			return cost, m.invert()
		case arrived || i == iterations && !convex:
			return 0, m.notConvex()
		case i == iterations:
			return 0, modeError(fmt.Sprintf("the cost still falls after %d Newton steps; it must be smooth in them, and include their own density", iterations))
		}
		previous = distance
		cost, err = m.descend(step, cost, distance)
	}
	return 0, err
}

// coast takes steps with the last factor, while they do well and cost less than a new one would.
func (m *Marginal) coast(cost float64) (_ float64, err error) {
	h := m.hessian
	for i, previous := 0, math.Inf(1); i < len(h.colouring.Colours)/4 && h.factored && err == nil; i++ {
		step := h.solve(m.gradient)
		distance := floats.Dot(step, pick(m.gradient, h.places))
		if !(distance < previous/2) || distance < exact/100 {
			break
		}
		previous = distance
		cost, err = m.descend(step, cost, distance)
	}
	return cost, err
}

// descend moves the effects against a step, or against as much of it as lowers the cost.
func (m *Marginal) descend(step []float64, cost, slope float64) (float64, error) {
	from := pick(m.mode, m.hessian.places)
	rounding := 1e-12 * (math.Abs(cost) + float64(len(step)))
	for length := 1.0; length > 1e-30; length /= 2 {
		for k, i := range m.hessian.places {
			m.mode[i] = from[k] - length*step[k]
		}
		next, err := m.joint.Evaluate(m.mode, m.gradient)
		if err == nil && (next <= cost-1e-4*length*slope+rounding || slope < near && next < cost+near) {
			return next, nil
		}
		if err != nil && !errors.Is(err, optim.ErrNotFinite) {
			return 0, err
		}
	}
	return 0, modeError("no step lowers the cost, which must be smooth in the effects")
}

// factoriseDamped raises the diagonal until the matrix is positive definite.
func (h *effectHessian) factoriseDamped() bool {
	diagonal, floor := slices.Clone(h.values.Diagonal), 1e-8*floats.Norm(h.values.Diagonal, math.Inf(1))
	if floor == 0 {
		floor = 1
	}
	for damping := 1e-3; damping < 1e12; damping *= 8 {
		for i, d := range h.values.Diagonal {
			diagonal[i] = math.Abs(d) + damping*max(math.Abs(d), floor)
		}
		if h.factorise(diagonal) {
			return true
		}
	}
	return false
}

// invert computes the inverse on the pattern, and refuses a matrix that only rounding has made definite.
func (m *Marginal) invert() error {
	const mostInflation = 1e12
	h := m.hessian
	h.solver.SelectedInverse(h.inverse, h.factor)
	for k, variance := range h.inverse.Diagonal {
		if !(variance*h.values.Diagonal[k] < mostInflation) {
			return modeError(m.effectName(k) + " can be traded against other effects at no cost")
		}
	}
	return nil
}

func (m *Marginal) notConvex() error {
	if k := slices.IndexFunc(m.hessian.values.Diagonal, func(d float64) bool { return d <= 0 }); k >= 0 {
		return modeError("the cost does not curve upwards in " + m.effectName(k))
	}
	return modeError("the cost is flat, or curves downwards, in some combination of them")
}

func (m *Marginal) effectName(k int) string { return indexed(m.joint.Locate(m.hessian.places[k])) }
