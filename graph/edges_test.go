package graph_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
)

func TestTiesAreShared(t *testing.T) {
	for _, rows := range []int{1, 100} { // whole arrays, and tiles
		g := graph.New()
		z, w := g.Param(graph.NewScalar("z", 0)), g.Param(graph.NewScalar("w", 0))
		zero := g.Data("zero", graph.Vector(make([]float64, rows)))
		a, b := zero.Add(z), zero.Add(w)
		for name, c := range map[string]struct {
			terms *graph.Node
			want  []float64
		}{
			"Maximum":       {a.Maximum(b), []float64{.5, .5}},
			"Minimum":       {a.Minimum(b.Scale(3)), []float64{.5, 1.5}},
			"broadcast":     {z.Maximum(b), []float64{.5, .5}},
			"with itself":   {a.Maximum(a).Add(b.Minimum(b)), []float64{1, 1}},
			"no tie":        {a.AddConst(1).Maximum(b).Add(a.AddConst(1).Minimum(b).Scale(2)), []float64{1, 2}},
			"logistic loss": {a.Maximum(g.Scalar(0)).Sub(a.Mul(zero)).Add(a.Abs().Neg().Exp().Log1p()), []float64{.5}},
			"log(eᵃ + eᵇ)":  {a.Maximum(b).Add(a.Sub(b).Abs().Neg().Exp().Log1p()), []float64{.5, .5}},
			"ReLU":          {a.ReLU(), []float64{0}},
		} {
			if got := gradientOf(t, c.terms.Mean()); !floats.EqualApprox(got, c.want, 1e-14) {
				t.Errorf("%s on %d rows: the gradient is %v, want %v", name, rows, got, c.want)
			}
		}
	}
}

func TestLogSumExpOfNothingPassesNoGradient(t *testing.T) {
	for _, rows := range []int{1, 100} {
		g, never := graph.New(), math.Inf(-1)
		p := g.Param(graph.NewParam("p", graph.NewArray([]float64{0, math.Log(3), 1, 2}, 2, 2)))
		x := g.Data("zero", graph.NewArray(nil, rows, 1, 1)).Add(p).Add(g.Const(graph.NewArray([]float64{0, 0, never, never}, 2, 2)))
		inner := x.LogSumExp(2)
		if got, err := inner.Eval(nil); err != nil || got.Data()[1] != never {
			t.Errorf("the values are %v (%v), want −Inf in the second place", got, err)
		}
		for name, terms := range map[string]*graph.Node{
			"nested":   inner.LogSumExp(1),
			"at once":  x.LogSumExp(1, 2),
			"indexed":  inner.Index(1, 0),
			"by Exp":   inner.Exp().Sum(1).Log(),
			"by Max":   inner.Max(1),
			"by Where": inner.Greater(g.Scalar(never)).Where(inner, g.Scalar(0)).Sum(1),
		} {
			if got, want := gradientOf(t, terms.Mean()), []float64{.25, .75, 0, 0}; !floats.EqualApprox(got, want, 1e-14) {
				t.Errorf("%s on %d rows: the gradient is %v, want %v", name, rows, got, want)
			}
			checkElements(t, name, terms.Mean().Grad(p).Index(0, 0).Index(0, 0).Grad(p), 3./16, -3./16, 0, 0)
		}
	}
}
