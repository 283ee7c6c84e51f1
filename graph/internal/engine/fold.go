package engine

import (
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// fold replaces what depends on no parameter by new data sources. It returns the
// new roots, the nodes that were replaced, and the memory that must receive them.
func fold(roots []*op.Node) (folded, constants []*op.Node, values [][]float64) {
	nodes := op.Sorted(roots...)
	varies := varying(nodes)
	needed, sources := map[*op.Node]bool{}, map[*op.Node]*op.Source{}
	for _, root := range roots {
		needed[root] = true
	}
	for _, n := range slices.Backward(nodes) {
		switch {
		case !needed[n]:
		case !varies[n] && worthStoring(n) && CheckSize(n) == nil:
			sources[n] = &op.Source{Kind: op.Data, Values: make([]float64, n.Shape.Size())}
			constants, values = append(constants, n), append(values, sources[n].Values)
		default:
			for _, in := range n.In {
				needed[in] = true
			}
		}
	}
	b := op.NewBuilder(nil)
	folded = b.Rewrite(roots, func(old *op.Node, in []*op.Node) *op.Node {
		if source := sources[old]; source != nil {
			return b.Leaf(source, old.Shape)
		}
		return b.Copy(old, in)
	})
	return folded, constants, values
}

// varying marks the sorted nodes that depend on a parameter.
func varying(nodes []*op.Node) map[*op.Node]bool {
	varies := map[*op.Node]bool{}
	for _, n := range nodes {
		_, carried := n.Prim.(previous)
		varies[n] = carried || n.Source != nil && n.Source.Kind == op.Parameter ||
			slices.ContainsFunc(n.In, func(in *op.Node) bool { return varies[in] })
	}
	return varies
}

// worthStoring is false where reading a stored value costs as much as making it again.
func worthStoring(n *op.Node) bool {
	if isRelabel(n) || n.Prim == nil {
		return false
	}
	return !n.IsCheap() || !isTiled(n)
}
