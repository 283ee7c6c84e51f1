package op

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gorgonia.org/gorgonia"
)

// A Builder makes the nodes of one graph. It keeps the first mistake, and what is
// built on a mistake is invalid.
type Builder struct {
	applied map[key]*Node
	leaves  map[*Source]*Node
	scalars map[uint64]*Node
	count   int
	site    *Site // inherited by new nodes; nil: they take the caller's
	invalid *Node
	err     error

	keepsMacros, hasMacros bool
	gradients              map[key][]*Node // the expansions of each Gradient
	deriving               bool            // a rule is running

	exprs       *gorgonia.ExprGraph
	byExpr      map[*gorgonia.Node]*Node
	unexpressed []*Node // not yet in exprs
}

// NewBuilder returns a builder whose nodes [Node.Expr] adds to exprs, or to a new graph if that is nil.
// Only a builder with exprs, which is a user's, keeps a [Macro].
func NewBuilder(exprs *gorgonia.ExprGraph) *Builder {
	b := &Builder{
		exprs:       exprs,
		byExpr:      map[*gorgonia.Node]*Node{},
		applied:     map[key]*Node{},
		leaves:      map[*Source]*Node{},
		keepsMacros: exprs != nil,
		gradients:   map[key][]*Node{},
		scalars:     map[uint64]*Node{},
	}
	b.invalid = &Node{builder: b}
	return b
}

// Err returns the first mistake.
func (b *Builder) Err() error { return b.err }

// Fail records a mistake at the current site, and returns the invalid node.
func (b *Builder) Fail(err error) *Node {
	if b.err == nil {
		b.err = fmt.Errorf("%v: %w", b.currentSite(), err)
	}
	return b.invalid
}

// Leaf returns the node that reads a source.
func (b *Builder) Leaf(source *Source, shape Shape) *Node {
	if b.leaves[source] == nil {
		b.leaves[source] = b.add(&Node{Source: source, Shape: shape})
	}
	return b.leaves[source]
}

// Scalar returns a constant with no axes.
func (b *Builder) Scalar(v float64) *Node {
	bits := math.Float64bits(v)
	if b.scalars[bits] == nil {
		name := strconv.FormatFloat(v, 'g', -1, 64)
		b.scalars[bits] = b.Leaf(&Source{Name: name, Values: []float64{v}}, Shape{})
	}
	return b.scalars[bits]
}

// Apply returns the node for a primitive on the given operands.
func (b *Builder) Apply(p Primitive, in ...*Node) *Node {
	if slices.Contains(in, b.invalid) {
		return b.invalid
	}
	key := keyOf(p, in)
	if n := b.applied[key]; n != nil {
		return n
	}
	shapes := shapesOf(in)
	shape, err := p.Shape(shapes)
	if err == nil {
		err = shape.Check()
	}
	if err != nil {
		return b.Fail(fmt.Errorf("%s: %w", describe(shapes), err))
	}
	macro, isMacro := p.(Macro)
	if isMacro && !b.keepsMacros {
		return macro.Expand(b, in)
	}
	b.hasMacros = b.hasMacros || isMacro
	n := b.add(&Node{Prim: p, In: slices.Clone(in), Shape: shape})
	b.applied[key] = n
	return n
}

// At makes the nodes built from now on inherit a site.
func (b *Builder) At(site Site) { b.site = &site }

// behind makes new nodes belong to the derivative of n, until the result is called.
func (b *Builder) behind(n *Node) (restore func()) {
	outer, deriving, site := b.site, b.deriving, n.Site
	site.Backward, b.deriving = true, true
	b.At(site)
	return func() { b.site, b.deriving = outer, deriving }
}

// Rewrite rebuilds the roots in b. The rule is given each old node, operands first,
// with its operands as rebuilt, and returns what stands for it.
func (b *Builder) Rewrite(roots []*Node, rule func(old *Node, in []*Node) *Node) []*Node {
	defer func(outer *Site) { b.site = outer }(b.site)
	rebuilt := map[*Node]*Node{}
	lookUp := func(olds []*Node) []*Node {
		nodes := make([]*Node, len(olds))
		for i, old := range olds {
			nodes[i] = rebuilt[old]
		}
		return nodes
	}
	for _, old := range Sorted(roots...) {
		b.At(old.Site)
		rebuilt[old] = rule(old, lookUp(old.In))
	}
	return lookUp(roots)
}

// Copy is the rule that changes nothing.
func (b *Builder) Copy(old *Node, in []*Node) *Node {
	if old.Source != nil {
		return b.Leaf(old.Source, old.Shape)
	}
	return b.Apply(old.Prim, in...)
}

func (b *Builder) add(n *Node) *Node {
	b.count++
	n.ID, n.builder, n.Site = b.count, b, b.currentSite()
	b.unexpressed = append(b.unexpressed, n)
	return n
}

func (b *Builder) currentSite() Site {
	if b.site != nil {
		return *b.site
	}
	return here()
}

func describe(shapes []Shape) string {
	parts := make([]string, len(shapes))
	for i, s := range shapes {
		parts[i] = s.String()
	}
	if len(parts) == 1 {
		return "shape " + parts[0]
	}
	return "shapes " + strings.Join(parts, " and ")
}
