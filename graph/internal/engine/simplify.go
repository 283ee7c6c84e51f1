package engine

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// A term is factor·node, yet to be broadcast. A nil node stands for 1.
type term struct {
	factor float64
	node   *op.Node
}

type simplifier struct {
	*op.Builder
	terms   map[*op.Node]term
	users   map[*op.Node][]*op.Node
	literal bool // the current node must be computed as written
}

// simplify puts off constant factors and broadcasts for as long as it can. A backward
// pass is full of both: most factors then cost nothing, nodes that differ by one are
// merged, and what is the same in every row is computed once. The first roots are values,
// and the rest gradients. A literal node lets no factor but a sign pass through it.
func simplify(roots []*op.Node, values int) []*op.Node {
	nodes := op.Sorted(roots...)
	s := &simplifier{Builder: op.NewBuilder(nil), terms: map[*op.Node]term{}, users: usersOf(nodes)}
	literal := literalNodes(nodes, roots[:values])
	for _, old := range nodes {
		s.At(old.Site)
		s.literal = literal[old]
		s.terms[old] = s.settle(s.rewrite(old))
	}
	simplified := make([]*op.Node, len(roots))
	for i, root := range roots {
		s.At(root.Site)
		simplified[i] = s.scaled(s.terms[root]).BroadcastTo(root.Shape)
	}
	return simplified
}

func (s *simplifier) rewrite(old *op.Node) term {
	switch p := old.Prim.(type) {
	case nil:
		if old.Source.Kind == op.Constant && old.Shape.Size() == 1 {
			return term{old.Source.Values[0], nil}
		}
		return term{1, s.Leaf(old.Source, old.Shape)}
	case op.Broadcast, op.RepeatRows:
		return s.terms[old.In[0]]
	case op.Concat, op.Slice:
		if len(old.In) == 1 && old.In[0].Shape.Equal(old.Shape) {
			return s.terms[old.In[0]]
		}
	case op.Length:
		return term{float64(old.In[0].Shape.Dims[p.Axis]), nil}
	case op.Arithmetic:
		return s.arithmetic(p, old.In)
	case op.Relabel:
		return s.relabel(s.terms[old.In[0]], old.In[0].Shape, old.Shape)
	case op.Unary:
		if p == op.StopGradient {
			return s.terms[old.In[0]]
		}
	case op.Binary:
		if p == op.Div {
			return s.quotient(s.factorOf(old.In[0]), s.factorOf(old.In[1]), s.dividesOften(old.In[1]))
		}
	case op.Sum:
		if joint, _ := op.Joint(old.InShapes()...); p.Mean {
			return s.quotient(s.sum(p.Axes, old), term{float64(p.Axes.Count(joint)), nil}, false)
		}
		return s.sum(p.Axes, old)
	}
	return s.apply(old.Prim, old)
}

// apply applies a primitive to the operands of old.
func (s *simplifier) apply(p op.Primitive, old *op.Node) term {
	_, narrow := p.(op.Elementwise)
	linear, _ := p.(op.Linear)
	factor, operands := 1.0, make([]*op.Node, len(old.In))
	for i, operand := range old.In {
		t := s.factorOf(operand)
		if linear != nil && linear.LinearIn(i) && moderate(t.factor) && (!s.literal || isSign(t.factor)) {
			factor, t.factor = factor*t.factor, 1
		}
		if operands[i] = s.scaled(t); !narrow {
			operands[i] = operands[i].BroadcastTo(operand.Shape)
		}
	}
	return term{factor, s.Apply(p, operands...)}
}

// sum adds up only once what is the same all along an axis that it keeps.
func (s *simplifier) sum(axes op.Axes, old *op.Node) term {
	t, shape := s.factorOf(old.In[0]), old.In[0].Shape
	if len(old.In) > 1 || t.node == nil || t.node.Shape.Size() >= shape.Size() || s.literal || !moderate(t.factor) {
		return s.apply(op.Sum{Axes: axes}, old)
	}
	lead := shape.Rank() - t.node.Shape.Rank()
	for axis := range shape.Dims {
		if !axes.Has(axis) && (axis < lead || t.node.Shape.Dims[axis-lead] == 1) {
			shape = shape.With(axis, 1)
		}
	}
	shape.Rows = shape.Rows && (axes.Has(0) || t.node.Shape.Rows)
	return term{t.factor, t.node.BroadcastTo(shape).Apply(op.Sum{Axes: axes})}
}

// factorOf returns an operand's term, with a factor that the current node may pass on.
// Once a factor has been applied, later readers take that result too, unless the unscaled value is needed anyway.
func (s *simplifier) factorOf(operand *op.Node) term {
	t := s.terms[operand]
	if !s.literal || t.node == nil || isSign(t.factor) {
		return t
	}
	applied := term{1, s.scaled(t)}
	if len(operand.In) != 1 || !s.isFactorElsewhere(operand.In[0]) {
		s.terms[operand] = applied
	}
	return applied
}

// isFactorElsewhere reports whether a derivative multiplies by a value.
func (s *simplifier) isFactorElsewhere(n *op.Node) bool {
	users := s.users[n]
	return slices.ContainsFunc(users[max(len(users)-maxReaders, 0):], func(user *op.Node) bool {
		p, _ := user.Prim.(op.Arithmetic)
		return p.Product && user.Site.Backward
	})
}

// times multiplies a term by a constant.
func (s *simplifier) times(t term, c float64) term {
	if s.literal && t.node != nil && !isSign(t.factor) && !isSign(c) {
		return term{c, s.scaled(t)}
	}
	return term{float64(t.factor * c), t.node}
}

func (s *simplifier) arithmetic(p op.Arithmetic, in []*op.Node) term {
	left, right := s.terms[in[0]], term{p.Beta, nil}
	if p.Product {
		left = s.product(s.factorOf(in[0]), s.factorOf(in[1]))
	}
	if left = s.times(left, p.Alpha); p.Addend {
		right = s.times(s.terms[in[len(in)-1]], p.Beta)
	}
	if left.node == nil {
		left, right = right, left
	}
	switch {
	case right.node == nil && right.factor == 0:
		return left
	case left.node == right.node && (left.node == nil || !s.literal):
		return term{left.factor + right.factor, left.node}
	case right.node == nil:
		return term{1, left.node.Affine(left.factor, right.factor)}
	}
	if !s.literal {
		left, right = collect(left, right)
		right, left = collect(right, left)
	}
	return term{1, left.node.Apply(op.Arithmetic{Alpha: left.factor, Beta: right.factor, Addend: true}, right.node)}
}

// collect turns the terms of (x + y) + y into those of x + 2y. The gradient of a square has that form.
func collect(sum, y term) (term, term) {
	p, ok := sum.node.Prim.(op.Arithmetic)
	if i := slices.Index(sum.node.In, y.node); ok && p.Addend && !p.Product && i >= 0 && sum.node.Site.Backward {
		factors := [2]float64{sum.factor * p.Alpha, sum.factor * p.Beta}
		if both := factors[i] + y.factor; moderate(both) && moderate(factors[1-i]) {
			return term{factors[1-i], sum.node.In[1-i]}, term{both, y.node}
		}
	}
	return sum, y
}

func (s *simplifier) product(a, b term) term {
	if a.node == nil || b.node != nil && b.node.ID < a.node.ID {
		a, b = b, a
	}
	if b.node == nil {
		return term{a.factor * b.factor, a.node}
	}
	return term{a.factor * b.factor, a.node.Mul(b.node)}
}

// dividesOften reports whether derivatives divide by a value more than once.
func (s *simplifier) dividesOften(divisor *op.Node) bool {
	users, divisions := s.users[divisor], 0
	for _, user := range users[max(len(users)-maxReaders, 0):] {
		if p, ok := user.Prim.(op.Binary); ok && p == op.Div && user.In[1] == divisor && user.Site.Backward {
			divisions++
		}
	}
	return divisions > 1
}

// quotient divides only once by a divisor that is broadcast or shared, unless the division is literal.
func (s *simplifier) quotient(a, b term, shared bool) term {
	fraction, _ := math.Frexp(b.factor)
	if byPowerOfTwo := b.node == nil && math.Abs(fraction) == 0.5; !moderate(b.factor) || s.literal && !byPowerOfTwo {
		return term{1, s.scaled(a).Div(s.scaled(b))}
	}
	a.factor /= b.factor
	switch {
	case b.node == nil:
		return a
	case a.node == nil || shared || b.node.Shape.Size() < a.node.Shape.Size():
		return s.product(a, term{1, s.Scalar(1).Div(b.node)})
	}
	return term{a.factor, a.node.Div(b.node)}
}

// relabel keeps a term narrow when only axes of length 1 come or go.
func (s *simplifier) relabel(t term, from, to op.Shape) term {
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
func (s *simplifier) settle(t term) term {
	if t.node != nil && !moderate(t.factor) {
		return term{1, s.scaled(t)}
	}
	return t
}

func isSign(factor float64) bool { return math.Abs(factor) == 1 }

func moderate(factor float64) bool { return math.Abs(factor) > 1e-20 && math.Abs(factor) < 1e20 }

func (s *simplifier) scaled(t term) *op.Node {
	if t.node == nil {
		return s.Scalar(t.factor)
	}
	return t.node.Scale(t.factor)
}
