package infer

import (
	"strings"
	"testing"

	"github.com/seawhip/seawhip/graph"
)

// A search would leave this point, so the result is made from its survey alone.
func TestASaddleIsNoMinimum(t *testing.T) {
	g := graph.New()
	a, b, c := g.Param(graph.NewScalar("a", 0)), g.Param(graph.NewScalar("b", 0)), g.Param(graph.NewScalar("c", 0))
	objective, err := graph.Compile(a.Square().Add(b.Square()).Add(a.Mul(b).Scale(3)).Add(c.Square()))
	if err != nil {
		t.Fatal(err)
	}
	end, err := polish(t.Context(), objective)
	if err != nil {
		t.Fatal(err)
	}
	r := &Result{graph: g, joint: objective, objective: objective, variance: 1}
	if err := r.complete(end); err != nil || r.Converged || finite(r.Estimates[2].StdErr) || !strings.Contains(r.String(), "curves downwards along a, b;") {
		t.Errorf("got %v and\n%v", err, r)
	}
}
