// Package field is the CCNF itself, in the model's units: its weights, its cost and that cost's metric,
// its start, and its predictions. It chooses nothing: every tuning constant is a parameter.
package field

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Network is a CCNF's parameters, ready to be put in a graph.
type Network struct {
	gates   *layers.Dense // θ and b; nil in the CCRF
	field   *layers.Field // α, β, γ, δ and τ
	form    Form
	scaling TargetScaling
}

// Problem is some sequences as a cost sees them: stacked and scaled.
type Problem struct {
	X      *graph.Array // rows × features
	Y      []float64    // NaN: missing
	Layout *layers.FieldLayout
}

// Penalty holds λα, λβ and λθ, in the model's units.
type Penalty struct{ Alpha, Beta, Theta float64 }

// Density returns p(y | x), with h_ik = sigmoid(θ_k · x_i + b_k), or x_ik in the CCRF.
func (n *Network) Density(g *graph.Graph, p Problem) *layers.FieldDensity {
	return n.densityGiven(g.Data("x", n.input(p.X)), p.Layout)
}

// input puts the CCRF's features on the target's log scale, if it has one.
func (n *Network) input(x *graph.Array) *graph.Array {
	if n.gates == nil && n.scaling.Log.On() {
		return graph.NewArray(n.scaling.Scaled(x.Data()), x.Shape()...)
	}
	return x
}

func (n *Network) densityGiven(x *graph.Node, layout *layers.FieldLayout) *layers.FieldDensity {
	if n.gates == nil && n.scaling.Log.On() {
		return n.field.Density(x, layout)
	}
	if n.gates == nil {
		return n.field.Density(x.AddConst(-n.scaling.Origin).Scale(1/n.scaling.Width), layout)
	}
	h := n.gates.Apply(x).Sigmoid()
	if n.scaling.Floor != 0 {
		h = h.AddConst(n.scaling.Floor)
	}
	return n.field.Density(h, layout)
}

// Cost returns −log p(y | x) + λα/2 |α|² + λβ/2 |(β, γ, δ)|² + λθ/2 |(θ, b)|².
func (n *Network) Cost(g *graph.Graph, p Problem, lambda Penalty) *graph.Node {
	return n.penalise(n.Density(g, p).NLL(p.Y), lambda)
}

// SquaredErrorCost is the cost of a model with the same mean μ, but with
// independent errors of precision 2 Σα. Its edges only smooth the mean, where
// those of the CCNF must also explain how the errors go together.
func (n *Network) SquaredErrorCost(g *graph.Graph, p Problem, lambda Penalty) *graph.Node {
	y, known := slices.Clone(p.Y), make([]float64, len(p.Y))
	for i, v := range y {
		if known[i] = 1; math.IsNaN(v) {
			y[i], known[i] = 0, 0
		}
	}
	squares := n.Density(g, p).Mean().Sub(g.Data("y", graph.Vector(y))).Square().Mul(g.Data("known", graph.Vector(known))).Sum()
	trust := g.Param(n.field.Alpha).Sum()
	return n.penalise(squares.Mul(trust).Sub(trust.Scale(1/math.Pi).Log().Scale(float64(tabular.CountPresent(p.Y))/2)), lambda)
}

func (n *Network) penalise(cost *graph.Node, lambda Penalty) *graph.Node {
	add := func(weight float64, params ...*graph.Param) {
		for _, p := range params {
			if p != nil && weight > 0 {
				cost = cost.Add(cost.Graph().Param(p).Square().Sum().Scale(weight / 2))
			}
		}
	}
	add(lambda.Alpha, n.field.Alpha)
	add(lambda.Beta, n.field.Beta, n.field.Gamma, n.field.Delta)
	if n.gates != nil {
		add(lambda.Theta, n.gates.Weights, n.gates.Bias)
	}
	return cost
}
