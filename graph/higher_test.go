package graph_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
)

// checkHigher compares the first three derivatives of a curved function of n, by all the
// parameters, each with finite differences of the one before.
func checkHigher(t *testing.T, what string, n *graph.Node) {
	t.Helper()
	g := n.Graph()
	var params []*graph.Node
	for _, p := range g.Params() {
		params = append(params, g.Param(p))
	}
	rng, y := rand.New(rand.NewPCG(3, 4)), n.AddConst(0.3).Sin().Sum()
	for order := 1; order <= 3; order++ {
		checkSlopes(t, fmt.Sprintf("derivative %d of %s", order, what), y)
		grads := y.Grads(params...)
		y = g.Scalar(0)
		for _, grad := range grads {
			y = y.Add(grad.Mul(g.Const(uniformArray(rng, grad.Shape()...))).Sum())
		}
	}
}

func TestHigherDerivativesOfElements(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for name, build := range map[string]func(a, b *graph.Node) *graph.Node{
		"PowNode": func(a, b *graph.Node) *graph.Node { return a.AddConst(1.5).PowNode(b) },
		"Atan2":   (*graph.Node).Atan2,
		"Norm":    func(a, b *graph.Node) *graph.Node { return a.Add(b).Norm(1) },
		"Clip":    func(a, b *graph.Node) *graph.Node { return a.Mul(b).Clip(-0.2, 0.3) },
		"CumSum":  func(a, b *graph.Node) *graph.Node { return a.Mul(b).CumSum(0).CumSum(-1).Scale(0.2) },
		"Stack":   func(a, b *graph.Node) *graph.Node { return graph.Stack(1, a, a.Mul(b)).LogSumExp(1) },
	} {
		for _, rows := range []int{3, 41} {
			g := graph.New()
			checkHigher(t, name, build(freeNode(g, "a", uniformArray(rng, rows, 2), true), freeNode(g, "b", uniformArray(rng, 2), false)))
		}
	}
}

func TestHigherDerivativesOfSolves(t *testing.T) {
	const n = 3
	rng := rand.New(rand.NewPCG(1, 1))
	for name, build := range map[string]func(a, b *graph.Node) *graph.Node{
		"Solve": (*graph.Node).Solve, "SolveLower": (*graph.Node).SolveLower, "SolveUpper": (*graph.Node).SolveUpper,
		"SolveGeneral": func(a, b *graph.Node) *graph.Node { return a.CumSum(-1).SolveGeneral(b) },
		"Cholesky":     func(a, b *graph.Node) *graph.Node { return a.Cholesky().SolveLower(b) },
		"LogDet":       func(a, b *graph.Node) *graph.Node { return a.LogDet().Mul(b.Mean()) },
	} {
		for _, c := range []struct {
			stack, b []int
			rows     bool
		}{{nil, []int{n}, false}, {nil, []int{n}, true}, {nil, []int{n, 2}, true}, {nil, []int{4, n, 1}, true}, {[]int{4}, []int{4, n}, true}, {[]int{4}, []int{n}, true}, {[]int{2}, []int{1, n, 2}, false}} {
			g := graph.New()
			a, _ := spdStack(rng, n, c.stack...)
			checkHigher(t, fmt.Sprint(name, c), build(freeNode(g, "a", a, c.rows), freeNode(g, "b", uniformArray(rng, c.b...), c.rows)))
		}
	}
}

func TestHigherDerivativesOfSparseMatrices(t *testing.T) {
	const n = 16
	rng := rand.New(rand.NewPCG(1, 1))
	for _, lags := range [][]int{nil, {1}, {1, 2, 4}, {1, 5, 14}} {
		for _, shape := range [][]int{{n}, {2, n}} {
			g, rows := graph.New(), len(lags)%2 == 1
			s, _ := sparseProblem(t, rng, g, n, lagPairs(n, lags...), rows)
			x := freeNode(g, "x", uniformArray(rng, shape...), rows)
			checkHigher(t, fmt.Sprint("LogDet", lags), s.LogDet())
			checkHigher(t, fmt.Sprint("products", lags, shape), s.Solve(x).Add(s.MulVec(x).Add(s.QuadForm(x).Scale(0.1)).Scale(0.1)).Add(s.InverseQuadForm(x)))
		}
	}
}

// On a grid, whose factor has many panels, log |A + tB| has the derivatives −tr (A⁻¹B)² and 2 tr (A⁻¹B)³.
func TestSparseLogDetAgainstTraces(t *testing.T) {
	const side, n = 15, 15 * 15
	rng, pairs := rand.New(rand.NewPCG(1, 1)), lagPairs(n, 1, side)
	pattern, err := graph.NewPattern(n, pairs)
	if err != nil {
		t.Fatal(err)
	}
	g, base, change := graph.New(), uniformArray(rng, len(pairs)), uniformArray(rng, len(pairs))
	a, b := mat.NewDense(n, n, nil), mat.NewDense(n, n, nil)
	for i := range n {
		a.Set(i, i, 4)
		b.Set(i, i, 1)
	}
	for k, pair := range pairs {
		for side, i := range pair {
			a.Set(i, pair[1-side], base.Data()[k])
			b.Set(i, pair[1-side], change.Data()[k])
		}
	}
	var ratio, square, cube mat.Dense
	if err := ratio.Solve(a, b); err != nil {
		t.Fatal(err)
	}
	square.Mul(&ratio, &ratio)
	cube.Mul(&square, &ratio)
	step := g.Scalar(0)
	logDet := pattern.Matrix(g.Const(graph.NewArray(nil, n)).Add(step).AddConst(4), g.Const(base).Add(g.Const(change).Mul(step))).LogDet()
	second := logDet.Grad(step).Grad(step)
	checkElements(t, "the derivatives", graph.Stack(0, second, second.Grad(step)), -mat.Trace(&square), 2*mat.Trace(&cube))
}

func TestSolvesAgainstGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{1, 2, 9, 33, 100} {
		a, b := uniformArray(rng, n, n), uniformArray(rng, n, 2)
		heavy := mat.DenseCopyOf(a)
		for i := range n {
			heavy.Set(i, i, float64(n))
		}
		g, entries := graph.New(), heavy.RawMatrix().Data
		rhs := g.Const(b)
		general := g.Const(a).SolveGeneral(rhs)
		for name, c := range map[string]struct {
			node   *graph.Node
			matrix mat.Matrix
		}{
			"SolveGeneral": {general, a},
			"its adjoint":  {general.Mul(g.Const(b)).Sum().Grad(rhs), a.T()},
			"SolveLower":   {g.Const(heavy).SolveLower(rhs), mat.NewTriDense(n, mat.Lower, entries)},
			"SolveUpper":   {g.Const(heavy).SolveUpper(rhs), mat.NewTriDense(n, mat.Upper, entries)},
		} {
			var want mat.Dense
			if err := want.Solve(mat.DenseCopyOf(c.matrix), b); err != nil {
				t.Fatal(err)
			}
			checkElements(t, fmt.Sprint(name, n), c.node, want.RawMatrix().Data...)
		}
	}
}

func TestSingularMatrices(t *testing.T) {
	g := graph.New()
	matrix := func(n int, v ...float64) *graph.Node { return g.Const(graph.NewArray(v, n, n)) }
	checkElements(t, "a zero pivot", matrix(2, 0, 1e-30, 1e30, 0).SolveGeneral(g.Const(graph.Vector([]float64{2e-30, 3e30}))), 3, 2)
	_, err := matrix(3, 1, 2, 3, 4, 5, 6, 7, 8, 9).SolveGeneral(g.Const(ramp(3))).Eval(nil)
	wantError(t, err, "SolveGeneral at higher_test.go", "singular")
	a := g.Param(graph.NewParam("a", graph.NewArray(nil, 1, 1)))
	checkRefusal(t, a.AddConst(1).SolveLower(g.Const(graph.Vector([]float64{1}))).Sum(), "singular")
	checkRefusal(t, a.Sqrt().SolveGeneral(g.Const(graph.Vector([]float64{1}))).Sum(), "Sqrt")
}

func TestConv1D(t *testing.T) {
	const signals, length, inputs, taps, outputs = 2, 9, 2, 3, 3
	rng := rand.New(rand.NewPCG(1, 1))
	for _, c := range []graph.ConvOptions{{}, {Before: 2}, {Stride: 2, Before: 1, After: 1}, {Stride: 3, Dilation: 2, Before: 5}, {Dilation: 6, After: 7}} {
		x, w := uniformArray(rng, signals, length, inputs), uniformArray(rng, taps, inputs, outputs)
		var want []float64
		for s := range signals {
			for start := -c.Before; start+(taps-1)*max(c.Dilation, 1) < length+c.After; start += max(c.Stride, 1) {
				sums := make([]float64, outputs)
				for i, weight := range w.Data() {
					if at := start + i/(inputs*outputs)*max(c.Dilation, 1); at >= 0 && at < length {
						sums[i%outputs] += weight * x.Data()[(s*length+at)*inputs+i/outputs%inputs]
					}
				}
				want = append(want, sums...)
			}
		}
		g := graph.New()
		signal, filter := freeNode(g, "x", x, true), freeNode(g, "w", w, false)
		checkElements(t, fmt.Sprint(c), signal.Conv1D(filter, &c), want...)
		checkElements(t, fmt.Sprint(c, " along rows"), signal.Index(0, 0).AsRows().Conv1D(filter, &c), want[:len(want)/signals]...)
		checkHigher(t, fmt.Sprint(c), signal.Conv1D(filter, &c))
	}
	g := graph.New()
	checkHigher(t, "vectors", freeNode(g, "x", uniformArray(rng, 9), true).Conv1D(freeNode(g, "w", uniformArray(rng, 3), false), &graph.ConvOptions{Before: 2}))
	x := g.Data("x", ramp(3))
	got, err := x.Conv1D(g.Const(graph.Vector([]float64{1, 10})), nil).Eval(graph.Feed{x: ramp(4)})
	if err != nil || !slices.Equal(got.Data(), []float64{21, 32, 43}) {
		t.Errorf("vectors give %v and error %v", got, err)
	}
}

func TestCumSumAndStack(t *testing.T) {
	x := graph.New().Data("x", graph.NewArray([]float64{1, 2, 3, 4, 5, 6}, 2, 3))
	checkElements(t, "down", x.CumSum(0), 1, 2, 3, 5, 7, 9)
	checkElements(t, "across", x.CumSum(-1), 1, 3, 6, 4, 9, 15)
	checkElements(t, "Stack", graph.Stack(-1, x.Index(1, 2), x.Index(1, 0)), 3, 1, 6, 4)
}
