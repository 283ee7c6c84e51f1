package graph_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
)

func TestPowNodeAtEdges(t *testing.T) {
	g := graph.New()
	base := g.Param(graph.NewParam("base", graph.Vector([]float64{-2, 0, 3, 0, 0, -2})))
	power := base.PowNode(g.Const(graph.Vector([]float64{2, 0, 2, 1, 2.5, -1})))
	checkElements(t, "the powers", power, 4, 1, 9, 0, 0, -0.5)
	if got, want := gradientOf(t, power.Sum()), []float64{-4, 0, 6, 1, 0, -0.25}; !floats.Equal(got, want) {
		t.Errorf("the slopes in the base are %v, want %v", got, want)
	}

	exponent := g.Param(graph.NewParam("exponent", graph.Vector([]float64{0.5, 0, 3, 0})))
	power = g.Const(graph.Vector([]float64{0, 0, 2, 2})).PowNode(exponent)
	if got, want := gradientOf(t, power.Sum()), []float64{0, 0, 8 * math.Ln2, math.Ln2}; !floats.EqualApprox(got, want, 1e-15) {
		t.Errorf("the slopes in the exponent are %v, want %v", got, want)
	}

	objective, _ := graph.Compile(g.Scalar(-2).PowNode(exponent.Index(0, 2)))
	_, err := evaluate(objective)
	wantError(t, err, "the derivative of PowNode at power_test.go")
}
