package ccnf

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

// network is a CCNF's parameters, ready to be put in a graph.
type network struct {
	gates   *layers.Dense // θ and b; nil in the CCRF
	field   *layers.Field // α, β and γ
	scaling targetScaling
}

// problem is some sequences as a cost sees them: stacked and scaled.
type problem struct {
	x      *graph.Array // rows × features
	y      []float64    // NaN: missing
	layout *layers.FieldLayout
}

// penalty holds λα, λβ and λθ, in the model's units.
type penalty struct{ alpha, beta, theta float64 }

// density returns p(y | x), with h_ik = sigmoid(θ_k · x_i + b_k), or x_ik in the CCRF.
func (n *network) density(g *graph.Graph, p problem) *layers.FieldDensity {
	x := g.Data("x", p.x)
	if n.gates == nil {
		return n.field.Density(x.AddConst(-n.scaling.Origin).Scale(1/n.scaling.Width), p.layout)
	}
	h := n.gates.Apply(x).Sigmoid()
	if n.scaling.Floor != 0 {
		h = h.AddConst(n.scaling.Floor)
	}
	return n.field.Density(h, p.layout)
}

// cost returns −log p(y | x) + λα/2 |α|² + λβ/2 |(β, γ)|² + λθ/2 |(θ, b)|².
func (n *network) cost(g *graph.Graph, p problem, lambda penalty) *graph.Node {
	return n.penalise(n.density(g, p).NLL(p.y), lambda)
}

// squaredErrorCost is the cost of a model with the same mean μ, but with
// independent errors of precision 2 Σα. Its edges only smooth the mean, where
// those of the CCNF must also explain how the errors go together.
func (n *network) squaredErrorCost(g *graph.Graph, p problem, lambda penalty) *graph.Node {
	y, known := slices.Clone(p.y), make([]float64, len(p.y))
	for i, v := range y {
		if known[i] = 1; math.IsNaN(v) {
			y[i], known[i] = 0, 0
		}
	}
	squares := n.density(g, p).Mean().Sub(g.Data("y", graph.Vector(y))).Square().Mul(g.Data("known", graph.Vector(known))).Sum()
	trust := g.Param(n.field.Alpha).Sum()
	return n.penalise(squares.Mul(trust).Sub(trust.Scale(1/math.Pi).Log().Scale(float64(countKnown(p.y))/2)), lambda)
}

func (n *network) penalise(cost *graph.Node, lambda penalty) *graph.Node {
	add := func(weight float64, params ...*graph.Param) {
		for _, p := range params {
			if p != nil && weight > 0 {
				cost = cost.Add(cost.Graph().Param(p).Square().Sum().Scale(weight / 2))
			}
		}
	}
	add(lambda.alpha, n.field.Alpha)
	add(lambda.beta, n.field.Beta, n.field.Gamma)
	if n.gates != nil {
		add(lambda.theta, n.gates.Weights, n.gates.Bias)
	}
	return cost
}
