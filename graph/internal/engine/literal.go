package engine

import (
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// literalNodes marks the sorted nodes that must be computed as written, each op with
// its own rounding: the given values, all that the user wrote, and whatever in a
// derivative reaches a function or a comparison. What is left is the linear algebra
// of a gradient, where a rewrite can change no more than the rounding.
func literalNodes(nodes, values []*op.Node) map[*op.Node]bool {
	literal := make(map[*op.Node]bool, len(nodes))
	for _, n := range values {
		literal[n] = true
	}
	for _, n := range slices.Backward(nodes) {
		literal[n] = literal[n] || !n.Site.Backward
		for i, in := range n.In {
			literal[in] = literal[in] || literal[n] || magnifiesRounding(n.Prim, i)
		}
	}
	return literal
}

// magnifiesRounding reports whether the last bit of an operand can decide the result.
func magnifiesRounding(p op.Primitive, operand int) bool {
	switch p := p.(type) {
	case op.Arithmetic:
		return false
	case op.Where:
		return operand == 0
	case op.Binary:
		return p != op.Div || operand == 1
	case op.Elementwise, op.Extreme:
		return true
	}
	return false
}

// seesDenormals reports whether the user could tell a denormal number from zero other than
// by a result that is not finite: through a function of their own, or a comparison.
func seesDenormals(roots []*op.Node) bool {
	return op.Contains(roots, func(p op.Primitive, site op.Site) bool {
		comparison, _ := p.(op.Binary)
		return op.IsForeign(p) || comparison == op.Less && !site.Backward
	})
}
