package infer

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/seawhip/seawhip/graph"
)

// FitSettings adjusts [Fit]. The zero value, like a nil pointer, gives 95% intervals.
type FitSettings struct {
	// Random lists parameters to integrate out, as by [Laplace]. With the coefficients of a
	// linear mixed model among them, the fit is by REML.
	Random graph.Params
	// Level is the confidence of the intervals. Zero means 0.95.
	Level float64
	// Iterations limits the search, which is by L-BFGS. Zero means 10,000.
	Iterations int
	// Progress, if not nil, is called after each of them.
	Progress func(iteration int, cost float64)
}

// Fit minimises a cost from the parameters' present values, leaves them at the estimates, and
// gives standard errors from the Hessian there. It takes up to 2,048 values, besides random effects.
//
// A fit that reaches no minimum is no error: its result is not Converged, and has no standard errors.
func Fit(ctx context.Context, cost *graph.Node, settings *FitSettings) (*Result, error) {
	s := *cmp.Or(settings, &FitSettings{})
	s.Iterations = cmp.Or(s.Iterations, defaultIterations)
	r := &Result{graph: cost.Graph(), level: cmp.Or(s.Level, defaultLevel), variance: 1}
	err := checkProbability("FitSettings.Level", r.level)
	switch {
	case err != nil:
	case s.Iterations < 0:
		err = fmt.Errorf("FitSettings.Iterations is %d", s.Iterations)
	case len(s.Random) == 0:
		r.joint, err = compile(cost)
		r.objective = r.joint
	default:
		if r.marginal, err = Laplace(cost, s.Random...); err == nil {
			r.joint, r.objective = r.marginal.joint, r.marginal
		}
	}
	if err != nil {
		return nil, err
	}
	if err := checkDim(r.objective.Dim()); err != nil {
		return nil, err
	}
	end, err := (&search{ctx: ctx, objective: r.objective, settings: &s}).run()
	if err != nil {
		return nil, err
	}
	r.Cost, r.quantile = end.point.cost, distuv.UnitNormal.Quantile(0.5+r.level/2)
	if err := r.complete(end); err != nil {
		return nil, err
	}
	if r.Converged && r.marginal != nil {
		r.checkLaplace()
	}
	return r, nil
}

func checkDim(dim int) error {
	if dim > maxDense {
		return fmt.Errorf("standard errors are for up to %d values, and there are %d; integrate effects out with FitSettings.Random", maxDense, dim)
	}
	return nil
}
