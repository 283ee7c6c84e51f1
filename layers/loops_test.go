package layers_test

import (
	"math/rand/v2"
	"testing"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/layers"
)

func TestBatchesAreWholeSequences(t *testing.T) {
	for name, build := range map[string]func(y, lengths *graph.Node) *graph.Node{
		"GRU": func(y, lengths *graph.Node) *graph.Node {
			states, _ := layers.NewGRU("gru", 1, 2, 1).Apply(y.ExpandDims(1), lengths)
			return states
		},
		"Kalman": func(y, lengths *graph.Node) *graph.Node {
			return seasonalKalman(y.Graph()).Filter(y, y.ReLU(), lengths).LogDensity
		},
		"ODE": func(y, lengths *graph.Node) *graph.Node {
			g := y.Graph()
			ode := layers.ODE{Flow: func(t, z *graph.Node, _ []*graph.Node) *graph.Node { return t.Mul(z).Cos() }}
			return ode.Solve(g.Param(graph.NewScalar("start", 1)), g.Scalar(0), y, lengths).States
		},
	} {
		g, values := graph.New(), normalArray(rand.New(rand.NewPCG(1, 1)), 0.5, 1, 12)
		terms := build(g.Data("y", values), g.Indices("lengths", []int{3, 4, 5}))
		objective, err := graph.Compile(terms.Sum())
		if err == nil {
			err = objective.SetBatch([]int{2, 0})
		}
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		x := make([]float64, objective.Dim())
		objective.Position(x)
		got, err := objective.Evaluate(x, nil)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		checkValues(t, name, []float64{got}, nodeValues(t, terms.Sum().Sub(terms.Slice(0, 3, 7).Sum())), 1e-12)
	}
}

func TestAVagueStartKeepsTheSeasonalGradient(t *testing.T) {
	g := graph.New()
	y := g.Data("y", normalArray(rand.New(rand.NewPCG(1, 1)), 1, 1, 120))
	objective, err := graph.Compile(seasonalKalman(g).Filter(y, y.ReLU(), g.Indices("lengths", []int{70, 50})).LogDensity.Sum())
	if err != nil {
		t.Fatal(err)
	}
	if report, err := gradcheck.Check(objective, nil); err != nil || report.Unresolved > 0 {
		t.Errorf("%v: %v", err, report)
	}
}
