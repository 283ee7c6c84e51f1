package graph_test

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph"
)

type nodes = []*graph.Node

// weights returns a parameter whose variance is 1 over its first length.
func weights(g *graph.Graph, name string, shape ...int) *graph.Node {
	values := noise(uint64(len(g.Params())), shape...)
	for i := range values.Data() {
		values.Data()[i] /= math.Sqrt(float64(shape[0]))
	}
	return g.Param(graph.NewParam(name, values))
}

func scalars(g *graph.Graph, values ...float64) (params nodes) {
	for i, v := range values {
		params = append(params, g.Param(graph.NewScalar(string(rune('a'+i)), v)))
	}
	return params
}

func filled(g *graph.Graph, v float64, shape ...int) *graph.Node {
	a := graph.NewArray(nil, shape...)
	for i := range a.Data() {
		a.Data()[i] = v
	}
	return g.Const(a)
}

// A scanner is graph.Scan, or a stand-in for it.
type scanner func(loop graph.Loop, body func(carry, in nodes) (next, out nodes)) *graph.ScanResult

// sequenceModels are costs as users write them, with the number of steps that the benchmark gives each.
var sequenceModels = []struct {
	name  string
	steps int
	cost  func(g *graph.Graph, scan scanner, steps int) *graph.Node
}{
	{"scan-gru", 200, gruCost},
	{"scan-hmm", 100_000, hmmCost},
	{"scan-egarch", 100_000, egarchCost},
	{"scan-kalman", 10_000, kalmanCost},
	{"scan-ode", 5000, predatorPreyCost},
}

func gruCost(g *graph.Graph, scan scanner, steps int) *graph.Node {
	const sequences = 64
	w, u, b := weights(g, "w", 8, 96), weights(g, "u", 32, 96), weights(g, "b", 96)
	loop := graph.Loop{
		Start:   nodes{filled(g, 0, 32)},
		Inputs:  nodes{g.Data("x", noise(9, sequences*steps, 8)).MatMul(w).Add(b)},
		Lengths: g.Indices("lengths", slices.Repeat([]int{steps}, sequences)),
	}
	return scan(loop, func(carry, in nodes) (next, out nodes) {
		h, drive, held := carry[0], in[0], carry[0].MatMul(u)
		reset := drive.Slice(0, 0, 32).Add(held.Slice(0, 0, 32)).Sigmoid()
		keep := drive.Slice(0, 32, 64).Add(held.Slice(0, 32, 64)).Sigmoid()
		fresh := drive.Slice(0, 64, 96).Add(reset.Mul(held.Slice(0, 64, 96))).Tanh()
		h = keep.Mul(h).Add(keep.Neg().AddConst(1).Mul(fresh))
		return nodes{h}, nodes{h}
	}).Output(0).Square().Sum()
}

func hmmCost(g *graph.Graph, scan scanner, steps int) *graph.Node {
	mean, logSD, moves := weights(g, "mean", 8, 10), weights(g, "logSD", 8, 10), weights(g, "moves", 8, 8).Softmax(1)
	z := g.Data("x", noise(9, steps, 10)).ExpandDims(1).Sub(mean).Mul(logSD.Neg().Exp())
	emitted := z.Scale(-0.5).Mul(z).Sub(logSD).Sum(2)
	top := emitted.Max(1)
	loop := graph.Loop{Start: nodes{filled(g, 1.0/8, 8)}, Inputs: nodes{emitted.Sub(top.ExpandDims(1)).Exp()}}
	return scan(loop, func(belief, likelihood nodes) (next, out nodes) {
		joint := belief[0].MatMul(moves).Mul(likelihood[0])
		return nodes{joint.Div(joint.Sum())}, nodes{joint.Sum()}
	}).Output(0).Log().Add(top).Sum().Neg()
}

func egarchCost(g *graph.Graph, scan scanner, steps int) *graph.Node {
	p := scalars(g, 0, -0.1, 0.9, 0.1, -0.05)
	loop := graph.Loop{Start: nodes{g.Scalar(0)}, Inputs: nodes{g.Data("y", noise(9, steps)).Sub(p[0])}}
	return scan(loop, func(carry, in nodes) (next, out nodes) {
		logVar := carry[0]
		z := in[0].Mul(logVar.Scale(-0.5).Exp())
		return nodes{p[1].Add(p[2].Mul(logVar)).Add(p[3].Mul(z.Abs())).Add(p[4].Mul(z))}, nodes{z.Square().Add(logVar)}
	}).Output(0).Sum().Scale(0.5)
}

func kalmanCost(g *graph.Graph, scan scanner, steps int) *graph.Node {
	a, c := weights(g, "a", 4, 4).Scale(0.5), weights(g, "c", 4)
	q, r := g.Param(graph.NewParam("logQ", graph.NewArray(nil, 4))).Exp(), g.Param(graph.NewScalar("logR", 0)).Exp()
	loop := graph.Loop{Start: nodes{filled(g, 0, 4), filled(g, 0, 4, 4).AddDiagonal(g.Scalar(1))}, Inputs: nodes{g.Data("y", noise(9, steps))}}
	return scan(loop, func(belief, y nodes) (next, out nodes) {
		mean, cov := belief[0], belief[1]
		surprise, shared := y[0].Sub(c.MatMul(mean)), cov.MatMul(c)
		variance := c.MatMul(shared).Add(r)
		cov = a.MatMul(cov.Sub(shared.ExpandDims(1).Mul(shared).Div(variance))).MatMul(a.T()).AddDiagonal(q)
		mean = a.MatMul(mean.Add(shared.Mul(surprise).Div(variance)))
		return nodes{mean, cov}, nodes{surprise.Square().Div(variance).Add(variance.Log())}
	}).Output(0).Sum().Scale(0.5)
}

func predatorPreyCost(g *graph.Graph, scan scanner, steps int) *graph.Node {
	const dt = 0.01
	p := scalars(g, 1.1, 0.4, 0.1, 0.4)
	flow := func(z *graph.Node) *graph.Node {
		prey, predators := z.Index(0, 0), z.Index(0, 1)
		return graph.Stack(0, p[0].Sub(p[1].Mul(predators)).Mul(prey), p[2].Mul(prey).Sub(p[3]).Mul(predators))
	}
	loop := graph.Loop{Start: nodes{filled(g, 1, 2)}, Inputs: nodes{g.Data("y", noise(9, steps, 2))}}
	return scan(loop, func(carry, seen nodes) (next, out nodes) {
		z := carry[0]
		k1 := flow(z)
		k2 := flow(z.Add(k1.Scale(dt / 2)))
		k3 := flow(z.Add(k2.Scale(dt / 2)))
		z = z.Add(k1.Add(k2.Scale(2)).Add(k3.Scale(2)).Add(flow(z.Add(k3.Scale(dt)))).Scale(dt / 6))
		return nodes{z}, nodes{z.Sub(seen[0]).Square()}
	}).Output(0).Sum()
}
