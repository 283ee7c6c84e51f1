package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
)

// LeastSquaresSettings adjusts [LeastSquares]. The zero value, like a nil pointer, gives plain
// least squares with 95% intervals.
type LeastSquaresSettings struct {
	Loss Loss
	// Scale is the standard deviation of the good residuals, for a robust loss. Zero means that it is
	// estimated along with the fit, from their median size.
	Scale float64
	// Level is the confidence of the intervals. Zero means 0.95.
	Level float64
	// Iterations limits the search. Zero means 10,000.
	Iterations int
}

// LeastSquares minimises the sum of the squares of a node's elements, by the Levenberg-Marquardt
// method from the parameters' present values, and leaves them at the estimates.
//
// The covariance is s² (JᵀJ)⁻¹, where s² is the sum of squares over the degrees of freedom, and the
// intervals are Student's. To weight the residuals, divide each by its relative error.
func LeastSquares(ctx context.Context, residuals *graph.Node, settings *LeastSquaresSettings) (*Result, error) {
	s := *cmp.Or(settings, &LeastSquaresSettings{})
	s.Level, s.Iterations = cmp.Or(s.Level, defaultLevel), cmp.Or(s.Iterations, defaultIterations)
	if err := s.check(); err != nil {
		return nil, err
	}
	objective, err := compile(residuals.Square().Sum())
	if err != nil {
		return nil, err
	}
	if err := checkDim(objective.Dim()); err != nil {
		return nil, err
	}
	m := &marquardt{objective: objective, node: residuals, left: s.Iterations}
	if err := m.moveTo(position(objective)); err != nil {
		return nil, fmt.Errorf("at the start, %w", err)
	}
	if len(m.residuals) <= objective.Dim() {
		return nil, fmt.Errorf("%d residuals leave no degree of freedom for %d values: give one for each observation, and not their sum", len(m.residuals), objective.Dim())
	}
	loss, err := m.fit(ctx, &s)
	if err != nil {
		return nil, err
	}
	r, err := m.result(ctx, loss, s.Level)
	if err != nil || m.left == 0 || r.Converged && len(r.survey.faults) == 0 {
		return r, err
	}
	// A long step may have carried a value out to where it has no slope. Minimize can bring it back.
	if _, err := optim.Minimize(ctx, r.objective, nil, &optim.Settings{Iterations: m.left}); err != nil || m.moveTo(position(objective)) != nil {
		objective.SetPosition(m.x)
		return r, context.Cause(ctx)
	}
	if loss, err = m.fit(ctx, &s); err != nil {
		return nil, err
	}
	return m.result(ctx, loss, s.Level)
}

func (s *LeastSquaresSettings) check() error {
	switch {
	case s.Loss < Squared || s.Loss > Tukey:
		return fmt.Errorf("LeastSquaresSettings.Loss is %d, which is none of the losses", s.Loss)
	case !(s.Scale >= 0 && finite(s.Scale)) || s.Iterations < 0:
		return fmt.Errorf("LeastSquaresSettings.Scale is %v and Iterations %d: both must be finite, and 0 or more", s.Scale, s.Iterations)
	case s.Scale > 0 && s.Loss == Squared:
		return errors.New("LeastSquaresSettings.Scale is for a robust Loss, and there is none")
	}
	return checkProbability("LeastSquaresSettings.Level", s.Level)
}

// fit goes from squares by way of Huber's loss, which is convex, to one that gives up on outliers.
func (m *marquardt) fit(ctx context.Context, s *LeastSquaresSettings) (rho, error) {
	const rounds, settled = 200, 1e-9
	loss := Squared.at(1)
	err := m.minimise(ctx, loss)
	for _, stage := range slices.Compact([]Loss{Squared, min(s.Loss, Huber), s.Loss})[1:] {
		for round := 0; round < rounds && err == nil; round++ {
			next := stage.at(cmp.Or(s.Scale, robustScale(m.residuals)))
			if s.Scale == 0 && next.width <= epsilon*m.magnitude()/math.Sqrt(float64(len(m.residuals))) {
				return loss, errors.New("half of the residuals are zero, so they give no scale: set LeastSquaresSettings.Scale")
			}
			if round > 0 && math.Abs(next.width-loss.width) <= settled*next.width {
				break
			}
			loss = next
			err = m.minimise(ctx, loss)
		}
	}
	m.objective.SetPosition(m.x)
	return loss, err
}

// result surveys the loss in units of log likelihood, with JᵀJ for its curvature.
func (m *marquardt) result(ctx context.Context, loss rho, level float64) (*Result, error) {
	r := &Result{graph: m.node.Graph(), joint: m.objective, level: level, Cost: 2 * loss.sum(m.residuals)}
	rank := len(m.x)
	for {
		dispersion, curvature := loss.dispersion(m.residuals, rank)
		if !(curvature > 0) {
			return nil, errors.New("the loss counts most of the residuals as outliers: raise LeastSquaresSettings.Scale")
		}
		// Residuals at the level of rounding are surveyed as if they were larger.
		unit := cmp.Or(max(dispersion, math.Pow(1e-9*m.magnitude(), 2)/float64(len(m.residuals))), 1)
		if !finite(unit) || !finite(1/unit) {
			return nil, errors.New("the squares of the residuals are past the range of float64: change their units")
		}
		p, err := m.point(ctx, loss.node(m.node).Scale(1/(unit*curvature)), unit)
		if err != nil {
			return nil, err
		}
		end, err := p.examine()
		if err != nil {
			return nil, err
		}
		if len(end.survey.roots) < rank && rank == len(m.x) { // what is not identified uses no degree of freedom
			rank = len(end.survey.roots)
			continue
		}
		freedom := float64(len(m.residuals) - rank)
		r.objective, r.variance, r.quantile = p.objective, dispersion/unit, distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(0.5+level/2)
		r.method = fmt.Sprintf("; residual sd %.5g on %v degrees of freedom", math.Sqrt(dispersion), freedom)
		if loss.loss != Squared {
			r.method = fmt.Sprintf("; residual scale %.5g on %v degrees of freedom", loss.width/loss.loss.at(1).width, freedom)
		}
		if err := r.complete(end); err != nil {
			return nil, err
		}
		return r, nil
	}
}

func (m *marquardt) point(ctx context.Context, cost *graph.Node, unit float64) (*point, error) {
	objective, err := graph.Compile(cost)
	if err != nil {
		return nil, err
	}
	p, err := newPoint(ctx, objective, m.x)
	if err != nil {
		return nil, err
	}
	p.flat = 1e-24
	p.times = func(dst, v []float64) error {
		var change mat.VecDense
		change.MulVec(m.jacobian, mat.NewVecDense(len(v), v))
		mat.NewVecDense(len(dst), dst).MulVec(m.jacobian.T(), &change)
		floats.Scale(1/unit, dst)
		return nil
	}
	p.bend = func(step []float64) float64 {
		moved, err := m.residualsAt(floats.AddTo(slices.Clone(step), step, m.x))
		if err != nil {
			return math.NaN()
		}
		return math.Pow(floats.Distance(moved, m.residuals, 2), 2) / unit
	}
	return p, nil
}
