package graph_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
)

func costAndGradientOf(t *testing.T, cost *graph.Node) (*graph.Objective, []float64) {
	t.Helper()
	objective, err := graph.Compile(cost)
	if err != nil {
		t.Fatal(err)
	}
	return objective, evaluateAll(t, objective)
}

// evaluateAll returns the cost followed by the gradient.
func evaluateAll(t *testing.T, objective *graph.Objective) []float64 {
	t.Helper()
	x, all := make([]float64, objective.Dim()), make([]float64, 1+objective.Dim())
	objective.Position(x)
	var err error
	if all[0], err = objective.Evaluate(x, all[1:]); err != nil {
		t.Fatal(err)
	}
	return all
}

func wantClose(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d values, want %d", what, len(got), len(want))
	}
	if gap := floats.Distance(got, want, math.Inf(1)); gap > 1e-10*(1+floats.Norm(want, math.Inf(1))) || floats.HasNaN(got) {
		t.Errorf("%s: they differ by %g", what, gap)
	}
}

// wantAsUnrolled compares the cost, the gradient and a product with the Hessian.
func wantAsUnrolled(t *testing.T, name string, cost func(g *graph.Graph, scan scanner) *graph.Node) {
	t.Helper()
	var all [2][]float64
	for i, scan := range []scanner{graph.Scan, graph.Unroll} {
		objective, first := costAndGradientOf(t, cost(graph.New(), scan))
		x, second := make([]float64, objective.Dim()), make([]float64, objective.Dim())
		objective.Position(x)
		if err := objective.HessianVector(second, x, noise(3, len(x)).Data()); err != nil {
			t.Fatal(name, err)
		}
		all[i] = append(first, second...)
	}
	wantClose(t, name, all[0], all[1])
}

func TestSequenceModelsAgainstUnrolledGraphs(t *testing.T) {
	for _, m := range sequenceModels {
		steps := 41
		if m.name == "scan-gru" {
			steps = 2 // in each sequence
		}
		wantAsUnrolled(t, m.name, func(g *graph.Graph, scan scanner) *graph.Node { return m.cost(g, scan, steps) })
	}
}

func TestScansAllocateNothing(t *testing.T) {
	for _, m := range sequenceModels {
		objective, all := costAndGradientOf(t, m.cost(graph.New(), graph.Scan, 100))
		x := make([]float64, objective.Dim())
		objective.Position(x)
		if count := testing.AllocsPerRun(3, func() { all[0], _ = objective.Evaluate(x, all[1:]) }); count > 0 {
			t.Errorf("%s allocates %v times", m.name, count)
		}
	}
}

// bodies take a carry of shape (3), and inputs of shape (3) and () of which the second is 0, 1 or 2.
var bodies = map[string]func(g *graph.Graph, scan scanner) func(h, x, class *graph.Node) *graph.Node{
	"solve": func(*graph.Graph, scanner) func(h, x, class *graph.Node) *graph.Node {
		return func(h, x, _ *graph.Node) *graph.Node {
			a := h.ExpandDims(1).Mul(h).AddDiagonal(x.Exp())
			return a.Solve(x).Add(a.LogDet().Scale(0.1)).Add(a.Cholesky().Sum(1)).Tanh()
		}
	},
	"outer solve": func(g *graph.Graph, _ scanner) func(h, x, class *graph.Node) *graph.Node {
		m := weights(g, "m", 3, 3)
		a := m.MatMul(m.T()).AddDiagonal(g.Scalar(1))
		return func(h, x, _ *graph.Node) *graph.Node {
			return a.Solve(h.Add(x)).Add(a.Solve(graph.Stack(1, h, x)).Sum(1).Sin())
		}
	},
	"gathers": func(g *graph.Graph, _ scanner) func(h, x, class *graph.Node) *graph.Node {
		table, order := weights(g, "table", 3, 3, 3), g.Const(graph.Ints([]int{2, 0, 0}))
		return func(h, x, class *graph.Node) *graph.Node {
			mixed := h.MatMul(table.Gather(class)).Add(h.Gather(class)).Add(h.Gather(order).ScatterAdd(order, 3))
			return mixed.Mul(class.OneHot(3).Add(x)).Tanh()
		}
	},
	"users' ops": func(*graph.Graph, scanner) func(h, x, class *graph.Node) *graph.Node {
		sine := &graph.Func{Name: "sine", Value: math.Sin, Slope: func(x, _ *graph.Node) *graph.Node { return x.Cos() }}
		reverse := &graph.Op{Name: "reverse", Forward: func(out *graph.Array, in []*graph.Array) error {
			copy(out.Data(), in[0].Data())
			slices.Reverse(out.Data())
			return nil
		}}
		reverse.Backward = func(grad, _ *graph.Node, _ nodes) nodes { return nodes{reverse.Apply(grad)} }
		return func(h, x, class *graph.Node) *graph.Node {
			return reverse.Apply(h.Mul(x)).Map(sine).Add(class.Map(&graph.Func{Name: "no slope", Value: math.Cbrt}))
		}
	},
	"outer rows": func(g *graph.Graph, _ scanner) func(h, x, class *graph.Node) *graph.Node {
		keys := g.Data("keys", noise(4, 50, 3)).Mul(weights(g, "scale", 3))
		return func(h, x, _ *graph.Node) *graph.Node {
			return keys.MatMul(h.Add(x)).Softmax(0).MatMul(keys).Add(keys.Sub(h).Square().Mean(0)).Tanh()
		}
	},
	"a gradient": func(g *graph.Graph, _ scanner) func(h, x, class *graph.Node) *graph.Node {
		w := weights(g, "inner", 3)
		bent := w.Sin()
		return func(h, x, _ *graph.Node) *graph.Node {
			energy := x.Mul(bent).Mul(w).Cos().Sum()
			return h.Mul(energy.Grad(w)).Add(h.Mul(x).Tanh().Square().Sum().Grad(h)).Add(x).Tanh()
		}
	},
	"a scan": func(g *graph.Graph, scan scanner) func(h, x, class *graph.Node) *graph.Node {
		rate := weights(g, "rate", 3)
		return func(h, x, _ *graph.Node) *graph.Node {
			inner := scan(graph.Loop{Start: nodes{h}, Steps: 3}, func(z, _ nodes) (next, out nodes) {
				return nodes{z[0].Mul(rate).Add(x).Sin()}, nodes{z[0].Square()}
			})
			return inner.Final(0).Add(inner.Output(0).Mean(0))
		}
	},
}

func TestBodiesAgainstUnrolledGraphs(t *testing.T) {
	// One sequence; a few; and enough for the lanes of a tile.
	for i, lengths := range [][]int{nil, {3, 1, 5}, append(slices.Repeat([]int{2}, 24), 1)} {
		if i == 2 && testing.Short() {
			break
		}
		for name, makeBody := range bodies {
			cost := func(g *graph.Graph, scan scanner) *graph.Node {
				steps, loop := 6, graph.Loop{Start: nodes{weights(g, "start", 3)}, Backward: i == 1}
				if lengths != nil {
					steps, loop.Lengths = int(floats.Sum(graph.Ints(lengths).Data())), g.Indices("lengths", lengths)
					loop.Start[0] = weights(g, "starts", len(lengths), 3).AsRows().Add(loop.Start[0])
				}
				classes := slices.Repeat([]int{0, 2, 1, 1}, steps)[:steps]
				loop.Inputs = nodes{g.Data("x", noise(5, steps, 3)).Mul(weights(g, "w", 3)), g.Indices("classes", classes)}
				step := makeBody(g, scan)
				r := scan(loop, func(carry, in nodes) (next, out nodes) {
					h := step(carry[0], in[0], in[1])
					return nodes{h}, nodes{h.Mul(carry[0])}
				})
				return r.Output(0).Sin().Sum().Add(r.Final(0).Square().Sum()).Add(r.Carry(0).Mul(loop.Inputs[0]).Sum())
			}
			t.Run(name, func(t *testing.T) { wantAsUnrolled(t, name, cost) })
		}
	}
}

// decay is a small model of many sequences, each with data of its own to start from.
type decay struct {
	x, starts, lengths, cost *graph.Node
	values, firsts           []float64
}

func newDecay(lengths []int, values, firsts []float64) decay {
	g := graph.New()
	d := decay{x: g.Data("x", graph.Vector(values)), starts: g.Data("starts", graph.Vector(firsts)), lengths: g.Indices("lengths", lengths), values: values, firsts: firsts}
	w := g.Param(graph.NewScalar("w", 0.7))
	r := graph.Scan(graph.Loop{Start: nodes{d.starts.Mul(w)}, Inputs: nodes{d.x}, Lengths: d.lengths}, func(h, x nodes) (next, out nodes) {
		return nodes{h[0].Mul(w).Add(x[0]).Tanh()}, nodes{h[0].Sub(x[0]).Square(), w}
	})
	d.cost = r.Output(0).Sum().Add(r.Output(1).Sum()).Add(r.Final(0).Mul(d.starts).Sum())
	return d
}

func TestScanFollowsNewDataAndBatchesOfSequences(t *testing.T) {
	lengths := []int{4, 50, 1, 7}
	all := newDecay(lengths, noise(1, 62).Data(), noise(2, 4).Data())
	part := newDecay([]int{7, 4}, slices.Concat(all.values[55:], all.values[:4]), []float64{all.firsts[3], all.firsts[0]})
	objective, wantAll := costAndGradientOf(t, all.cost)
	other, wantPart := costAndGradientOf(t, part.cost)
	if err := objective.SetBatch([]int{3, 0}); err != nil || objective.Rows() != 4 {
		t.Fatalf("there are %d sequences (%v)", objective.Rows(), err)
	}
	wantClose(t, "a batch", evaluateAll(t, objective), wantPart)
	wantError(t, objective.SetBatch([]int{4}), "sequence 4 of 4")

	feed := graph.Feed{part.x: graph.Vector(all.values), part.starts: graph.Vector(all.firsts), part.lengths: graph.Ints(lengths)}
	if err := other.SetData(feed); err != nil || other.Rows() != 4 {
		t.Fatalf("there are %d sequences (%v)", other.Rows(), err)
	}
	wantClose(t, "new data", evaluateAll(t, other), wantAll)
	_, err := part.cost.Eval(graph.Feed{part.x: graph.Vector(all.values)})
	wantError(t, err, "Scan at scan_test.go", "add up to 11", "62 steps")
}

func TestBatchesOfSequencesMayUseTheOrderWithinEach(t *testing.T) {
	d := newDecay([]int{2, 3, 1, 2}, noise(1, 8).Data(), noise(2, 4).Data())
	g, pairs := d.x.Graph(), d.x.Mul(d.x.Lag(1))
	joined := g.Data("joined", graph.Vector([]float64{0, 1, 0, 1, 1, 0, 0, 1}))
	objective, _ := costAndGradientOf(t, d.cost.Add(pairs.Mul(joined).Sum()))
	if err := objective.SetBatch([]int{2, 0}); err != nil {
		t.Error(err)
	}
	objective, _ = costAndGradientOf(t, d.cost.Add(pairs.Sum()))
	wantError(t, objective.SetBatch([]int{2, 0}), "order of the sequences", "Lag at scan_test.go")
	objective, _ = costAndGradientOf(t, egarchCost(graph.New(), graph.Scan, 10))
	wantError(t, objective.SetBatch([]int{2, 0}), "Scan at bench_scan_test.go", "order of the rows")
}

// A plan's tiles are laid out for the lengths, which may change while every shape stays.
func TestScanOnLanesFollowsNewLengths(t *testing.T) {
	values, firsts := noise(1, 280).Data(), noise(2, 70).Data()
	d := newDecay(slices.Repeat([]int{4}, 70), values, firsts)
	objective, _ := costAndGradientOf(t, d.cost)
	for _, lengths := range [][]int{slices.Repeat([]int{3, 5}, 35), append(slices.Repeat([]int{1}, 69), 211), slices.Repeat([]int{4}, 70)} {
		feed := graph.Feed{d.lengths: graph.Ints(lengths)}
		if err := objective.SetData(feed); err != nil {
			t.Fatal(err)
		}
		_, want := costAndGradientOf(t, newDecay(lengths, values, firsts).cost)
		wantClose(t, "the objective", evaluateAll(t, objective), want)
		got, err := d.cost.Eval(feed)
		if err != nil {
			t.Fatal(err)
		}
		wantClose(t, "Eval", got.Data(), want[:1])
	}
	_, err := d.cost.Eval(graph.Feed{d.lengths: graph.Ints(slices.Repeat([]int{5}, 70))})
	wantError(t, err, "add up to 350")
}

func TestGradByAConstantInAScan(t *testing.T) {
	g := graph.New()
	step, factor := g.Const(graph.Vector([]float64{1, 2})), g.Scalar(3)
	r := graph.Scan(graph.Loop{Start: nodes{filled(g, 0, 2)}, Steps: 4}, func(sum, _ nodes) (next, out nodes) {
		return nodes{sum[0].Add(step)}, nodes{sum[0].Mul(factor)}
	})
	got, err := graph.Eval(nil, r.Output(0).Sum().Grads(step, factor)...)
	if err != nil {
		t.Fatal(err)
	}
	wantClose(t, "the gradients", append(got[0].Data(), got[1].Float()), []float64{18, 18, 18})
}

func TestStepsFromEachRow(t *testing.T) {
	for _, rows := range []int{1, 3, 70} {
		g := graph.New()
		x, w := g.Data("x", noise(1, rows, 2)), weights(g, "w", 2, 2)
		step := func(z *graph.Node) *graph.Node { return z.Add(z.MatMul(w).Tanh()) }
		r := graph.Scan(graph.Loop{Start: nodes{x}, Steps: 3}, func(z, _ nodes) (next, out nodes) { return nodes{step(z[0])}, nil })
		scanned, got := costAndGradientOf(t, r.Final(0).Mul(x).Sum())
		unrolled, want := costAndGradientOf(t, step(step(step(x))).Mul(x).Sum())
		wantClose(t, "all the rows", got, want)
		for _, objective := range []*graph.Objective{scanned, unrolled} {
			if err := objective.SetBatch([]int{rows - 1, 0}); err != nil {
				t.Fatal(err)
			}
		}
		wantClose(t, "a batch", evaluateAll(t, scanned), evaluateAll(t, unrolled))
	}
}

func TestScansOfOddCarriesAndInputs(t *testing.T) {
	for _, lengths := range [][]int{{23}, slices.Repeat([]int{2}, 24)} {
		wantAsUnrolled(t, "odd carries", func(g *graph.Graph, scan scanner) *graph.Node {
			p, steps := scalars(g, 0.3, -0.8), len(lengths)*lengths[0]
			loop := graph.Loop{
				Start:   nodes{p[0], p[1], g.Scalar(0), p[0], p[1]},
				Inputs:  nodes{g.Data("x", noise(1, steps)).Mul(p[0]), g.Data("none", graph.NewArray(nil, steps, 0))},
				Lengths: g.Indices("lengths", lengths),
			}
			// Two carries swap, one counts, one is the last input, and one is an outer node.
			r := scan(loop, func(c, in nodes) (next, out nodes) {
				mixed := c[0].Mul(c[3]).Add(c[2].Mul(c[4])).Add(in[1].Sum())
				return nodes{c[1], c[0], c[2].AddConst(1), in[0], p[0].Exp()}, nodes{mixed.Sin(), in[0]}
			})
			return r.Output(0).Mul(r.Output(1)).Sum().Add(r.Final(1).Square().Sum()).Add(r.Carry(4).Sum())
		})
	}
}

// A forward and a backward scan, each feeding a third, share their tiles but not their stretches.
func TestScansInBothDirections(t *testing.T) {
	wantAsUnrolled(t, "both directions", func(g *graph.Graph, scan scanner) *graph.Node {
		w, lengths := weights(g, "w", 2, 2), g.Indices("lengths", append(slices.Repeat([]int{3}, 24), 2, 1))
		layer := func(x *graph.Node, backward bool) *graph.Node {
			loop := graph.Loop{Start: nodes{filled(g, 0.1, 2)}, Inputs: nodes{x}, Lengths: lengths, Backward: backward}
			return scan(loop, func(h, in nodes) (next, out nodes) { return nodes{h[0].MatMul(w).Add(in[0]).Tanh()}, nil }).Carry(0)
		}
		x := g.Data("x", noise(1, 75, 2))
		both := layer(x, false).Mul(layer(x, true))
		return layer(both.Sub(both.Mean(0)), false).Mul(x.Lag(1)).Sum()
	})
}
