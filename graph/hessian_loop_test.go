package graph_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
)

type stepFunc = func(state, x *graph.Node) *graph.Node

// curvedSteps returns steps for a state and an input of shape (2).
func curvedSteps(w *graph.Node) map[string]stepFunc {
	return map[string]stepFunc{
		"a network": func(h, x *graph.Node) *graph.Node { return h.MatMul(w).Add(x).Tanh() },
		"an HMM":    func(h, x *graph.Node) *graph.Node { return h.ExpandDims(1).Add(w).LogSumExp(0).Add(x).LogSoftmax(0) },
		"solves": func(h, x *graph.Node) *graph.Node {
			a := w.MatMul(w.T()).AddDiagonal(h.Exp())
			return a.Solve(x).Add(a.LogDet()).Add(a.Add(w).AddDiagonal(x.AddConst(4)).SolveGeneral(h)).Sin()
		},
		"a gradient": func(h, x *graph.Node) *graph.Node { return h.Sub(h.MatMul(w).Add(x).Norm().Grad(h).Scale(0.3)) },
		"a Jacobian": func(h, x *graph.Node) *graph.Node { return h.MatMul(w).Sin().Jacobian(h).MatMul(x) },
		"an outer gradient": func(h, x *graph.Node) *graph.Node {
			return h.MatMul(w.Sin()).Mul(x).Sum().Square().Grad(w).Sum(0).AddConst(1).Tanh()
		},
	}
}

func TestHessiansThroughScans(t *testing.T) {
	for _, several := range []bool{false, true} {
		rng, g := rand.New(rand.NewPCG(1, 1)), graph.New()
		w, start := freeNode(g, "w", uniformArray(rng, 2, 2), false), freeNode(g, "start", uniformArray(rng, 2), false)
		x := g.Data("x", uniformArray(rng, 6, 2)).Mul(freeNode(g, "gain", uniformArray(rng, 2), false))
		loop := graph.Loop{Start: []*graph.Node{start}, Inputs: []*graph.Node{x}}
		if several {
			loop.Lengths, loop.Backward = g.Indices("lengths", []int{2, 1, 3}), true
		}
		for name, step := range curvedSteps(w) {
			t.Run(fmt.Sprint(name, several), func(t *testing.T) {
				body := func(h, in []*graph.Node) (next, _ []*graph.Node) { return []*graph.Node{step(h[0], in[0])}, nil }
				scanned := graph.Scan(loop, body).Carry(0)
				if several && name != "solves" { // whose third derivative is slow to plan
					checkHigher(t, "the states", scanned)
				}
				if name != "an outer gradient" { // it holds the state fixed, which an unrolled graph does not
					compareCurvature(t, scanned, graph.Unroll(loop, body).Carry(0))
				}
			})
		}
	}
}

// compareCurvature compares two nodes' Jacobians, and the Hessians of a cost of each.
func compareCurvature(t *testing.T, got, want *graph.Node) {
	t.Helper()
	var hessians, jacobians [2]mat.Matrix
	for i, n := range []*graph.Node{got, want} {
		objective, err := graph.Compile(n.Cos().Sum())
		if err != nil {
			t.Fatal(err)
		}
		x := make([]float64, objective.Dim())
		objective.Position(x)
		if hessians[i], err = objective.Hessian(x); err != nil {
			t.Fatal(err)
		}
		if jacobians[i], err = objective.Jacobian(n, x); err != nil {
			t.Fatal(err)
		}
	}
	if !mat.EqualApprox(hessians[0], hessians[1], 1e-10) || !mat.EqualApprox(jacobians[0], jacobians[1], 1e-10) {
		t.Errorf("the Hessians are %v and the Jacobians %v, want equal pairs", hessians, jacobians)
	}
}
