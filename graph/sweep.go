package graph

import (
	"fmt"
	"maps"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// keptSweeps limits the memory of a caller who asks about many nodes.
const keptSweeps = 16

// A sweepKind says which derivative of a node a sweep multiplies by a vector.
type sweepKind int

const (
	valueSweep   sweepKind = iota // none
	reverseSweep                  // uᵀ J
	forwardSweep                  // J v
	hessianSweep                  // H v
)

func (k sweepKind) String() string {
	return [...]string{"result", "Jacobian", "Jacobian", "Hessian"}[k]
}

type sweepKey struct {
	kind sweepKind
	node *op.Node
}

// A sweep is a program whose roots are a node and then the parts of such a product.
type sweep struct {
	program
	kind    sweepKind
	vector  []*op.Node // leaves, whose values end to end are the vector
	results [][]float64

	reverseOnly bool // the node has no forward sweep
}

// sweep returns the sweep for the current shape of the data, which is derived when first needed.
func (o *Objective) sweep(kind sweepKind, n *op.Node) (*sweep, error) {
	p, key := o.programs[len(o.programs)-1], sweepKey{kind, n}
	if s := p.sweeps[key]; s != nil {
		return s, nil
	}
	roots, err := o.instance(n, p.rows)
	if err != nil {
		return nil, err
	}
	if size := roots[0].Shape.Size(); size > maxEntries {
		return nil, fmt.Errorf("%v: the node has %d elements, which is past the limit of %d", n.Site, size, maxEntries)
	}
	s := &sweep{kind: kind, results: [][]float64{make([]float64, roots[0].Shape.Size())}}
	s.roots = slices.Concat(roots[:1], s.derive(roots[0], roots[1:]))
	if err := roots[0].Builder().Err(); err != nil {
		return nil, err
	}
	if p.sweeps == nil || len(p.sweeps) == keptSweeps {
		p.sweeps = map[sweepKey]*sweep{}
	}
	p.sweeps[key] = s
	return s, nil
}

func (s *sweep) derive(y *op.Node, params []*op.Node) []*op.Node {
	b, ys := y.Builder(), []*op.Node{y}
	b.At(y.Site)
	like := func(nodes []*op.Node) (leaves []*op.Node) {
		for _, n := range nodes {
			leaves = append(leaves, b.Leaf(&op.Source{Name: "vector", Kind: op.Parameter}, n.Shape))
		}
		return leaves
	}
	switch s.kind {
	case reverseSweep:
		s.vector = like(ys)
		return b.Pullback(ys, s.vector, params)
	case forwardSweep: // uᵀ J v is linear in u, so its gradient by u is J v at any u
		u := like(ys)
		u[0].Source.Values, s.vector = make([]float64, y.Shape.Size()), like(params)
		return b.Pullback(b.Pullback(ys, u, params), s.vector, u)
	case hessianSweep:
		s.vector = like(params)
		return b.Pullback(b.Pullback(ys, []*op.Node{b.Scalar(1)}, params), s.vector, params)
	}
	return nil
}

// multiply writes a sweep's product with a vector, at the point x.
func (o *Objective) multiply(s *sweep, dst, x, vector []float64) error {
	for i, source := range o.trial {
		source.Values = o.part(x, i)
	}
	for _, leaf := range s.vector {
		leaf.Source.Values, vector = vector[:leaf.Shape.Size()], vector[leaf.Shape.Size():]
	}
	s.results = s.results[:1]
	for _, root := range s.roots[1:] {
		s.results, dst = append(s.results, dst[:root.Shape.Size()]), dst[root.Shape.Size():]
	}
	finite, err := s.run(s.results, o.pool)
	if err != nil || finite {
		return err
	}
	values := map[*op.Source][]float64{}
	for _, root := range s.roots {
		maps.Copy(values, snapshot(root))
	}
	return &notFinite{what: s.kind.String(), roots: s.roots, values: values}
}
