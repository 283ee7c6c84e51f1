package graph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// A Loop says what a [Scan] runs over.
type Loop struct {
	// Start holds each carry before the first step. A start with a row axis has a row for
	// each sequence. One without is shared by all.
	Start []*Node
	// Inputs have a row for each step. Several sequences are joined end to end.
	Inputs []*Node
	// Lengths holds the number of steps in each sequence; nil means one sequence. Make it with
	// [Graph.Indices], so that a [Feed] can replace it and batches are whole sequences.
	Lengths *Node
	// Steps is for a loop that has no inputs. It is the number of steps from each start or,
	// with Lengths, their sum.
	Steps int
	// Backward runs each sequence from its last row to its first. Results stay at their steps' rows.
	Backward bool
}

// A ScanResult holds the nodes that a [Scan] gives.
type ScanResult struct {
	graph                    *Graph
	outputs, carries, finals []*op.Node
}

// Scan runs a loop over the steps of sequences. The body takes the carries and one step's
// inputs, and returns the next carries, of the same shapes, and any outputs.
//
// It is called only once, on nodes that stand for any step and have no row axis: an input of
// shape (n rows, 3) has shape (3) there. It may use any ops, parameters and outer nodes. Its own
// nodes mean nothing outside it.
//
// Compiling takes no longer for more steps, and the result can be differentiated to any order.
// Errors count steps as rows of the inputs, from 0.
func Scan(loop Loop, body func(carry, in []*Node) (next, out []*Node)) *ScanResult {
	if len(loop.Start) == 0 {
		g := New()
		if len(loop.Inputs) > 0 {
			g = loop.Inputs[0].Graph()
		}
		return &ScanResult{graph: g.failf("the Loop has no Start").graph}
	}
	r := &ScanResult{graph: loop.Start[0].Graph()}
	if r.graph.Err() == nil {
		if err := r.build(loop, body); err != nil {
			r.graph.Fail(err)
		}
	}
	return r
}

// Output returns output i of every step, with a row for each.
func (r *ScanResult) Output(i int) *Node { return r.node("output", r.outputs, i) }

// Carry returns carry i after every step, with a row for each.
func (r *ScanResult) Carry(i int) *Node { return r.node("carry", r.carries, i) }

// Final returns carry i after the last step. There is a row for each sequence, unless
// the loop has only the one that it has by default.
func (r *ScanResult) Final(i int) *Node { return r.node("carry", r.finals, i) }

func (r *ScanResult) node(kind string, nodes []*op.Node, i int) *Node {
	if i < 0 || i >= len(nodes) {
		return cmp.Or(r.graph, New()).failf("there is no %s %d: the scan has %d", kind, i, len(nodes))
	}
	return r.graph.wrap(nodes[i])
}

func (r *ScanResult) build(loop Loop, body func(carry, in []*Node) (next, out []*Node)) error {
	g := r.graph
	operands, err := g.unwrap(slices.Concat(loop.Start, loop.Inputs))
	if err != nil {
		return err
	}
	lengths, steps, err := g.sequencesOf(loop)
	if err != nil || g.Err() != nil {
		return err
	}
	args, carries := make([]*op.Node, len(operands)), len(loop.Start)
	for i, operand := range operands {
		shape := operand.Shape
		if shape.Rows {
			shape = op.Shape{Dims: shape.Dims[1:]}
		}
		if args[i] = g.builder.Placeholder("a step's value", shape); i < carries && operand.Shape.Rows && operand.Shape.Dims[0] != lengths.Shape.Size() {
			return fmt.Errorf("Loop.Start[%d] has shape %v, but with a row axis it needs a row for each of %d sequences", i, operand.Shape, lengths.Shape.Size())
		}
	}
	next, outputs, err := g.traceBody(body, args, carries)
	if err != nil || g.Err() != nil {
		return err
	}
	step, captured, err := op.Trace(args, next)
	if err != nil {
		return err
	}
	scan := op.Scan{Body: step, Inputs: len(loop.Inputs), Backward: loop.Backward}.Apply(lengths, steps, append(operands, captured...))
	if !scan.Valid() {
		return nil
	}
	r.carries, r.finals, r.outputs = scan.After(), scan.Final(), scan.Outputs(args[:carries], args[carries:], next, outputs)
	for i := 0; i < carries && !lengths.Shape.Rows; i++ {
		r.finals[i] = r.finals[i].Apply(op.Squeeze{})
	}
	return nil
}

// sequencesOf returns the sequences' lengths, which have a row axis unless there is just one by default, and the steps.
func (g *Graph) sequencesOf(loop Loop) (lengths, steps *op.Node, err error) {
	if steps, err = g.stepsOf(loop); err != nil {
		return nil, nil, err
	}
	if i := slices.IndexFunc(loop.Start, (*Node).HasRows); i >= 0 && len(loop.Inputs) == 0 && loop.Lengths == nil {
		b, starts := g.builder, loop.Start[i].node
		steps = b.Scalar(0).Apply(op.RepeatRows{Dims: []int{loop.Steps}}, starts).Apply(op.Reshape{To: op.Shape{Dims: []int{-1}, Rows: true}})
		return b.Scalar(float64(loop.Steps)).Apply(op.RepeatRows{}, starts), op.StepsOf(steps), nil
	}
	lengths, err = g.lengthsOf(loop, steps)
	return lengths, steps, err
}

func (g *Graph) stepsOf(loop Loop) (*op.Node, error) {
	if len(loop.Inputs) == 0 {
		if loop.Steps < 1 {
			return nil, fmt.Errorf("the Loop has no Inputs, and Steps is %d", loop.Steps)
		}
		return g.builder.Scalar(0).BroadcastTo(op.Shape{Dims: []int{loop.Steps}, Rows: true}), g.Err()
	}
	first := loop.Inputs[0].node
	for i, in := range loop.Inputs {
		switch shape := in.node.Shape; {
		case !shape.Rows:
			return nil, fmt.Errorf("Loop.Inputs[%d] has shape %v, with no row axis; AsRows marks an axis as rows", i, shape)
		case shape.Dims[0] != first.Shape.Dims[0] || shape.Dims[0] == 0:
			return nil, fmt.Errorf("Loop.Inputs[0] has shape %v and Inputs[%d] %v, and each needs a row for every step", first.Shape, i, shape)
		case loop.Steps != 0:
			return nil, errors.New("the Loop has Inputs, whose rows are its steps, so Steps must be 0")
		}
	}
	return op.StepsOf(first), nil
}

func (g *Graph) lengthsOf(loop Loop, steps *op.Node) (*op.Node, error) {
	if loop.Lengths == nil {
		return steps.Apply(op.Length{}).Apply(op.ExpandDims{}), nil
	}
	nodes, err := g.unwrap([]*Node{loop.Lengths})
	if err != nil {
		return nil, err
	}
	lengths := nodes[0]
	if lengths.Shape.Rank() != 1 {
		return nil, fmt.Errorf("the Lengths have shape %v, and must be a vector", lengths.Shape)
	}
	if lengths.Source != nil && lengths.Source.Kind != op.Placeholder {
		err = op.CheckLengths(lengths.Source.Values, steps.Shape.Size())
	}
	if !lengths.Shape.Rows {
		lengths = lengths.Apply(op.AsRows{})
	}
	return lengths, err
}

// traceBody calls the body on placeholders, and checks what it returns.
func (g *Graph) traceBody(body func(carry, in []*Node) (next, out []*Node), args []*op.Node, carries int) (next, outputs []*op.Node, err error) {
	defer op.Recover(&err)
	if body == nil {
		return nil, nil, errors.New("the body is nil")
	}
	wrapped := make([]*Node, len(args))
	for i, arg := range args {
		wrapped[i] = g.wrap(arg)
	}
	gotNext, gotOutputs := body(wrapped[:carries:carries], wrapped[carries:])
	if len(gotNext) != carries {
		return nil, nil, fmt.Errorf("the body was given %d carries, and returned %d", carries, len(gotNext))
	}
	results, err := g.unwrap(slices.Concat(gotNext, gotOutputs))
	if err != nil {
		return nil, nil, fmt.Errorf("in what the body returned, %w", err)
	}
	for i, n := range results[:carries] {
		if !slices.Equal(n.Shape.Dims, args[i].Shape.Dims) {
			return nil, nil, fmt.Errorf("carry %d has shape %v, but the body returned shape %v for it, from %v", i, args[i].Shape, n.Shape, n.Site)
		}
	}
	return results[:carries], results[carries:], nil
}
