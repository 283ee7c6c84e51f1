package optim_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/optim"
)

func TestAdamFollowsItsFormula(t *testing.T) {
	adam := &optim.Adam{
		Rate: 0.01, Beta1: 0.8, Beta2: 0.95, Epsilon: 1e-3, WeightDecay: 0.3, ClipValue: 300,
		Schedule: func(i int) float64 { return 1 / float64(1+i) },
	}
	xs, grads := path(t, rosenbrock(), adam, 20)
	for i := range xs[0] {
		var m, v float64
		for k := range 20 {
			g, n := min(max(grads[k][i], -300), 300), float64(k+1)
			m, v = 0.8*m+0.2*g, 0.95*v+0.05*g*g
			step := m/(1-math.Pow(0.8, n))/(math.Sqrt(v/(1-math.Pow(0.95, n)))+1e-3) + 0.3*xs[k][i]
			if want := xs[k][i] - 0.01/n*step; !near(xs[k+1][i], want, 1e-14) {
				t.Fatalf("step %d, element %d: got %v, want %v", k, i, xs[k+1][i], want)
			}
		}
	}
}

func TestSGDFollowsItsFormula(t *testing.T) {
	for _, nesterov := range []bool{false, true} {
		xs, grads := path(t, rosenbrock(), &optim.SGD{Rate: 2e-4, Momentum: 0.7, Nesterov: nesterov, ClipNorm: 500}, 20)
		for i := range xs[0] {
			var v float64
			for k := range 20 {
				g := grads[k][i] * min(1, 500/floats.Norm(grads[k], 2))
				v = 0.7*v + g
				step := v
				if nesterov {
					step = g + 0.7*v
				}
				if want := xs[k][i] - 2e-4*step; !near(xs[k+1][i], want, 1e-14) {
					t.Fatalf("Nesterov %v, step %d, element %d: got %v, want %v", nesterov, k, i, xs[k+1][i], want)
				}
			}
		}
	}
}

func TestWeightDecayIsNotUndone(t *testing.T) {
	objective := newBowl(2, 1)
	objective.SetPosition([]float64{1.01, 1.01})
	minimize(t, objective, &optim.Adam{Rate: 0.01, WeightDecay: 2}, &optim.Settings{Iterations: 300})
	if x := position(objective); x[0] > 0.7 {
		t.Errorf("ended at %v, the lowest cost, and not where the decay leads", x)
	}
}

func TestSchedules(t *testing.T) {
	for name, c := range map[string]struct {
		schedule optim.Schedule
		want     []float64
	}{
		"Cosine":      {optim.Cosine(3, 0.2), []float64{1, 0.8, 0.4, 0.2, 0.2}},
		"Exponential": {optim.Exponential(2), []float64{1, math.Sqrt(0.5), 0.5}},
		"Staircase":   {optim.Staircase(2, 0.1), []float64{1, 1, 0.1, 0.1, 0.01}},
		"Warmup":      {optim.Warmup(2, optim.Exponential(1)), []float64{0.5, 1, 1, 0.5}},
	} {
		for i, want := range c.want {
			if got := c.schedule(i); !near(got, want, 1e-15) {
				t.Errorf("%s(%d) = %v, want %v", name, i, got, want)
			}
		}
	}
}

func TestMiniBatchesLearn(t *testing.T) {
	forEachBatchMethod(t, func(t *testing.T, method optim.Method) {
		objective := newRegression(203, 0.01)
		result := minimize(t, objective, method, &optim.Settings{BatchSize: 16, Epochs: 150})
		if x := position(objective); !floats.EqualApprox(x, trueWeights, 0.01) || result.Iterations != 150*13 {
			t.Errorf("%v, at %v", result, x)
		}
		if cost, _ := objective.Evaluate(position(objective), nil); cost != result.Cost || len(objective.batch) != 203 {
			t.Errorf("%v; the cost on the %d rows left selected is %v", result, len(objective.batch), cost)
		}
	})
}

// dealt records the batches that it is given.
type dealt struct {
	*regression
	batches [][]int
}

func (d *dealt) SetBatch(rows []int) error {
	d.batches = append(d.batches, slices.Clone(rows))
	return d.regression.SetBatch(rows)
}

func TestEachEpochDealsEveryRowOnce(t *testing.T) {
	epochs := func(seed uint64) (first, second []int) {
		objective := &dealt{regression: newRegression(23, 0)}
		minimize(t, objective, &optim.SGD{}, &optim.Settings{BatchSize: 5, Epochs: 2, Seed: seed})
		for _, batch := range objective.batches[:10] {
			if len(batch) != 4 && len(batch) != 5 {
				t.Errorf("a batch of %d rows", len(batch))
			}
		}
		first, second = slices.Concat(objective.batches[:5]...), slices.Concat(objective.batches[5:10]...)
		for _, rows := range [][]int{first, second} {
			if !slices.Equal(slices.Sorted(slices.Values(rows)), objective.all) {
				t.Errorf("an epoch of rows %v", rows)
			}
		}
		return first, second
	}
	first, second := epochs(1)
	again, _ := epochs(1)
	other, _ := epochs(2)
	if !slices.Equal(first, again) || slices.Equal(first, second) || slices.Equal(first, other) {
		t.Errorf("seed 1 gave %v, then %v; again %v; seed 2 gave %v", first, second, again, other)
	}
}

func TestOneBatchKeepsTheRowsInOrder(t *testing.T) {
	objective := &dealt{regression: newRegression(9, 0)}
	minimize(t, objective, &optim.SGD{}, &optim.Settings{BatchSize: 64, Epochs: 2})
	if len(objective.batches) == 0 {
		t.Fatal("no batch was dealt")
	}
	for _, batch := range objective.batches {
		if !slices.IsSorted(batch) {
			t.Errorf("the only batch is %v", batch)
		}
	}
}
