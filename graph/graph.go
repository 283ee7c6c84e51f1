package graph

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// A Graph holds nodes, and the first mistake made in building them. Make one with [New].
type Graph struct {
	builder *op.Builder
	params  Params
	byName  map[string]paramNode
	blocks  []MetricBlock
	inputs  map[*gorgonia.Node]stockInput

	evaluators evaluatorCache
}

type paramNode struct {
	param *Param
	node  *Node
}

// New returns an empty graph.
func New() *Graph {
	return &Graph{builder: op.NewBuilder(gorgonia.NewGraph()), byName: map[string]paramNode{}, inputs: map[*gorgonia.Node]stockInput{}}
}

// Err returns the first mistake made in building the graph, if any.
func (g *Graph) Err() error { return g.builder.Err() }

// Fail records a mistake, with the place in the user's program, and returns a node on
// which every op does nothing. Layers use it to refuse their arguments.
func (g *Graph) Fail(err error) *Node { return g.wrap(g.builder.Fail(err)) }

func (g *Graph) failf(format string, args ...any) *Node { return g.Fail(fmt.Errorf(format, args...)) }

func (g *Graph) wrap(n *op.Node) *Node { return &Node{graph: g, node: n} }

// Data returns a node for finite values whose axis 0 is a row axis. A [Feed] can
// replace them. They are not copied, and must not change while the graph is in use.
func (g *Graph) Data(name string, values mat.Matrix) *Node {
	a := arrayOf(values)
	if err := checkData(a); err != nil {
		return g.failf("data %q: %w", name, err)
	}
	source := &op.Source{Name: name, Kind: op.Data, Values: a.data}
	return g.wrap(g.builder.Leaf(source, op.Shape{Dims: a.shape.Dims, Rows: true}))
}

func checkData(a *Array) error {
	if a.err == nil && (a.shape.Rank() == 0 || a.shape.Dims[0] == 0) {
		return errors.New("there are no rows")
	}
	return a.checkFinite()
}

// Indices returns data of shape (n) for [Node.Gather] and [Node.ScatterAdd].
func (g *Graph) Indices(name string, indices []int) *Node { return g.Data(name, Ints(indices)) }

// Const returns a node for a copy of fixed values, with no row axis. They may be infinite.
func (g *Graph) Const(values mat.Matrix) *Node {
	a := arrayOf(values)
	if a.err != nil {
		return g.Fail(a.err)
	}
	if i := slices.IndexFunc(a.data, math.IsNaN); i >= 0 {
		return g.failf("%s is NaN", a.element(i))
	}
	name := "constant"
	if a.shape.Rank() == 0 {
		name = fmt.Sprint(a.data[0])
	}
	return g.wrap(g.builder.Leaf(&op.Source{Name: name, Values: slices.Clone(a.data)}, a.shape))
}

// Scalar returns a constant with no axes.
func (g *Graph) Scalar(v float64) *Node { return g.Const(Scalar(v)) }

// shared returns the one node for a constant that ops use. Each of a user's constants is a
// node of its own, since a gradient may be taken with respect to it.
func (g *Graph) shared(v float64) *Node { return g.wrap(g.builder.Scalar(v)) }

// Param returns the node for a parameter's constrained value, the same at each call.
// It has no row axis until [Node.AsRows] gives it one.
func (g *Graph) Param(p *Param) *Node {
	switch {
	case p == nil:
		return g.failf("the parameter is nil")
	case p.err != nil:
		return g.Fail(p.err)
	case p.Name() == "":
		return g.failf("the parameter was not made by NewParam or NewScalar")
	case g.byName == nil:
		return g.failf("a derivative rule cannot read parameter %q: make it an operand of the op", p.Name())
	}
	known, ok := g.byName[p.Name()]
	if !ok {
		known = paramNode{p, p.constraint.apply(g.wrap(g.builder.Leaf(&p.raw, p.shape)))}
		g.byName[p.Name()], g.params = known, append(g.params, p)
	}
	if known.param != p {
		return g.failf("two different parameters are named %q", p.Name())
	}
	return known.node
}

// Params returns the graph's parameters, frozen ones too, in the order of their first use.
func (g *Graph) Params() Params { return slices.Clone(g.params) }
