package infer

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/sparse"
	"github.com/seawhip/seawhip/optim"
)

// A Marginal is a cost with its random effects integrated out, as an objective of the other free
// parameters. It is not safe for concurrent use.
type Marginal struct {
	joint   *graph.Objective
	hessian *effectHessian
	params  graph.Params
	places  []int // of those in a whole vector

	// mode is the whole vector of the latest evaluation, and gradient the joint cost's there.
	mode, gradient []float64
	cost           float64 // NaN unless they and the Hessian are up to date

	// The search for a mode starts from the one with the lowest cost so far, or else from the first values.
	best, first []float64
	bestCost    float64
}

var _ interface {
	optim.Objective
	optim.Locator
	optim.Constrained
} = (*Marginal)(nil)

// Laplace integrates some parameters out of a joint cost f, which includes their own log density.
// With û the minimum of f in n effects and H its Hessian there, the marginal cost is
//
//	f(θ, û) + ½ log det H − (n/2) log 2π
//
// and its gradient is exact (Kristensen and others 2016). The integral is exact too if f is
// quadratic in the effects. A constrained effect is integrated over its raw values, with the Jacobian.
// The pattern of H is found from the graph and its present data.
func Laplace(cost *graph.Node, random ...*graph.Param) (*Marginal, error) {
	plain, err := compile(cost)
	if err != nil {
		return nil, err
	}
	m := &Marginal{params: plain.Params(), cost: math.NaN(), bestCost: math.Inf(1)}
	for i, p := range random {
		switch {
		case p == nil:
			return nil, fmt.Errorf("random effect %d is nil", i)
		case slices.Contains(random[:i], p):
			return nil, fmt.Errorf("the random effect %q is listed twice", p.Name())
		case !slices.Contains(m.params, p):
			return nil, fmt.Errorf("the random effect %q is frozen, or the cost does not use it", p.Name())
		}
	}
	if len(random) == 0 {
		return nil, errors.New("there are no random effects to integrate out")
	}
	cost = withJacobians(cost, random)
	if m.joint, err = graph.Compile(cost); err != nil {
		return nil, err
	}
	if m.hessian, err = newEffectHessian(cost, m.joint, random); err != nil {
		return nil, err
	}
	m.params = slices.DeleteFunc(m.params, func(p *graph.Param) bool { return slices.Contains(random, p) })
	for i := range m.joint.Dim() {
		if _, isEffect := slices.BinarySearch(m.hessian.places, i); !isEffect {
			m.places = append(m.places, i)
		}
	}
	m.first = position(m.joint)
	m.best, m.mode, m.gradient = slices.Clone(m.first), slices.Clone(m.first), make([]float64, len(m.first))
	return m, nil
}

func position(o optim.Objective) []float64 {
	x := make([]float64, o.Dim())
	o.Position(x)
	return x
}

// Params returns the parameters that remain, in the order of the flat vector.
func (m *Marginal) Params() graph.Params { return slices.Clone(m.params) }

// Dim returns the length of the flat vector.
func (m *Marginal) Dim() int { return len(m.places) }

// Position copies the parameters' raw values into x, which has length Dim.
func (m *Marginal) Position(x []float64) { copy(x, pick(position(m.joint), m.places)) }

// SetPosition copies x into the parameters' raw values, and moves the random effects to their
// mode for those. If there is none they stay, and [Marginal.Evaluate] says why.
func (m *Marginal) SetPosition(x []float64) {
	whole := position(m.joint)
	if place(whole, m.places, x); m.settle(x) == nil {
		whole = m.mode
	}
	m.joint.SetPosition(whole)
}

// Locate is as for a [graph.Objective].
func (m *Marginal) Locate(i int) (name string, index []int) { return m.joint.Locate(m.whole(i)) }

// Bounds is as for a [graph.Objective].
func (m *Marginal) Bounds(i int) (low, high float64) { return m.joint.Bounds(m.whole(i)) }

func (m *Marginal) whole(i int) int {
	if i < 0 || i >= len(m.places) {
		return -1
	}
	return m.places[i]
}

// Evaluate returns the marginal cost at x and, unless grad is nil, writes its gradient. It leaves
// the parameters as they are. If the effects have no mode, the error wraps [optim.ErrNotFinite].
func (m *Marginal) Evaluate(x, grad []float64) (float64, error) {
	if len(x) != m.Dim() || grad != nil && len(grad) != m.Dim() {
		return math.NaN(), fmt.Errorf("the objective has %d values, the point %d and the gradient %d", m.Dim(), len(x), len(grad))
	}
	m.cost = math.NaN() // a frozen parameter may have changed
	if err := m.settle(x); err != nil || grad == nil {
		return m.cost, err
	}
	// The mode moves with θ by −H⁻¹ ∂²f/∂u∂θ, which matters to the determinant alone.
	h := m.hessian
	slope, err := h.logDetGradient(m.mode)
	if err != nil {
		return math.NaN(), err
	}
	floats.Add(slope, m.gradient)
	pull, through := make([]float64, len(slope)), make([]float64, len(slope))
	place(pull, h.places, h.solve(slope))
	if err := m.joint.HessianVector(through, m.mode, pull); err != nil {
		return math.NaN(), err
	}
	floats.SubTo(grad, pick(slope, m.places), pick(through, m.places))
	return m.cost, nil
}

// settle brings the mode, the Hessian and the cost up to date for x.
func (m *Marginal) settle(x []float64) error {
	if !math.IsNaN(m.cost) && slices.Equal(x, pick(m.mode, m.places)) {
		return nil
	}
	var joint float64
	var err error
	m.cost = math.NaN()
	for _, start := range [][]float64{m.best, m.first} {
		copy(m.mode, start)
		place(m.mode, m.places, x)
		if joint, err = m.findMode(); err == nil {
			break
		}
		m.hessian.factored = false
	}
	if err != nil {
		return err
	}
	m.cost = joint + (sparse.LogDet(m.hessian.factor)-float64(len(m.hessian.places))*math.Log(2*math.Pi))/2
	if m.cost < m.bestCost {
		m.bestCost = m.cost
		copy(m.best, m.mode)
	}
	return nil
}
