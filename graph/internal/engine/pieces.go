package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// A piece is the gradient of a slice, and its place along an axis of the array that was sliced.
type piece struct {
	node     *op.Node
	from, to int
}

// joinPieces rewrites the gradient of an array that is sliced many times. Each slice
// contributes its own gradient padded with zeros, so n slices would add up n whole arrays.
// Those that do not overlap are joined instead.
func joinPieces(roots []*op.Node) []*op.Node {
	nodes := op.Sorted(roots...)
	users := usersOf(nodes)
	for _, root := range roots {
		users[root] = append(users[root], nil)
	}
	isPartial := func(n *op.Node) bool { return isGradientSum(n) && len(users[n]) == 1 && isGradientSum(users[n][0]) }
	b, rebuilt := op.NewBuilder(nil), map[*op.Node]*op.Node{}
	return b.Rewrite(roots, func(old *op.Node, in []*op.Node) *op.Node {
		rebuilt[old] = b.Copy(old, in)
		if !isGradientSum(old) || isPartial(old) {
			return rebuilt[old]
		}
		var terms []*op.Node
		for stack := slices.Clone(old.In); len(stack) > 0; {
			n := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; isPartial(n) {
				stack = append(stack, n.In...)
			} else {
				terms = append(terms, rebuilt[n])
			}
		}
		slices.Reverse(terms)
		if joined := joinTerms(terms); len(joined) < len(terms) {
			sum := joined[0]
			for _, term := range joined[1:] {
				sum = sum.Add(term)
			}
			rebuilt[old] = sum
		}
		return rebuilt[old]
	})
}

func isGradientSum(n *op.Node) bool {
	if n == nil || !n.Site.Backward {
		return false
	}
	p, _ := n.Prim.(op.Arithmetic)
	return p == op.Arithmetic{Alpha: 1, Beta: 1, Addend: true} && n.In[0].Shape.Equal(n.In[1].Shape)
}

// joinTerms returns terms with the same sum, in which pieces share arrays.
func joinTerms(terms []*op.Node) (joined []*op.Node) {
	byAxis := map[int][]piece{}
	for _, term := range terms {
		concat, ok := term.Prim.(op.Concat)
		if !ok || !slices.ContainsFunc(term.In, isZeros) {
			joined = append(joined, term)
			continue
		}
		from := 0
		for _, part := range term.In {
			to := from + part.Shape.Dims[concat.Axis]
			if !isZeros(part) {
				byAxis[concat.Axis] = append(byAxis[concat.Axis], piece{part, from, to})
			}
			from = to
		}
	}
	for _, axis := range slices.Sorted(maps.Keys(byAxis)) {
		for _, layer := range disjointLayers(byAxis[axis]) {
			joined = append(joined, padded(layer, axis, terms[0].Shape))
		}
	}
	if len(joined) == 0 {
		return terms
	}
	return joined
}

func isZeros(n *op.Node) bool {
	switch n.Prim.(type) {
	case op.Broadcast, op.RepeatRows, op.Relabel:
		return isZeros(n.In[0])
	}
	return n.Source != nil && n.Source.Kind == op.Constant && len(n.Source.Values) == 1 && n.Source.Values[0] == 0
}

// disjointLayers deals pieces into as few lists as leave no two of a list overlapping.
func disjointLayers(pieces []piece) (layers [][]piece) {
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(a.from, b.from) })
	for _, p := range pieces {
		i := slices.IndexFunc(layers, func(layer []piece) bool { return layer[len(layer)-1].to <= p.from })
		if i < 0 {
			i, layers = len(layers), append(layers, nil)
		}
		layers[i] = append(layers[i], p)
	}
	return layers
}

// padded returns an array that holds the pieces, and zeros between them.
func padded(pieces []piece, axis int, shape op.Shape) *op.Node {
	b, end := pieces[0].node.Builder(), 0
	var parts []*op.Node
	padTo := func(position int) {
		if position > end {
			parts = append(parts, b.Scalar(0).BroadcastTo(shape.With(axis, position-end)))
		}
	}
	for _, p := range pieces {
		padTo(p.from)
		parts, end = append(parts, p.node), p.to
	}
	padTo(shape.Dims[axis])
	return b.Apply(op.Concat{Axis: axis}, parts...).ReshapeTo(shape)
}
