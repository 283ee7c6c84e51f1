package layers_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/optim"
)

func minimiseVariational(cost *graph.Node) {
	objective, err := graph.Compile(cost)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := optim.Minimize(context.Background(), objective, &optim.LBFGS{MaxStep: 2}, nil); err != nil {
		log.Fatal(err)
	}
}

// The posterior of a length, from four readings whose noise sd is 0.2.
func ExampleGaussian() {
	length, g := layers.NewGaussian("length", graph.Scalar(0), 0), graph.New()
	readings := layers.Moments{Mean: g.Data("readings", graph.Vector([]float64{4.9, 5.3, 5.0, 5.2}))}
	likelihood := layers.FixedGaussianCost(readings.SquaredError(length.Moments(g)), 0.2).Sum()
	prior := layers.FixedGaussianCost(length.Moments(g).Square(), 100)
	minimiseVariational(likelihood.Add(prior).Sub(length.Entropy(g)))
	fmt.Printf("%.2f ± %.2f\n", length.Means()[0], math.Sqrt(length.Variances()[0]))
	// Output: 5.10 ± 0.10
}

// Bayesian linear regression is a MomentMLP with no hidden layer.
func ExampleMomentMLP() {
	net, err := layers.NewMomentMLP("line", layers.MomentMLPConfig{In: 1, Out: 1, Linear: true})
	if err != nil {
		log.Fatal(err)
	}
	g := graph.New()
	x := g.Data("x", graph.NewArray([]float64{-1, 0, 1}, 3, 1))
	y := g.Data("y", graph.NewArray([]float64{-1, 1.3, 3}, 3, 1))
	predicted := net.Propagate(layers.Moments{Mean: x}, nil).Moments()
	cost := layers.FixedGaussianCost(layers.Moments{Mean: y}.SquaredError(predicted), 0.2).Sum().Sub(net.Entropy(g))
	for _, weights := range []*layers.Gaussian{net.Linear, net.Bias} {
		cost = cost.Add(layers.FixedGaussianCost(weights.Moments(g).Square(), 100).Sum())
	}
	minimiseVariational(cost)
	fmt.Printf("slope %.2f ± %.2f\n", net.Linear.Means()[0], math.Sqrt(net.Linear.Variances()[0]))
	// Output: slope 2.00 ± 0.14
}

// A random walk with steps of sd 1, seen exactly enough at its two ends: the gap is a Brownian bridge.
func ExampleMarkovChain() {
	chain, err := layers.NewMarkovChain("walk", graph.NewArray(nil, 5, 1), 0, nil)
	if err != nil {
		log.Fatal(err)
	}
	g := graph.New()
	s := chain.Moments(g)
	readings := layers.Moments{Mean: g.Data("readings", graph.NewArray([]float64{1, 0, 0, 0, 5}, 5, 1))}
	seen := g.Data("seen", graph.NewArray([]float64{1, 0, 0, 0, 1}, 5, 1))
	steps := s.TransitionError(layers.Moments{Mean: s.Previous.Mean}, g.Scalar(1))
	minimiseVariational(layers.FixedGaussianCost(readings.SquaredError(s.State), 0.01).Mul(seen).Sum().
		Add(layers.FixedGaussianCost(steps, 1).Mul(s.Link).Sum()).
		Add(s.StartCost(10)).
		Sub(chain.Entropy(g)))
	fmt.Printf("means     %.2f\nvariances %.2f\n", chain.Mean.Value().Data(), chain.Variances())
	// Output:
	// means     [1.00 2.00 3.00 4.00 5.00]
	// variances [0.00 0.75 1.00 0.75 0.00]
}
