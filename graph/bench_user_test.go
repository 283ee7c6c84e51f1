package graph_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/seawhip/seawhip/graph"
)

// A userModel is a cost without loops, as users write it, at some sizes.
type userModel struct {
	name  string
	cost  func(g *graph.Graph, rows int, sizes ...int) *graph.Node
	rows  int
	sizes []int
}

func (m userModel) build(g *graph.Graph) *graph.Node { return m.cost(g, m.rows, m.sizes...) }

var userModels = []userModel{
	{"user-mlp", mlpCost, 4096, []int{32, 64, 10}},
	{"user-wide", mlpCost, 256, []int{784, 512, 512, 10}},
	{"user-logistic", logisticCost, 100_000, []int{50}},
	{"user-gp", gaussianProcessCost, 1000, nil},
	{"user-mixture", mixtureCost, 10_000, []int{20, 10}},
	{"user-factors", factorsCost, 100_000, []int{1000, 2000, 20}},
	{"user-attention", attentionCost, 128, []int{32, 32}},
}

// BenchmarkShapes times the same costs at odd, narrow and wide sizes.
func BenchmarkShapes(b *testing.B) {
	for _, m := range []userModel{
		{"mlp", mlpCost, 4096, []int{17, 33, 3}},
		{"mlp", mlpCost, 48, []int{1000, 1000, 10}},
		{"mlp", mlpCost, 256, []int{300, 300, 300, 10}},
		{"mlp", mlpCost, 256, []int{50, 5000}},
		{"logistic", logisticCost, 100_000, []int{3}},
		{"logistic", logisticCost, 500, []int{10_000}},
		{"logistic", logisticCost, 50, []int{100_000}},
		{"gp", gaussianProcessCost, 300, nil},
		{"mixture", mixtureCost, 1000, []int{100, 50}},
		{"factors", factorsCost, 100_000, []int{1000, 2000, 1}},
		{"factors", factorsCost, 100_000, []int{50_000, 50_000, 16}},
		{"attention", attentionCost, 8, []int{256, 64}},
		{"attention", attentionCost, 1024, []int{8, 8}},
	} {
		name := fmt.Sprint(m.name, "-", m.rows)
		for _, size := range m.sizes {
			name += fmt.Sprint("-", size)
		}
		benchmarkCost(b, name, m.build)
	}
}

func mlpCost(g *graph.Graph, rows int, sizes ...int) *graph.Node {
	h := g.Data("x", noise(9, rows, sizes[0]))
	for i, size := range sizes[1:] {
		if i > 0 {
			h = h.Tanh()
		}
		h = h.MatMul(weights(g, fmt.Sprint("w", i), sizes[i], size)).Add(weights(g, fmt.Sprint("b", i), size))
	}
	return h.LogSoftmax(1).Mul(g.Data("y", noise(8, rows, sizes[len(sizes)-1]))).Sum()
}

func logisticCost(g *graph.Graph, rows int, sizes ...int) *graph.Node {
	z := g.Data("x", noise(9, rows, sizes[0])).MatMul(weights(g, "w", sizes[0]))
	return z.Softplus().Sub(z.Mul(g.Data("y", noise(8, rows)))).Sum()
}

func gaussianProcessCost(g *graph.Graph, rows int, _ ...int) *graph.Node {
	p, x := scalars(g, 0, 0), g.Data("x", noise(9, rows))
	k := x.ExpandDims(1).Sub(x.ExpandDims(0)).Div(p[0].Exp()).Square().Scale(-0.5).Exp().AddDiagonal(p[1].Exp())
	factor := k.Cholesky()
	return factor.SolveLower(g.Data("y", noise(8, rows, 1))).Square().Sum().Scale(0.5).Add(factor.Diagonal().Log().Sum())
}

func mixtureCost(g *graph.Graph, rows int, sizes ...int) *graph.Node {
	components, width := sizes[0], sizes[1]
	mean, logSD, share := weights(g, "mean", components, width), weights(g, "logSD", components, width), weights(g, "share", components)
	z := g.Data("x", noise(9, rows, width)).ExpandDims(1).Sub(mean).Mul(logSD.Neg().Exp())
	return z.Scale(-0.5).Mul(z).Sub(logSD).Sum(2).Add(share.LogSoftmax(0)).LogSumExp(1).Sum().Neg()
}

func factorsCost(g *graph.Graph, rows int, sizes ...int) *graph.Node {
	users, items, factors := sizes[0], sizes[1], sizes[2]
	rng, user, item := rand.New(rand.NewPCG(1, 2)), make([]int, rows), make([]int, rows)
	for i := range rows {
		user[i], item[i] = rng.IntN(users), rng.IntN(items)
	}
	tastes := weights(g, "tastes", users, factors).Gather(g.Indices("user", user))
	traits := weights(g, "traits", items, factors).Gather(g.Indices("item", item))
	return tastes.Mul(traits).Sum(1).Sub(g.Data("y", noise(8, rows))).Square().Sum()
}

func attentionCost(g *graph.Graph, rows int, sizes ...int) *graph.Node {
	steps, width := sizes[0], sizes[1]
	x := g.Data("x", noise(9, rows, steps, width))
	q, k, v := x.MatMul(weights(g, "q", width, width)), x.MatMul(weights(g, "k", width, width)), x.MatMul(weights(g, "v", width, width))
	return q.MatMul(k.T()).Softmax(2).MatMul(v).Square().Sum()
}
