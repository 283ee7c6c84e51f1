package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
)

// FitSettings adjusts [Fit]. The zero value, like a nil pointer, gives 95% intervals.
type FitSettings struct {
	// Random lists parameters to integrate out, as by [Laplace]. With the coefficients of a
	// linear mixed model among them, the fit is by REML.
	Random graph.Params
	// Level is the confidence of the intervals. Zero means 0.95.
	Level float64
	// Minimize holds limits and a callback for the search, which is by L-BFGS. It may be nil.
	Minimize *optim.Settings
}

// Fit minimises a cost from the parameters' present values, leaves them at the estimates, and
// gives standard errors from the Hessian there. It takes up to 2,048 values, besides random effects.
//
// A fit that reaches no minimum is no error: its result is not Converged, and has no standard errors.
func Fit(ctx context.Context, cost *graph.Node, settings *FitSettings) (*Result, error) {
	settings = cmp.Or(settings, &FitSettings{})
	r := &Result{graph: cost.Graph(), level: cmp.Or(settings.Level, defaultLevel), variance: 1}
	err := checkProbability("FitSettings.Level", r.level)
	switch {
	case err != nil:
	case len(settings.Random) == 0:
		r.joint, err = compile(cost)
		r.objective = r.joint
	default:
		if r.marginal, err = Laplace(cost, settings.Random...); err == nil {
			r.joint, r.objective = r.marginal.joint, r.marginal
		}
	}
	if err != nil {
		return nil, err
	}
	if err := checkDim(r.objective.Dim()); err != nil {
		return nil, err
	}
	if r.objective.Dim() > 0 {
		if _, err = optim.Minimize(ctx, r.objective, nil, settings.Minimize); err != nil {
			return nil, err
		}
	}
	p, s, err := polish(ctx, r.objective)
	if p == nil {
		return nil, err
	}
	r.Cost, r.quantile = p.cost, distuv.UnitNormal.Quantile(0.5+r.level/2)
	return r.complete(p, s, err)
}

func checkDim(dim int) error {
	if dim > maxDense {
		return fmt.Errorf("standard errors are for up to %d values, and there are %d; integrate effects out with FitSettings.Random", maxDense, dim)
	}
	return nil
}

// polish takes Newton steps from the objective's position, and returns the last point and its
// survey. A flat direction is only as flat as the gradient is small. The point may come with an error.
func polish(ctx context.Context, o objective) (*point, *survey, error) {
	const steps = 5
	x, previous := position(o), math.Inf(1)
	for i := 0; ; i++ {
		p, err := newPoint(ctx, o, x)
		if err != nil {
			return nil, nil, err
		}
		o.SetPosition(x)
		s, err := p.survey()
		if err != nil {
			return p, nil, err
		}
		step, distance := s.newton(p.gradient)
		enough := p.blur / 100
		if i == steps || distance < enough || distance > previous/2 || !(p.at(1, step, nil) < p.cost+1e-6) {
			return p, s, errors.Join(p.err, context.Cause(ctx))
		}
		x, previous = floats.AddTo(step, step, x), distance
	}
}
