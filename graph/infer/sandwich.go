package infer

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
)

const sandwichMethod = "; sandwich errors"

// Sandwich returns the result with errors that hold even if the model is wrong (White 1982),
// with no correction for small samples.
//
// The terms have an element for each independent unit, and add up to the cost, but for a constant and a
// factor: each row's log density, or its squared residual. For clusters of rows, add their terms with
// [graph.Node.ScatterAdd]. A fit with random effects has no such terms.
func (r *Result) Sandwich(terms *graph.Node) (*Result, error) {
	const fewUnits = 30
	switch {
	case r.marginal != nil:
		return nil, errors.New("sandwich errors need a cost that is a sum of terms, and one with random effects is not")
	case r.method == sandwichMethod:
		return nil, errors.New("the errors are sandwich errors already")
	case !r.Converged || len(r.survey.roots) == 0:
		return nil, errors.New("the fit has no standard errors to correct")
	}
	roots := mat.NewDense(len(r.survey.roots), len(r.whole), slices.Concat(r.survey.roots...))
	scores, err := r.scores(terms, roots)
	if err != nil {
		return nil, err
	}
	units, dim := scores.Dims()
	if units <= dim {
		return nil, fmt.Errorf("sandwich errors for %d values need more terms than that, and there are %d", dim, units)
	}
	var meat mat.SymDense
	meat.SymOuterK(1, scores.T())
	values, vectors := eigen(&meat)
	if vectors == nil {
		return nil, errors.New("the terms' gradients overflow")
	}
	var turned mat.Dense
	turned.Mul(vectors.T(), roots)
	robust, s := *r, *r.survey
	robust.survey, robust.Warnings, robust.method, robust.variance, s.roots = &s, slices.Clone(r.Warnings), sandwichMethod, 1, nil
	for k, value := range values {
		s.roots = append(s.roots, floats.ScaleTo(make([]float64, len(r.whole)), math.Sqrt(max(value, 0)), turned.RawRowView(k)))
	}
	if values[0] < 1e-10*values[dim-1] {
		robust.warn("some combination of the parameters rests on a single term, so sandwich errors that involve it are too small")
	}
	if units < fewUnits {
		robust.warn("with only %d independent terms, sandwich errors tend to be too small", units)
	}
	if err := robust.tabulate(); err != nil {
		return nil, err
	}
	return &robust, nil
}

// scores returns the slope of each term along each root, in the cost's units. Those are found,
// and the terms checked, by comparing gradients at the estimate and a little way off.
func (r *Result) scores(terms *graph.Node, roots *mat.Dense) (*mat.Dense, error) {
	const distance, tolerance = 0.01, 1e-3
	jacobian, err := r.joint.Jacobian(terms, r.whole)
	if err != nil {
		return nil, err
	}
	x := slices.Clone(r.whole)
	for k, root := range r.survey.roots {
		floats.AddScaled(x, distance*math.Cos(float64(k)), root)
	}
	gradient := make([]float64, len(x))
	if _, err := r.objective.Evaluate(x, gradient); err != nil {
		return nil, err
	}
	sum, err := r.joint.Jacobian(terms.Sum(), x)
	if err != nil {
		return nil, err
	}
	var want, got, misfit mat.VecDense
	want.MulVec(roots, mat.NewVecDense(len(x), gradient))
	got.MulVec(roots, sum.RowView(0))
	factor := mat.Dot(&want, &got) / mat.Dot(&got, &got)
	misfit.AddScaledVec(&want, -factor, &got)

	var scores mat.Dense
	scores.Mul(jacobian, roots.T())
	scores.Scale(factor, &scores)
	off := misfit.Norm(2)
	for k, root := range r.survey.roots {
		off = math.Hypot(off, mat.Sum(scores.ColView(k))-floats.Dot(root, r.point.gradient))
	}
	if !(off < tolerance*want.Norm(2)) {
		return nil, errors.New("the terms do not add up to the cost; share any prior or penalty out among them")
	}
	return &scores, nil
}
