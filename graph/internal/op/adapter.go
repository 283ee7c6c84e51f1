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

// gorgoniaLock guards Gorgonia's global pools and constants.
var gorgoniaLock sync.Mutex

// Unlocked runs a user's derivative rule, which may well build on some other graph.
func (b *Builder) Unlocked(rule func()) {
	if b.locked {
		b.locked = false
		gorgoniaLock.Unlock()
		defer func() {
			gorgoniaLock.Lock()
			b.locked = true
		}()
	}
	rule()
}

// express adds a node to the Gorgonia graph.
func (b *Builder) express(n *Node) (err error) {
	serial := uint32(n.ID)
	if b.derivation != nil {
		serial += b.derivation.salt
	}
	if !b.locked {
		gorgoniaLock.Lock()
		defer gorgoniaLock.Unlock()
	}
	if n.Source != nil {
		// Gorgonia merges inputs that share a name.
		options := []gorgonia.NodeConsOpt{gorgonia.WithName(fmt.Sprintf("%s#%d", n.Source.Name, serial)), gorgonia.WithShape(n.Shape.Dims...)}
		if n.Source.Kind == Constant && n.Shape.Rank() == 0 {
			options = append(options, gorgonia.WithValue(n.Source.Values[0]))
		}
		n.expr = gorgonia.NewTensor(b.exprs, tensor.Float64, n.Shape.Rank(), options...)
		return nil
	}
	operands := make([]*gorgonia.Node, len(n.In))
	for i, in := range n.In {
		operands[i] = in.expr
	}
	n.expr, err = gorgonia.ApplyOp(adapter{n, serial}, operands...)
	return err
}

// Expr returns the node's place in the Gorgonia graph.
func (n *Node) Expr() *gorgonia.Node { return n.expr }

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
	for i, in := range a.node.In {
		wanted[i] = !in.fixed && differentiable(a.node.Prim, i)
	}
	return wanted
}

func (a adapter) SymDiff(_ gorgonia.Nodes, _, gradExpr *gorgonia.Node) (gorgonia.Nodes, error) {
	n, b := a.node, a.node.builder
	defer func(outer *Site) { b.site = outer }(b.site)
	b.At(Site{callers: n.Site.callers, Backward: true})
	grad := b.adopt(gradExpr, n)
	exprs := make(gorgonia.Nodes, len(n.In))
	for i, wanted := range a.DiffWRT(len(n.In)) {
		if !wanted || b.err != nil {
			continue
		}
		part := n.Prim.Grad(i, n, grad).ReshapeTo(n.In[i].Shape)
		if b.derivation != nil {
			b.derivation.parts[n.In[i]] = append(b.derivation.parts[n.In[i]], part)
		}
		exprs[i] = part.expr
	}
	return exprs, b.err
}

func differentiable(p Primitive, i int) bool {
	partial, ok := p.(Partial)
	return !ok || partial.Differentiable(i)
}
