package graph_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
)

func fitted(t *testing.T, cost *graph.Node) *optim.Result {
	t.Helper()
	objective, err := graph.Compile(cost)
	if err != nil {
		t.Fatal(err)
	}
	result, err := optim.Minimize(t.Context(), objective, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestFitComesBackFromABound(t *testing.T) {
	g := graph.New()
	top, half := graph.NewScalar("top", 1), graph.NewScalar("half", 1, graph.Positive)
	c := g.Data("c", graph.Vector([]float64{1, 2, 4, 8, 16, 32}))
	y := g.Data("y", graph.Vector([]float64{835, 1420, 2230, 3070, 3815, 4320}))
	result := fitted(t, g.Param(top).Mul(c).Div(g.Param(half).Add(c)).Sub(y).Square().Sum())
	if !result.Status.Converged() || math.Abs(top.Value().Float()-4998.84) > 0.01 || math.Abs(half.Value().Float()-5.0003) > 1e-4 {
		t.Errorf("%v, at %v and %v", result, top, half)
	}
}

func TestFitNamesWhatEndsAtABound(t *testing.T) {
	g := graph.New()
	share := g.Param(graph.NewParam("share", graph.Vector([]float64{0.5, 0.5, 0.5}), graph.Interval(0, 1)))
	rate := g.Param(graph.NewScalar("rate", 3, graph.LowerBound(2)))
	result := fitted(t, share.Sub(g.Const(graph.Vector([]float64{0.3, 4, -1}))).Square().Sum().Add(rate.Square()))
	if result.Status != optim.OnPlateau || result.Plateau != "share[1] → 1, share[2] → 0, rate → 2" {
		t.Error(result)
	}
}

// The first release wrote the file, which must never be written again.
func TestReleasedParamsLoad(t *testing.T) {
	ps := graph.Params{
		graph.NewParam("free", graph.NewArray(nil, 1, 2)),
		graph.NewScalar("positive", 1, graph.Positive),
		graph.NewScalar("bounded", 1, graph.LowerBound(-3)),
		graph.NewParam("interval", graph.Vector([]float64{0, 0}), graph.Interval(-1, 2)),
	}
	if err := ps.Load("../testdata/released/b4ab2f6/params.npz"); err != nil {
		t.Fatal(err)
	}
	for i, want := range [][]float64{{1.5, -2}, {0.25}, {-2.5}, {-0.75, 1.9}} {
		if !floats.EqualApprox(ps[i].Value().Data(), want, 1e-14) {
			t.Errorf("loaded %v, want %v", ps[i], want)
		}
	}
}
