package op

import (
	"errors"
	"slices"

	"gorgonia.org/gorgonia"
)

// errMerged reports that two of the sums that gorgonia.Grad inserts had one 32-bit hash.
var errMerged = errors.New("two different sums of gradients were merged by Gorgonia")

// A derivation is the state of one call of gorgonia.Grad.
type derivation struct {
	free  map[*Source]bool
	parts map[*Node][]*Node // the terms of each node's gradient, in the order that Grad sums them
	salt  uint32
}

func (d *derivation) isFixed(n *Node) bool {
	for i, in := range n.In {
		if !in.fixed && differentiable(n.Prim, i) {
			return false
		}
	}
	return !d.free[n.Source]
}

// Differentiate returns a scalar cost and then its gradient with respect to each of the
// leaves, as derived by gorgonia.Grad. It works on a copy in a new Gorgonia graph,
// because a second Grad on one graph reuses the derivatives of the first.
func Differentiate(cost *Node, leaves []*Node) (roots []*Node, err error) {
	gorgoniaLock.Lock()
	defer gorgoniaLock.Unlock()
	defer Recover(&err)
	for attempt := range uint32(4) {
		if roots, err = differentiate(cost, leaves, attempt<<28); !errors.Is(err, errMerged) {
			break
		}
	}
	return roots, err
}

func differentiate(cost *Node, leaves []*Node, salt uint32) ([]*Node, error) {
	b := NewBuilder(gorgonia.NewGraph())
	b.locked = true
	b.derivation = &derivation{free: map[*Source]bool{}, parts: map[*Node][]*Node{}, salt: salt}
	for _, leaf := range leaves {
		b.derivation.free[leaf.Source] = true
	}
	copies := b.Rewrite(append([]*Node{cost}, leaves...), b.Copy)
	if b.err != nil {
		return nil, b.err
	}
	cost, leaves = copies[0], copies[1:]

	// Grad refuses a leaf that no gradient reaches.
	reached := reachedFrom(cost)
	var wrt gorgonia.Nodes
	for _, leaf := range leaves {
		if reached[leaf] {
			wrt = append(wrt, leaf.expr)
		}
	}
	var grads gorgonia.Nodes
	if len(wrt) > 0 {
		var err error
		if grads, err = gorgonia.Grad(cost.expr, wrt...); b.err != nil {
			return nil, b.err
		} else if err != nil {
			return nil, err
		}
	}
	roots := []*Node{cost}
	for _, leaf := range leaves {
		b.At(Site{callers: leaf.Site.callers, Backward: true})
		if reached[leaf] {
			roots, grads = append(roots, b.adopt(grads[0], leaf)), grads[1:]
		} else {
			roots = append(roots, b.Scalar(0).BroadcastTo(leaf.Shape))
		}
	}
	return roots, b.err
}

func reachedFrom(cost *Node) map[*Node]bool {
	reached := map[*Node]bool{cost: true}
	for _, n := range slices.Backward(Sorted(cost)) {
		for i, in := range n.In {
			if reached[n] && differentiable(n.Prim, i) {
				reached[in] = true
			}
		}
	}
	return reached
}

// adopt returns the node for the gradient that Gorgonia has formed for n: its
// constant 1, one of our nodes, or its own sum of them.
func (b *Builder) adopt(grad *gorgonia.Node, n *Node) *Node {
	if b.derivation == nil { // the user called gorgonia.Grad, and only Gorgonia will run the result
		if known := b.byExpr[grad]; known != nil {
			return known.ReshapeTo(n.Shape)
		}
		return b.add(&Node{Shape: n.Shape, expr: grad})
	}
	parts := b.derivation.parts[n]
	if len(parts) == 0 {
		return b.Scalar(1)
	}
	return b.adoptSum(grad, parts)
}

// adoptSum checks that sum is ((p₀ + p₁) + p₂) + …, and mirrors it.
func (b *Builder) adoptSum(sum *gorgonia.Node, parts []*Node) *Node {
	last := parts[len(parts)-1]
	if len(parts) == 1 {
		if sum != last.expr {
			return b.Fail(errMerged)
		}
		return last
	}
	terms := Operands(sum)
	if len(terms) != 2 || terms[1] != last.expr {
		return b.Fail(errMerged)
	}
	rest := b.adoptSum(terms[0], parts[:len(parts)-1])
	return b.add(&Node{Prim: addition, In: []*Node{rest, last}, Shape: last.Shape, expr: sum})
}

// Operands returns a Gorgonia node's operands, in order.
func Operands(expr *gorgonia.Node) []*gorgonia.Node {
	if expr.Graph() == nil { // a constant that no op has used yet
		return nil
	}
	var operands []*gorgonia.Node
	for it := expr.Graph().From(expr.ID()); it != nil && it.Next(); {
		if operand, ok := it.Node().(*gorgonia.Node); ok {
			operands = append(operands, operand)
		}
	}
	return operands
}
