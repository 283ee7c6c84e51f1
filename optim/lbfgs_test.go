package optim_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/optim"
)

func searchMethods(maxStep float64, ignoreMetric bool) []optim.Method {
	return []optim.Method{
		&optim.LBFGS{MaxStep: maxStep, IgnoreMetric: ignoreMetric},
		&optim.ConjugateGradient{MaxStep: maxStep, IgnoreMetric: ignoreMetric},
	}
}

// path returns the points that a run visits, its start included, and their gradients.
func path(t *testing.T, objective optim.Objective, method optim.Method, iterations int) (xs, grads [][]float64) {
	visit := func(optim.Progress) error {
		x, grad := position(objective), make([]float64, objective.Dim())
		_, err := objective.Evaluate(x, grad)
		xs, grads = append(xs, x), append(grads, grad)
		return err
	}
	if err := visit(optim.Progress{}); err != nil {
		t.Fatal(err)
	}
	minimize(t, objective, method, &optim.Settings{Iterations: iterations, Callback: visit})
	return xs, grads
}

func difference(a, b []float64) *mat.VecDense {
	return mat.NewVecDense(len(a), floats.SubTo(make([]float64, len(a)), a, b))
}

func cosine(a, b mat.Vector) float64 { return mat.Dot(a, b) / mat.Norm(a, 2) / mat.Norm(b, 2) }

func TestLBFGSStepsFollowTheDenseUpdate(t *testing.T) {
	for _, memory := range []int{1, 3} {
		objective := &withMetric{Objective: rosenbrock(), curvature: varyingCurvature}
		xs, grads := path(t, objective, &optim.LBFGS{Memory: memory}, 25)
		n, unitSteps := objective.Dim(), 0
		for k := 1; k < 25; k++ {
			h := mat.NewDense(n, n, nil)
			for i := range n {
				h.Set(i, i, 1/varyingCurvature(xs[k], i))
			}
			s, y := difference(xs[k], xs[k-1]), difference(grads[k], grads[k-1])
			h.Scale(mat.Dot(s, y)/mat.Inner(y, h, y), h)
			for j := max(0, k-memory); j < k; j++ {
				// H ← (I − ρsyᵀ) H (I − ρysᵀ) + ρssᵀ
				s, y = difference(xs[j+1], xs[j]), difference(grads[j+1], grads[j])
				var v, next mat.Dense
				v.RankOne(mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)), -1/mat.Dot(s, y), s, y)
				next.Product(&v, h, v.T())
				h.RankOne(&next, 1/mat.Dot(s, y), s, s)
			}
			var want mat.VecDense
			want.MulVec(h, mat.NewVecDense(n, grads[k]))
			got := difference(xs[k], xs[k+1])
			if c := cosine(got, &want); !near(c, 1, 1e-12) {
				t.Errorf("memory %d, step %d: the cosine with the dense direction is %v", memory, k, c)
			}
			if mat.EqualApprox(got, &want, 1e-9) {
				unitSteps++
			}
		}
		if unitSteps < 18 {
			t.Errorf("memory %d: only %d of 24 steps have the quasi-Newton length", memory, unitSteps)
		}
	}
}

func TestConjugateGradientStepsAreConjugate(t *testing.T) {
	b := newBowl(12, 1000)
	metric := &withMetric{Objective: b, curvature: func(_ []float64, i int) float64 { return math.Sqrt(b.curvature[i]) }}
	xs, grads := path(t, metric, &optim.ConjugateGradient{}, 8)
	for k := 1; k < 8; k++ {
		// On a quadratic the change of gradient is the Hessian times the step.
		if c := cosine(difference(xs[k+1], xs[k]), difference(grads[k], grads[k-1])); math.Abs(c) > 0.1 {
			t.Errorf("step %d: the cosine with the last change of gradient is %v", k, c)
		}
	}
}

func TestMetricUndoesBadScaling(t *testing.T) {
	run := func(method optim.Method) (*optim.Result, *withMetric) {
		b := newBowl(200, 1e8)
		// The metric is right only to within a factor of three.
		objective := &withMetric{Objective: b, curvature: func(_ []float64, i int) float64 { return b.curvature[i] * float64(1+i%3) }}
		return minimize(t, objective, method, &optim.Settings{Iterations: 60}), objective
	}
	for _, method := range searchMethods(0, false) {
		result, metric := run(method)
		if result.Cost > 1e-15 || metric.updates > result.Iterations+1 || metric.applies > 2*metric.updates {
			t.Errorf("%T: %v, with %d updates and %d products", method, result, metric.updates, metric.applies)
		}
	}
	for _, method := range searchMethods(0, true) {
		if result, metric := run(method); result.Cost < 1 || metric.updates+metric.applies > 0 {
			t.Errorf("%T used the metric that it was to ignore: %v", method, result)
		}
	}
}

func TestBrokenMetricIsAnError(t *testing.T) {
	for want, curvature := range map[string]float64{"not finite": 0, "uphill": -1} {
		for _, method := range searchMethods(0, false) {
			objective := &withMetric{Objective: rosenbrock(), curvature: func([]float64, int) float64 { return curvature }}
			if _, err := optim.Minimize(t.Context(), objective, method, nil); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%T: got %v, want %q", method, err, want)
			}
		}
	}
}

func TestMaxStep(t *testing.T) {
	for _, method := range searchMethods(0.05, false) {
		xs, _ := path(t, newBowl(5, 30), method, 500)
		for k := 1; k < len(xs); k++ {
			if step := floats.Distance(xs[k], xs[k-1], math.Inf(1)); step > 0.05+1e-15 {
				t.Errorf("%T: step %d has size %v", method, k, step)
			}
		}
		if end := xs[len(xs)-1]; !near(floats.Min(end), 1, 1e-7) {
			t.Errorf("%T ended at %v", method, end)
		}
	}
}

func TestScaleOfTheCostDoesNotMatter(t *testing.T) {
	for _, method := range searchMethods(0, false) {
		for _, scale := range []float64{1e-100, 1e-12, 1e12, 1e100} {
			inner := rosenbrock()
			x := position(inner)
			result := minimize(t, optim.Func(x, func(x, grad []float64) float64 {
				cost, _ := inner.Evaluate(x, grad)
				floats.Scale(scale, grad)
				return scale * (cost + 1)
			}), method, nil)
			if !result.Status.Converged() || !near(x[11], 1, 1e-3) {
				t.Errorf("%T at scale %g: %v, at %v", method, scale, result, x)
			}
		}
	}
}

func TestWrongGradientStalls(t *testing.T) {
	for _, method := range searchMethods(0, false) {
		x := []float64{3}
		result := minimize(t, optim.Func(x, func(x, grad []float64) float64 {
			grad[0] = -2 * x[0]
			return x[0] * x[0]
		}), method, nil)
		if result.Status != optim.Stalled || result.Value != 6 || x[0] != 3 {
			t.Errorf("%T: %v, at %v", method, result, x)
		}
	}
}

func TestUnboundedCostDoesNotConverge(t *testing.T) {
	for _, method := range searchMethods(0, false) {
		x := []float64{0}
		result := minimize(t, optim.Func(x, func(x, grad []float64) float64 {
			grad[0] = 1
			return x[0]
		}), method, &optim.Settings{Iterations: 100})
		if result.Status.Converged() || math.IsInf(x[0], 0) {
			t.Errorf("%T: %v, at %v", method, result, x)
		}
	}
}

// timed adds up the time spent in an objective.
type timed struct {
	optim.Objective
	spent time.Duration
}

func (o *timed) Evaluate(x, grad []float64) (float64, error) {
	defer func(start time.Time) { o.spent += time.Since(start) }(time.Now())
	return o.Objective.Evaluate(x, grad)
}

// BenchmarkLBFGS reports the optimiser's own time for an iteration with a full history.
func BenchmarkLBFGS(b *testing.B) {
	const warmup = 12
	for _, dim := range []int{30_000, 2_700_000} {
		b.Run(fmt.Sprint(dim), func(b *testing.B) {
			objective := &timed{Objective: newBowl(dim, 1e12)}
			var start time.Time
			result := minimize(b, objective, nil, &optim.Settings{
				Iterations: warmup + b.N, GradientTolerance: -1, CostTolerance: -1,
				Callback: func(p optim.Progress) error {
					if p.Iteration == warmup {
						start, objective.spent = time.Now(), 0
					}
					return nil
				},
			})
			b.ReportMetric(float64(time.Since(start)-objective.spent)/float64(b.N), "ns/op")
			b.ReportMetric(float64(result.Evaluations)/float64(result.Iterations), "evaluations/op")
		})
	}
}
