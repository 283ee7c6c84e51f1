package graph_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/seawhip/seawhip/graph"
)

// longCosts build a cost of about the given number of ops.
var longCosts = []struct {
	name  string
	build func(g *graph.Graph, ops int) *graph.Node
}{
	{"lags", func(g *graph.Graph, ops int) *graph.Node {
		h, w := g.Data("x", noise(1, 128, 4)), g.Param(graph.NewParam("w", graph.NewArray(nil, 4, 4)))
		for range ops / 4 {
			h = h.Add(h.Lag(1).MatMul(w).Tanh())
		}
		return h.Sum()
	}},
	{"chain", func(g *graph.Graph, ops int) *graph.Node {
		x, w := g.Data("x", noise(1, 128)), g.Param(graph.NewScalar("w", 0.5))
		h := x
		for range ops / 3 {
			h = h.Mul(w).Add(x).Tanh()
		}
		return h.Sum()
	}},
	{"filter", func(g *graph.Graph, ops int) *graph.Node {
		const opsPerStep = 14
		y, q := g.Data("y", noise(1, ops/opsPerStep)), g.Param(graph.NewScalar("q", 1))
		mean, variance, cost := g.Scalar(0), g.Scalar(1), g.Scalar(0)
		for t := range ops / opsPerStep {
			surprise, total := y.Index(0, t).Sub(mean), variance.AddConst(1)
			gain := variance.Div(total)
			mean, variance = mean.Add(gain.Mul(surprise)), gain.Add(q)
			cost = cost.Add(surprise.Square().Div(total).Add(total.Log()))
		}
		return cost
	}},
	{"columns", func(g *graph.Graph, ops int) *graph.Node { return sumOfParts(g, 1, 64, ops/5) }},
	{"rows", func(g *graph.Graph, ops int) *graph.Node { return sumOfParts(g, 0, ops/5, 64) }},
}

func sumOfParts(g *graph.Graph, axis int, shape ...int) *graph.Node {
	x, cost := g.Param(graph.NewParam("x", noise(1, shape...))).AsRows(), g.Scalar(0)
	for i := range shape[axis] {
		cost = cost.Add(x.Index(axis, i).Square().Sum())
	}
	return cost
}

func TestGradientOfManySlices(t *testing.T) {
	for axis := range 2 {
		g, values := graph.New(), noise(1, 70, 50)
		x := g.Param(graph.NewParam("x", values)).AsRows()
		cost, uses := x.Sum(), make([]float64, x.Shape()[axis])
		for _, bounds := range [][2]int{{7, 8}, {0, 3}, {2, 5}, {3, 4}, {20, 50}, {9, 10}, {1, 30}} {
			cost = cost.Add(x.Slice(axis, bounds[0], bounds[1]).Square().Sum())
			for i := bounds[0]; i < bounds[1]; i++ {
				uses[i]++
			}
		}
		for i, got := range gradientOf(t, cost) {
			if want := 1 + 2*values.Data()[i]*uses[[]int{i / 50, i % 50}[axis]]; math.Abs(got-want) > 1e-13 {
				t.Fatalf("along axis %d, element %d is %v, want %v", axis, i, got, want)
			}
		}
	}
}

// BenchmarkBuild times a long graph from its first op to its first gradient, and then one more gradient.
func BenchmarkBuild(b *testing.B) {
	for _, c := range longCosts {
		for _, ops := range []int{1000, 10_000} {
			first := func() (*graph.Objective, error) {
				objective, err := graph.Compile(c.build(graph.New(), ops))
				if err == nil {
					_, err = evaluate(objective)
				}
				return objective, err
			}
			b.Run(fmt.Sprintf("%s-%d/first", c.name, ops), func(b *testing.B) {
				for b.Loop() {
					if _, err := first(); err != nil {
						b.Fatal(err)
					}
				}
			})
			b.Run(fmt.Sprintf("%s-%d/again", c.name, ops), func(b *testing.B) {
				objective, err := first()
				if err != nil {
					b.Fatal(err)
				}
				timeGradients(b, objective)
			})
		}
	}
}

func timeGradients(b *testing.B, objective *graph.Objective) {
	x, grad := make([]float64, objective.Dim()), make([]float64, objective.Dim())
	objective.Position(x)
	timeRuns(b, func() error {
		_, err := objective.Evaluate(x, grad)
		return err
	})
}
