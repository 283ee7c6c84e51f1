package graph

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// A Feed gives data nodes other values, with any number of rows.
type Feed map[*Node]mat.Matrix

// Eval computes nodes at the parameters' current values, without gradients. Data that
// the feed does not name keeps its values; the feed may be nil. A result that holds a
// NaN is an error that names the op at fault.
//
// The graph keeps the plans of recent small calls, so repeating one with the same nodes and
// numbers of rows costs little more than its arithmetic.
func Eval(feed Feed, nodes ...*Node) ([]*Array, error) {
	g, roots, err := rootsOf(nodes...)
	if err != nil {
		return nil, err
	}
	fed, err := g.checkFeed(feed)
	if err != nil {
		return nil, err
	}
	e, err := g.evaluators.take(roots, fed)
	if err != nil {
		return nil, err
	}
	defer e.release()
	arrays := make([]*Array, len(roots))
	for i, root := range e.roots {
		arrays[i] = NewArray(nil, root.Shape.Dims...)
		e.results[i] = arrays[i].data
	}
	if err := e.plan.Run(e.results); err != nil {
		return nil, err
	}
	for i, result := range e.results {
		if slices.ContainsFunc(result, math.IsNaN) {
			return nil, &notFinite{what: "result", roots: e.roots[i : i+1], values: snapshot(e.roots[i])}
		}
	}
	return arrays, nil
}

// Eval computes this one node, as the function [Eval] does.
func (n *Node) Eval(feed Feed) (*Array, error) {
	arrays, err := Eval(feed, n)
	if err != nil {
		return nil, err
	}
	return arrays[0], nil
}

// rootsOf returns the graph that all the nodes belong to, if it has no mistake.
func rootsOf(nodes ...*Node) (*Graph, []*op.Node, error) {
	if len(nodes) == 0 {
		return nil, nil, errors.New("there are no nodes")
	}
	if nodes[0] == nil || nodes[0].graph == nil {
		return nil, nil, errNilNode
	}
	g := nodes[0].graph
	if err := g.Err(); err != nil {
		return nil, nil, err
	}
	roots, err := g.unwrap(nodes)
	return g, roots, err
}

// A standIn takes the place of a leaf.
type standIn struct {
	source *op.Source
	shape  op.Shape
}

// standIns are keyed by the source that they replace.
type standIns map[*op.Source]standIn

func (g *Graph) checkFeed(feed Feed) (standIns, error) {
	fed := standIns{}
	for n, values := range feed {
		if _, err := g.unwrap([]*Node{n}); err != nil {
			return nil, fmt.Errorf("feed: %w", err)
		}
		source, built, a := n.node.Source, n.node.Shape, arrayOf(values)
		if source == nil || source.Kind != op.Data {
			return nil, fmt.Errorf("feed: %v is not a data node", n)
		}
		if err := checkData(a); err != nil {
			return nil, fmt.Errorf("feed for %q: %w", source.Name, err)
		}
		if !slices.Equal(a.shape.Dims[1:], built.Dims[1:]) {
			return nil, fmt.Errorf("feed for %q: shape %v differs from %v in more than the rows", source.Name, a.shape, built)
		}
		fed[source] = standIn{&op.Source{Name: source.Name, Kind: op.Data, Values: a.data}, built.With(0, a.shape.Dims[0])}
	}
	return fed, nil
}

// substitute rebuilds the roots on other leaves, which checks their shapes again.
func substitute(roots []*op.Node, leaves standIns) ([]*op.Node, error) {
	b, resized := op.NewBuilder(nil), false
	roots = b.Rewrite(roots, func(old *op.Node, in []*op.Node) *op.Node {
		if leaf, ok := leaves[old.Source]; ok {
			resized = resized || !leaf.shape.Equal(old.Shape)
			return b.Leaf(leaf.source, leaf.shape)
		}
		if old.Source != nil && old.Source.Kind == op.Placeholder {
			return b.Fail(errors.New("a node of its body is used outside it; return that node as an output"))
		}
		return b.Copy(old, in)
	})
	if err := b.Err(); err != nil && resized {
		return nil, fmt.Errorf("with the new data, %w", err)
	}
	return roots, b.Err()
}
