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

func TestShuffledBatchesFollowTheCostAndNotItsOps(t *testing.T) {
	type node = *graph.Node
	own := func(forward func(out, x []float64)) *graph.Op {
		return &graph.Op{Name: "own", Forward: func(out *graph.Array, in []*graph.Array) error {
			forward(out.Data(), in[0].Data())
			return nil
		}}
	}
	cumulative := own(func(out, x []float64) { floats.CumSum(out, x) })
	squares := own(func(out, x []float64) { floats.MulTo(out, x, x) })
	kernelOf := func(x node) node {
		u := x.Index(1, 0)
		return u.ExpandDims(1).Sub(u.ExpandDims(0)).Square().Neg().Exp().AddDiagonal(x.Graph().Scalar(1e-6))
	}
	for name, c := range map[string]struct {
		through string // empty if the order does not matter
		build   func(x node) node
	}{
		"pairs of rows":    {"Reshape", func(x node) node { return x.Reshape(-1, 4).Sum(1).Square() }},
		"flat, lagged":     {"Reshape", func(x node) node { return x.Reshape(-1).Lag(2).Mul(x.Reshape(-1)) }},
		"first column":     {"Index", func(x node) node { return x.T().Index(1, 0) }},
		"turned back":      {"Lag", func(x node) node { return x.T().T().Lag(1) }},
		"running sum":      {"Apply", func(x node) node { return cumulative.Apply(x) }},
		"whitened":         {"Cholesky", func(x node) node { return kernelOf(x).Cholesky() }},
		"flat":             {"", func(x node) node { return x.Reshape(-1).Square() }},
		"flat and back":    {"", func(x node) node { return x.Reshape(-1).Tanh().Reshape(-1, 2).Mul(x) }},
		"within rows":      {"", func(x node) node { return x.Reshape(-1, 2, 1).Index(1, 0) }},
		"scatter matrix":   {"", func(x node) node { return x.T().MatMul(x) }},
		"one row of T":     {"", func(x node) node { return x.T().Index(0, 1).Exp() }},
		"softmax":          {"", func(x node) node { return x.Softmax(0).Square() }},
		"own, by element":  {"", func(x node) node { return squares.Apply(x).Mul(x) }},
		"no lag":           {"", func(x node) node { return x.Lag(0) }},
		"Gaussian process": {"", func(x node) node { y := x.Index(1, 1); return y.MatMul(kernelOf(x).Solve(y)).Add(kernelOf(x).LogDet()) }},
	} {
		for _, values := range []*graph.Array{graph.NewArray(nil, 200, 2), noise(2, 200, 2)} {
			g := graph.New()
			objective, err := graph.Compile(c.build(g.Data("x", values)).Sum().Mul(g.Param(graph.NewScalar("w", 0))))
			if err != nil {
				t.Fatal(name, err)
			}
			for _, rows := range [][]int{{5, 2}, {9, 3, 100, 4, 17, 1}} {
				if err := objective.SetBatch(rows); (err != nil) != (c.through != "") {
					t.Errorf("%s, on rows %v: got %v", name, rows, err)
				} else if err != nil {
					wantError(t, err, c.through+" at batch_test.go", "order of the rows")
				}
			}
		}
	}
}
