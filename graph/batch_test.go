package graph_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"

	"github.com/seawhip/seawhip/graph"
)

func TestShuffledBatchesAreRefusedWhereOrderMatters(t *testing.T) {
	g := graph.New()
	x, which := g.Data("x", graph.NewArray(nil, 4, 2)), g.Indices("which", []int{0, 1, 1, 0})
	w := g.Param(graph.NewParam("w", graph.NewArray(nil, 2)))
	for refusal, nodes := range map[string][]*graph.Node{
		"Lag":        {x.Add(w).Lag(1)},
		"Recurrence": {w.Recurrence(x)},
		"Slice":      {x.Slice(0, 1, graph.End)},
		"Gather":     {x.Gather(which)},
		"":           {x.Slice(1, 0, 1), x.T().Lag(1), x.Add(w.Lag(1)), w.AsRows().Gather(which), x.ScatterAdd(which, 2)},
	} {
		for _, n := range nodes {
			objective, err := graph.Compile(n.Sum())
			if err != nil {
				t.Fatal(err)
			}
			if err := objective.SetBatch([]int{1, 2}); err != nil {
				t.Errorf("%v, on consecutive rows: %v", n, err)
			}
			if err := objective.SetBatch([]int{2, 0}); refusal != "" {
				wantError(t, err, refusal+" at batch_test.go", "order of the rows")
			} else if err != nil {
				t.Errorf("%v: %v", n, err)
			}
		}
	}
}

func TestLengthAndDiagonalFollowTheBatch(t *testing.T) {
	g := graph.New()
	x, noise := g.Data("x", graph.Vector([]float64{1, 2, 3})), g.Param(graph.NewScalar("noise", 0.5))
	k := x.ExpandDims(1).Mul(x.ExpandDims(0)).AddDiagonal(noise)
	objective, err := graph.Compile(k.Diagonal().Square().Sum().Div(x.Length(0)))
	if err != nil {
		t.Fatal(err)
	}
	if err := objective.SetBatch([]int{2, 0}); err != nil {
		t.Fatal(err)
	}
	if grad, err := evaluate(objective); err != nil || math.Abs(grad[0]-(9.5+1.5)) > 1e-13 {
		t.Errorf("the gradient is %v (%v), want 11", grad, err)
	}
}

func TestStockBiasSuitsAnyNumberOfRows(t *testing.T) {
	exprs := gorgonia.NewGraph()
	x := gorgonia.NodeFromAny(exprs, graph.NewArray(nil, 4, 2).Tensor(), gorgonia.WithName("x"))
	for name, bias := range map[string]*graph.Array{"vector": graph.Vector([]float64{1, 2}), "row": graph.NewArray([]float64{1, 2}, 1, 2)} {
		b := gorgonia.NodeFromAny(exprs, bias.Tensor(), gorgonia.WithName(name))
		g := graph.New()
		gap := g.FromGorgonia(gorgonia.Must(gorgonia.BroadcastSub(x, b, nil, []byte{0})), b)
		got, err := gap.Eval(graph.Feed{g.FromGorgonia(x): graph.NewArray([]float64{1, 2, 3, 4, 5, 6}, 3, 2)})
		if err != nil || !floats.Equal(got.Data(), []float64{0, 0, 2, 2, 4, 4}) {
			t.Errorf("with a %s: got %v (%v)", name, got, err)
		}
	}
}
