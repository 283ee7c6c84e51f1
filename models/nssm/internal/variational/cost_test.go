package variational

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/series"
)

// costProblem is a cost with all that it depends on.
type costProblem struct {
	weights *Posterior
	data    series.Series
	states  *layers.MarkovChain
}

type gapPattern string

const (
	noGaps       gapPattern = "no gaps"
	missingRows  gapPattern = "missing rows"
	missingCells gapPattern = "missing cells"
)

// newCostProblem draws every parameter and all the data at random.
func newCostProblem(tb testing.TB, a Architecture, lengths []int, gaps gapPattern, seed uint64) costProblem {
	tb.Helper()
	random := rand.New(rand.NewPCG(seed, 1))
	steps := 0
	for _, length := range lengths {
		steps += length
	}
	draw := func(columns int) dense.Matrix {
		m := dense.New(steps, columns)
		for i := range m.Data {
			m.Data[i] = random.NormFloat64()
		}
		return m
	}
	data := series.Series{X: draw(a.Outputs), U: draw(a.Inputs), Lengths: lengths}
	for t := range steps {
		dropRow := gaps == missingRows && random.Float64() < 0.3
		for k := range a.Outputs {
			if dropRow || gaps == missingCells && random.Float64() < 0.3 {
				data.X.Row(t)[k] = math.NaN()
			}
		}
	}
	states, err := NewStates(draw(a.States).Gonum(), lengths)
	if err != nil {
		tb.Fatal(err)
	}
	c := costProblem{NewPosterior(a, seed), data, states}
	c.assign(tb, func(name string) float64 {
		switch {
		case strings.HasSuffix(name, "/rho"):
			return 1.2*random.Float64() - 0.3
		case strings.HasSuffix(name, "/log_var"):
			return 0.5*random.NormFloat64() - 4
		}
		return 0.5 * random.NormFloat64()
	})
	return c
}

func (c costProblem) params() graph.Params { return append(c.weights.Params(), c.states.Params()...) }

// assign sets every element of every parameter to value(the parameter's name).
func (c costProblem) assign(tb testing.TB, value func(name string) float64) {
	tb.Helper()
	for _, param := range c.params() {
		values := param.Value()
		for i := range values.Data() {
			values.Data()[i] = value(param.Name())
		}
		if err := param.Set(values); err != nil {
			tb.Fatal(err)
		}
	}
}

func (c costProblem) compile(tb testing.TB) *graph.Objective {
	tb.Helper()
	objective, err := c.weights.Objective(c.data, c.states)
	if err != nil {
		tb.Fatal(err)
	}
	return objective
}

// evaluate returns the cost, and its gradient by parameter name.
func (c costProblem) evaluate(tb testing.TB) (float64, map[string][]float64) {
	tb.Helper()
	objective := c.compile(tb)
	x, flat := make([]float64, objective.Dim()), make([]float64, objective.Dim())
	objective.Position(x)
	cost, err := objective.Evaluate(x, flat)
	if err != nil {
		tb.Fatal(err)
	}
	gradient := map[string][]float64{}
	for _, param := range objective.Params() {
		gradient[param.Name()], flat = flat[:param.Len()], flat[param.Len():]
	}
	return cost, gradient
}

func checkCostValue(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*max(1, math.Abs(want))) {
		t.Errorf("%s = %.15g, want %.15g", what, got, want)
	}
}

// checkAgainst compares the cost and the gradient of every parameter with a reference.
func (c costProblem) checkAgainst(t *testing.T, wantCost float64, want map[string][]float64, tolerance float64) {
	t.Helper()
	cost, gradient := c.evaluate(t)
	checkCostValue(t, "cost", cost, wantCost, tolerance)
	for _, param := range c.params() {
		name := param.Name()
		if len(gradient[name]) != param.Len() || len(want[name]) != param.Len() {
			t.Fatalf("%s has %d elements, its gradient %d and the reference %d", name, param.Len(), len(gradient[name]), len(want[name]))
		}
		for i, got := range gradient[name] {
			if checkCostValue(t, fmt.Sprintf("gradient of %s[%d]", name, i), got, want[name][i], tolerance); t.Failed() {
				return
			}
		}
	}
}

// costForms reaches every form that the layers choose among.
var costForms = map[string]Architecture{
	"thesis":       {Outputs: 3, States: 2, ObservationHidden: 4, DynamicsHidden: 5},
	"everything":   {Outputs: 3, Inputs: 2, States: 3, ObservationHidden: 5, DynamicsHidden: 4, ObservationLinear: true, DynamicsLinear: true, KnownNoise: []float64{0, 0.3, 0}, NoiseFloor: 0.1, ProcessFloor: 0.2},
	"only linear":  {Outputs: 2, Inputs: 1, States: 3, ObservationLinear: true, DynamicsLinear: true},
	"all ones":     {Outputs: 1, Inputs: 1, States: 1, ObservationHidden: 1, DynamicsHidden: 1, DynamicsLinear: true},
	"many outputs": {Outputs: 24, Inputs: 1, States: 4, ObservationHidden: 13, DynamicsHidden: 3, ObservationLinear: true},
}

func TestCostMatchesHandDerivedGradient(t *testing.T) {
	for name, a := range costForms {
		for _, a.Rule = range []layers.MomentRule{layers.GaussHermite, layers.Taylor, layers.LinearActivation, layers.Probit, layers.Cubic} {
			for i, gaps := range []gapPattern{noGaps, missingRows, missingCells} {
				if testing.Short() && i != int(a.Rule)%3 {
					continue
				}
				t.Run(fmt.Sprintf("%s/%v/%s", name, a.Rule, gaps), func(t *testing.T) {
					c := newCostProblem(t, a, []int{63, 1, 70, 2}, gaps, uint64(i)+10*uint64(a.Rule))
					cost, gradient := handDerived(c.weights, c.data, c.states)
					c.checkAgainst(t, cost, gradient, 1e-9)
				})
			}
		}
	}
}

func TestCostOfOneStep(t *testing.T) {
	c := newCostProblem(t, costForms["everything"], []int{1}, noGaps, 1)
	cost, gradient := handDerived(c.weights, c.data, c.states)
	c.checkAgainst(t, cost, gradient, 1e-9)
}

func TestCostMatchesFiniteDifferences(t *testing.T) {
	for name, a := range costForms {
		if testing.Short() && name != "thesis" {
			continue
		}
		for _, a.Rule = range []layers.MomentRule{layers.GaussHermite, layers.Taylor, layers.Probit} {
			c := newCostProblem(t, a, []int{5, 3}, missingRows, 4)
			if _, err := gradcheck.Check(c.compile(t), nil); err != nil {
				t.Errorf("%s, %v: %v", name, a.Rule, err)
			}
		}
	}
}

func TestFrozenWeightsLeaveTheStatesGradientAlone(t *testing.T) {
	c := newCostProblem(t, costForms["everything"], []int{9, 4}, missingCells, 2)
	wantCost, want := handDerived(c.weights, c.data, c.states)
	c.weights.Params().Freeze()
	cost, gradient := c.evaluate(t)
	checkCostValue(t, "cost", cost, wantCost, 1e-10)
	if len(gradient) != len(c.states.Params()) {
		t.Errorf("%d parameters are free, want only the states'", len(gradient))
	}
	for name, values := range gradient {
		for i, got := range values {
			checkCostValue(t, name, got, want[name][i], 1e-9)
		}
	}
}

func TestCloneIsIndependent(t *testing.T) {
	c := newCostProblem(t, costForms["everything"], []int{6}, noGaps, 3)
	want, _ := c.evaluate(t)
	original := c.weights
	original.Params().Freeze()
	c.weights = original.Clone()
	if err := original.NoiseLogSD.Set([]float64{1, 2, 3}, 0); err != nil {
		t.Fatal(err)
	}
	if got, gradient := c.evaluate(t); got != want || len(gradient) != len(c.params()) {
		t.Errorf("the clone costs %v with %d free parameters, want %v with %d", got, len(gradient), want, len(c.params()))
	}
}
