package graph_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
)

func TestMistakesInScans(t *testing.T) {
	type body = func(carry, in nodes) (next, out nodes)
	adds := func(carry, in nodes) (next, out nodes) { return nodes{carry[0].Add(in[0])}, carry }
	var leaked *graph.Node
	for want, change := range map[string]func(g *graph.Graph, loop *graph.Loop) body{
		"no Start":        func(_ *graph.Graph, l *graph.Loop) body { l.Start = nil; return adds },
		"Steps is 0":      func(_ *graph.Graph, l *graph.Loop) body { l.Inputs = nil; return adds },
		"Steps must be 0": func(_ *graph.Graph, l *graph.Loop) body { l.Steps = 5; return adds },
		"a node is nil":   func(_ *graph.Graph, l *graph.Loop) body { l.Inputs[0] = nil; return adds },
		"no row axis":     func(g *graph.Graph, l *graph.Loop) body { l.Inputs[0] = filled(g, 0, 5, 2); return adds },
		"a row for every step": func(g *graph.Graph, l *graph.Loop) body {
			l.Inputs = append(l.Inputs, g.Data("y", noise(1, 4)))
			return adds
		},
		"add up to 4":         func(g *graph.Graph, l *graph.Loop) body { l.Lengths = g.Indices("n", []int{2, 2}); return adds },
		"sequence 1 is 0":     func(g *graph.Graph, l *graph.Loop) body { l.Lengths = g.Indices("n", []int{5, 0}); return adds },
		"must be a vector":    func(g *graph.Graph, l *graph.Loop) body { l.Lengths = g.Scalar(5); return adds },
		"each of 1 sequences": func(_ *graph.Graph, l *graph.Loop) body { l.Start[0] = l.Inputs[0]; return adds },
		"returned shape (2)":  func(g *graph.Graph, l *graph.Loop) body { l.Start[0] = g.Scalar(0); return adds },
		"Add at scan_mistakes_test.go": func(g *graph.Graph, l *graph.Loop) body {
			l.Start[0] = filled(g, 0, 3)
			return adds
		},
		"the body is nil":    func(*graph.Graph, *graph.Loop) body { return nil },
		"and returned 0":     func(*graph.Graph, *graph.Loop) body { return func(_, _ nodes) (_, _ nodes) { return nil, nil } },
		"there is no output": func(*graph.Graph, *graph.Loop) body { return func(c, _ nodes) (_, _ nodes) { return c, nil } },
		"out of range":       func(*graph.Graph, *graph.Loop) body { return func(c, in nodes) (_, _ nodes) { return c, nodes{in[1]} } },
		"used outside it": func(*graph.Graph, *graph.Loop) body {
			return func(c, in nodes) (_, _ nodes) { leaked = in[0].Exp(); return c, c }
		},
	} {
		g := graph.New()
		loop := graph.Loop{Start: nodes{filled(g, 0, 2)}, Inputs: nodes{g.Data("x", noise(1, 5, 2))}}
		leaked = g.Scalar(0)
		body := change(g, &loop)
		_, err := graph.Compile(graph.Scan(loop, body).Output(0).Add(leaked).Sum())
		wantError(t, err, want, "scan_mistakes_test.go")
	}
}

func TestFailuresInScansNameTheOpAndTheStep(t *testing.T) {
	type node = *graph.Node
	picky := &graph.Op{Name: "picky", Forward: func(_ *graph.Array, in []*graph.Array) error {
		if in[0].Float() < 0 {
			return errors.New("it is negative")
		}
		return nil
	}}
	matrix := func(x node) node { return x.Reshape(1, 1) }
	// The input is −2 at step 77, and otherwise 1. The carry h stays within ±1.
	for name, c := range map[string]struct {
		step func(h, x node) node
		want []string
	}{
		"carried":    {func(h, x node) node { return h.Scale(0.1).Add(x).Log() }, []string{"Log at", "NaN", "from [-"}},
		"input only": {func(h, x node) node { return h.Add(x.Sqrt()) }, []string{"Sqrt at", "from [-2]"}},
		"infinity":   {func(h, x node) node { return h.Square().Sub(x.Scale(500)).Exp().Sin() }, []string{"Exp at", "+Inf"}},
		"derivative": {func(h, x node) node { return h.Mul(x.AddConst(2)).Square().Sqrt() }, []string{"the derivative of Sqrt at"}},
		"factor":     {func(h, x node) node { return matrix(h.Scale(0.1).Add(x)).LogDet() }, []string{"LogDet at", "not positive definite"}},
		"index":      {func(h, x node) node { return h.Add(h.Graph().Const(noise(1, 2)).Gather(x)) }, []string{"Gather at", "is -2"}},
		"user's op":  {func(h, x node) node { return picky.Apply(h.Scale(0.1).Add(x).StopGradient()).Add(h) }, []string{"Apply at", "it is negative"}},
	} {
		for _, length := range []int{100, 50, 4} {
			for way := range 3 {
				g, values := graph.New(), slices.Repeat([]float64{1}, 100)
				values[77] = -2
				loop := graph.Loop{
					Start: scalars(g, 0.5), Inputs: nodes{g.Data("x", graph.Vector(values))},
					Lengths: g.Indices("lengths", slices.Repeat([]int{length}, 100/length)), Backward: way == 1,
				}
				r := graph.Scan(loop, func(h, x nodes) (next, out nodes) {
					y := c.step(h[0], x[0]).Tanh()
					if way == 2 { // only the output goes wrong
						return nodes{h[0].Cos()}, nodes{y}
					}
					return nodes{y.Scale(0.5).AddConst(0.5)}, nodes{y}
				})
				objective, err := graph.Compile(r.Output(0).Sum())
				if err == nil {
					_, err = evaluate(objective)
				}
				t.Run(name, func(t *testing.T) { wantError(t, err, append(c.want, "scan_mistakes_test.go", "at step 77")...) })
				if name == "factor" && !errors.Is(err, optim.ErrNotFinite) {
					t.Errorf("an optimiser would not step back from %v", err)
				}
			}
		}
	}
}

func TestScanMayCarryMinusInfinity(t *testing.T) {
	g, never := graph.New(), math.Inf(-1)
	moves := g.Const(graph.NewArray([]float64{0, 0, never, 0}, 2, 2)) // from the first state to the second, and never back
	loop := graph.Loop{Start: nodes{g.Const(graph.Vector([]float64{never, 0}))}, Inputs: nodes{g.Data("x", noise(1, 60, 2)).Mul(scalars(g, 1)[0])}}
	r := graph.Scan(loop, func(alpha, in nodes) (next, out nodes) {
		return nodes{alpha[0].ExpandDims(1).Add(moves).LogSumExp(0).Add(in[0])}, nil
	})
	_, got := costAndGradientOf(t, r.Final(0).LogSumExp())
	_, want := costAndGradientOf(t, loop.Inputs[0].Index(1, 1).Sum())
	wantClose(t, "the only path", got, want)
}
