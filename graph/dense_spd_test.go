package graph_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
)

// spdStack returns random positive definite matrices of order n, and their factors.
func spdStack(rng *rand.Rand, n int, stack ...int) (*graph.Array, []mat.Cholesky) {
	a := graph.NewArray(nil, append(slices.Clone(stack), n, n)...)
	factors := make([]mat.Cholesky, len(a.Data())/(n*n))
	for k := range factors {
		var member mat.SymDense
		member.SymOuterK(1, uniformArray(rng, n, 2*n+4))
		mat.NewDense(n, n, a.Data()[k*n*n:][:n*n]).Copy(&member)
		factors[k].Factorize(&member)
	}
	return a, factors
}

func freeNode(g *graph.Graph, name string, a *graph.Array, rows bool) *graph.Node {
	if rows {
		return g.Param(graph.NewParam(name, a)).AsRows()
	}
	return g.Param(graph.NewParam(name, a))
}

func TestCholeskyAndLogDet(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		n     int
		stack []int
		rows  bool
	}{{1, nil, false}, {4, nil, false}, {19, nil, true}, {3, []int{1}, true}, {2, []int{70}, true}, {3, []int{2, 3}, false}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			values, factors := spdStack(rng, c.n, c.stack...)
			var lower, logDets []float64
			for _, f := range factors {
				lower = append(lower, mat.DenseCopyOf(f.RawU().T()).RawMatrix().Data...)
				logDets = append(logDets, f.LogDet())
			}
			a := freeNode(graph.New(), "a", values, c.rows)
			checkElements(t, "Cholesky", a.Cholesky(), lower...)
			checkElements(t, "LogDet", a.LogDet(), logDets...)
			checkSlopes(t, "Cholesky", a.Cholesky())
			checkSlopes(t, "LogDet", a.LogDet())
		})
	}
}

func TestDenseSolve(t *testing.T) {
	const n = 3
	rng := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		stack, b, want []int
		columns        int
		rowsA, rowsB   bool
	}{
		{nil, []int{n}, []int{n}, 1, false, false},
		{nil, []int{n}, []int{n}, 1, true, true},
		{nil, []int{n, 9}, []int{n, 9}, 9, true, false},
		{nil, []int{n, 2}, []int{n, 2}, 2, false, true},
		{nil, []int{5, n, 1}, []int{5, n, 1}, 1, false, true},
		{nil, []int{5, n, 2}, []int{5, n, 2}, 2, true, true},
		{[]int{5}, []int{5, n}, []int{5, n}, 1, true, true},
		{[]int{5}, []int{n}, []int{5, n}, 1, true, false},
		{[]int{5}, []int{n}, []int{5, n}, 1, true, true},
		{[]int{5}, []int{1, n, 2}, []int{5, n, 2}, 2, true, false},
		{[]int{1, 4}, []int{2, 4, n, 2}, []int{2, 4, n, 2}, 2, false, false},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			values, factors := spdStack(rng, n, c.stack...)
			b, want, size := uniformArray(rng, c.b...), graph.NewArray(nil, c.want...).Data(), n*c.columns
			for k := range len(want) / size {
				rhs := mat.NewDense(n, c.columns, b.Data()[k*size%len(b.Data()):][:size])
				if err := factors[k%len(factors)].SolveTo(mat.NewDense(n, c.columns, want[k*size:][:size]), rhs); err != nil {
					t.Fatal(err)
				}
			}
			g := graph.New()
			x := freeNode(g, "a", values, c.rowsA).Solve(freeNode(g, "b", b, c.rowsB))
			checkElements(t, "Solve", x, want...)
			checkSlopes(t, "Solve", x)
			if !slices.Equal(x.Shape(), c.want) {
				t.Errorf("the shape is %v", x.Shape())
			}
		})
	}
}

func TestDenseStackOfAnotherLength(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	few, _ := spdStack(rng, 2, 3)
	many, factors := spdStack(rng, 2, 2000)
	a := graph.New().Data("a", few)
	got, err := a.LogDet().Eval(graph.Feed{a: many})
	if err != nil {
		t.Fatal(err)
	}
	for k, f := range factors {
		if d := got.Data()[k] - f.LogDet(); !(d*d < 1e-24) {
			t.Fatalf("matrix %d: got %v, want %v", k, got.Data()[k], f.LogDet())
		}
	}
}

func TestDenseMistakes(t *testing.T) {
	type maker func(data []float64, shape ...int) *graph.Node
	for want, build := range map[string]func(of maker) *graph.Node{
		"must make a square matrix": func(of maker) *graph.Node { return of(nil, 2, 3).LogDet() },
		"the last two axes":         func(of maker) *graph.Node { return of(nil, 2).Solve(of(nil, 2)) },
		"order 2, but":              func(of maker) *graph.Node { return of(nil, 2, 2).Solve(of(nil, 3, 2)) },
		"a vector or a matrix":      func(of maker) *graph.Node { return of(nil, 2, 2).Solve(of(nil)) },
		"do not broadcast":          func(of maker) *graph.Node { return of(nil, 3, 2, 2).Solve(of(nil, 4, 2)) },
		"not symmetric":             func(of maker) *graph.Node { return of([]float64{2, 1, 0, 2}, 2, 2).Cholesky() },
		"at index [1] of the stack, the matrix is not positive definite": func(of maker) *graph.Node {
			return of([]float64{1, 0, -1}, 3, 1, 1).LogDet()
		},
	} {
		g := graph.New()
		_, err := build(func(data []float64, shape ...int) *graph.Node { return g.Const(graph.NewArray(data, shape...)) }).Eval(nil)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "dense_spd_test.go") {
			t.Errorf("got error %v, want %q and its place", err, want)
		}
	}
	a := graph.New().Param(graph.NewParam("a", graph.NewArray(nil, 1, 1)))
	checkRefusal(t, a.LogDet(), "not positive definite")
	checkRefusal(t, a.Sqrt().LogDet(), "Sqrt")
}
