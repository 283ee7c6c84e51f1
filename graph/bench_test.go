package graph_test

import (
	"math/rand/v2"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/seawhip/seawhip/graph"
)

// BenchmarkObjective times one cost and gradient.
func BenchmarkObjective(b *testing.B) {
	for _, m := range userModels {
		benchmarkCost(b, m.name, m.build)
	}
	for _, m := range sequenceModels {
		benchmarkCost(b, m.name, func(g *graph.Graph) *graph.Node { return m.cost(g, graph.Scan, m.steps) })
	}
}

func benchmarkCost(b *testing.B, name string, cost func(g *graph.Graph) *graph.Node) {
	b.Run(name, func(b *testing.B) {
		objective, err := graph.Compile(cost(graph.New()))
		if err != nil {
			b.Fatal(err)
		}
		timeGradients(b, objective)
	})
}

// stockMLP returns the squared error of a tanh network in stock ops, and its weights.
func stockMLP(rows, in, hidden, out int) (*gorgonia.Node, gorgonia.Nodes) {
	exprs, rng := gorgonia.NewGraph(), rand.New(rand.NewPCG(1, 2))
	input := func(name string, n, m int) *gorgonia.Node {
		values := make([]float64, n*m)
		for i := range values {
			values[i] = 0.3 * rng.NormFloat64()
		}
		return stockInput(exprs, name, values, n, m)
	}
	weights := gorgonia.Nodes{input("w1", in, hidden), input("b1", 1, hidden), input("w2", hidden, out), input("b2", 1, out)}
	layer := func(x, w, b *gorgonia.Node) *gorgonia.Node {
		return must(gorgonia.BroadcastAdd(must(gorgonia.Mul(x, w)), b, nil, []byte{0}))
	}
	h := must(gorgonia.Tanh(layer(input("x", rows, in), weights[0], weights[1])))
	residual := must(gorgonia.Sub(layer(h, weights[2], weights[3]), input("y", rows, out)))
	return must(gorgonia.Sum(must(gorgonia.Square(residual)))), weights
}

// BenchmarkMLP times one Gorgonia graph's cost and gradient here and on the tape machine.
func BenchmarkMLP(b *testing.B) {
	const rows, in, hidden, out = 4096, 32, 64, 10
	b.Run("seawhip", func(b *testing.B) {
		cost, weights := stockMLP(rows, in, hidden, out)
		objective, err := graph.Compile(graph.New().FromGorgonia(cost, weights...))
		if err != nil {
			b.Fatal(err)
		}
		timeGradients(b, objective)
	})
	b.Run("tape-machine", func(b *testing.B) {
		cost, weights := stockMLP(rows, in, hidden, out)
		if _, err := gorgonia.Grad(cost, weights...); err != nil {
			b.Fatal(err)
		}
		machine := gorgonia.NewTapeMachine(cost.Graph())
		timeRuns(b, func() error {
			machine.Reset()
			return machine.RunAll()
		})
	})
}

// timeRuns leaves out the first run, which plans and allocates.
func timeRuns(b *testing.B, run func() error) {
	b.ReportAllocs()
	err := run()
	// Not b.Loop: with -cpu 1,2 it would time the first row on two cores.
	b.ResetTimer()
	for i := 0; i < b.N && err == nil; i++ {
		err = run()
	}
	if err != nil {
		b.Fatal(err)
	}
}
