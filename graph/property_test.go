package graph

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"

	"github.com/seawhip/seawhip/graph/internal/op"
)

func mustCompile(t testing.TB, cost *Node) (*Objective, []float64) {
	t.Helper()
	o, err := Compile(cost)
	if err != nil {
		t.Fatal(err)
	}
	x := make([]float64, o.Dim())
	o.Position(x)
	return o, x
}

// costAndGradient returns the cost followed by the gradient.
func costAndGradient(t testing.TB, o *Objective, x []float64) []float64 {
	t.Helper()
	result := slices.Repeat([]float64{math.NaN()}, 1+len(x))
	cost, err := o.Evaluate(x, result[1:])
	if err != nil {
		t.Fatal(err)
	}
	result[0] = cost
	return result
}

// walkDo evaluates the differentiated Gorgonia graph by calling each node's Op.Do.
func walkDo(t *testing.T, roots []*op.Node) []float64 {
	t.Helper()
	values := map[*gorgonia.Node]gorgonia.Value{}
	for _, n := range op.Sorted(roots...) {
		if n.Source != nil {
			values[n.Expr()] = op.Value(n.Source.Values, n.Shape.Dims)
		}
	}
	var do func(expr *gorgonia.Node) gorgonia.Value
	do = func(expr *gorgonia.Node) gorgonia.Value {
		if values[expr] == nil {
			var operands []gorgonia.Value
			for _, operand := range op.Operands(expr) {
				private, err := gorgonia.CloneValue(do(operand)) // Gorgonia's sum may overwrite it
				if err != nil {
					t.Fatal(err)
				}
				operands = append(operands, private)
			}
			value, err := expr.Op().Do(operands...)
			if err != nil {
				t.Fatalf("%v: %v", expr.Op(), err)
			}
			values[expr] = value
		}
		return values[expr]
	}
	var all []float64
	for _, root := range roots {
		part, err := op.Floats(do(root.Expr()))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, part...)
	}
	return all
}

func randomGraphCount() uint64 {
	if testing.Short() {
		return 60
	}
	return 500
}

func TestRandomGraphs(t *testing.T) {
	for seed := range randomGraphCount() {
		o, x := mustCompile(t, randomCost(seed, []family{smallGraphs, smallGraphs, smallGraphs, strippedGraphs}[seed%4]))
		got := costAndGradient(t, o, x)
		want := walkDo(t, o.programs[0].roots)
		scale := 1 + floats.Norm(want, math.Inf(1))
		if gap := floats.Distance(got, want, math.Inf(1)); gap > 1e-11*scale {
			t.Errorf("seed %d: the executor and Op.Do differ by %g", seed, gap)
		}
		if cost, err := o.Evaluate(x, nil); err != nil || math.Abs(cost-want[0]) > 1e-11*scale {
			t.Errorf("seed %d: without the gradient the cost is %v (%v), want %v", seed, cost, err, want[0])
		}
		if gap := directionalGap(t, o, x, got[1:], seed); gap > 1e-6*scale {
			t.Errorf("seed %d: the gradient and finite differences differ by %g", seed, gap)
		}
		if again := costAndGradient(t, o, x); !slices.Equal(again, got) {
			t.Errorf("seed %d: a second evaluation gives other bits", seed)
		}
	}
}

func TestLargeGraphsOnAnyThreads(t *testing.T) {
	graphs, shared := randomGraphCount()/10, uint64(0)
	for seed := range graphs {
		o, x := mustCompile(t, randomCost(seed, []family{longGraphs, wideGraphs, longGraphs, fewWideGraphs}[seed%4]))
		o.SetThreads(1)
		serial, want := costAndGradient(t, o, x), walkDo(t, o.programs[0].roots)
		if gap := floats.Distance(serial, want, math.Inf(1)); gap > 1e-10*(1+floats.Norm(want, math.Inf(1))) {
			t.Errorf("seed %d: the executor and Op.Do differ by %g", seed, gap)
		}
		for _, threads := range []int{2, 5} {
			o.SetThreads(threads)
			for range 2 {
				if !slices.Equal(costAndGradient(t, o, x), serial) {
					t.Errorf("seed %d: %d threads give other bits than one", seed, threads)
				}
			}
		}
		if seed%2 == 0 && o.pool.Shared() > 0 {
			shared++
		}
	}
	t.Logf("%d of %d long graphs shared work among threads", shared, graphs/2)
	if shared < graphs/2*4/5 {
		t.Error("that is too few to test anything")
	}
}

// directionalGap compares slopes along a random direction. A step may cross a kink,
// so the best of two steps counts.
func directionalGap(t *testing.T, o *Objective, x, grad []float64, seed uint64) float64 {
	t.Helper()
	rng := rand.New(rand.NewPCG(seed, 1))
	direction, moved := make([]float64, len(x)), make([]float64, len(x))
	for i := range direction {
		direction[i] = rng.NormFloat64()
	}
	gap := math.Inf(1)
	for _, step := range []float64{1e-6, 2e-8} {
		above := costAndGradient(t, o, floats.AddScaledTo(moved, x, step, direction))[0]
		below := costAndGradient(t, o, floats.AddScaledTo(moved, x, -step, direction))[0]
		gap = min(gap, math.Abs((above-below)/(2*step)-floats.Dot(grad, direction)))
	}
	return gap
}
