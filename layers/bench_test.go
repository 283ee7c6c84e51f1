package layers_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

// seasonalKalman has a level, a slope and a season of twelve steps, in 13 states.
func seasonalKalman(g *graph.Graph) layers.Kalman {
	const n = 13
	transition, loadings := graph.NewArray(nil, n, n), graph.NewArray(nil, n)
	a := transition.Data()
	a[0], a[1], a[n+1], loadings.Data()[0], loadings.Data()[2] = 1, 1, 1, 1, 1
	for i := 2; i < n; i++ {
		if a[2*n+i] = -1; i > 2 {
			a[i*n+i-1] = 1
		}
	}
	variances := g.Param(graph.NewParam("variances", graph.Vector([]float64{0.1, 0.01, 0.1, 1}), graph.Positive))
	return layers.Kalman{
		Transition: g.Const(transition), ProcessCov: graph.Concat(0, variances.Slice(0, 0, 3), g.Const(graph.NewArray(nil, n-3))),
		Loadings: g.Const(loadings), NoiseCov: variances.Index(0, 3), StartCov: g.Scalar(1e7),
	}
}

// BenchmarkLoops times a cost and its gradient, on 10,000 steps.
func BenchmarkLoops(b *testing.B) {
	const steps = 10000
	noise := func(g *graph.Graph, shape ...int) *graph.Node {
		return g.Data("noise", normalArray(rand.New(rand.NewPCG(1, 1)), 0, 1, shape...))
	}
	panel := func(g *graph.Graph) *graph.Node { return g.Indices("lengths", slices.Repeat([]int{100}, steps/100)) }
	for name, build := range map[string]func(g *graph.Graph) *graph.Node{
		"gru-panel": func(g *graph.Graph) *graph.Node {
			states, _ := layers.NewGRU("gru", 8, 32, 1).Apply(noise(g, steps, 8), panel(g))
			return states.Square()
		},
		"kalman-seasonal": func(g *graph.Graph) *graph.Node {
			y := noise(g, steps)
			return seasonalKalman(g).Filter(y, y, nil).LogDensity
		},
		"kalman-seasonal-panel": func(g *graph.Graph) *graph.Node {
			y := noise(g, steps)
			return seasonalKalman(g).Filter(y, y, panel(g)).LogDensity
		},
		"kalman-two-outputs": func(g *graph.Graph) *graph.Node {
			y := noise(g, steps, 2)
			return randomKalman(rand.New(rand.NewPCG(1, 1)), g, 3, 2, 1, steps, false).Filter(y, y, nil).LogDensity
		},
		"ode": func(g *graph.Graph) *graph.Node {
			rate, times := g.Param(graph.NewScalar("rate", 1)), floats.Span(make([]float64, steps/10), 1, steps/10)
			pendulum := layers.ODE{Flow: func(_, z *graph.Node, _ []*graph.Node) *graph.Node {
				return graph.Stack(0, z.Index(0, 1), z.Index(0, 0).Tanh().Mul(rate).Neg())
			}}
			return pendulum.Solve(g.Const(graph.Vector([]float64{1, 0})), g.Scalar(0), g.Data("t", graph.Vector(times)), nil).States.Square()
		},
	} {
		b.Run(name, func(b *testing.B) {
			objective, err := graph.Compile(build(graph.New()).Sum())
			if err != nil {
				b.Fatal(err)
			}
			x, grad := make([]float64, objective.Dim()), make([]float64, objective.Dim())
			objective.Position(x)
			evaluate := func() {
				if _, err := objective.Evaluate(x, grad); err != nil {
					b.Fatal(err)
				}
			}
			evaluate() // which makes the plan
			for b.Loop() {
				evaluate()
			}
		})
	}
}
