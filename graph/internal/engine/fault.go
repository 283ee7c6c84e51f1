package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// A fault is the first element of a node that is NaN or infinite.
type fault struct {
	node   *op.Node
	offset int
	value  float64
	from   []float64 // the operands at that element, for an element-wise op

	steps []int    // of the scans that it is within, outermost first
	scan  *op.Node // the outermost
}

func (f *fault) String() string {
	where, steps, index := "", f.steps, f.node.Shape.Position(f.offset)
	if f.node.Site.Stepwise && f.node.Shape.Rows {
		steps, index = append(slices.Clone(steps), index[0]), index[1:]
	}
	for _, step := range steps {
		where += fmt.Sprintf(" at step %d", step)
	}
	if len(index) > 0 {
		where += fmt.Sprintf(" at index %v", index)
	}
	if f.node.Source != nil {
		return fmt.Sprintf("%q is %v%s", f.node.Source.Name, f.value, where)
	}
	if p, ok := f.node.Prim.(interface{ Explain(from []float64) string }); ok {
		if f.node.Shape.Rows && len(steps) == 0 {
			where = fmt.Sprintf(", in row %d", index[0])
		}
		return fmt.Sprintf("%v: %s%s", f.node.Site, p.Explain(f.from), where)
	}
	text := fmt.Sprintf("%v gave %v%s", f.node.Site, f.value, where)
	if f.from != nil && !f.node.Site.Backward {
		text += fmt.Sprintf(", from %.6g", f.from)
	}
	return text
}

// Diagnose runs the roots one op at a time, and follows the first that is not finite back to the
// op that went wrong with finite operands. Sources have the values in the map, or else their own.
// It is for roots that a plan found not to be finite, and always names an op.
func Diagnose(roots []*op.Node, sources map[*op.Source][]float64) string {
	d := &diagnosis{sources: sources, causes: map[*op.Node]*fault{}}
	if _, err := d.run(roots); err != nil {
		return err.Error()
	}
	for _, root := range roots {
		if cause := d.causes[root]; cause != nil {
			return cause.String()
		}
	}
	if d.lastInfinite != nil { // an infinite constant was passed all the way on
		return d.lastInfinite.String()
	}
	return fmt.Sprintf("%v overflows, or loses its precision, in the order that the terms of its sums are added", roots[0].Site)
}

// explain returns the error of the op that fails when they run one at a time. A stretch cannot tell which it was.
func explain(err error, roots []*op.Node) error {
	if slices.ContainsFunc(op.Sorted(roots...), func(n *op.Node) bool { return CheckSize(n) != nil }) {
		return err
	}
	_, named := (&diagnosis{causes: map[*op.Node]*fault{}}).run(roots)
	return cmp.Or(named, err)
}

// A diagnosis knows, for each node that it has run, the fault to blame if it is not finite.
type diagnosis struct {
	sources      map[*op.Source][]float64
	causes       map[*op.Node]*fault
	lastInfinite *fault
}

func (d *diagnosis) run(roots []*op.Node) (results [][]float64, err error) {
	defer op.Recover(&err)
	nodes := op.Sorted(roots...)
	users, values := usersOf(nodes), map[*op.Node][]float64{}
	for _, root := range roots {
		users[root] = append(users[root], nil)
	}
	for _, n := range nodes {
		in := make([][]float64, len(n.In))
		for i, operand := range n.In {
			in[i] = values[operand]
		}
		if values[n], err = d.evaluate(n, in); err != nil {
			return nil, err
		}
		if d.causes[n] == nil {
			d.causes[n] = d.causeOf(n, values[n], in)
		}
		for _, operand := range n.In {
			if readers := users[operand]; readers[len(readers)-1] == n {
				delete(values, operand)
			}
		}
	}
	for _, root := range roots {
		results = append(results, values[root])
	}
	return results, nil
}

func (d *diagnosis) evaluate(n *op.Node, in [][]float64) ([]float64, error) {
	if values := d.sources[n.Source]; values != nil {
		return values, nil
	} else if n.Source != nil {
		return n.Source.Values, nil
	}
	if err := CheckSize(n); err != nil {
		return nil, fmt.Errorf("the cause cannot be traced past %w", err)
	}
	value := make([]float64, n.Shape.Size())
	if err := guarded(n.Prim.Prepare(n.InShapes(), n.Shape, nil))(value, in); err != nil {
		return nil, fmt.Errorf("%v: %w", n.Site, findStep(n, in, err))
	}
	return value, nil
}

// guarded turns a kernel's panic, which a user's function may raise, into an error.
func guarded(kernel op.Kernel) op.Kernel {
	return func(dst []float64, in [][]float64) (err error) {
		defer op.Recover(&err)
		return kernel(dst, in)
	}
}

// causeOf returns the fault to blame for a node's value, or nil if that is finite.
func (d *diagnosis) causeOf(n *op.Node, value []float64, in [][]float64) *fault {
	offset := slices.IndexFunc(value, math.IsNaN)
	if offset < 0 {
		offset = slices.IndexFunc(value, isNotFinite)
	}
	if offset < 0 || n.Source != nil && (n.Source.Kind == op.Constant || n.Source.Kind == op.Placeholder) { // a constant −∞ is meant
		return nil
	}
	if _, ok := n.Prim.(op.Scan); ok {
		if cause := d.causeInScan(n, value, in); cause != nil {
			return cause
		}
	}
	f := &fault{node: n, offset: offset, value: value[offset]}
	if _, ok := n.Prim.(op.Elementwise); ok {
		position := n.Shape.Position(offset)
		for i, s := range n.InShapes() {
			at := 0
			for axis, stride := range op.Stretch(s.Dims, op.Strides(s.Dims), len(position)) {
				at += stride * position[axis]
			}
			f.from = append(f.from, in[i][at])
		}
	}
	for i, operand := range n.In {
		if d.causes[operand] != nil && (f.from == nil || isNotFinite(f.from[i])) {
			return d.causes[operand]
		}
	}
	if f.from != nil {
		in = [][]float64{f.from}
	}
	if !math.IsNaN(f.value) && !allFinite(in) { // it only passes a mask on
		d.lastInfinite = f
		return nil
	}
	return f
}

func allFinite(arrays [][]float64) bool {
	return !slices.ContainsFunc(arrays, func(a []float64) bool { return slices.ContainsFunc(a, isNotFinite) })
}

func isNotFinite(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }
