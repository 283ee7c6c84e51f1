package engine

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/parallel"
)

const (
	testRows   = 333
	testStates = 3
	testHidden = 11
)

// A fixture is a cost and its gradient, with something for each pass to do: a network
// between a recurrence and its reverse, constant factors, and a function of data alone.
type fixture struct {
	roots []*op.Node
	data  *op.Source
}

func newFixture(t *testing.T, steps int) fixture {
	t.Helper()
	rng, b := rand.New(rand.NewPCG(1, 2)), op.NewBuilder(nil)
	leaf := func(kind op.Kind, rows bool, dims ...int) *op.Node {
		values := make([]float64, op.Product(dims))
		for i := range values {
			values[i] = rng.NormFloat64()
		}
		return b.Leaf(&op.Source{Kind: kind, Values: values}, op.Shape{Dims: dims, Rows: rows})
	}
	y, drive := leaf(op.Data, true, steps, testStates), leaf(op.Parameter, true, steps, testStates)
	in, out := leaf(op.Parameter, false, testStates, testHidden), leaf(op.Parameter, false, testHidden, testStates)
	scale := leaf(op.Parameter, false, testStates)

	state := drive.Apply(op.Exp).Scale(0.1).Apply(op.Recurrence{}, y.Apply(op.Sigmoid))
	early := drive.Apply(op.Project{}, in).Apply(op.Tanh) // could run before the recurrence
	hidden := state.Apply(op.Lag{Steps: 1}).Apply(op.Project{}, in).Mul(early).Scale(3)
	residual := hidden.Apply(op.Project{}, out).Sub(y).Div(scale.Apply(op.Exp))
	cost := residual.Mul(residual).Apply(op.Sum{Axes: 2}).Scale(0.5).Apply(op.Sum{Axes: 1})

	roots, err := op.Differentiate(cost, []*op.Node{drive, in, out, scale})
	if err != nil {
		t.Fatal(err)
	}
	return fixture{roots, y.Source}
}

// plainly evaluates each node in turn into fresh memory, with no pass and no plan.
func plainly(t *testing.T, roots []*op.Node) [][]float64 {
	t.Helper()
	values := map[*op.Node][]float64{}
	lookUp := func(nodes []*op.Node) (found [][]float64) {
		for _, n := range nodes {
			found = append(found, values[n])
		}
		return found
	}
	for _, n := range op.Sorted(roots...) {
		if n.Source != nil {
			values[n] = n.Source.Values
			continue
		}
		values[n] = make([]float64, n.Shape.Size())
		if err := n.Prim.Prepare(n.InShapes(), n.Shape, nil)(values[n], lookUp(n.In)); err != nil {
			t.Fatal(err)
		}
	}
	return lookUp(roots)
}

func run(t *testing.T, p *Plan, roots []*op.Node) [][]float64 {
	t.Helper()
	var results [][]float64
	for _, root := range roots {
		results = append(results, slices.Repeat([]float64{math.NaN()}, root.Shape.Size()))
	}
	if err := p.Run(results); err != nil {
		t.Fatal(err)
	}
	return results
}

func wantSame(t *testing.T, got, want [][]float64) {
	t.Helper()
	for i := range want {
		if !floats.EqualApprox(got[i], want[i], 1e-11) {
			t.Errorf("result %d changed by %g", i, floats.Distance(got[i], want[i], math.Inf(1)))
		}
	}
}

func count(roots []*op.Node, match func(*op.Node) bool) int {
	return len(slices.DeleteFunc(op.Sorted(roots...), func(n *op.Node) bool { return !match(n) }))
}

func TestSimplifyChangesNoResult(t *testing.T) {
	roots := newFixture(t, testRows).roots
	simplified := simplify(roots, 1)
	wantSame(t, plainly(t, simplified), plainly(t, roots))
	isBroadcast := func(n *op.Node) bool { _, ok := n.Prim.(op.Broadcast); return ok }
	if before, after := count(roots, isBroadcast), count(simplified, isBroadcast); before == 0 || after > 0 {
		t.Errorf("%d broadcasts became %d, want none left", before, after)
	}
}

func TestSimplifyKeepsExtremeFactorsApart(t *testing.T) {
	x := op.NewBuilder(nil).Leaf(&op.Source{Kind: op.Parameter, Values: []float64{1e200, math.NaN()}}, op.Shape{Dims: []int{2}})
	x.Builder().At(op.Site{Backward: true})
	small := x.Scale(1e-200)
	got := plainly(t, simplify([]*op.Node{small.Mul(small), x.Scale(0)}, 0))
	if math.Abs(got[0][0]-1) > 1e-15 || !math.IsNaN(got[1][1]) {
		t.Errorf("(1e-200 × 1e200)² = %v and 0 × NaN = %v", got[0][0], got[1][1])
	}
}

func TestFuseChangesNoResult(t *testing.T) {
	roots := simplify(newFixture(t, testRows).roots, 1)
	fused := fuse(roots, 1)
	wantSame(t, plainly(t, fused), plainly(t, roots))
	if before, after := count(roots, isTiled), count(fused, isTiled); after >= before {
		t.Errorf("%d tiled nodes became %d", before, after)
	}
}

func TestFoldChangesNoResult(t *testing.T) {
	roots := newFixture(t, testRows).roots
	folded, constants, values := fold(roots)
	for i, value := range plainly(t, constants) {
		copy(values[i], value)
	}
	wantSame(t, plainly(t, folded), plainly(t, roots))
	if left := count(folded, func(n *op.Node) bool { return n.Prim == op.Primitive(op.Sigmoid) }); left > 0 {
		t.Error("the sigmoid of the data is still computed in each run")
	}
}

func TestTilesAndMemoryReuseChangeNoResult(t *testing.T) {
	roots := newFixture(t, testRows).roots
	want := plainly(t, roots)
	wantSame(t, run(t, assemble(roots, func(*op.Node) bool { return false }, nil, false, nil), roots), want)
	wantSame(t, run(t, assemble(roots, isTiled, parallel.NewPool(2), false, nil), roots), want)
}

func TestPrefetchChangesNoResult(t *testing.T) {
	instructions := func(rows int) (n int) {
		roots := newFixture(t, rows).roots
		plan := assemble(roots, isTiled, parallel.NewPool(2), false, nil)
		wantSame(t, run(t, plan, roots), plainly(t, roots))
		for _, step := range plan.steps {
			if s, ok := step.(*stretch); ok {
				n += len(s.code)
			}
		}
		return n
	}
	if cached, streamed := instructions(testRows), instructions(100_001); streamed <= cached {
		t.Errorf("long data has %d instructions and short data %d, so nothing is prefetched", streamed, cached)
	}
}

func TestScheduleKeepsWideValuesInOneStretch(t *testing.T) {
	s := newSchedule(optimize(newFixture(t, testRows).roots, 1), isTiled)
	if s.stages != 4 {
		t.Errorf("%d stages, want three stretches around the two recurrences, and the end", s.stages)
	}
	for _, n := range s.nodes {
		for _, in := range n.In {
			if s.tiled[in] && in.Shape.Rows && in.Shape.Width() == testHidden && s.stage[in] != s.stage[n] {
				t.Errorf("%v %v crosses from stage %d to %d", in.Prim, in.Shape, s.stage[in], s.stage[n])
			}
		}
	}
}

func TestPlanFollowsItsData(t *testing.T) {
	f := newFixture(t, testRows)
	p, err := New(f.roots, nil, Repeated)
	if err != nil {
		t.Fatal(err)
	}
	wantSame(t, run(t, p, f.roots), plainly(t, f.roots))
	slices.Reverse(f.data.Values)
	p.DataChanged()
	wantSame(t, run(t, p, f.roots), plainly(t, f.roots))
}

func TestMinimumCutAgainstAllCuts(t *testing.T) {
	const vertices = 8
	rng := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		net := newNetwork()
		for range vertices - 2 {
			net.vertex()
		}
		edges := make([][3]int, 20)
		for i := range edges {
			edges[i] = [3]int{rng.IntN(vertices), rng.IntN(vertices), 1 + rng.IntN(9)}
			net.join(edges[i][0], edges[i][1], edges[i][2])
		}
		weigh := func(inside func(v int) bool) (weight int) {
			for _, e := range edges {
				if inside(e[0]) && !inside(e[1]) {
					weight += e[2]
				}
			}
			return weight
		}
		least := math.MaxInt
		for set := 1 << source; set < 1<<vertices; set += 4 {
			least = min(least, weigh(func(v int) bool { return set>>v&1 == 1 }))
		}
		side := net.sourceSide()
		if got := weigh(func(v int) bool { return side[v] }); got != least || side[sink] {
			t.Fatalf("the cut weighs %d, and the least %d", got, least)
		}
	}
}
