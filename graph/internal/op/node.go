package op

import (
	"cmp"
	"slices"

	"gorgonia.org/gorgonia"
)

// A Kind says how often a source's values change.
type Kind int

// The kinds of source.
const (
	Constant  Kind = iota // never
	Data                  // when the caller says so
	Parameter             // between any two runs
)

// A Source holds the values of a leaf.
type Source struct {
	Name   string
	Kind   Kind
	Values []float64
}

// A Node is a leaf, or a primitive applied to earlier nodes.
type Node struct {
	Prim   Primitive // nil for a leaf
	In     []*Node
	Source *Source // nil but for a leaf
	Shape  Shape
	Site   Site
	ID     int // greater than those of the operands

	builder *Builder
	expr    *gorgonia.Node // nil until Expr is called
}

// Builder returns the builder that made the node.
func (n *Node) Builder() *Builder { return n.builder }

// Valid reports whether the node was built without a mistake.
func (n *Node) Valid() bool { return n != n.builder.invalid }

// Apply applies a primitive to n and then the other operands.
func (n *Node) Apply(p Primitive, others ...*Node) *Node {
	return n.builder.Apply(p, append([]*Node{n}, others...)...)
}

// InShapes returns the shapes of the operands.
func (n *Node) InShapes() []Shape { return shapesOf(n.In) }

func shapesOf(nodes []*Node) []Shape {
	shapes := make([]Shape, len(nodes))
	for i, n := range nodes {
		shapes[i] = n.Shape
	}
	return shapes
}

// Sorted returns the roots and all that they depend on, operands first.
func Sorted(roots ...*Node) []*Node { return sortedFrom(0, roots) }

// sortedFrom leaves out the nodes that are older than an ID.
func sortedFrom(oldest int, roots []*Node) []*Node {
	seen := map[*Node]bool{}
	var nodes []*Node
	for stack := slices.Clone(roots); len(stack) > 0; {
		n := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !seen[n] && n.ID >= oldest {
			seen[n] = true
			nodes = append(nodes, n)
			stack = append(stack, n.In...)
		}
	}
	slices.SortFunc(nodes, func(a, b *Node) int { return cmp.Compare(a.ID, b.ID) })
	return nodes
}
