package engine

import (
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// A Fault is the first element of a node that is NaN or infinite.
type Fault struct {
	Node   *op.Node
	Offset int
	Value  float64
	From   []float64 // the operands at that element, for an element-wise op
}

func (f *Fault) String() string {
	where := ""
	if f.Node.Shape.Rank() > 0 {
		where = fmt.Sprintf(" at index %v", f.Node.Shape.Position(f.Offset))
	}
	if f.Node.Source != nil {
		return fmt.Sprintf("%q is %v%s", f.Node.Source.Name, f.Value, where)
	}
	text := fmt.Sprintf("%v gave %v%s", f.Node.Site, f.Value, where)
	if f.From != nil && !f.Node.Site.Backward {
		text += fmt.Sprintf(", from %.6g", f.From)
	}
	return text
}

// Diagnose runs the roots one op at a time, and follows the first that is not finite
// back to the op that went wrong with finite operands. It returns nil if all are finite.
// Sources have the values in the map, or else their own.
func Diagnose(roots []*op.Node, sources map[*op.Source][]float64) (fault *Fault, err error) {
	defer op.Recover(&err)
	nodes := op.Sorted(roots...)
	users, values, causes := usersOf(nodes), map[*op.Node][]float64{}, map[*op.Node]*Fault{}
	for _, n := range nodes {
		in := make([][]float64, len(n.In))
		for i, operand := range n.In {
			in[i] = values[operand]
		}
		if n.Source == nil {
			values[n] = make([]float64, n.Shape.Size())
			if err := n.Prim.Prepare(n.InShapes(), n.Shape, nil)(values[n], in); err != nil {
				return nil, err
			}
		} else if values[n] = sources[n.Source]; values[n] == nil {
			values[n] = n.Source.Values
		}
		causes[n] = causeOf(n, values[n], in, causes)
		for _, operand := range n.In {
			if readers := users[operand]; readers[len(readers)-1] == n {
				delete(values, operand)
			}
		}
	}
	for _, root := range roots {
		if causes[root] != nil {
			return causes[root], nil
		}
	}
	return nil, nil
}

// causeOf returns the fault to blame for a node's value, or nil if that is finite.
func causeOf(n *op.Node, value []float64, in [][]float64, causes map[*op.Node]*Fault) *Fault {
	offset := slices.IndexFunc(value, math.IsNaN)
	if offset < 0 {
		offset = slices.IndexFunc(value, isNotFinite)
	}
	if offset < 0 || n.Source != nil && n.Source.Kind == op.Constant { // a constant −∞ is meant
		return nil
	}
	fault := &Fault{Node: n, Offset: offset, Value: value[offset]}
	if _, ok := n.Prim.(op.Elementwise); ok {
		position := n.Shape.Position(offset)
		for i, s := range n.InShapes() {
			at := 0
			for axis, stride := range op.Stretch(s.Dims, op.Strides(s.Dims), len(position)) {
				at += stride * position[axis]
			}
			fault.From = append(fault.From, in[i][at])
		}
	}
	for i, operand := range n.In {
		if causes[operand] != nil && (fault.From == nil || isNotFinite(fault.From[i])) {
			return causes[operand]
		}
	}
	if !math.IsNaN(fault.Value) && slices.ContainsFunc(fault.From, isNotFinite) { // it only passes a mask on
		return nil
	}
	return fault
}

func isNotFinite(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }
