// Gorgonia trains a plain Gorgonia graph, a small network that learns a sine wave,
// with seawhip's L-BFGS. Gorgonia's own machine then runs the trained graph.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
)

func main() {
	before, after, err := train()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("mean squared error on Gorgonia's tape machine: %.3g before, %.3g after\n", before, after)
}

func train() (before, after float64, err error) {
	cost, weights := network()
	if before, err = runOnTape(cost); err != nil {
		return 0, 0, err
	}
	objective, err := graph.Compile(graph.New().FromGorgonia(cost, weights...))
	if err != nil {
		return 0, 0, err
	}
	if _, err := optim.Minimize(context.Background(), objective, &optim.LBFGS{}, &optim.Settings{Iterations: 500}); err != nil {
		return 0, 0, err
	}
	after, err = runOnTape(cost) // the weights were trained in place
	return before, after, err
}

// network uses Gorgonia alone. Each input has its own name, or Gorgonia would merge them.
func network() (cost *gorgonia.Node, weights gorgonia.Nodes) {
	const points, hidden = 200, 8
	g, rng := gorgonia.NewGraph(), rand.New(rand.NewPCG(1, 1))
	matrix := func(name string, rows, columns int, at func(i int) float64) *gorgonia.Node {
		values := make([]float64, rows*columns)
		for i := range values {
			values[i] = at(i)
		}
		value := tensor.New(tensor.WithShape(rows, columns), tensor.WithBacking(values))
		return gorgonia.NewMatrix(g, tensor.Float64, gorgonia.WithName(name), gorgonia.WithValue(value))
	}
	position := func(i int) float64 { return 6*float64(i)/points - 3 }
	random := func(int) float64 { return rng.NormFloat64() }

	x := matrix("x", points, 1, position)
	y := matrix("y", points, 1, func(i int) float64 { return math.Sin(2 * position(i)) })
	w, b, v := matrix("w", 1, hidden, random), matrix("b", 1, hidden, random), matrix("v", hidden, 1, random)

	must := gorgonia.Must
	h := must(gorgonia.Tanh(must(gorgonia.BroadcastAdd(must(gorgonia.Mul(x, w)), b, nil, []byte{0}))))
	residual := must(gorgonia.Sub(must(gorgonia.Mul(h, v)), y))
	return must(gorgonia.Mean(must(gorgonia.Square(residual)))), gorgonia.Nodes{w, b, v}
}

func runOnTape(cost *gorgonia.Node) (float64, error) {
	if err := gorgonia.NewTapeMachine(cost.Graph()).RunAll(); err != nil {
		return 0, err
	}
	value, ok := cost.Value().Data().(float64)
	if !ok {
		return 0, fmt.Errorf("the cost is %v, not a number", cost.Value())
	}
	return value, nil
}
