package engine

import (
	"math"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// A term is factor·node, yet to be broadcast. A nil node stands for 1.
type term struct {
	factor float64
	node   *op.Node
}

type simplifier struct{ *op.Builder }

// simplify puts off constant factors and broadcasts for as long as it can. A backward
// pass is full of both: most factors then cost nothing, nodes that differ by one are
// merged, and what is the same in every row is computed once.
func simplify(roots []*op.Node) []*op.Node {
	s := simplifier{op.NewBuilder(nil)}
	nodes, terms := op.Sorted(roots...), map[*op.Node]term{}
	varies := varying(nodes)
	for _, old := range nodes {
		s.At(old.Site)
		if _, ok := old.Prim.(op.Extreme); ok { // x − max x must be exactly 0, so both see x rounded
			terms[old.In[0]] = term{1, s.scaled(terms[old.In[0]])}
		}
		in := make([]term, len(old.In))
		for i, operand := range old.In {
			in[i] = terms[operand]
		}
		if p, ok := old.Prim.(op.Binary); ok && p == op.Div && varies[old] { // data divides exactly, as indices need
			terms[old] = s.settle(s.quotient(in[0], in[1]))
		} else {
			terms[old] = s.settle(s.rewrite(old, in))
		}
	}
	simplified := make([]*op.Node, len(roots))
	for i, root := range roots {
		simplified[i] = s.scaled(terms[root]).BroadcastTo(root.Shape)
	}
	return simplified
}

func (s simplifier) rewrite(old *op.Node, in []term) term {
	switch p := old.Prim.(type) {
	case nil:
		if old.Source.Kind == op.Constant && old.Shape.Size() == 1 {
			return term{old.Source.Values[0], nil}
		}
		return term{1, s.Leaf(old.Source, old.Shape)}
	case op.Broadcast:
		return in[0]
	case op.Length:
		return term{float64(old.In[0].Shape.Dims[p.Axis]), nil}
	case op.Arithmetic:
		return s.arithmetic(p, in)
	case op.Relabel:
		return s.relabel(in[0], old.In[0].Shape, old.Shape)
	case op.Unary:
		if p == op.StopGradient {
			return in[0]
		}
	}
	_, narrow := old.Prim.(op.Elementwise)
	linear, _ := old.Prim.(op.Linear)
	factor, operands := 1.0, make([]*op.Node, len(in))
	for i, t := range in {
		if linear != nil && linear.LinearIn(i) && moderate(t.factor) {
			factor, t.factor = factor*t.factor, 1
		}
		if operands[i] = s.scaled(t); !narrow {
			operands[i] = operands[i].BroadcastTo(old.In[i].Shape)
		}
	}
	return term{factor, s.Apply(old.Prim, operands...)}
}

func (s simplifier) arithmetic(p op.Arithmetic, in []term) term {
	left, right := term{p.Alpha * in[0].factor, in[0].node}, term{p.Beta, nil}
	if p.Product {
		left = s.product(left, in[1])
	}
	if p.Addend {
		right = in[len(in)-1]
		right.factor *= p.Beta
	}
	if left.node == nil {
		left, right = right, left
	}
	switch {
	case left.node == right.node:
		return term{left.factor + right.factor, left.node}
	case right.node == nil && right.factor == 0:
		return left
	case right.node == nil:
		return term{1, left.node.Affine(left.factor, right.factor)}
	}
	return term{1, left.node.Apply(op.Arithmetic{Alpha: left.factor, Beta: right.factor, Addend: true}, right.node)}
}

func (s simplifier) product(a, b term) term {
	if a.node == nil || b.node != nil && b.node.ID < a.node.ID {
		a, b = b, a
	}
	if b.node == nil {
		return term{a.factor * b.factor, a.node}
	}
	return term{a.factor * b.factor, a.node.Mul(b.node)}
}

// quotient divides by a broadcast divisor only once.
func (s simplifier) quotient(a, b term) term {
	if !moderate(b.factor) {
		b = term{1, s.scaled(b)}
	}
	a.factor /= b.factor
	switch {
	case b.node == nil:
		return a
	case a.node == nil || b.node.Shape.Size() < a.node.Shape.Size():
		return s.product(a, term{1, s.Scalar(1).Div(b.node)})
	}
	return term{a.factor, a.node.Div(b.node)}
}

// relabel keeps a term narrow when only axes of length 1 come or go.
func (s simplifier) relabel(t term, from, to op.Shape) term {
	if t.node == nil {
		return t
	}
	if narrow, ok := narrowed(t.node.Shape, from, to); ok {
		return term{t.factor, t.node.ReshapeTo(narrow)}
	}
	return term{t.factor, t.node.BroadcastTo(from).ReshapeTo(to)}
}

// narrowed returns the shape that broadcasts to `to` as narrow does to `from`.
func narrowed(narrow, from, to op.Shape) (op.Shape, bool) {
	if narrow.Size() == from.Size() || from.Size() == 0 {
		return op.Shape{}, false
	}
	lead, source := from.Rank()-narrow.Rank(), 0
	result := op.Shape{Dims: make([]int, to.Rank())}
	for axis, d := range to.Dims {
		if result.Dims[axis] = 1; d == 1 {
			continue
		}
		for from.Dims[source] == 1 {
			source++
		}
		if from.Dims[source] != d {
			return op.Shape{}, false
		}
		if source >= lead {
			result.Dims[axis] = narrow.Dims[source-lead]
		}
		source++
	}
	result.Rows = to.Rows && result.Dims[0] > 1
	return result, true
}

// settle applies a factor that, if put off, could overflow or hide a NaN.
func (s simplifier) settle(t term) term {
	if t.node != nil && !moderate(t.factor) {
		return term{1, s.scaled(t)}
	}
	return t
}

func moderate(factor float64) bool { return math.Abs(factor) > 1e-20 && math.Abs(factor) < 1e20 }

func (s simplifier) scaled(t term) *op.Node {
	if t.node == nil {
		return s.Scalar(t.factor)
	}
	return t.node.Scale(t.factor)
}
