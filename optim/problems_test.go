package optim_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize/functions"

	"github.com/seawhip/seawhip/optim"
)

// forEachMethod runs a test on every method, set up for costs of about unit curvature.
func forEachMethod(t *testing.T, test func(t *testing.T, method optim.Method)) {
	t.Run("LBFGS", func(t *testing.T) { test(t, &optim.LBFGS{Memory: 4}) })
	t.Run("ConjugateGradient", func(t *testing.T) { test(t, &optim.ConjugateGradient{}) })
	forEachBatchMethod(t, test)
}

func forEachBatchMethod(t *testing.T, test func(t *testing.T, method optim.Method)) {
	t.Run("Adam", func(t *testing.T) { test(t, &optim.Adam{Rate: 0.1, Schedule: optim.Exponential(300)}) })
	t.Run("SGD", func(t *testing.T) {
		test(t, &optim.SGD{Rate: 0.02, Momentum: 0.9, Nesterov: true, ClipNorm: 2, Schedule: optim.Warmup(3, nil)})
	})
}

func minimize(t testing.TB, objective optim.Objective, method optim.Method, settings *optim.Settings) *optim.Result {
	t.Helper()
	result, err := optim.Minimize(t.Context(), objective, method, settings)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func position(objective optim.Objective) []float64 {
	x := make([]float64, objective.Dim())
	objective.Position(x)
	return x
}

type smooth interface {
	Func(x []float64) float64
	Grad(grad, x []float64)
}

func objectiveOf(f smooth, start []float64) optim.Objective {
	return optim.Func(slices.Clone(start), func(x, grad []float64) float64 {
		f.Grad(grad, x)
		return f.Func(x)
	})
}

// rosenbrock takes every method more than fifty iterations.
func rosenbrock() optim.Objective {
	return objectiveOf(functions.ExtendedRosenbrock{}, slices.Repeat([]float64{-1.2, 1}, 6))
}

// bowl is ½ Σ cᵢ(xᵢ − 1)², with curvatures from 1 to the condition number.
type bowl struct {
	optim.Objective
	curvature []float64
}

func newBowl(dim int, condition float64) *bowl {
	b := &bowl{curvature: floats.LogSpan(make([]float64, dim), 1, condition)}
	b.Objective = optim.Func(make([]float64, dim), func(x, grad []float64) (cost float64) {
		for i, c := range b.curvature {
			grad[i] = c * (x[i] - 1)
			cost += grad[i] * (x[i] - 1) / 2
		}
		return cost
	})
	return b
}

// withMetric gives an objective the diagonal metric 1/curvature(x, i).
type withMetric struct {
	optim.Objective
	curvature        func(x []float64, i int) float64
	x                []float64
	updates, applies int
}

func (m *withMetric) Metric() optim.Metric { return m }

func (m *withMetric) Update(x []float64) {
	m.x = append(m.x[:0], x...)
	m.updates++
}

func (m *withMetric) Apply(v []float64) {
	for i := range v {
		v[i] /= m.curvature(m.x, i)
	}
	m.applies++
}

func varyingCurvature(x []float64, i int) float64 { return 1 + float64(i%3) + x[i]*x[i] }

// regression is the mean squared error of a linear model, on mini-batches.
type regression struct {
	optim.Objective
	features   [][]float64
	targets    []float64
	all, batch []int
}

var trueWeights = []float64{1, -2, 0.5}

func newRegression(rows int, noise float64) *regression {
	rng := rand.New(rand.NewPCG(1, 2))
	r := &regression{}
	for i := range rows {
		row := []float64{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()}
		r.features = append(r.features, row)
		r.targets = append(r.targets, floats.Dot(row, trueWeights)+noise*rng.NormFloat64())
		r.all = append(r.all, i)
	}
	r.batch = r.all
	r.Objective = optim.Func(make([]float64, 3), func(w, grad []float64) (cost float64) {
		for _, i := range r.batch {
			residual := floats.Dot(r.features[i], w) - r.targets[i]
			cost += residual * residual / 2 / float64(len(r.batch))
			floats.AddScaled(grad, residual/float64(len(r.batch)), r.features[i])
		}
		return cost
	})
	return r
}

func (r *regression) Rows() int { return len(r.all) }

func (r *regression) SetBatch(rows []int) error {
	if r.batch = rows; rows == nil {
		r.batch = r.all
	}
	return nil
}

// distanceTo validates by the distance from a point.
func distanceTo(objective optim.Objective, goal []float64) func() (float64, error) {
	return func() (float64, error) { return floats.Distance(position(objective), goal, 2), nil }
}

func near(a, b, tolerance float64) bool { return math.Abs(a-b) <= tolerance*max(1, math.Abs(b)) }
