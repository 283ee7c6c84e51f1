package optim_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/optim"
)

type function = func(x, grad []float64) float64

// curve is the cost of one parameter with a given value and slope.
func curve(f func(x float64) (value, slope float64)) function {
	return func(x, grad []float64) (value float64) {
		value, grad[0] = f(x[0])
		return value
	}
}

func TestAwkwardMinimaAreConfirmed(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	product := func(x, grad []float64) float64 {
		r := x[0]*x[1] - 1
		grad[0], grad[1] = 2*r*x[1], 2*r*x[0]
		return r*r + 1
	}
	for name, c := range map[string]struct {
		f     function
		start []float64
		want  float64
	}{
		"a curve of minima": {product, []float64{3, 2}, 1},
		"from a saddle":     {product, []float64{0, 0}, 1},
		"from a maximum":    {curve(func(x float64) (float64, float64) { return 1.25 + x*x*(x*x-1), 4*x*x*x - 2*x }), []float64{0}, 1},
		"no curvature":      {curve(func(x float64) (float64, float64) { return x * x * x * x, 4 * x * x * x }), []float64{3}, 0},
		"an unused one":     {curve(func(x float64) (float64, float64) { return x * x, 2 * x }), []float64{0, 0}, 0},
		"a cancelled cost":  {curve(func(x float64) (float64, float64) { return math.Cosh(x) - 1, math.Sinh(x) }), []float64{3}, 0},
		"a hinge":           {curve(func(x float64) (float64, float64) { return max(x, 0) * max(x, 0), 2 * max(x, 0) }), []float64{3}, 0},
		"float32": {func(x, grad []float64) float64 {
			return float64(float32(1 + valley([]float64{float64(float32(x[0])), float64(float32(x[1]))}, grad)))
		}, []float64{-1.2, 1}, 1},
		"a little noise": {func(x, grad []float64) float64 { return 1 + valley(x, grad) + 1e-10*rng.NormFloat64() }, []float64{-1.2, 1}, 1},
	} {
		t.Run(name, func(t *testing.T) { wantMinimum(t, optim.Func(c.start, c.f), nil, c.want) })
	}
}

func TestConstantInTheCostDoesNotLoosenTheGoal(t *testing.T) {
	x := []float64{-1.2, 1}
	result := minimize(t, optim.Func(x, func(x, grad []float64) float64 { return 1e11 + valley(x, grad) }), nil, nil)
	if !result.Status.Converged() || !near(x[0], 1, 0.01) {
		t.Errorf("%v, at %v", result, x)
	}
}

func TestWhatIsNoMinimumStalls(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for name, f := range map[string]function{
		"a forgotten gradient": curve(func(x float64) (float64, float64) { return x * x, 0 }),
		"an edge":              curve(func(x float64) (float64, float64) { return x + 0*math.Sqrt(x-1), 1 }),
		"a jump":               curve(func(x float64) (float64, float64) { return x + 9*(1-math.Copysign(1, x-1)), 1 }),
		"much noise":           curve(func(x float64) (float64, float64) { return 1 + x*x*1e-4 + rng.NormFloat64(), 2e-4 * x }),
	} {
		x := []float64{3}
		if result := minimize(t, optim.Func(x, f), nil, nil); result.Status != optim.Stalled && math.Abs(x[0]) > 1e-3 {
			t.Errorf("%s: %v, at %v", name, result, x)
		}
	}
}

// positive is Σ (exp(xᵢ) − targetᵢ)², of parameters that are bounded below by zero.
type positive struct{ optim.Objective }

func (positive) Bounds(int) (low, high float64) { return 0, math.Inf(1) }

func newPositive(start, targets []float64) positive {
	return positive{optim.Func(start, func(x, grad []float64) (cost float64) {
		for i, target := range targets {
			v := math.Exp(x[i])
			grad[i] = 2 * (v - target) * v
			cost += (v - target) * (v - target)
		}
		return cost
	})}
}

func TestParameterAtItsBoundIsNamed(t *testing.T) {
	for _, dim := range []int{3, 60, 1200} {
		for _, settings := range []*optim.Settings{nil, {GradientTolerance: 1e-6}, {CostTolerance: -1}} {
			targets := floats.Span(make([]float64, dim), 1, 2)
			targets[2] = -1
			result := minimize(t, newPositive(make([]float64, dim), targets), nil, settings)
			if result.Status != optim.OnPlateau || result.Status.Converged() || !strings.Contains(result.String(), "(x[2] → 0)") {
				t.Errorf("%d parameters, %+v: %v", dim, settings, result)
			}
		}
	}
}

func TestParameterLeavesAPlateauThatIsNoMinimum(t *testing.T) {
	for _, dim := range []int{3, 60, 1200} {
		for _, far := range []float64{-50, -1e4} {
			start := make([]float64, dim)
			start[2] = far
			wantMinimum(t, newPositive(start, floats.Span(make([]float64, dim), 1, 2)), nil, 0)
		}
	}
}

func TestSeparableClassesHaveNoMinimum(t *testing.T) {
	_, x, y := design{columns: 3}.draw()
	if result := minimize(t, linearModel(x, y, logistic), nil, nil); result.Status != optim.OnPlateau || !strings.Contains(result.Plateau, "Inf") {
		t.Error(result)
	}
}

func TestResultGivesTheGradient(t *testing.T) {
	test := func(t *testing.T, objective optim.Objective, method optim.Method, settings *optim.Settings) {
		result, want := minimize(t, objective, method, settings), make([]float64, objective.Dim())
		if _, err := objective.Evaluate(position(objective), want); err != nil {
			t.Fatal(err)
		}
		clear(result.Gradient())
		if !slices.Equal(result.Gradient(), want) || result.GradientNorm != floats.Norm(want, math.Inf(1)) {
			t.Errorf("got %v with the norm %v, want %v", result.Gradient(), result.GradientNorm, want)
		}
	}
	forEachMethod(t, func(t *testing.T, method optim.Method) {
		test(t, rosenbrock(), method, &optim.Settings{Iterations: 9})
		objective := rosenbrock()
		stopping := &optim.EarlyStopping{Validate: distanceTo(objective, position(objective))}
		test(t, objective, method, &optim.Settings{EarlyStopping: stopping})
	})
	test(t, newRegression(23, 1), &optim.Adam{}, &optim.Settings{BatchSize: 5, Epochs: 2})
}

// A variance that is fitted with its own effects has a likelihood without a maximum.
func TestCollapseEndsPromptly(t *testing.T) {
	for _, dim := range []int{9, 1100} {
		result := minimize(t, optim.Func(make([]float64, dim), func(x, grad []float64) (cost float64) {
			sd := math.Exp(x[0])
			for i := 1; i < dim; i++ {
				r, z := x[i]-math.Sin(float64(i))/2, x[i]/sd
				cost += r*r/2 + z*z/2 + x[0]
				grad[0], grad[i] = grad[0]+1-z*z, r+z/sd
			}
			return cost
		}), nil, &optim.Settings{Evaluations: 100_000})
		if result.Status != optim.Stalled {
			t.Error(result)
		}
	}
}
