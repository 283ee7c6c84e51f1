package graph

import (
	"errors"
	"reflect"

	"gorgonia.org/gorgonia"
)

var errRecycled = errors.New("it is or uses a node 1 ± x that was also given to Log, which destroys that node; " +
	"write Log1p(x) or Log1p(Neg(x)) instead")

// stockOperands returns the operands that a Gorgonia node holds itself. Its graph's
// index is no use: rewriting Log(1 ± x) removes a node, and leaves the index stale.
func stockOperands(expr *gorgonia.Node) ([]*gorgonia.Node, error) {
	if expr.Graph() == nil && expr.Op() == nil {
		return nil, errRecycled
	}
	field := reflect.ValueOf(expr).Elem().FieldByName("children")
	operands := *(*gorgonia.Nodes)(field.Addr().UnsafePointer())
	for _, operand := range operands {
		// The removed node is wiped, and its memory serves the next new one, in any graph.
		if operand == nil || operand.Graph() != expr.Graph() || operand.ID() >= expr.ID() {
			return nil, errRecycled
		}
	}
	return operands, nil
}
