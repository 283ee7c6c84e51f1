package optim_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/optim"
)

func TestFindsTheMinimum(t *testing.T) {
	forEachMethod(t, func(t *testing.T, method optim.Method) {
		objective := newBowl(7, 10)
		result := minimize(t, objective, method, nil)
		if !result.Status.Converged() || result.Value > result.Threshold {
			t.Errorf("result: %v", result)
		}
		if x := position(objective); !floats.EqualApprox(x, slices.Repeat([]float64{1}, 7), 1e-7) {
			t.Errorf("ended at %v, want ones", x)
		}
	})
}

func TestEndings(t *testing.T) {
	forEachMethod(t, func(t *testing.T, method optim.Method) {
		for want, c := range map[string]struct {
			settings optim.Settings
			status   optim.Status
		}{
			"(7 ≥ 7)":        {optim.Settings{Iterations: 7}, optim.IterationLimit},
			"(5 ≥ 5)":        {optim.Settings{Epochs: 5}, optim.EpochLimit},
			"and 11 evaluat": {optim.Settings{Evaluations: 11}, optim.EvaluationLimit},
			"≥ 1e-09 s":      {optim.Settings{TimeLimit: time.Nanosecond, Callback: pause}, optim.TimeLimit},
			"≤ 50)":          {optim.Settings{GradientTolerance: 50}, optim.GradientConverged},
			"≤ 0.5)":         {optim.Settings{CostTolerance: 0.5}, optim.CostConverged},
			"after 3 iterat": {optim.Settings{Callback: stopAt(3)}, optim.Stopped},
		} {
			objective := rosenbrock()
			result := minimize(t, objective, method, &c.settings)
			if result.Status != c.status || !strings.Contains(result.String(), want) {
				t.Errorf("got %q, want %q with %q", result, c.status, want)
			}
			if cost, _ := objective.Evaluate(position(objective), nil); cost != result.Cost {
				t.Errorf("%v: the objective was left at a cost of %v", result, cost)
			}
			if _, err := json.Marshal(result); err != nil {
				t.Error(err)
			}
		}
	})
}

// pause lets even a coarse clock advance.
func pause(optim.Progress) error {
	time.Sleep(time.Millisecond)
	return nil
}

func stopAt(iteration int) func(optim.Progress) error {
	return func(p optim.Progress) error {
		if p.Iteration == iteration {
			return optim.ErrStop
		}
		return nil
	}
}

func TestCallbackSeesEachIteration(t *testing.T) {
	forEachMethod(t, func(t *testing.T, method optim.Method) {
		objective, calls, trouble := rosenbrock(), 0, errors.New("disk full")
		grad := make([]float64, objective.Dim())
		var last optim.Progress
		result, err := optim.Minimize(t.Context(), objective, method, &optim.Settings{Callback: func(p optim.Progress) error {
			calls, last = calls+1, p
			cost, _ := objective.Evaluate(position(objective), grad)
			if p.Iteration != calls || p.Cost != cost || p.GradientNorm != floats.Norm(grad, math.Inf(1)) {
				t.Errorf("call %d at cost %v got %+v", calls, cost, p)
			}
			if calls == 9 {
				return trouble
			}
			return nil
		}})
		if !errors.Is(err, trouble) || result.Status != optim.Failed || result.Iterations != 9 {
			t.Errorf("got %v and %v", result, err)
		}
		if last.State() != nil {
			t.Error("a state was given after the run had ended")
		}
	})
}

func TestCancellationKeepsTheBestPoint(t *testing.T) {
	test := func(t *testing.T, method optim.Method) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		objective, lowest := rosenbrock(), math.Inf(1)
		result, err := optim.Minimize(ctx, objective, method, &optim.Settings{Callback: func(p optim.Progress) error {
			if lowest = min(lowest, p.Cost); p.Iteration == 20 {
				cancel()
			}
			return nil
		}})
		if err != nil || result.Status != optim.Cancelled || result.Iterations != 20 {
			t.Fatalf("got %v and %v", result, err)
		}
		if cost, _ := objective.Evaluate(position(objective), nil); cost != lowest || result.Cost != lowest {
			t.Errorf("left at a cost of %v with %v; the lowest was %v", cost, result, lowest)
		}
		if sgd, ok := method.(*optim.SGD); ok && sgd.Momentum > 0.95 && result.BestIteration == 20 {
			t.Error("the run was meant to overshoot")
		}
	}
	forEachMethod(t, test)
	test(t, &optim.SGD{Rate: 0.05, Momentum: 0.99, ClipNorm: 1})
}

func TestValidationMayNoticeTheCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	score := 0.0
	result, err := optim.Minimize(ctx, rosenbrock(), nil, &optim.Settings{EarlyStopping: &optim.EarlyStopping{
		Validate: func() (float64, error) {
			if score--; score == -5 {
				cancel()
			}
			return score, ctx.Err()
		},
	}})
	if err != nil || result.Status != optim.Cancelled || result.BestIteration != 3 {
		t.Errorf("got %v and %v", result, err)
	}
}

func TestStepsAvoidWhatIsNotFinite(t *testing.T) {
	// The minimum is at 0.01, just short of where x − 0.01 log x is undefined.
	barrier := func(x, grad []float64) float64 {
		grad[0] = 1 - 0.01/x[0]
		return x[0] - 0.01*math.Log(x[0])
	}
	for name, f := range map[string]func(x, grad []float64) float64{
		"NaN cost": barrier,
		"-Inf cost": func(x, grad []float64) float64 {
			if x[0] <= 0 {
				return math.Inf(-1)
			}
			return barrier(x, grad)
		},
		"NaN gradient": func(x, grad []float64) float64 {
			if x[0] <= 0 {
				grad[0] = math.NaN()
				return -100
			}
			return barrier(x, grad)
		},
	} {
		forEachMethod(t, func(t *testing.T, method optim.Method) {
			objective := &unchecked{Objective: optim.Func([]float64{0.4}, f), f: f}
			minimize(t, objective, method, &optim.Settings{Iterations: 3000, Callback: func(p optim.Progress) error {
				if x := position(objective)[0]; x <= 0 {
					return fmt.Errorf("%s: stepped to %v at a cost of %v", name, x, p.Cost)
				}
				return nil
			}})
			if x := position(objective)[0]; !near(x, 0.01, 1e-3) || objective.lowest > 0 {
				t.Errorf("%s: ended at %v having tried %v; want 0.01, having tried a negative", name, x, objective.lowest)
			}
		})
	}
}

// unchecked is an objective that never reports an error.
type unchecked struct {
	optim.Objective
	f      func(x, grad []float64) float64
	lowest float64
}

func (u *unchecked) Evaluate(x, grad []float64) (float64, error) {
	if u.lowest == 0 || x[0] < u.lowest {
		u.lowest = x[0]
	}
	return u.f(x, grad), nil
}

// failing returns an error from a given evaluation on.
type failing struct {
	optim.Objective
	after int
	err   error
}

func (f *failing) Evaluate(x, grad []float64) (float64, error) {
	if f.after--; f.after < 0 {
		return 0, f.err
	}
	return f.Objective.Evaluate(x, grad)
}

func TestObjectiveErrors(t *testing.T) {
	forEachMethod(t, func(t *testing.T, method optim.Method) {
		diagnosis := fmt.Errorf("log at model.go:12 is %w", optim.ErrNotFinite)
		result, err := optim.Minimize(t.Context(), &failing{rosenbrock(), 0, diagnosis}, method, nil)
		if result != nil || !errors.Is(err, optim.ErrNotFinite) || !strings.Contains(err.Error(), "start: log at model.go:12") {
			t.Errorf("a start that is not finite gave %v and %v", result, err)
		}

		broken := errors.New("broken")
		objective := rosenbrock()
		result, err = optim.Minimize(t.Context(), &failing{objective, 10, broken}, method, nil)
		cost, _ := objective.Evaluate(position(objective), nil)
		if !errors.Is(err, broken) || result.Status != optim.Failed || result.Cost != cost || result.Iterations == 0 {
			t.Errorf("a failure gave %v and %v, and left a cost of %v", result, err, cost)
		}

		result, _ = optim.Minimize(t.Context(), &failing{rosenbrock(), 10, diagnosis}, method, nil)
		if result.Status != optim.Stalled && result.Status != optim.Failed {
			t.Errorf("a cost that is never finite again gave %v", result)
		}
	})
}

func TestEarlyStoppingRestoresTheBest(t *testing.T) {
	forEachMethod(t, func(t *testing.T, method optim.Method) {
		objective := rosenbrock()
		scores := []float64{9, 7, 8, 4, 5, 3.95, 6, 1}
		var seen [][]float64
		stopping := &optim.EarlyStopping{Every: 2, Patience: 3, MinDelta: 0.1, Validate: func() (float64, error) {
			seen = append(seen, position(objective))
			return scores[len(seen)-1], nil
		}}
		result := minimize(t, objective, method, &optim.Settings{EarlyStopping: stopping})
		if result.Status != optim.EarlyStopped || result.Iterations != 12 || result.BestIteration != 10 ||
			result.Validation != 3.95 || !slices.Equal(position(objective), seen[5]) {
			t.Errorf("got %v with a score of %v", result, result.Validation)
		}

		seen = nil
		result = minimize(t, objective, method, &optim.Settings{EarlyStopping: stopping, Iterations: 5})
		if result.BestIteration != 5 || result.Validation != 4 {
			t.Errorf("the last point was not validated: %v", result)
		}
	})
}

func TestIterationsAllocateNothing(t *testing.T) {
	forEachMethod(t, func(t *testing.T, method optim.Method) {
		allocations := func(iterations int) float64 {
			return testing.AllocsPerRun(3, func() {
				objective := &withMetric{Objective: rosenbrock(), curvature: varyingCurvature}
				settings := &optim.Settings{Iterations: iterations, Callback: stopAt(-1)}
				if result := minimize(t, objective, method, settings); result.Iterations != iterations {
					t.Fatal(result)
				}
			})
		}
		if short, long := allocations(10), allocations(50); long > short {
			t.Errorf("%v allocations in 10 iterations, and %v in 50", short, long)
		}
	})
}

func TestThreadsChangeNoBits(t *testing.T) {
	forEachMethod(t, func(t *testing.T, method optim.Method) {
		objective := newBowl(30_001, 100)
		var ends [2][]float64
		for i, threads := range []int{1, 3} {
			objective.SetPosition(make([]float64, objective.Dim()))
			minimize(t, objective, method, &optim.Settings{Iterations: 12, Threads: threads})
			ends[i] = position(objective)
		}
		if !slices.Equal(ends[0], ends[1]) || ends[0][30_000] == 0 {
			t.Error("one thread and three end at different points, or at the start")
		}
	})
}

func TestBadSettings(t *testing.T) {
	nan := func() (float64, error) { return math.NaN(), nil }
	for want, c := range map[string]struct {
		objective optim.Objective
		method    optim.Method
		settings  optim.Settings
	}{
		"objective is nil":            {},
		"no free parameters":          {objective: optim.Func(nil, nil)},
		"Settings.Iterations is -1":   {rosenbrock(), nil, optim.Settings{Iterations: -1}},
		"CostTolerance is NaN":        {rosenbrock(), nil, optim.Settings{CostTolerance: math.NaN()}},
		"LBFGS.Memory is 1e+06":       {rosenbrock(), &optim.LBFGS{Memory: 1e6}, optim.Settings{}},
		"Gradient.MaxStep is -2":      {rosenbrock(), &optim.ConjugateGradient{MaxStep: -2}, optim.Settings{}},
		"Adam.Beta2 is 1":             {rosenbrock(), &optim.Adam{Beta2: 1}, optim.Settings{}},
		"SGD.Rate is NaN":             {rosenbrock(), &optim.SGD{Rate: math.NaN()}, optim.Settings{}},
		"schedule gives the factor":   {rosenbrock(), &optim.SGD{Schedule: optim.Exponential(0)}, optim.Settings{}},
		"need Rows and SetBatch":      {rosenbrock(), &optim.Adam{}, optim.Settings{BatchSize: 4}},
		"has none":                    {newRegression(0, 0), &optim.Adam{}, optim.Settings{BatchSize: 4}},
		"use Adam or SGD":             {newRegression(9, 0), nil, optim.Settings{BatchSize: 4}},
		"Validate is nil":             {rosenbrock(), nil, optim.Settings{EarlyStopping: &optim.EarlyStopping{}}},
		"validation: the score is Na": {rosenbrock(), nil, optim.Settings{EarlyStopping: &optim.EarlyStopping{Validate: nan}}},
	} {
		if _, err := optim.Minimize(t.Context(), c.objective, c.method, &c.settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
