package graph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// Gorgonia returns the node as a Gorgonia node, or nil if it was built on a mistake.
// Stock ops can be applied to it, and [Graph.FromGorgonia] brings their result back.
// Its inputs are bound to copies of the current data and raw parameter values, so
// Gorgonia's own machines can run it too.
func (n *Node) Gorgonia() *gorgonia.Node {
	if !n.valid() {
		return nil
	}
	for _, leaf := range op.Sorted(n.node) {
		if leaf.Source == nil || leaf.Shape.Size() == 0 {
			continue
		}
		if err := gorgonia.Let(leaf.Expr(), op.Value(slices.Clone(leaf.Source.Values), leaf.Shape.Dims)); err != nil {
			n.graph.Fail(err)
			return nil
		}
	}
	return n.node.Expr()
}

// FromGorgonia returns the node for a float64 Gorgonia node, which may come from a
// graph of its own or be built on [Node.Gorgonia].
//
// The inputs listed as trained become parameters that share their memory, so training
// updates them in the Gorgonia graph too. Every other input is copied as data;
// FromGorgonia of such an input returns its data node.
//
// Stock ops are replaced by this package's, whose values and derivatives are right
// where some of Gorgonia's are not. Users' own Gorgonia ops run as they are. Ops that
// are random or keep state are refused.
//
// As a graph is built, Gorgonia merges inputs of one shape that have the same name or
// none, large tensor constants that print alike whatever their names, and slices of a
// node whose bounds differ by multiples of 256. Only an input that is listed twice as
// trained shows it afterwards, and is refused. So give every input its own name, make
// tensor constants named inputs, and take long slices after the conversion.
func (g *Graph) FromGorgonia(expr *gorgonia.Node, trained ...*gorgonia.Node) *Node {
	switch {
	case expr == nil || slices.Contains(trained, nil):
		return g.Fail(errNilNode)
	case g.inputs == nil:
		return g.failf("a derivative rule cannot read Gorgonia nodes")
	}
	for i, input := range trained {
		if first := slices.Index(trained, input); first < i {
			return g.failf("trained inputs %d and %d are one node, %q: Gorgonia merges inputs of one shape that have "+
				"the same name or none, so give each its own name", first+1, i+1, input.Name())
		}
		if err := g.train(input); err != nil {
			return g.failf("Gorgonia input %q: %w", input.Name(), err)
		}
	}
	return g.translate(expr, map[*gorgonia.Node]*Node{})
}

// A stockInput is an input of a Gorgonia graph, as a parameter or as data.
type stockInput struct {
	node    *Node
	trained bool
}

func (g *Graph) train(input *gorgonia.Node) error {
	known, ok := g.inputs[input]
	switch {
	case known.trained:
		return nil
	case ok || g.builder.NodeOf(input) != nil:
		return errors.New("it is in use already, and not as a trained input")
	case input.Op() != nil:
		return errors.New("only an input can be trained")
	}
	values, err := stockValues(input)
	if err != nil {
		return err
	}
	p := NewParam(input.Name(), values)
	if p.raw.Values = sharedMemory(input.Value(), len(values.data)); p.raw.Values == nil {
		return errors.New("to be trained it must hold a plain float64 tensor, not a view or a transpose")
	}
	g.inputs[input] = stockInput{g.Param(p), true}
	return nil
}

func sharedMemory(value gorgonia.Value, size int) []float64 {
	switch v := value.(type) {
	case *gorgonia.F64:
		return unsafe.Slice((*float64)(v), 1)
	case *tensor.Dense:
		if v.Dtype() == tensor.Float64 && !v.IsMaterializable() && v.DataOrder().IsRowMajor() && len(v.Float64s()) == size {
			return v.Float64s()
		}
	}
	return nil
}

// stockValues copies the value of an input or a constant. Integers serve as indices.
func stockValues(leaf *gorgonia.Node) (*Array, error) {
	value := leaf.Value()
	if value == nil {
		return nil, errors.New("it has no value; use WithValue or Let")
	}
	if err := op.CheckValue(value); err != nil {
		return nil, err
	}
	if dense, ok := value.(*tensor.Dense); ok && dense.Dtype() == tensor.Int && dense.Size() > 0 {
		values := NewArray(Ints(dense.Materialize().(*tensor.Dense).Ints()).data, leaf.Shape()...)
		return values, values.err
	}
	data, err := op.Floats(value)
	values := NewArray(data, leaf.Shape()...)
	return values, cmp.Or(err, values.err)
}

// translate rebuilds a Gorgonia node and its operands, apart from those that are done.
func (g *Graph) translate(root *gorgonia.Node, done map[*gorgonia.Node]*Node) *Node {
	for stack := []*gorgonia.Node{root}; len(stack) > 0 && g.Err() == nil; {
		expr := stack[len(stack)-1]
		if ours := g.builder.NodeOf(expr); ours != nil {
			done[expr] = g.wrap(ours)
		}
		if done[expr] != nil {
			stack = stack[:len(stack)-1]
			continue
		}
		operands, err := stockOperands(expr)
		if err != nil {
			// Not by its name, which Gorgonia would make up from the operands.
			return g.failf("the Gorgonia op %v: %w", expr.Op(), err)
		}
		var in []*Node
		for _, operand := range operands {
			if in = append(in, done[operand]); done[operand] == nil {
				stack = append(stack, operand)
			}
		}
		if !slices.Contains(in, nil) {
			done[expr] = g.translateOne(expr, in)
		}
	}
	if err := g.Err(); err != nil {
		return g.Fail(err)
	}
	return done[root]
}

func (g *Graph) translateOne(expr *gorgonia.Node, in []*Node) *Node {
	n, err := func() (n *Node, err error) {
		defer op.Recover(&err) // Gorgonia accepts some ops that make no sense, such as an axis out of range
		return g.stockNode(expr, in)
	}()
	if err == nil && n.valid() && n.node.Shape.Size() != op.Product(expr.Shape()) {
		err = fmt.Errorf("it gives shape %v, and Gorgonia claims %v", n.node.Shape, expr.Shape())
	}
	if err != nil {
		return g.failf("Gorgonia node %q: %w", expr.Name(), err)
	}
	return n.withDims(expr.Shape())
}

func (g *Graph) stockLeaf(expr *gorgonia.Node) (*Node, error) {
	if known, ok := g.inputs[expr]; ok {
		return known.node, nil
	}
	values, err := stockValues(expr)
	switch {
	case err != nil:
		return nil, err
	case expr.Op() != nil || g.inputs == nil:
		return g.Const(values), nil
	case values.shape.Rank() == 0:
		g.inputs[expr] = stockInput{node: g.Const(values)}
	default:
		g.inputs[expr] = stockInput{node: g.Data(expr.Name(), values)}
	}
	return g.inputs[expr].node, nil
}

// withDims reshapes n, unless it has those lengths already.
func (n *Node) withDims(dims []int) *Node {
	if slices.Equal(n.Shape(), dims) {
		return n
	}
	return n.Reshape(dims...)
}
