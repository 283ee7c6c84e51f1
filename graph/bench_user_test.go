package graph_test

import (
	"fmt"
	"math/rand/v2"

	"github.com/seawhip/seawhip/graph"
)

// userModels are costs without loops, as users write them.
var userModels = []struct {
	name string
	cost func(g *graph.Graph) *graph.Node
}{
	{"user-mlp", func(g *graph.Graph) *graph.Node { return mlpCost(g, 4096, 32, 64, 10) }},
	{"user-wide", func(g *graph.Graph) *graph.Node { return mlpCost(g, 256, 784, 512, 512, 10) }},
	{"user-logistic", logisticCost},
	{"user-gp", gaussianProcessCost},
	{"user-mixture", mixtureCost},
	{"user-factors", factorsCost},
	{"user-attention", attentionCost},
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

func logisticCost(g *graph.Graph) *graph.Node {
	z := g.Data("x", noise(9, 100_000, 50)).MatMul(weights(g, "w", 50))
	return z.Softplus().Sub(z.Mul(g.Data("y", noise(8, 100_000)))).Sum()
}

func gaussianProcessCost(g *graph.Graph) *graph.Node {
	p, x := scalars(g, 0, 0), g.Data("x", noise(9, 1000))
	k := x.ExpandDims(1).Sub(x.ExpandDims(0)).Div(p[0].Exp()).Square().Scale(-0.5).Exp().AddDiagonal(p[1].Exp())
	factor := k.Cholesky()
	return factor.SolveLower(g.Data("y", noise(8, 1000, 1))).Square().Sum().Scale(0.5).Add(factor.Diagonal().Log().Sum())
}

func mixtureCost(g *graph.Graph) *graph.Node {
	mean, logSD, share := weights(g, "mean", 20, 10), weights(g, "logSD", 20, 10), weights(g, "share", 20)
	z := g.Data("x", noise(9, 10_000, 10)).ExpandDims(1).Sub(mean).Mul(logSD.Neg().Exp())
	return z.Scale(-0.5).Mul(z).Sub(logSD).Sum(2).Add(share.LogSoftmax(0)).LogSumExp(1).Sum().Neg()
}

func factorsCost(g *graph.Graph) *graph.Node {
	const ratings, users, items = 100_000, 1000, 2000
	rng, user, item := rand.New(rand.NewPCG(1, 2)), make([]int, ratings), make([]int, ratings)
	for i := range ratings {
		user[i], item[i] = rng.IntN(users), rng.IntN(items)
	}
	tastes := weights(g, "tastes", users, 20).Gather(g.Indices("user", user))
	traits := weights(g, "traits", items, 20).Gather(g.Indices("item", item))
	return tastes.Mul(traits).Sum(1).Sub(g.Data("y", noise(8, ratings))).Square().Sum()
}

func attentionCost(g *graph.Graph) *graph.Node {
	x := g.Data("x", noise(9, 128, 32, 32))
	q, k, v := x.MatMul(weights(g, "q", 32, 32)), x.MatMul(weights(g, "k", 32, 32)), x.MatMul(weights(g, "v", 32, 32))
	return q.MatMul(k.T()).Softmax(2).MatMul(v).Square().Sum()
}
