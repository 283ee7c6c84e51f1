package op

import (
	"errors"
	"slices"
)

// Differentiate returns a scalar cost and then its gradient with respect to each of the
// leaves. It works on a copy, and so leaves the cost's builder as it is.
func Differentiate(cost *Node, leaves []*Node) ([]*Node, error) {
	b := NewBuilder(nil)
	copies := b.Rewrite(append([]*Node{cost}, leaves...), b.Copy)
	defer b.behind(cost)()
	roots := slices.Concat(copies[:1], b.Pullback(copies[:1], []*Node{b.Scalar(1)}, copies[1:]))
	if b.err != nil {
		return nil, b.err
	}
	return roots, nil
}

// Pullback builds the gradient of Σ outs[i]·seeds[i] with respect to each node of wrt, with
// the seeds held fixed. A seed has its node's shape. All the nodes are b's own, and a
// mistake is recorded in b. A derivative rule may call it.
//
// The gradients are derived by gorgonia.Grad, whose time grows with the square of a graph's
// size. So it is given one piece of the graph after another, from the last to the first.
func (b *Builder) Pullback(outs, seeds, wrt []*Node) []*Node {
	d := &derivation{builder: b, varies: map[*Node]bool{}, grads: map[*Node]*Node{}}
	path := d.trace(outs, wrt)
	for i, out := range outs {
		restore := b.behind(out)
		if seed := seeds[i].ReshapeTo(out.Shape); d.grads[out] == nil {
			d.grads[out] = seed
		} else {
			d.grads[out] = d.grads[out].Add(seed)
		}
		restore()
	}
	for ; len(path) > 0 && b.err == nil; path = path[:max(len(path)-pieceSize, 0)] {
		if err := d.derive(path[max(len(path)-pieceSize, 0):]); err != nil && b.err == nil {
			b.err = err
		}
	}
	grads := make([]*Node, len(wrt))
	for i, n := range wrt {
		if grads[i] = d.grads[n]; b.err != nil {
			grads[i] = b.invalid
		} else if grads[i] == nil {
			restore := b.behind(n)
			grads[i] = b.Scalar(0).BroadcastTo(n.Shape)
			restore()
		}
	}
	return grads
}

// A derivation is the state of one call of Pullback.
type derivation struct {
	builder *Builder
	varies  map[*Node]bool  // it is one of wrt, or passes a gradient to one
	grads   map[*Node]*Node // the sums of the terms that are derived so far
}

// trace returns the nodes whose rules lead from outs to wrt, operands first.
func (d *derivation) trace(outs, wrt []*Node) []*Node {
	oldest := d.builder.count
	for _, n := range wrt {
		d.varies[n], oldest = true, min(oldest, n.ID)
	}
	nodes, reached := sortedFrom(oldest, outs), map[*Node]bool{}
	for _, n := range outs {
		reached[n] = true
	}
	for _, n := range nodes {
		d.varies[n] = d.varies[n] || slices.Contains(d.wanted(n), true)
	}
	var path []*Node
	for _, n := range slices.Backward(nodes) {
		if wanted := d.wanted(n); reached[n] && slices.Contains(wanted, true) {
			path = append(path, n)
			for i, in := range n.In {
				reached[in] = reached[in] || wanted[i]
			}
		}
	}
	slices.Reverse(path)
	return path
}

// wanted says which operands of n receive a gradient.
func (d *derivation) wanted(n *Node) []bool {
	wanted := make([]bool, len(n.In))
	for i, in := range n.In {
		wanted[i] = d.varies[in] && differentiable(n.Prim, i)
	}
	return wanted
}

// derive passes the gradients back through some nodes of the path.
func (d *derivation) derive(nodes []*Node) (err error) {
	defer Recover(&err)
	for attempt := range uint32(4) {
		if err = newPiece(d, attempt<<28).derive(nodes); !errors.Is(err, errMerged) {
			break
		}
	}
	return err
}

// terms applies n's rule. It returns the term of each wanted operand's gradient, and nil for the others.
func (n *Node) terms(grad *Node, wanted []bool) []*Node {
	terms, rule := make([]*Node, len(n.In)), n.Prim.Grad
	if joint, ok := n.Prim.(JointRule); ok {
		restore := n.builder.behind(n)
		all := joint.Grads(n, grad, wanted)
		restore()
		rule = func(i int, _, _ *Node) *Node { return all[i] }
	}
	for i, in := range n.In {
		if wanted[i] && n.builder.err == nil {
			terms[i] = rule(i, n, grad).ReshapeTo(in.Shape)
		}
	}
	return terms
}
