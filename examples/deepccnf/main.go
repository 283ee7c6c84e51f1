// Deepccnf puts the CCNF's Gaussian field on top of two hidden layers, and fits
// both by one likelihood. The outputs of each chain drift together, so a few known
// labels tell much about their neighbours.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/optim"
)

const length, features, predictions = 30, 2, 3

type deepCCNF struct {
	network *layers.MLP
	field   *layers.Field
}

func (m deepCCNF) density(d data) *layers.FieldDensity {
	return m.field.Density(m.network.Apply(graph.New().Data("x", d.x)), d.layout)
}

func main() {
	alone, given, err := run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("RMSE on new chains: %.2f from the features, %.2f given every other label\n", alone, given)
}

func run(ctx context.Context) (alone, given float64, err error) {
	model := deepCCNF{
		network: layers.NewMLP("network", []int{features, 12, 12, predictions}, (*graph.Node).Tanh, 1),
		field:   layers.NewField("field", predictions, 1, 0),
	}
	train, err := simulate(100, 1)
	if err != nil {
		return 0, 0, err
	}
	objective, err := graph.Compile(model.density(train).NLL(train.y))
	if err != nil {
		return 0, 0, err
	}
	if _, err := optim.Minimize(ctx, objective, &optim.LBFGS{}, &optim.Settings{Iterations: 150}); err != nil {
		return 0, 0, err
	}
	return test(model)
}

// test hides every other label of some new chains, and predicts those twice.
func test(model deepCCNF) (alone, given float64, err error) {
	d, err := simulate(50, 2)
	if err != nil {
		return 0, 0, err
	}
	known, hidden := slices.Clone(d.y), []float64{}
	for i := 0; i < len(known); i += 2 {
		known[i], hidden = math.NaN(), append(hidden, d.y[i])
	}
	density := model.density(d)
	means, err := graph.Eval(nil, density.Mean(), density.Given(known).Mean())
	if err != nil {
		return 0, 0, err
	}
	return rmse(means[0].Data(), d.y), rmse(means[1].Data(), hidden), nil
}

func rmse(a, b []float64) float64 { return floats.Distance(a, b, 2) / math.Sqrt(float64(len(a))) }

type data struct {
	x      *mat.Dense
	y      []float64
	layout *layers.FieldLayout
}

// simulate returns chains whose features wander, and whose labels are a bent
// function of them plus a drift with a standard deviation of 0.3.
func simulate(chains int, seed uint64) (d data, err error) {
	random := rand.New(rand.NewPCG(seed, 0))
	d.x = mat.NewDense(chains*length, features, nil)
	for c := range chains {
		state := []float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
		for i := range length {
			for j := range state {
				state[j] = 0.96*state[j] + 0.28*random.NormFloat64()
			}
			d.x.SetRow(c*length+i, state[:features])
			d.y = append(d.y, math.Sin(state[0]*state[1])+0.3*state[2])
		}
	}
	var edges []layers.Edge
	for i := 1; i < length; i++ {
		edges = append(edges, layers.Edge{From: i - 1, To: i, Weight: 1})
	}
	chain := &layers.Topology{Nodes: length, Similarity: [][]layers.Edge{edges}}
	d.layout, err = layers.NewFieldLayout(slices.Repeat([]*layers.Topology{chain}, chains)...)
	return d, err
}
