package engine

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/parallel"
)

func TestLargeProductsMatchGonumOnAnyThreads(t *testing.T) {
	const inputs, outputs = 271, 203
	rng, b := rand.New(rand.NewPCG(1, 2)), op.NewBuilder(nil)
	matrix := func(rows, columns int, hasRows bool) (*op.Node, *mat.Dense) {
		values := make([]float64, rows*columns)
		for i := range values {
			values[i] = rng.NormFloat64()
		}
		return b.Leaf(&op.Source{Kind: op.Parameter, Values: values}, op.Shape{Dims: []int{rows, columns}, Rows: hasRows}), mat.NewDense(rows, columns, values)
	}
	for _, rows := range []int{1, 35, 131} {
		x, denseX := matrix(rows, inputs, true)
		y, denseY := matrix(rows, outputs, true)
		w, denseW := matrix(inputs, outputs, false)
		roots := []*op.Node{x.Apply(op.Project{}, w), y.Apply(op.Project{Transposed: true}, w), x.Apply(op.Contract{}, y)}
		if count(roots, isLargeProduct) != len(roots) {
			t.Fatal("the products are too small to test anything")
		}
		var want [3]mat.Dense
		want[0].Mul(denseX, denseW)
		want[1].Mul(denseY, denseW.T())
		want[2].Mul(denseX.T(), denseY)
		serial := run(t, assemble(roots, isTiled, nil, false, nil), roots)
		wantSame(t, serial, [][]float64{want[0].RawMatrix().Data, want[1].RawMatrix().Data, want[2].RawMatrix().Data})
		for _, threads := range []int{2, 16} {
			if got := run(t, assemble(roots, isTiled, parallel.NewPool(threads), false, nil), roots); !slices.EqualFunc(got, serial, slices.Equal) {
				t.Errorf("with %d rows, %d threads give other bits than one", rows, threads)
			}
		}
	}
}
