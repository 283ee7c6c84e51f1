package engine

import (
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// A pace says how often a node of a scan's body takes a new value.
type pace int

const (
	constant  pace = iota
	invariant      // once in a run
	stepwise       // in each step, but from the inputs alone
	carried        // in each step, from the step before
)

// hoisted returns a scan from whose body all is moved out that need not wait for the step before.
// In a derivative that is the whole forward step, which leaves only linear algebra in the loop.
func hoisted(p op.Scan, lengths, steps *op.Node, args []*op.Node) *op.Node {
	f, carries := p.Body, p.Carries()
	inputs, captured := frontier(p)
	b, bound := op.NewBuilder(nil), map[*op.Node]*op.Node{}
	body := &op.Body{}
	for _, n := range slices.Concat(f.Args[:carries], inputs, captured) {
		b.At(n.Site)
		bound[n] = b.Placeholder("argument", n.Shape)
		body.Args = append(body.Args, bound[n])
	}
	body.Results = b.Rewrite(f.Results, func(old *op.Node, in []*op.Node) *op.Node {
		if arg := bound[old]; arg != nil {
			return arg
		}
		return b.Copy(old, in)
	})
	args = slices.Concat(args[:carries],
		(&op.Body{Args: f.Args, Results: inputs}).OverRows(steps, args, carries+p.Inputs),
		(&op.Body{Args: f.Args, Results: captured}).Call(steps.Builder(), args))
	return op.Scan{Body: body, Inputs: len(inputs), Backward: p.Backward}.Apply(lengths, steps, args).Node
}

// frontier returns the nodes of the body that the loop reads from outside.
func frontier(p op.Scan) (inputs, captured []*op.Node) {
	nodes, paces, read := op.Sorted(p.Body.Results...), map[*op.Node]pace{}, map[*op.Node]bool{}
	for i, arg := range p.Body.Args {
		switch {
		case i < p.Carries():
			paces[arg] = carried
		case i < p.Carries()+p.Inputs:
			paces[arg] = stepwise
		default:
			paces[arg] = invariant
		}
	}
	for _, n := range nodes {
		for _, in := range n.In {
			paces[n] = max(paces[n], paces[in])
		}
	}
	for _, n := range p.Body.Results {
		read[n] = true
	}
	for _, n := range slices.Backward(nodes) {
		switch pace := paces[n]; {
		case !read[n]:
		case pace == carried, pace == constant && (n.Prim == nil || n.IsView()), n.Prim != nil && widens(n, paces):
			for _, in := range n.In {
				read[in] = true
			}
		case pace == stepwise:
			inputs = append(inputs, n)
		default:
			captured = append(captured, n)
		}
	}
	return inputs, captured
}

// widens reports whether a node is quicker to make in each step than to read, since its operands are
// no larger. Such ops are exact, so the loop and the stretches get the same bits from them.
func widens(n *op.Node, paces map[*op.Node]pace) bool {
	size := 0
	for _, in := range n.In {
		if paces[in] == stepwise {
			size += in.Shape.Size()
		}
	}
	if n.IsView() {
		return n.Shape.Size() >= n.In[0].Shape.Size()
	}
	return n.IsCheap() && paces[n] == stepwise && n.Shape.Size() > size
}
