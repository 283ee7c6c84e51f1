package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// A Node is an array in a graph: data, a parameter, or the result of an op.
// A negative axis, in any method, counts from the last.
type Node struct {
	graph *Graph
	node  *op.Node
}

// Graph returns the graph that holds the node. For a nil node, that graph holds only a mistake.
func (n *Node) Graph() *Graph {
	if n == nil || n.graph == nil {
		return New().Fail(errNilNode).graph
	}
	return n.graph
}

// Shape returns the lengths of the node's axes, for the data that it was built with.
// It is nil for a scalar, and for a node built on a mistake.
func (n *Node) Shape() []int {
	if !n.valid() {
		return nil
	}
	return slices.Clone(n.node.Shape.Dims)
}

// HasRows reports whether axis 0 is a row axis.
func (n *Node) HasRows() bool { return n.valid() && n.node.Shape.Rows }

// String names the node's op or source, and gives its shape.
func (n *Node) String() string {
	if !n.valid() {
		return "invalid node"
	}
	return fmt.Sprintf("%s %v", label(n.node), n.node.Shape)
}

func label(n *op.Node) string {
	if n.Source != nil {
		return n.Source.Name
	}
	return n.Prim.String()
}

func (n *Node) valid() bool { return n != nil && n.node != nil && n.node.Valid() }

func (n *Node) rank() int { return n.node.Shape.Rank() }

// apply applies a primitive to n and then the others.
func (n *Node) apply(p op.Primitive, others ...*Node) *Node {
	return n.derive(func(x *op.Node, rest []*op.Node) *op.Node { return x.Apply(p, rest...) }, others...)
}

// derive calls build, unless n or one of the others cannot be used.
func (n *Node) derive(build func(x *op.Node, others []*op.Node) *op.Node, others ...*Node) *Node {
	if !n.valid() {
		return n
	}
	nodes, err := n.graph.unwrap(others)
	if err != nil {
		return n.graph.Fail(err)
	}
	return n.graph.wrap(build(n.node, nodes))
}

var errNilNode = errors.New("a node is nil")

func (g *Graph) unwrap(nodes []*Node) ([]*op.Node, error) {
	inner := make([]*op.Node, len(nodes))
	for i, n := range nodes {
		switch {
		case n == nil || n.graph == nil:
			return nil, errNilNode
		case !n.valid():
			return nil, n.graph.Err()
		case n.graph != g && (g.byName == nil || n.graph.byName == nil):
			return nil, errors.New("a derivative rule may use only the nodes that it is given, and constants from their Graph method")
		case n.graph != g:
			return nil, errors.New("the nodes belong to different graphs")
		}
		inner[i] = n.node
	}
	return inner, nil
}

// alongAxis calls build with an axis counted from the first, if n has that axis.
func (n *Node) alongAxis(axis int, build func(axis int) *Node) *Node {
	if !n.valid() {
		return n
	}
	resolved, err := resolveAxis(axis, n.rank(), n.node.Shape)
	if err != nil {
		return n.graph.Fail(err)
	}
	return build(resolved)
}

func resolveAxis(axis, rank int, shape op.Shape) (int, error) {
	if axis < -rank || axis >= rank {
		return 0, fmt.Errorf("shape %v has no axis %d", shape, axis)
	}
	return (axis + rank) % rank, nil
}
