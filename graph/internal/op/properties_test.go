package op

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// rotated moves each position along an axis on by one.
func rotated(n *Node, axis int) *Node {
	return n.Apply(Slice{Axis: axis, From: 1, To: End}).Apply(Concat{Axis: axis}, n.Apply(Slice{Axis: axis, To: 1}))
}

// Reordering all the operands' axes of one label must reorder that axis of the result, or change nothing.
func TestSubscripts(t *testing.T) {
	b, rng := NewBuilder(nil), rand.New(rand.NewPCG(1, 2))
	random := func(dims ...int) *Node {
		values := make([]float64, Product(dims))
		for i := range values {
			values[i] = rng.NormFloat64()
		}
		return b.array(values, dims...)
	}
	x, indices := random(2, 3, 4), b.array([]float64{1, 0, 1, 1, 0, 0}, 2, 3)
	spd := x.Apply(BatchMatMul{TransB: true}, x)
	factor := spd.Apply(Cholesky{})
	for _, c := range []struct {
		node   *Node
		labels int
	}{
		{x.Mul(random(3, 1)), 3},
		{x.Apply(Sum{Axes: 0b101}, random(4)), 3},
		{x.Apply(Extreme{Axes: 0b010}), 3},
		{x.Apply(Transpose{Order: []int{1, 2, 0}}), 3},
		{x.Apply(Slice{Axis: 1, From: 1, To: 3}), 2},
		{x.Apply(Concat{Axis: 2}, x), 2},
		{x.Apply(Reshape{To: Shape{Dims: []int{3, 2, 1, 4}}}), 1},
		{x.Apply(ExpandDims{Axis: 1}), 3},
		{x.Apply(Project{Transposed: true}, random(5, 4)), 4},
		{x.Apply(Contract{}, random(2, 3, 5)), 4},
		{x.Apply(BatchMatMul{TransA: true}, random(3, 5)), 4},
		{x.Apply(Lag{Steps: 1}), 2},
		{x.Apply(Recurrence{}, random(4)), 2},
		{x.Apply(Gather{}, indices), 4},
		{x.Apply(ScatterAdd{Length: 2}, indices), 3},
		{indices.Apply(OneHot{Classes: 2}), 2},
		{x.Apply(CumSum{Axis: 1}), 2},
		{x.Apply(Convolution{Stride: 1, Dilation: 1}, random(2, 4, 5)), 1},
		{spd.Apply(Solve{Kind: Triangular}, x), 2},
		{spd.Apply(Solve{Kind: General}, x, spd.Apply(LU{})), 2},
		{factor, 1},
		{spd.Apply(LogDet{}, factor), 1},
		{spd.Apply(Solve{}, x, factor), 2},
		{spd.Apply(Solve{Vectors: true}, random(3), factor), 1},
	} {
		n, subscripts := c.node, c.node.Subscripts()
		labels := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(slices.Concat(subscripts...)))), func(l int) bool { return l == Mixed })
		if len(labels) != c.labels {
			t.Errorf("%v has the subscripts %v, want %d labels", n.Prim, subscripts, c.labels)
		}
		for _, label := range labels {
			in, want := slices.Clone(n.In), n
			for i := range in {
				if axis := slices.Index(subscripts[i], label); axis >= 0 {
					in[i] = rotated(in[i], axis)
				}
			}
			if label < n.Shape.Rank() {
				want = rotated(n, label)
			}
			if !floats.EqualApprox(valueOf(t, b.Apply(n.Prim, in...)), valueOf(t, want), 1e-12) {
				t.Errorf("%v with the subscripts %v depends on the order along label %d", n.Prim, subscripts, label)
			}
		}
	}
}
