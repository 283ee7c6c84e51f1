// Package regimestest holds a model with regimes against a golden file.
package regimestest

import (
	"slices"
	"testing"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/internal/regimes"
)

// Tolerance allows for the digamma function.
const Tolerance = 1e-8

// Golden is the content of a file.
type Golden struct {
	Lengths                    []int
	X, U, W                    expect.Numbers
	Prior, Posterior, Gradient map[string]expect.Numbers
	Natural                    map[string]expect.Numbers `json:"natural_gradient"`
	Terms                      map[string]float64
	Cost                       float64
	StepCosts                  expect.Numbers `json:"step_costs"`
	Probabilities, Moves       expect.Numbers
	Viterbi                    []int
}

// Set gives a chain the file's prior, and all parameters their values. symbols has the parameters whose values each of
// the file's other symbols holds, end to end.
func (f Golden) Set(t *testing.T, chain *regimes.Chain, symbols map[string]graph.Params) {
	n := chain.Len()
	chain.First = expect.Must(layers.NewDirichlet("first", graph.Vector(f.Prior["first"])))(t)
	chain.Next = expect.Must(layers.NewDirichlet("next", graph.NewArray(f.Prior["next"], n, n)))(t)
	symbols["first"], symbols["next"] = chain.First.Params(), chain.Next.Params()
	if len(symbols) != len(f.Posterior) {
		t.Fatalf("the model has %d groups of unknowns, and the file %d", len(symbols), len(f.Posterior))
	}
	for symbol, params := range symbols {
		for i, param := range params {
			expect.NoError(t, param.Set(graph.NewArray(f.Posterior[symbol][i*param.Len():][:param.Len()], param.Shape()...)))
		}
	}
}

// CheckObjective compares the cost, the gradient, and the chain's natural gradient.
func (f Golden) CheckObjective(t *testing.T, objective *graph.Objective, symbols map[string]graph.Params) {
	x, gradient := make([]float64, objective.Dim()), make([]float64, objective.Dim())
	objective.Position(x)
	expect.Near(t, "cost", []float64{expect.Must(objective.Evaluate(x, gradient))(t)}, []float64{f.Cost}, Tolerance)
	natural := slices.Clone(gradient)
	objective.Metric().Update(x)
	objective.Metric().Apply(natural)
	part := func(values []float64, params graph.Params) (found []float64) {
		for _, param := range params {
			for i, v := range values {
				if name, _ := objective.Locate(i); name == param.Name() {
					found = append(found, v)
				}
			}
		}
		return found
	}
	for symbol, params := range symbols {
		expect.Near(t, "gradient of "+symbol, part(gradient, params), f.Gradient[symbol], Tolerance)
	}
	for symbol, want := range f.Natural {
		expect.Near(t, "natural gradient of "+symbol, part(natural, symbols[symbol]), want, Tolerance)
	}
}

// CheckChain compares the costs of the steps, and all that follows from them.
func (f Golden) CheckChain(t *testing.T, chain *regimes.Chain, costs *graph.Node, nodes regimes.Nodes) {
	g := costs.Graph()
	v := expect.Must(graph.Eval(nil, costs, nodes.Smoothed, nodes.Moves, nodes.Cost, nodes.Divergence, chain.First.ExpectedLog(g), chain.Next.ExpectedLog(g)))(t)
	for i, want := range [][]float64{f.StepCosts, f.Probabilities, f.Moves, {f.Terms["regimes"]}, {f.Terms["dirichlet"]}} {
		expect.Near(t, []string{"step costs", "probabilities", "moves", "−log Z", "divergence"}[i], v[i].Data(), want, Tolerance)
	}
	if path := expect.Must(layers.Viterbi(v[5].Data(), v[6], v[0], f.Lengths))(t); !slices.Equal(path, f.Viterbi) {
		t.Errorf("the path is %v, want %v", path, f.Viterbi)
	}
}
