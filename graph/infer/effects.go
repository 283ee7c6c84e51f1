package infer

import (
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/internal/bridge"
	"github.com/seawhip/seawhip/graph/internal/engine"
	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/graph/internal/sparsity"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
	"github.com/seawhip/seawhip/internal/sparse"
	"github.com/seawhip/seawhip/optim"
)

// An effectHessian is H, the joint cost's Hessian in the random effects, as a sparse matrix.
// Vectors that are called whole are laid out like the joint objective's.
type effectHessian struct {
	joint     *graph.Objective
	places    []int // of the effects in a whole vector
	colouring *sparsity.Colouring
	solver    *sparse.Solver

	values, inverse sparse.Values
	factor          []float64
	factored        bool

	// The plan gives the gradient of leftᵀ H right at a point. These four are whole.
	plan                       *engine.Plan
	point, left, right, result []float64
	results                    [][]float64
}

func newEffectHessian(cost *graph.Node, joint *graph.Objective, random graph.Params) (*effectHessian, error) {
	whole := func() []float64 { return make([]float64, joint.Dim()) }
	h := &effectHessian{joint: joint, point: whole(), left: whole(), right: whole(), result: whole(), results: [][]float64{{0}}}
	b := op.NewBuilder(nil)
	b.At(bridge.Inner(cost).Site)
	var all, effects, left, right []*op.Node
	leaves, at := map[*op.Node]*op.Node{}, 0
	for _, p := range joint.Params() {
		raw := bridge.Raw(cost.Graph(), p)
		end := at + raw.Shape.Size()
		leaf := func(values []float64) *op.Node {
			return b.Leaf(&op.Source{Name: p.Name(), Kind: op.Parameter, Values: values[at:end]}, raw.Shape)
		}
		leaves[raw] = leaf(h.point)
		all, h.results = append(all, leaves[raw]), append(h.results, h.result[at:end])
		if slices.Contains(random, p) {
			effects, left, right = append(effects, leaves[raw]), append(left, leaf(h.left)), append(right, leaf(h.right))
			for i := at; i < end; i++ {
				h.places = append(h.places, i)
			}
		}
		at = end
	}
	roots := b.Rewrite([]*op.Node{bridge.Inner(cost)}, func(old *op.Node, in []*op.Node) *op.Node {
		if leaf := leaves[old]; leaf != nil {
			return leaf
		}
		return b.Copy(old, in)
	})
	gradient := b.Pullback(roots, []*op.Node{b.Scalar(1)}, effects)
	third := b.Pullback(b.Pullback(gradient, right, effects), left, all)
	if err := b.Err(); err != nil {
		return nil, err
	}
	pool := parallel.NewPool(0)
	if err := h.findPattern(gradient, effects, pool); err != nil {
		return nil, fmt.Errorf("the Hessian of %d random effects: %w", len(h.places), err)
	}
	var err error
	h.plan, err = engine.New(append([]*op.Node{b.Scalar(0)}, third...), pool, engine.Repeated)
	return h, err
}

func (h *effectHessian) findPattern(gradient, effects []*op.Node, pool *parallel.Pool) error {
	rows, err := sparsity.Jacobian(gradient, effects)
	if err != nil {
		return err
	}
	if h.colouring, err = sparsity.NewColouring(rows); err != nil {
		return err
	}
	pattern, err := sparse.NewPattern(len(rows), h.colouring.Pairs)
	if err != nil {
		return err
	}
	h.solver, h.factor = sparse.NewSolver(pattern, pool), make([]float64, pattern.FactorLen())
	for _, v := range []*sparse.Values{&h.values, &h.inverse} {
		*v = sparse.Values{Diagonal: make([]float64, pattern.Len()), OffDiagonal: make([]float64, pattern.Pairs())}
	}
	return nil
}

// choose makes right the vector of one colour.
func (h *effectHessian) choose(colour sparsity.Colour) {
	clear(h.right)
	for _, j := range colour.Columns {
		h.right[h.places[j]] = 1
	}
}

// measure finds the values at a whole point.
func (h *effectHessian) measure(x []float64) error {
	for _, colour := range h.colouring.Colours {
		h.choose(colour)
		if err := h.joint.HessianVector(h.result, x, h.right); err != nil {
			return err
		}
		for _, j := range colour.Columns {
			h.values.Diagonal[j] = h.result[h.places[j]]
		}
		for _, k := range colour.Pairs {
			h.values.OffDiagonal[k] = h.result[h.places[h.colouring.Pairs[k][0]]]
		}
	}
	return nil
}

// factorise reports whether the values, with another diagonal, are positive definite.
func (h *effectHessian) factorise(diagonal []float64) bool {
	h.solver.Factorize(h.factor, sparse.Values{Diagonal: diagonal, OffDiagonal: h.values.OffDiagonal})
	h.factored = finite(sparse.LogDet(h.factor))
	return h.factored
}

// solve returns H⁻¹ times the effects' part of a whole vector.
func (h *effectHessian) solve(whole []float64) []float64 {
	solution := make([]float64, len(h.places))
	h.solver.Solve(solution, h.factor, pick(whole, h.places))
	return solution
}

// logDetGradient returns the whole gradient of ½ log det H, which is that of ½ tr(W H) with W held
// at H⁻¹. Each colour's product holds some of the terms. The inverse must be up to date.
func (h *effectHessian) logDetGradient(x []float64) ([]float64, error) {
	sum := make([]float64, len(x))
	copy(h.point, x)
	for _, colour := range h.colouring.Colours {
		h.choose(colour)
		clear(h.left)
		for _, j := range colour.Columns {
			h.left[h.places[j]] = h.inverse.Diagonal[j] / 2
		}
		for _, k := range colour.Pairs {
			h.left[h.places[h.colouring.Pairs[k][0]]] = h.inverse.OffDiagonal[k]
		}
		err := h.plan.Run(h.results)
		if err == nil && !kernel.AllFinite(h.result) {
			err = h.plan.RunWithDenormals(h.results)
		}
		if err != nil {
			return nil, err
		}
		kernel.Add(sum, sum, h.result)
	}
	if !kernel.AllFinite(sum) {
		return nil, fmt.Errorf("the cost's third derivatives in the random effects are %w", optim.ErrNotFinite)
	}
	return sum, nil
}

func pick(whole []float64, places []int) []float64 {
	part := make([]float64, len(places))
	for k, i := range places {
		part[k] = whole[i]
	}
	return part
}

func place(whole []float64, places []int, part []float64) {
	for k, i := range places {
		whole[i] = part[k]
	}
}
