package graph_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
)

// uniformArray draws its elements from −1 to 1.
func uniformArray(rng *rand.Rand, shape ...int) *graph.Array {
	a := graph.NewArray(nil, shape...)
	for i := range a.Data() {
		a.Data()[i] = 2*rng.Float64() - 1
	}
	return a
}

func checkElements(t *testing.T, what string, n *graph.Node, want ...float64) {
	t.Helper()
	got, err := n.Eval(nil)
	if err != nil {
		t.Fatalf("%s: %v", what, err)
	}
	if !floats.EqualApprox(got.Data(), want, 1e-10) {
		t.Errorf("%s = %v, want %v", what, got.Data(), want)
	}
}

// checkSlopes compares the gradient of a curved function of n with central differences.
func checkSlopes(t *testing.T, what string, n *graph.Node) {
	t.Helper()
	objective, err := graph.Compile(n.Scale(0.1).Sin().Sum())
	if err != nil {
		t.Fatalf("%s: %v", what, err)
	}
	evaluate := func(x, grad []float64) float64 {
		cost, err := objective.Evaluate(x, grad)
		if err != nil {
			t.Fatalf("%s: %v", what, err)
		}
		return cost
	}
	x, got := make([]float64, objective.Dim()), make([]float64, objective.Dim())
	objective.Position(x)
	want := fd.Gradient(nil, func(x []float64) float64 { return evaluate(x, nil) }, x, &fd.Settings{Formula: fd.Central})
	evaluate(x, got)
	if d := floats.Distance(got, want, math.Inf(1)); !(d <= 1e-8+1e-6*floats.Norm(want, math.Inf(1))) {
		t.Errorf("%s: the gradient is %v, but differences give %v", what, got, want)
	}
	objective.SetThreads(1)
	if allocations := testing.AllocsPerRun(2, func() { evaluate(x, got) }); allocations > 0 {
		t.Errorf("%s: an evaluation allocates %v times", what, allocations)
	}
}

func lagPairs(n int, lags ...int) (pairs [][2]int) {
	for _, lag := range lags {
		for i := lag; i < n; i++ {
			pairs = append(pairs, [2]int{i, i - lag})
		}
	}
	return pairs
}

// sparseProblem returns a random matrix whose values are parameters, and its dense twin.
func sparseProblem(t *testing.T, rng *rand.Rand, g *graph.Graph, n int, pairs [][2]int, rows bool) (*graph.SparseMatrix, *mat.SymDense) {
	t.Helper()
	pattern, err := graph.NewPattern(n, pairs)
	if err != nil {
		t.Fatal(err)
	}
	dense, diagonal, values := mat.NewSymDense(n, nil), uniformArray(rng, n), uniformArray(rng, len(pairs))
	floats.AddConst(7, diagonal.Data())
	for i, v := range diagonal.Data() {
		dense.SetSym(i, i, v)
	}
	for k, v := range values.Data() {
		dense.SetSym(pairs[k][0], pairs[k][1], v)
	}
	param := func(name string, a *graph.Array) *graph.Node {
		if len(a.Data()) == 0 {
			return nil
		}
		if rows {
			return g.Param(graph.NewParam(name, a)).AsRows()
		}
		return g.Param(graph.NewParam(name, a))
	}
	return pattern.Matrix(param("diagonal", diagonal), param("pairs", values)), dense
}

func TestSparseMatrixMatchesDense(t *testing.T) {
	const n = 23
	rng := rand.New(rand.NewPCG(1, 1))
	for _, lags := range [][]int{nil, {1}, {1, 2, 4}, {1, 6, 20}} {
		for _, shape := range [][]int{{n}, {1, n}, {3, n}, {50, n}} {
			for _, rows := range []bool{false, true} {
				t.Run(fmt.Sprint(lags, shape, rows), func(t *testing.T) {
					g := graph.New()
					s, dense := sparseProblem(t, rng, g, n, lagPairs(n, lags...), rows)
					values := uniformArray(rng, shape...)
					param := graph.NewParam("x", values)
					if param.Len() > 3*n {
						param.Freeze() // differences for so many would be slow
					}
					x := g.Param(param)
					if rows {
						x = x.AsRows()
					}
					checkSparseMatrix(t, s, dense, x, mat.NewDense(param.Len()/n, n, values.Data()))
				})
			}
		}
	}
}

func checkSparseMatrix(t *testing.T, s *graph.SparseMatrix, dense *mat.SymDense, x *graph.Node, vectors *mat.Dense) {
	var inverse, product, solution mat.Dense
	if err := inverse.Inverse(dense); err != nil {
		t.Fatal(err)
	}
	product.Mul(vectors, dense)
	solution.Mul(vectors, &inverse)
	logDet, _ := mat.LogDet(dense)
	flat := vectors.RawMatrix().Data
	for what, c := range map[string]struct {
		node *graph.Node
		want []float64
	}{
		"MulVec":          {s.MulVec(x), product.RawMatrix().Data},
		"Solve":           {s.Solve(x), solution.RawMatrix().Data},
		"QuadForm":        {s.QuadForm(x), []float64{floats.Dot(flat, product.RawMatrix().Data)}},
		"InverseQuadForm": {s.InverseQuadForm(x), []float64{floats.Dot(flat, solution.RawMatrix().Data)}},
		"LogDet":          {s.LogDet(), []float64{logDet}},
	} {
		checkElements(t, what, c.node, c.want...)
		checkSlopes(t, what, c.node)
	}
	checkSlopes(t, "all together", s.InverseQuadForm(s.MulVec(x).Sub(x.Tanh())).Sub(s.LogDet()).Add(s.Solve(x.Tanh()).Sum()))

	variances := mat.NewDiagDense(dense.SymmetricDim(), nil)
	variances.DiagFrom(&inverse)
	checkElements(t, "InverseDiagonal", s.InverseDiagonal(), variances.RawBand().Data...)
	checkElements(t, "Correlate's quadratic form", s.QuadForm(s.Correlate(x)), floats.Dot(flat, flat))
}

func TestSparseMistakes(t *testing.T) {
	pattern, err := graph.NewPattern(3, lagPairs(3, 1))
	if err != nil {
		t.Fatal(err)
	}
	type maker func(shape ...int) *graph.Node
	for want, build := range map[string]func(ones maker) *graph.Node{
		"diagonal needs shape (3)":     func(ones maker) *graph.Node { return pattern.Matrix(ones(3, 1), ones(2)).LogDet() },
		"off-diagonal needs shape (2)": func(ones maker) *graph.Node { return pattern.Matrix(ones(3), ones(3)).InverseDiagonal() },
		"a value for each pair":        func(ones maker) *graph.Node { return pattern.Matrix(ones(3), nil).MulVec(ones(3)) },
		"as (m, 3), not (3, 2)":        func(ones maker) *graph.Node { return pattern.Matrix(ones(3), ones(2)).Solve(ones(3, 2)) },
		"as (m, 3), not ()":            func(ones maker) *graph.Node { return pattern.Matrix(ones(3), ones(2)).QuadForm(ones()) },
		"from NewPattern":              func(ones maker) *graph.Node { return new(graph.Pattern).Matrix(ones(3), nil).LogDet() },
		"different graphs": func(ones maker) *graph.Node {
			return pattern.Matrix(ones(3), ones(2)).Solve(graph.New().Const(graph.NewArray(nil, 3)))
		},
		"InverseDiagonal has no derivative": func(ones maker) *graph.Node { return pattern.Matrix(ones(3), ones(2)).InverseDiagonal() },
		"Correlate has no derivative":       func(ones maker) *graph.Node { return pattern.Matrix(ones(3), ones(2)).Correlate(ones(3)) },
	} {
		g, count := graph.New(), 0
		_, err := graph.Compile(build(func(shape ...int) *graph.Node {
			count++
			return g.Param(graph.NewParam(fmt.Sprint("p", count), graph.NewArray(nil, shape...))).AddConst(1)
		}).Sum())
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "sparse_test.go") {
			t.Errorf("got error %v, want %q and its place", err, want)
		}
	}
	if _, err := graph.NewPattern(1<<30, nil); !errors.Is(err, graph.ErrTooDense) {
		t.Errorf("a huge pattern gives error %v", err)
	}
}

func TestSparseOnOtherData(t *testing.T) {
	pattern, err := graph.NewPattern(2, lagPairs(2, 1))
	if err != nil {
		t.Fatal(err)
	}
	g := graph.New()
	diagonal, x := g.Data("diagonal", graph.Vector([]float64{2, 3})), g.Data("x", graph.NewArray(nil, 1, 2))
	product := pattern.Matrix(diagonal, g.Const(graph.Vector([]float64{1}))).MulVec(x)

	got, err := product.Eval(graph.Feed{x: mat.NewDense(3, 2, []float64{1, 0, 0, 1, 1, 1})})
	if want := []float64{2, 1, 1, 3, 3, 4}; err != nil || !slices.Equal(got.Data(), want) {
		t.Errorf("three vectors give %v and error %v, want %v", got, err, want)
	}
	_, err = product.Eval(graph.Feed{diagonal: graph.Vector([]float64{1, 2, 3})})
	if err == nil || !strings.Contains(err.Error(), "the diagonal needs shape (2)") {
		t.Errorf("a longer diagonal gives error %v", err)
	}
}

// checkRefusal expects the cost to fail for the given reason at −1 everywhere, and then to work at 9.
func checkRefusal(t *testing.T, cost *graph.Node, reason string) {
	t.Helper()
	objective, err := graph.Compile(cost)
	if err != nil {
		t.Fatal(err)
	}
	grad := make([]float64, objective.Dim())
	_, err = objective.Evaluate(slices.Repeat([]float64{-1}, len(grad)), grad)
	if !errors.Is(err, optim.ErrNotFinite) || !strings.Contains(err.Error(), reason) {
		t.Errorf("got error %v, want %q", err, reason)
	}
	if _, err := objective.Evaluate(slices.Repeat([]float64{9}, len(grad)), grad); err != nil {
		t.Errorf("after a refusal: %v", err)
	}
}

func TestSparseNotPositiveDefinite(t *testing.T) {
	const n = 30
	for _, pairs := range [][][2]int{lagPairs(n, 1), lagPairs(n, 1, 25)} {
		pattern, err := graph.NewPattern(n, pairs)
		if err != nil {
			t.Fatal(err)
		}
		g := graph.New()
		diagonal := g.Param(graph.NewParam("diagonal", graph.NewArray(nil, n)))
		values := g.Const(graph.NewArray(nil, len(pairs))).AddConst(0.5)
		checkRefusal(t, pattern.Matrix(diagonal, values).LogDet(), "not positive definite")
		checkRefusal(t, pattern.Matrix(diagonal.Sqrt(), values).LogDet(), "Sqrt")
	}
}
