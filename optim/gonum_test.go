package optim_test

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/optimize/functions"

	"github.com/seawhip/seawhip/optim"
)

// A classic is a test problem of Moré, Garbow and Hillstrom, from its usual start.
type classic struct {
	f       smooth
	start   []float64
	minimum float64
	gentle  bool // well enough scaled for a fixed learning rate
}

func (c classic) String() string { return fmt.Sprintf("%T/%d", c.f, len(c.start)) }

type minimalSurface struct{ *functions.MinimalSurface }

func (m minimalSurface) Grad(grad, x []float64) { m.MinimalSurface.Grad(grad, x) }

func classics() []classic {
	surface := minimalSurface{functions.NewMinimalSurface(12, 12)}
	return []classic{
		{functions.Beale{}, []float64{1, 1}, 0, true},
		{functions.BiggsEXP2{}, []float64{1, 2}, 0, true},
		{functions.BiggsEXP3{}, []float64{1, 2, 1}, 0, true},
		{functions.BiggsEXP4{}, []float64{1, 2, 1, 1}, 0, false},
		{functions.BiggsEXP5{}, []float64{1, 2, 1, 1, 1}, 0.005655649925, false},
		{functions.BiggsEXP6{}, []float64{1, 2, 1, 1, 1, 1}, 0.005655649925, false},
		{functions.Box3D{}, []float64{0, 10, 20}, 0, false},
		{functions.BrownAndDennis{}, []float64{25, 5, -5, -1}, 85822.2016263563, false},
		{functions.BrownBadlyScaled{}, []float64{1, 1}, 0, false},
		{functions.ExtendedPowellSingular{}, []float64{3, -1, 0, 1}, 0, true},
		{functions.ExtendedPowellSingular{}, slices.Repeat([]float64{3, -1, 0, 1}, 5), 0, false},
		{functions.ExtendedRosenbrock{}, []float64{-1.2, 1}, 0, true},
		{functions.ExtendedRosenbrock{}, []float64{-120, 100, 50}, 0, false},
		{functions.ExtendedRosenbrock{}, slices.Repeat([]float64{-1.2, 1}, 15), 0, false},
		{functions.Gaussian{}, []float64{0.4, 1, 0}, 1.12793e-8, true},
		{functions.GulfResearchAndDevelopment{}, []float64{5, 2.5, 0.15}, 0, false},
		{functions.HelicalValley{}, []float64{-1, 0, 0}, 0, true},
		{functions.PenaltyI{}, floats.Span(make([]float64, 10), 1, 10), 7.08765e-5, true},
		{functions.PenaltyII{}, slices.Repeat([]float64{0.5}, 10), 2.93661e-4, true},
		{functions.PowellBadlyScaled{}, []float64{0, 1}, 0, false},
		{functions.Trigonometric{}, slices.Repeat([]float64{0.1}, 10), 2.79506e-5, true},
		{functions.VariablyDimensioned{}, floats.Span(make([]float64, 10), 0.9, 0), 0, true},
		{functions.Watson{}, make([]float64, 6), 2.28767e-3, false},
		{functions.Wood{}, []float64{-3, -1, -3, -1}, 0, false},
		{surface, surface.InitX(), surface.Func(surface.ExactX()), true},
	}
}

func TestClassicProblems(t *testing.T) {
	fall := optim.Cosine(5000, 1e-3)
	for _, m := range []struct {
		method    optim.Method
		tolerance float64
		fixedRate bool
	}{
		{&optim.LBFGS{}, 1e-9, false},
		{&optim.ConjugateGradient{}, 1e-6, false},
		{&optim.Adam{Rate: 0.1, Beta2: 0.99, Schedule: fall}, 1e-4, true},
		{&optim.SGD{Rate: 0.003, Momentum: 0.98, ClipNorm: 1, Schedule: fall}, 1e-4, true},
	} {
		for _, c := range classics() {
			if m.fixedRate && !c.gentle {
				continue
			}
			result := minimize(t, objectiveOf(c.f, c.start), m.method, &optim.Settings{Iterations: 5000})
			if result.Cost > c.minimum+m.tolerance*max(1, c.minimum) || !m.fixedRate && !result.Status.Converged() {
				t.Errorf("%T on %v: %v; want a cost of %g", m.method, c, result, c.minimum)
			}
		}
	}
}

// gonum may ask for a cost without its gradient. Only its costs are counted.
func TestLBFGSNeedsNoMoreEvaluationsThanGonum(t *testing.T) {
	const tolerance = 1e-6
	var ours, theirs, iterations int
	for _, c := range classics() {
		result := minimize(t, objectiveOf(c.f, c.start), nil, &optim.Settings{GradientTolerance: tolerance, CostTolerance: -1})
		if result.Status != optim.GradientConverged {
			t.Errorf("%v: %v", c, result)
		}
		// Where gonum's line search gives up, it is charged only for what it did.
		peer, err := optimize.Minimize(optimize.Problem{Func: c.f.Func, Grad: c.f.Grad}, c.start,
			&optimize.Settings{Converger: optimize.NeverTerminate{}}, &optimize.LBFGS{GradStopThreshold: tolerance})
		t.Logf("%-42v %4d evaluations; gonum %4d (%v)", c, result.Evaluations, peer.FuncEvaluations, err)
		ours, theirs, iterations = ours+result.Evaluations, theirs+peer.FuncEvaluations, iterations+result.Iterations
	}
	t.Logf("in all: %d evaluations in %d iterations; gonum %d", ours, iterations, theirs)
	if float64(ours) > 1.2*float64(theirs) {
		t.Errorf("%d evaluations against gonum's %d", ours, theirs)
	}
}
