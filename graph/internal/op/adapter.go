package op

import (
	"encoding/binary"
	"fmt"
	"hash"
	"slices"
	"sync"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// gorgoniaLock guards Gorgonia's global pools and constants. No derivative rule runs under it.
var gorgoniaLock sync.Mutex

// UseGorgonia runs a function that builds Gorgonia nodes. The function must not differentiate.
func UseGorgonia(use func()) {
	gorgoniaLock.Lock()
	defer gorgoniaLock.Unlock()
	use()
}

// Expr returns the node's place in the builder's Gorgonia graph, or nil after a mistake.
// That graph is brought up to date only now, since Gorgonia searches all of it for each new node.
func (n *Node) Expr() *gorgonia.Node {
	b := n.builder
	if n.expr == nil && b.hasMacros {
		n = n.expandMacros()
	}
	gorgoniaLock.Lock()
	defer gorgoniaLock.Unlock()
	if b.exprs == nil {
		b.exprs = gorgonia.NewGraph()
	}
	for ; len(b.unexpressed) > 0; b.unexpressed = b.unexpressed[1:] {
		if err := b.express(b.unexpressed[0]); err != nil {
			b.Fail(err)
			break
		}
	}
	return n.expr
}

func (b *Builder) express(n *Node) (err error) {
	_, isMacro := n.Prim.(Macro)
	switch {
	case isMacro || slices.ContainsFunc(n.In, func(in *Node) bool { return in.expr == nil }):
		return nil // Gorgonia sees only the expansion
	case n.expr != nil:
	case n.Source == nil:
		operands := make([]*gorgonia.Node, len(n.In))
		for i, in := range n.In {
			operands[i] = in.expr
		}
		n.expr, err = gorgonia.ApplyOp(adapter{n, uint32(n.ID)}, operands...)
	case n.Source.Kind == Constant && n.Shape.Rank() == 0:
		n.expr = input(b.exprs, n.Source.Name, uint32(n.ID), n.Shape, gorgonia.WithValue(n.Source.Values[0]))
	default:
		n.expr = input(b.exprs, n.Source.Name, uint32(n.ID), n.Shape)
	}
	if err == nil {
		b.byExpr[n.expr] = n
	}
	return err
}

// input adds an input to a Gorgonia graph, which would merge two that shared a name.
func input(exprs *gorgonia.ExprGraph, name string, serial uint32, shape Shape, options ...gorgonia.NodeConsOpt) *gorgonia.Node {
	named := []gorgonia.NodeConsOpt{gorgonia.WithName(fmt.Sprintf("%s#%d", name, serial)), gorgonia.WithShape(shape.Dims...)}
	return gorgonia.NewTensor(exprs, tensor.Float64, shape.Rank(), append(named, options...)...)
}

// NodeOf returns the node that has the given place in the Gorgonia graph, or nil.
func (b *Builder) NodeOf(expr *gorgonia.Node) *Node { return b.byExpr[expr] }

// IsOurs reports whether a Gorgonia op is one of these primitives.
func IsOurs(o gorgonia.Op) bool {
	_, ok := o.(adapter)
	return ok
}

// An adapter is one node's primitive as a Gorgonia op. Gorgonia takes two nodes for one
// when their hashes agree, whatever their operands, so each adapter hashes differently.
// The builder has already merged the nodes that are the same.
type adapter struct {
	node   *Node
	serial uint32
}

var _ gorgonia.SDOp = adapter{}

func (a adapter) Arity() int           { return len(a.node.In) }
func (a adapter) ReturnsPtr() bool     { return false }
func (a adapter) CallsExtern() bool    { return false }
func (a adapter) OverwritesInput() int { return -1 }
func (a adapter) Hashcode() uint32     { return a.serial }
func (a adapter) String() string       { return a.node.Prim.String() }

func (a adapter) WriteHash(h hash.Hash) {
	h.Write(binary.LittleEndian.AppendUint32([]byte("seawhip"), a.serial))
}

// Type builds its result afresh, since Gorgonia returns it to a pool.
func (a adapter) Type() hm.Type {
	var types []hm.Type
	for _, s := range append(a.node.InShapes(), a.node.Shape) {
		if s.Rank() == 0 {
			types = append(types, tensor.Float64)
		} else {
			types = append(types, gorgonia.TensorType{Dims: s.Rank(), Of: tensor.Float64})
		}
	}
	return hm.NewFnType(types...)
}

func (a adapter) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	return slices.Clone(a.node.Shape.Dims), nil
}

// Do returns fresh memory, and never panics: Gorgonia's machine could not recover.
func (a adapter) Do(operands ...gorgonia.Value) (result gorgonia.Value, err error) {
	defer Recover(&err)
	in := make([][]float64, len(operands))
	for i, v := range operands {
		if in[i], err = Floats(v); err != nil {
			return nil, err
		}
		if want := a.node.In[i].Shape; len(in[i]) != want.Size() {
			return nil, fmt.Errorf("%v: an operand has shape %v, not %v", a, v.Shape(), want)
		}
	}
	out := make([]float64, a.node.Shape.Size())
	if err := a.node.Prim.Prepare(a.node.InShapes(), a.node.Shape, nil)(out, in); err != nil {
		return nil, err
	}
	return Value(out, a.node.Shape.Dims), nil
}

func (a adapter) DiffWRT(operands int) []bool {
	wanted := make([]bool, operands)
	for i := range wanted {
		wanted[i] = differentiable(a.node.Prim, i)
	}
	return wanted
}

// SymDiff serves a user's own call of gorgonia.Grad, whose result only Gorgonia will run.
func (a adapter) SymDiff(_ gorgonia.Nodes, _, gradExpr *gorgonia.Node) (gorgonia.Nodes, error) {
	n, b := a.node, a.node.builder
	defer b.behind(n)()
	grad := b.byExpr[gradExpr]
	if grad == nil {
		grad = b.add(&Node{Shape: n.Shape, expr: gradExpr})
	}
	exprs := make(gorgonia.Nodes, len(n.In))
	for i, term := range n.terms(grad.ReshapeTo(n.Shape), a.DiffWRT(len(n.In))) {
		if term != nil {
			exprs[i] = term.Expr()
		}
	}
	return exprs, b.err
}

func differentiable(p Primitive, i int) bool {
	partial, ok := p.(Partial)
	return !ok || partial.Differentiable(i)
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
