package graph_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/seawhip/seawhip/graph"
)

func noise(seed uint64, shape ...int) *graph.Array {
	a, rng := graph.NewArray(nil, shape...), rand.New(rand.NewPCG(seed, 0))
	for i := range a.Data() {
		a.Data()[i] = rng.NormFloat64()
	}
	return a
}

// eachWay checks a function of one number in Eval and in a cost, on whole arrays and on
// tiles, and of data and of a parameter.
func eachWay(t *testing.T, name string, at, want float64, f func(x *graph.Node) *graph.Node) {
	t.Helper()
	for _, rows := range []int{1, 64} {
		values, g := graph.Vector(slices.Repeat([]float64{at}, rows)), graph.New()
		for _, x := range []*graph.Node{g.Data("x", values), g.Param(graph.NewParam("p", values)).AsRows()} {
			y := f(x).Max()
			if got, err := y.Eval(nil); err != nil || got.Float() != want {
				t.Errorf("%s on %d rows of %v: Eval gives %v (%v), want %v", name, rows, x, got, err, want)
			}
			objective, err := graph.Compile(y.StopGradient())
			if err != nil {
				t.Fatal(err)
			}
			position := make([]float64, objective.Dim())
			objective.Position(position)
			if got, err := objective.Evaluate(position, nil); err != nil || got != want {
				t.Errorf("%s on %d rows of %v: the cost is %v (%v), want %v", name, rows, x, got, err, want)
			}
		}
	}
}

func TestExactZerosOnesAndExtremes(t *testing.T) {
	type node = *graph.Node
	constant := func(x node, v float64) node { return x.Graph().Scalar(v) }
	erfc := &graph.Func{Name: "erfc", Value: math.Erfc}
	logErfc := &graph.Func{Name: "log erfc", Value: func(x float64) float64 { return math.Log(math.Erfc(x)) }}
	tiny, big := 1e-20, 1e160
	for name, c := range map[string]struct {
		at, want float64
		f        func(x node) node
	}{
		"shifted":             {2001, 0, func(x node) node { return x.AddConst(-2001).Scale(0.1) }},
		"its root":            {2001, 0, func(x node) node { return x.AddConst(-2001).Scale(0.1).Sqrt() }},
		"its sign":            {2001, 0, func(x node) node { return x.AddConst(-2001).Scale(0.1).Less(constant(x, 0)) }},
		"squares":             {0.1, 0, func(x node) node { return x.Square().Sub(x.Abs().Square()).Sqrt() }},
		"share of the peak":   {49, 1, func(x node) node { return x.Div(x.Max()) }},
		"by a constant":       {49, 1, func(x node) node { return x.Div(constant(x, 49)) }},
		"mean of ones":        {1, 1, func(x node) node { return x.ExpandDims(1).Add(x.Graph().Const(graph.NewArray(nil, 49))).Mean(1) }},
		"scaled, then summed": {0x1p1023, 0x1p983, func(x node) node { return x.Mul(x.Max().Div(x.Max()).Scale(0x1p-40)).Mean() }},
		"absorbed":            {1, 0, func(x node) node { return x.AddConst(1e17).AddConst(-1e17) }},
		"large factors":       {tiny, tiny * 1e10 * 1e300, func(x node) node { return x.Scale(1e10).Scale(1e300) }},
		"large product":       {big, (big * 1e-10) * (big * 1e-10), func(x node) node { return x.Scale(1e-10).Square() }},
		"small product":       {1 / big, (1 / big * 1e10) * (1 / big * 1e10), func(x node) node { return x.Scale(1e10).Square() }},
		"denormal in a Func":  {26.8, math.Log(math.Erfc(26.8)), func(x node) node { return x.Map(logErfc) }},
		"denormal from one":   {26.8, 0, func(x node) node { return x.Map(erfc).Log().Less(constant(x, -723)) }},
		"denormal compared":   {1e-310, 1, func(x node) node { return x.Greater(constant(x, 0)) }},
		"denormal divisor":    {1e-310, 1, func(x node) node { return x.Div(x.Abs()) }},
	} {
		eachWay(t, name, c.at, c.want, c.f)
	}
}

// Random arithmetic, with operands used twice, must give the bits that Go gives.
func TestArithmeticIsComputedAsWritten(t *testing.T) {
	constants := []float64{-1, 0.1, 3, 0.5, -2001, 1e-10, 49}
	for seed := range uint64(150) {
		at := rand.New(rand.NewPCG(seed, 1)).NormFloat64()
		build := func(x *graph.Node) (*graph.Node, float64) {
			rng, nodes, values := rand.New(rand.NewPCG(seed, 2)), []*graph.Node{x, x.Max()}, []float64{at, at}
			for range 8 {
				i, j, c := len(nodes)-1-rng.IntN(2), rng.IntN(len(nodes)), constants[rng.IntN(len(constants))]
				a, b, u, v, k := nodes[i], nodes[j], values[i], values[j], rng.IntN(8)
				nodes = append(nodes, []*graph.Node{a.Add(b), a.Sub(b), a.Mul(b), a.Mul(b), a.Div(b.Abs().AddConst(1)), a.Scale(c), a.AddConst(c), a.Div(x.Graph().Scalar(c))}[k])
				values = append(values, []float64{u + v, u - v, float64(u * v), float64(u * v), u / (math.Abs(v) + 1), float64(u * c), u + c, u / c}[k])
			}
			return nodes[len(nodes)-1], values[len(values)-1]
		}
		_, want := build(graph.New().Scalar(0))
		eachWay(t, "random arithmetic", at, want, func(x *graph.Node) *graph.Node { y, _ := build(x); return y })
	}
}

func TestGradientIsFiniteIfItIsAsWritten(t *testing.T) {
	g := graph.New()
	x, w := g.Data("x", graph.Vector([]float64{1e160})), g.Param(graph.NewScalar("w", 1e-20))
	// With its factor put off, the gradient would hold x².
	if got := gradientOf(t, w.Mul(x).Mul(x.Abs()).Scale(1e-15).Sum()); math.Abs(got[0]/1e305-1) > 1e-15 {
		t.Errorf("the gradient is %v", got)
	}
}

func TestInfiniteCostNamesAnOp(t *testing.T) {
	g := graph.New()
	objective, err := graph.Compile(g.Param(graph.NewScalar("w", 1)).Add(g.Scalar(math.Inf(1))))
	if err != nil {
		t.Fatal(err)
	}
	_, err = evaluate(objective)
	wantError(t, err, "Add at eval_test.go", "+Inf")
}

func TestHugeArraysAreRefused(t *testing.T) {
	g := graph.New()
	x := g.Data("x", graph.NewArray(nil, 50_000)).Add(g.Param(graph.NewScalar("w", 1)))
	square := x.ExpandDims(1).Mul(x.ExpandDims(0))
	for _, n := range []*graph.Node{square, square.Lag(1).Sum(), square.Max(), square.Div(square.Sum()).Sum().Add(square.Index(0, 0).Sum())} {
		_, err := n.Eval(nil)
		wantError(t, err, "eval_test.go", "50000", "limit")
		if objective, err := graph.Compile(n.Sum().Add(square.Lag(1).Sum())); err == nil {
			_, err = evaluate(objective)
			wantError(t, err, "eval_test.go", "50000", "limit")
		}
	}
}

// network returns the data and the result of a small network, and its first parameter.
func network() (x, y *graph.Node, first *graph.Param) {
	g := graph.New()
	x = g.Data("x", noise(1, 100, 8))
	hidden := x.MatMul(weights(g, "w", 8, 16)).Add(weights(g, "b", 16)).Tanh()
	return x, hidden.MatMul(weights(g, "v", 16, 3)).Softmax(1), g.Params()[0]
}

func TestRepeatedEvalsFollowTheFeedAndTheParameters(t *testing.T) {
	x, y, w := network()
	for round := range uint64(3) {
		if err := w.Set(noise(round, 8, 16)); err != nil {
			t.Fatal(err)
		}
		var group sync.WaitGroup
		for worker := range 4 {
			group.Go(func() {
				for call := range 6 {
					values := noise(uint64(10*worker+call), []int{1, 70, 1}[call%3], 8)
					freshX, freshY, freshW := network()
					err := freshW.Set(w.Value())
					want, _ := freshY.Eval(graph.Feed{freshX: values})
					if got, failure := y.Eval(graph.Feed{x: values}); failure != nil || err != nil || !slices.Equal(got.Data(), want.Data()) {
						t.Errorf("call %d: got %v (%v, %v), want %v", call, got, failure, err, want)
					}
				}
			})
		}
		group.Wait()
	}
}

// BenchmarkEval times repeated calls on one row, from one goroutine and from all.
func BenchmarkEval(b *testing.B) {
	x, y, _ := network()
	feed := graph.Feed{x: noise(2, 1, 8)}
	call := func() error {
		_, err := y.Eval(feed)
		return err
	}
	b.Run("one", func(b *testing.B) { timeRuns(b, call) })
	b.Run("many", func(b *testing.B) {
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				if err := call(); err != nil {
					b.Error(err)
				}
			}
		})
	})
}
