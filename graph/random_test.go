package graph

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// A grower builds a random graph. Its values stay moderate, and its functions smooth
// almost everywhere, so that finite differences can check it.
type grower struct {
	*rand.Rand
	g       *Graph
	rows    int
	lengths []int // of the other axes
	limit   int   // of a node's size
	nodes   []*Node
	count   int
	leaves  map[string]*Node // if not nil, a name that comes up again gives the same leaf
}

// A family of random graphs has rows, and other axes, of some lengths.
type family struct {
	rows, lengths []int
	widest        int // elements in a row
}

var (
	shortAxes = []int{1, 1, 2, 3, 5}
	// The rows straddle the least that is tiled, one tile, and several.
	smallGraphs = family{[]int{1, 2, 7, 39, 40, 63, 64, 65, 127, 128, 129, 330}, shortAxes, 25}
	// Stretches have several shards, and repeat work rather than store it.
	longGraphs = family{[]int{7001, 12345, 33000}, shortAxes, 25}
	// Runs of ops go a strip at a time.
	strippedGraphs = family{[]int{41, 130}, []int{1, 7, 15, 15, 21}, 450}
	// Stretches run on panels, and products in blocks.
	wideGraphs = family{[]int{41, 67}, []int{1, 25, 32, 32, 135}, 4400}
	// So they do with too few rows for a tile.
	fewWideGraphs = family{[]int{2, 7, 33}, []int{1, 17, 67, 100}, 11000}
)

func randomCost(seed uint64, f family) *Node {
	r := &grower{Rand: rand.New(rand.NewPCG(seed, 0)), g: New(), lengths: f.lengths}
	r.rows = f.rows[r.IntN(len(f.rows))]
	r.limit = max(8000, f.widest*r.rows)
	r.nodes = []*Node{r.param(r.rows, r.length()).AsRows(), r.data(r.rows, r.length(), r.length()), r.param(r.length(), r.length())}
	r.grow(4 + r.IntN(20))
	cost := r.g.Scalar(0)
	for _, n := range r.nodes[2:] {
		switch r.IntN(4) {
		case 0:
			cost = cost.Add(n.Mean())
		case 1:
			cost = cost.Add(n.Mul(r.partner(n)).Sum().Scale(0.1))
		case 2:
			cost = cost.Sub(n.Sin().Mean().Square())
		}
	}
	return cost.Add(r.nodes[len(r.nodes)-1].Tanh().Sum())
}

func (r *grower) grow(ops int) {
	for range ops {
		x := r.nodes[len(r.nodes)-1-r.IntN(min(len(r.nodes), 5))]
		if y := growths[r.IntN(len(growths))](r, x); y != nil && y.node.Shape.Size() < r.limit && y.rank() < 5 {
			r.nodes = append(r.nodes, y)
		}
	}
}

func (r *grower) length() int { return r.lengths[r.IntN(len(r.lengths))] }

func (r *grower) array(shape ...int) *Array {
	a := NewArray(nil, shape...)
	for i := range a.data {
		a.data[i] = 0.7 * r.NormFloat64()
	}
	return a
}

func (r *grower) name() string {
	r.count++
	return fmt.Sprint("v", r.count)
}

func (r *grower) param(shape ...int) *Node {
	name, values := r.name(), r.array(shape...)
	if r.leaves[name] != nil {
		return r.leaves[name]
	}
	n := r.g.Param(NewParam(name, values))
	if r.leaves != nil {
		r.leaves[name] = n
	}
	return n
}

func (r *grower) data(shape ...int) *Node { return r.g.Data(r.name(), r.array(shape...)) }

// partner returns a node that broadcasts with x: an earlier one, or a new leaf.
func (r *grower) partner(x *Node) *Node {
	for range 3 {
		other := r.nodes[r.IntN(len(r.nodes))]
		if joint, err := op.Joint(x.node.Shape, other.node.Shape); err == nil && joint.Size() < r.limit {
			return other
		}
	}
	shape := x.Shape()
	for axis := range shape {
		if shape[axis] == 1 && axis > 0 {
			shape[axis] = r.length()
		} else if r.IntN(3) == 0 && (axis > 0 || !x.HasRows()) {
			shape[axis] = 1
		}
	}
	return r.leaf(shape, x.HasRows())
}

// leaf returns a node with the shape; if that has rows, perhaps one that broadcasts over them.
func (r *grower) leaf(shape []int, rows bool) *Node {
	switch kind := r.IntN(5); {
	case !rows && kind == 0:
		return r.g.Const(r.array(shape...))
	case !rows:
		return r.param(shape...)
	case kind == 0:
		return r.param(shape...).AsRows()
	case kind == 1:
		return r.param(shape[1:]...)
	case kind == 2:
		return r.param(append([]int{1}, shape[1:]...)...)
	}
	return r.data(shape...)
}

func (r *grower) axes(x *Node) []int {
	axes := r.Perm(x.rank())
	if r.IntN(3) > 0 { // mostly keep the rows
		axes = slices.DeleteFunc(axes, func(axis int) bool { return axis == 0 && len(axes) > 1 })
	}
	return axes[:min(len(axes), 1+r.IntN(2))]
}

func (r *grower) indices(count, length int) *Node {
	indices := make([]int, count)
	for i := range indices {
		indices[i] = r.IntN(length)
	}
	return r.g.Indices(r.name(), indices)
}

type growth func(r *grower, x *Node) *Node

func positive(x *Node) *Node { return x.Tanh().AddConst(1.5) }

// withAxis skips scalars, and otherwise picks an axis.
func withAxis(grow func(r *grower, x *Node, axis int) *Node) growth {
	return func(r *grower, x *Node) *Node {
		if x.rank() == 0 {
			return nil
		}
		return grow(r, x, r.axes(x)[0])
	}
}

var randomUnaries = []func(*Node) *Node{
	(*Node).Neg, (*Node).Tanh, (*Node).Sigmoid, (*Node).LogSigmoid, (*Node).Softplus, (*Node).Sin, (*Node).Cos, (*Node).Erf,
	func(x *Node) *Node { return x.Tanh().Square() },
	func(x *Node) *Node { return x.Tanh().Exp() },
	func(x *Node) *Node { return x.Tanh().Expm1() },
	func(x *Node) *Node { return x.AddConst(0.123).Abs() },
	func(x *Node) *Node { return x.AddConst(0.123).ReLU() },
	func(x *Node) *Node { return x.Scale(0.7).AddConst(-0.2) },
	func(x *Node) *Node { return positive(x).Log() },
	func(x *Node) *Node { return positive(x).Log1p() },
	func(x *Node) *Node { return positive(x).Sqrt() },
	func(x *Node) *Node { return positive(x).Reciprocal() },
	func(x *Node) *Node { return positive(x).Pow(1.3) },
	func(x *Node) *Node { return positive(x).Lgamma() },
}

var growths = []growth{
	func(r *grower, x *Node) *Node { return randomUnaries[r.IntN(len(randomUnaries))](x) },
	func(r *grower, x *Node) *Node { return randomUnaries[r.IntN(len(randomUnaries))](x) },
	func(r *grower, x *Node) *Node { return x.Add(r.partner(x)) },
	func(r *grower, x *Node) *Node { return r.partner(x).Sub(x.Scale(0.5)) },
	func(r *grower, x *Node) *Node { return x.Mul(r.partner(x).Tanh()) },
	func(r *grower, x *Node) *Node { y := x.Mul(r.partner(x)).Scale(0.5); return y.Add(r.partner(y)) },
	func(r *grower, x *Node) *Node { return x.Div(positive(r.partner(x))) },
	func(r *grower, x *Node) *Node { return x.Maximum(r.partner(x).AddConst(0.0123)) },
	func(r *grower, x *Node) *Node { return x.Minimum(r.partner(x).AddConst(0.0123)) },
	func(r *grower, x *Node) *Node {
		y := r.partner(x)
		return x.Greater(y.AddConst(0.0123)).Where(x.Sin(), y)
	},
	func(r *grower, x *Node) *Node { return x.Mul(r.partner(x)).Sum(r.axes(x)...).Tanh() },
	func(r *grower, x *Node) *Node { return x.Mean(r.axes(x)...) },
	func(r *grower, x *Node) *Node { return x.Max(r.axes(x)...) },
	func(r *grower, x *Node) *Node { return x.Min(r.axes(x)...) },
	func(r *grower, x *Node) *Node { return x.LogSumExp(r.axes(x)...) },
	func(r *grower, x *Node) *Node { return x.ExpandDims(r.IntN(x.rank() + 1)) },
	func(r *grower, x *Node) *Node { return x.Transpose(r.Perm(x.rank())...) },
	func(_ *grower, x *Node) *Node { return x.T() },
	func(_ *grower, x *Node) *Node { return x.Reshape(-1) },
	withAxis(func(_ *grower, x *Node, axis int) *Node { return x.Softmax(axis) }),
	withAxis(func(_ *grower, x *Node, axis int) *Node { return x.LogSoftmax(axis) }),
	withAxis(func(_ *grower, x *Node, _ int) *Node { return x.Reshape(x.Shape()[0], -1) }),
	withAxis(func(_ *grower, x *Node, _ int) *Node { return x.AsRows() }),
	withAxis(func(r *grower, x *Node, axis int) *Node { return x.Index(axis, -1-r.IntN(x.Shape()[axis])) }),
	withAxis(func(r *grower, x *Node, axis int) *Node {
		n := x.Shape()[axis]
		from := r.IntN(min(n, 3))
		return x.Slice(axis, from, n-r.IntN(min(n-from, 3)))
	}),
	withAxis(func(r *grower, x *Node, axis int) *Node {
		shape := x.Shape()
		shape[axis] = r.length()
		other := r.param(shape...)
		if x.HasRows() {
			other = other.AsRows()
		}
		return Concat(axis, other, x, x.Cos())
	}),
	withAxis(func(r *grower, x *Node, _ int) *Node { return x.Lag([]int{-70, -1, 1, 2, 64}[r.IntN(5)]) }),
	withAxis(func(r *grower, x *Node, _ int) *Node { return x.Recurrence(r.partner(x).Tanh().Scale(0.8)) }),
	withAxis(func(r *grower, x *Node, _ int) *Node { return x.Gather(r.indices(r.rows, x.Shape()[0])) }),
	withAxis(func(r *grower, x *Node, _ int) *Node { return x.ScatterAdd(r.indices(x.Shape()[0], 3), 3).Tanh() }),
	withAxis(func(r *grower, x *Node, _ int) *Node {
		return x.MatMul(r.param(x.node.Shape.Last(), r.length())).Tanh()
	}),
	withAxis(func(r *grower, x *Node, _ int) *Node { return x.MatMul(r.param(x.node.Shape.Last())).Tanh() }),
	withAxis(func(r *grower, x *Node, _ int) *Node {
		if x.rank() > 2 {
			return nil
		}
		return x.T().MatMul(r.param(x.Shape()[0], r.length()).AsRows()).Scale(0.1).Tanh()
	}),
	func(r *grower, x *Node) *Node {
		if x.rank() < 3 {
			return nil
		}
		shape := x.Shape()
		shape[x.rank()-2], shape[x.rank()-1] = shape[x.rank()-1], r.length()
		if y := x.MatMul(r.leaf(shape, x.HasRows())).Tanh(); r.IntN(2) == 0 {
			return y
		}
		return r.param(r.length(), x.Shape()[x.rank()-2]).MatMul(x).Tanh()
	},
}
