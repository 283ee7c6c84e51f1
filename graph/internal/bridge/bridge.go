// Package bridge shows the packages under graph what lies behind its nodes and parameters,
// without making that public. Package graph sets these functions as it starts.
//
// They take and return graph's types as any, since this package cannot import it.
package bridge

import "github.com/seawhip/seawhip/graph/internal/op"

var (
	// Inner returns the node behind a *graph.Node, or nil if it was built on a mistake.
	Inner func(node any) *op.Node
	// Apply returns the *graph.Node for a primitive on two others.
	Apply func(p op.Primitive, first, second any) any
	// Raw returns the leaf of a *graph.Param's raw values in a *graph.Graph that uses it.
	Raw func(graph, param any) *op.Node
)
