package layers_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/gradcheck"
	"github.com/seawhip/seawhip/layers"
)

// checkDerivatives compares a cost's gradient and Hessian with finite differences.
func checkDerivatives(t *testing.T, cost *graph.Node) {
	t.Helper()
	objective, err := graph.Compile(cost)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := gradcheck.Check(objective, nil); err != nil {
		t.Error(err)
	}
	if _, err := gradcheck.CheckHessian(objective, nil); err != nil {
		t.Error(err)
	}
}

func checkRefused(t *testing.T, n *graph.Node, want string) {
	t.Helper()
	if _, err := n.Eval(nil); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "_test.go") {
		t.Errorf("got error %v, want %q and its place", err, want)
	}
}

func plainDense(d *layers.Dense, x []float64) []float64 {
	y := d.Bias.Value().Data()
	for i, w := range d.Weights.Value().Data() {
		y[i%len(y)] += x[i/len(y)] * w
	}
	return y
}

func TestGRUAgainstAPlainLoop(t *testing.T) {
	const inputs, n = 2, 3
	random, lengths := rand.New(rand.NewPCG(1, 1)), []int{4, 1, 7}
	unit, x := layers.NewGRU("gru", inputs, n, 1), normalArray(random, 0, 1, 12, inputs)
	scatterParams(t, random, unit.Params())
	var all, last []float64
	for _, length := range lengths {
		h := make([]float64, n)
		for range length {
			a, b := plainDense(unit.Input, x.Data()[len(all)/n*inputs:]), plainDense(unit.State, h)
			for i := range h {
				reset, keep := 1/(1+math.Exp(-a[i]-b[i])), 1/(1+math.Exp(-a[n+i]-b[n+i]))
				h[i] = keep*h[i] + (1-keep)*math.Tanh(a[2*n+i]+reset*b[2*n+i])
			}
			all = append(all, h...)
		}
		last = append(last, h...)
	}
	g := graph.New()
	data := g.Data("x", x)
	states, final := unit.Apply(data, g.Indices("lengths", lengths))
	checkValues(t, "the states", nodeValues(t, states), all, 1e-13)
	checkValues(t, "the last states", nodeValues(t, final), last, 1e-13)
	_, final = unit.Apply(data.Slice(0, 0, lengths[0]), nil)
	checkValues(t, "one sequence", nodeValues(t, final), last[:n], 1e-13)
	checkValues(t, "one step", nodeValues(t, unit.Step(states.Index(0, 0), data.Index(0, 1))), all[n:2*n], 1e-13)
	checkDerivatives(t, states.Sin().Sum())
}

func TestGRUMistakes(t *testing.T) {
	for want, unit := range map[string]*layers.GRU{
		"cannot have 2 inputs and 0 states": layers.NewGRU("gru", 2, 0, 1),
		"make one with NewGRU":              {},
		"inner lengths 2 and 3":             layers.NewGRU("gru", 3, 1, 1),
	} {
		states, _ := unit.Apply(graph.New().Data("x", graph.NewArray(nil, 4, 2)), nil)
		checkRefused(t, states, want)
	}
}
