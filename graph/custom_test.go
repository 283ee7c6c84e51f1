package graph_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
)

func TestFuncSeesOnlyRealRows(t *testing.T) {
	half := &graph.Func{
		Name: "half",
		Value: func(x float64) float64 {
			if x < 1 {
				panic("out of the domain")
			}
			return x / 2
		},
		Slope: func(x, y *graph.Node) *graph.Node { return y.Div(x) },
	}
	for _, rows := range []int{3, 70, 1000} {
		g := graph.New()
		x := g.Data("x", ramp(rows)).Mul(g.Param(graph.NewScalar("w", 1)))
		if got, want := gradientOf(t, x.Map(half).Sum())[0], float64(rows*(rows+1))/4; math.Abs(got-want) > 1e-9 {
			t.Errorf("%d rows: the gradient is %v, want %v", rows, got, want)
		}
		_, err := x.Neg().Map(half).Eval(nil)
		wantError(t, err, "out of the domain")
		_, err = graph.Compile(x.Map(&graph.Func{Name: "floor", Value: math.Floor}).Sum())
		wantError(t, err, "custom_test.go", `"floor" has no Slope`)
	}
}

func TestOp(t *testing.T) {
	reverse := &graph.Op{Name: "reverse", Forward: func(out *graph.Array, in []*graph.Array) error {
		copy(out.Data(), in[0].Data())
		slices.Reverse(out.Data())
		return nil
	}}
	g := graph.New()
	p := g.Param(graph.NewParam("p", ramp(3)))
	cost := reverse.Apply(p, p).Mul(g.Const(ramp(3))).Sum()

	type rule = func(grad, out *graph.Node, in []*graph.Node) []*graph.Node
	for want, backward := range map[string]rule{
		"has no Backward":                 nil,
		"gave 0 gradients":                func(_, _ *graph.Node, _ []*graph.Node) []*graph.Node { return nil },
		"gave shape ()":                   func(grad, _ *graph.Node, _ []*graph.Node) []*graph.Node { return []*graph.Node{grad.Sum(), nil} },
		"only the nodes that it is given": func(_, _ *graph.Node, _ []*graph.Node) []*graph.Node { return []*graph.Node{p, nil} },
		"panic":                           func(_, _ *graph.Node, in []*graph.Node) []*graph.Node { return in[:len(in)+9] },
	} {
		reverse.Backward = backward
		_, err := graph.Compile(cost)
		wantError(t, err, want)
	}

	reverse.Backward = func(grad, _ *graph.Node, _ []*graph.Node) []*graph.Node {
		return []*graph.Node{reverse.Apply(grad), nil}
	}
	if got := gradientOf(t, cost); !floats.Equal(got, []float64{3, 2, 1}) {
		t.Errorf("the gradient is %v", got)
	}

	refused := errors.New("refused")
	failing := &graph.Op{Forward: func(*graph.Array, []*graph.Array) error { return refused }}
	if _, err := failing.Apply(p).Eval(nil); !errors.Is(err, refused) {
		t.Errorf("got %v, want the op's own error", err)
	}
}

func TestMistakesInUsersOps(t *testing.T) {
	type node = *graph.Node
	copies := func(out *graph.Array, in []*graph.Array) error {
		copy(out.Data(), in[0].Data())
		return nil
	}
	for want, apply := range map[string]func(g *graph.Graph, w node) node{
		"only the nodes that it is given": func(g *graph.Graph, w node) node {
			return w.Map(&graph.Func{Value: math.Log, Slope: func(x, _ node) node { return g.Scalar(1).Div(x) }})
		},
		"constants from their Graph method": func(g *graph.Graph, w node) node {
			backward := func(grad, _ node, _ []node) []node { return []node{grad.Mul(g.Scalar(1))} }
			return (&graph.Op{Forward: copies, Backward: backward}).Apply(w)
		},
		"panic: no rule": func(_ *graph.Graph, w node) node {
			return w.Map(&graph.Func{Value: math.Log, Slope: func(_, _ node) node { panic("no rule") }})
		},
		`the Func "broken": no value`: func(_ *graph.Graph, w node) node {
			return w.StopGradient().Map(&graph.Func{Name: "broken", Value: func(float64) float64 { panic("no value") }})
		},
		"out of range": func(_ *graph.Graph, w node) node {
			return (&graph.Op{Forward: copies, Shape: func(in [][]int) ([]int, error) { return in[1], nil }}).Apply(w)
		},
	} {
		g := graph.New()
		objective, err := graph.Compile(apply(g, g.Param(graph.NewScalar("w", 2))))
		if err == nil {
			_, err = evaluate(objective)
		}
		wantError(t, err, want)
	}
}
