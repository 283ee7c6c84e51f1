package op

import (
	"errors"
	"slices"

	"github.com/seawhip/seawhip/internal/parallel"
)

// A Macro is a primitive that stands for other nodes, which depend on the lengths of its
// operands. It stays as it is in a user's graph, which must take data of any length, and is
// expanded when it is copied to any other builder. So it is never run, nor differentiated.
type Macro interface {
	Primitive
	Expand(b *Builder, in []*Node) *Node
}

// expandMacros returns what n stands for, in its own builder.
func (n *Node) expandMacros() *Node {
	b := n.builder
	return b.Rewrite([]*Node{n}, func(old *Node, in []*Node) *Node {
		if macro, ok := old.Prim.(Macro); ok && !slices.Contains(in, b.invalid) {
			return macro.Expand(b, in)
		}
		if slices.Equal(in, old.In) {
			return old
		}
		return b.Copy(old, in)
	})[0]
}

// Gradient is the gradient of its first operand, a scalar, with respect to another. The
// gradients for all its operands come from one backward pass.
type Gradient struct{ Operand int }

var errUnexpanded = errors.New("a gradient node was not expanded")

func (Gradient) String() string { return "Grad" }

// Shape implements [Primitive].
func (p Gradient) Shape(in []Shape) (Shape, error) {
	if in[0].Rank() != 0 {
		return Shape{}, errors.New("only a scalar has a gradient; use Sum, or Jacobian")
	}
	return in[p.Operand], nil
}

// Subscripts implements [Subscripted]: where the scalar does not depend on the order of an
// axis, its gradient is in the order of that axis.
func (p Gradient) Subscripts(in []Shape, out Shape) [][]int {
	labels, next := make([][]int, len(in)), out.Rank()
	for i, s := range in {
		labels[i], next = span(next, s.Rank()), next+s.Rank()
	}
	labels[p.Operand] = span(0, out.Rank())
	return labels
}

// Prepare implements [Primitive].
func (Gradient) Prepare([]Shape, Shape, *parallel.Pool) Kernel {
	return func([]float64, [][]float64) error { return errUnexpanded }
}

// Grad implements [Primitive].
func (Gradient) Grad(_ int, out, _ *Node) *Node { return out.builder.Fail(errUnexpanded) }

// Expand implements [Macro].
func (p Gradient) Expand(b *Builder, in []*Node) *Node {
	key := keyOf(Gradient{}, in)
	if b.gradients[key] == nil {
		b.gradients[key] = b.Pullback(in[:1], []*Node{b.Scalar(1)}, in[1:])
		for i, grad := range b.gradients[key] {
			b.gradients[key][i] = grad.Apply(distinct{serial: b.count})
		}
	}
	return b.gradients[key][p.Operand-1]
}

// distinct keeps a gradient apart from any other node that is computed alike, since a later
// derivative may be with respect to just one of them.
type distinct struct {
	relabels
	serial int
}

func (distinct) String() string { return "Grad" }

// Shape implements [Primitive].
func (distinct) Shape(in []Shape) (Shape, error) { return in[0], nil }
