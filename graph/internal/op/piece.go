package op

import (
	"errors"
	"maps"
	"slices"

	"gorgonia.org/gorgonia"
)

// pieceSize is the number of ops that one call of gorgonia.Grad differentiates.
// The gradients do not depend on it: their terms are added in the same order.
const pieceSize = 128

// errMerged reports that two of the sums that gorgonia.Grad inserts had one 32-bit hash.
var errMerged = errors.New("two different sums of gradients were merged by Gorgonia")

// A piece is some consecutive ops as a Gorgonia graph of their own. Every other node that
// it meets, be it an operand or what a rule has built, is an input of that graph.
type piece struct {
	*derivation
	graph  *gorgonia.ExprGraph
	exprs  map[*Node]*gorgonia.Node
	serial uint32
	terms  map[*Node][]*Node // of each node's gradient, in the order that Grad sums them
	sums   map[*Node]*Node
	merged bool
}

func newPiece(d *derivation, salt uint32) *piece {
	return &piece{
		derivation: d, graph: gorgonia.NewGraph(), serial: salt,
		exprs: map[*Node]*gorgonia.Node{}, terms: map[*Node][]*Node{}, sums: map[*Node]*Node{},
	}
}

// derive has gorgonia.Grad complete the gradients of the nodes, and add to those of their operands.
func (p *piece) derive(nodes []*Node) error {
	gorgoniaLock.Lock()
	defer gorgoniaLock.Unlock()
	var inputs []*Node // the operands from earlier pieces that receive a gradient
	var wrt gorgonia.Nodes
	listed := map[*Node]bool{}
	for _, n := range nodes {
		for i, wanted := range p.wanted(n) {
			if in := n.In[i]; wanted && !listed[in] {
				inputs, wrt, listed[in] = append(inputs, in), append(wrt, p.exprOf(in)), true
			}
		}
		expr, err := gorgonia.ApplyOp(pieceOp{p.adapt(n), p}, p.exprsOf(n.In)...)
		if err != nil {
			return err
		}
		p.exprs[n], listed[n] = expr, true
	}
	seeded := slices.DeleteFunc(slices.Concat(inputs, nodes), func(n *Node) bool { return p.grads[n] == nil })
	cost, err := p.remainder(seeded)
	if err != nil {
		return err
	}
	grads, err := gorgonia.Grad(cost, wrt...)
	for i, grad := range grads {
		p.adopt(grad, inputs[i])
	}
	if p.merged {
		return errMerged
	}
	maps.Copy(p.grads, p.sums)
	return err
}

// remainder returns the cost as a function of the nodes that later pieces read.
// It is a sum of small ops, since Gorgonia infers the type of an op of many operands slowly.
func (p *piece) remainder(seeded []*Node) (*gorgonia.Node, error) {
	const branches = 8
	var exprs gorgonia.Nodes
	for group := range slices.Chunk(seeded, branches) {
		expr, err := gorgonia.ApplyOp(remainderOp{p.adapt(&Node{In: group}), p}, p.exprsOf(group)...)
		if err != nil {
			return nil, err
		}
		exprs = append(exprs, expr)
	}
	return gorgonia.ReduceAdd(exprs)
}

func (p *piece) adapt(n *Node) adapter {
	p.serial++
	return adapter{n, p.serial}
}

func (p *piece) exprOf(n *Node) *gorgonia.Node {
	if p.exprs[n] == nil {
		p.serial++
		p.exprs[n] = input(p.graph, "", p.serial, n.Shape)
	}
	return p.exprs[n]
}

func (p *piece) exprsOf(nodes []*Node) gorgonia.Nodes {
	exprs := make(gorgonia.Nodes, len(nodes))
	for i, n := range nodes {
		if n != nil {
			exprs[i] = p.exprOf(n)
		}
	}
	return exprs
}

// pass hands Gorgonia a term, or nil, for the gradient of each operand.
func (p *piece) pass(operands, terms []*Node) gorgonia.Nodes {
	for i, term := range terms {
		if term != nil {
			p.terms[operands[i]] = append(p.terms[operands[i]], term)
		}
	}
	return p.exprsOf(terms)
}

// adopt returns the node for the sum that Gorgonia has formed of n's terms, having
// checked that it is ((t₀ + t₁) + t₂) + ….
func (p *piece) adopt(sum *gorgonia.Node, n *Node) *Node {
	defer p.builder.behind(n)()
	terms := p.terms[n]
	for _, term := range slices.Backward(terms[1:]) {
		if pair := Operands(sum); len(pair) == 2 && pair[1] == p.exprs[term] {
			sum = pair[0]
		} else {
			p.merged = true
		}
	}
	p.merged = p.merged || sum != p.exprs[terms[0]]
	p.sums[n] = terms[0]
	for _, term := range terms[1:] {
		p.sums[n] = p.sums[n].Add(term)
	}
	return p.sums[n]
}

// A pieceOp is an op within a piece.
type pieceOp struct {
	adapter
	piece *piece
}

func (o pieceOp) DiffWRT(int) []bool { return o.piece.wanted(o.node) }

func (o pieceOp) SymDiff(_ gorgonia.Nodes, _, sum *gorgonia.Node) (gorgonia.Nodes, error) {
	n, p := o.node, o.piece
	grad := p.adopt(sum, n)
	terms := func() []*Node {
		gorgoniaLock.Unlock() // the rule may differentiate too
		defer gorgoniaLock.Lock()
		defer p.builder.behind(n)()
		return n.terms(grad, p.wanted(n))
	}()
	if err := p.builder.err; err != nil {
		return nil, err
	}
	return p.pass(n.In, terms), nil
}

// A remainderOp stands for what the later pieces add to the cost. It is never run, and its
// gradients are those that have been derived so far.
type remainderOp struct {
	adapter
	piece *piece
}

func (remainderOp) String() string { return "Remainder" }

func (o remainderOp) SymDiff(gorgonia.Nodes, *gorgonia.Node, *gorgonia.Node) (gorgonia.Nodes, error) {
	terms := make([]*Node, len(o.node.In))
	for i, in := range o.node.In {
		terms[i] = o.piece.grads[in]
	}
	return o.piece.pass(o.node.In, terms), nil
}
