package layers_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

// z′ = a cos(t) z has the solution z(t₀)·exp(a (sin t − sin t₀)).
func TestODEReportsItsError(t *testing.T) {
	times, g := []float64{1, 1.1, 2.5, 2.5, 4, 3.2, 6}, graph.New()
	a, start := g.Param(graph.NewScalar("a", 1.5)), g.Param(graph.NewScalar("start", 2))
	flow := func(t, z *graph.Node, _ []*graph.Node) *graph.Node { return z.Mul(t.Cos()).Mul(a) }
	var worst []float64
	for _, substeps := range []int{0, 20} {
		path := layers.ODE{Flow: flow, Substeps: substeps}.Solve(start, g.Scalar(1), g.Data("t", graph.Vector(times)), nil)
		errors := nodeValues(t, path.States)
		for i, time := range times {
			errors[i] = math.Abs(errors[i] - 2*math.Exp(1.5*(math.Sin(time)-math.Sin(1))))
		}
		worst = append(worst, floats.Max(errors))
		checkValues(t, "the reported errors", nodeValues(t, path.Error), errors, floats.Max(errors)/10)
		checkDerivatives(t, path.States.Square().Sum())
	}
	if ratio := worst[0] / worst[1]; worst[0] > 1e-3 || ratio < 12 || ratio > 20 {
		t.Errorf("10 and 20 substeps have the errors %v, want small ones in a ratio of 16", worst)
	}
}

// A body under a force that changes at each time moves on parabolas, which the method follows exactly.
func TestODEOnSequencesWithInputs(t *testing.T) {
	g := graph.New()
	times, force := g.Data("t", graph.Vector([]float64{1, 3, 12})), g.Data("force", graph.Vector([]float64{2, -1, 4}))
	start, from := g.Data("start", graph.NewArray([]float64{0, 0, 5, 1}, 2, 2)), g.Data("from", graph.Vector([]float64{0, 10}))
	lengths := g.Indices("lengths", []int{2, 1})
	ode := layers.ODE{Inputs: []*graph.Node{force}, Substeps: 3, Flow: func(_, z *graph.Node, in []*graph.Node) *graph.Node {
		return graph.Stack(0, z.Index(0, 1), in[0])
	}}
	path := ode.Solve(start, from, times, lengths)
	checkValues(t, "the path", nodeValues(t, path.States), []float64{1, 2, 3, 0, 15, 9}, 1e-13)
	got, err := path.States.Eval(graph.Feed{times: graph.Vector([]float64{1, 11}), force: graph.Vector([]float64{2, 0}), lengths: graph.Ints([]int{1, 1})})
	if err != nil {
		t.Fatal(err)
	}
	checkValues(t, "on other data", got.Data(), []float64{1, 2, 6, 1}, 1e-13)
}

func TestODEShowsThatItIsTooStiff(t *testing.T) {
	g := graph.New()
	ode := layers.ODE{Flow: func(_, z *graph.Node, _ []*graph.Node) *graph.Node { return z.Scale(-30) }}
	path := ode.Solve(g.Scalar(1), g.Scalar(0), g.Data("t", graph.Vector([]float64{1})), nil)
	if wrong, reported := nodeValues(t, path.States)[0], nodeValues(t, path.Error)[0]; wrong < 1 || reported < wrong {
		t.Errorf("e⁻³⁰ is given as %v, with an error of %v", wrong, reported)
	}
}

func TestODEMistakes(t *testing.T) {
	same := func(_, z *graph.Node, _ []*graph.Node) *graph.Node { return z }
	for want, ode := range map[string]layers.ODE{
		"ODE.Flow is nil":    {},
		"ODE.Substeps is -1": {Flow: same, Substeps: -1},
		"the state's shape":  {Flow: func(t, _ *graph.Node, _ []*graph.Node) *graph.Node { return t }},
		"Log at ode_test.go": {Flow: func(_, z *graph.Node, _ []*graph.Node) *graph.Node { return z.Log() }},
	} {
		g := graph.New()
		checkRefused(t, ode.Solve(g.Const(graph.Vector([]float64{1, -1})), g.Scalar(0), g.Data("t", graph.Vector([]float64{1})), nil).States, want)
	}
	g := graph.New()
	checkRefused(t, layers.ODE{Flow: same}.Solve(g.Scalar(1), g.Scalar(0), g.Scalar(1), nil).States, "must have shape (rows)")
	g = graph.New()
	checkRefused(t, layers.ODE{Flow: same}.Solve(g.Scalar(1), nil, g.Data("t", graph.Vector([]float64{1})), nil).States, "nil")
}
