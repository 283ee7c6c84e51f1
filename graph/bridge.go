package graph

import (
	"github.com/seawhip/seawhip/graph/internal/bridge"
	"github.com/seawhip/seawhip/graph/internal/op"
)

func init() {
	bridge.Inner = func(node any) *op.Node {
		if n := node.(*Node); n.valid() {
			return n.node
		}
		return nil
	}
	bridge.Apply = func(p op.Primitive, first, second any) any { return first.(*Node).apply(p, second.(*Node)) }
	bridge.Raw = func(graph, param any) *op.Node { return graph.(*Graph).raw(param.(*Param)).node }
}
