package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/parallel"
)

// A Func is a user's function of one number, which [Node.Map] applies to each element.
// It runs on tiles and in parallel, like the built-in functions.
type Func struct {
	Name string
	// Value must be safe for concurrent use.
	Value func(x float64) float64
	// Slope builds dy/dx from the operand x and the result y, and any constants from
	// x.Graph(). If it is nil, Compile refuses a gradient through the function.
	Slope func(x, y *Node) *Node
}

// Map applies a user's function to each element.
func (n *Node) Map(f *Func) *Node {
	if n.valid() && (f == nil || f.Value == nil) {
		return n.graph.failf("the Func has no Value")
	}
	return n.apply(userFunc{f})
}

type userFunc struct{ f *Func }

func (p userFunc) String() string { return p.f.Name }

func (userFunc) Foreign() {}

func (userFunc) Shape(in []op.Shape) (op.Shape, error) { return in[0], nil }

func (p userFunc) Map(dst []float64, in [][]float64) {
	defer func() {
		if cause := recover(); cause != nil { // a fused loop cannot tell whose panic it has caught
			panic(fmt.Sprintf("the Func %q: %v", p.f.Name, cause))
		}
	}()
	for i := range dst {
		dst[i] = p.f.Value(in[0][i])
	}
}

func (p userFunc) Prepare(in []op.Shape, out op.Shape, pool *parallel.Pool) op.Kernel {
	return op.PrepareMap(p, in, out, pool)
}

func (p userFunc) Grad(_ int, out, grad *op.Node) *op.Node {
	g := ruleGraph(out)
	if p.f.Slope == nil {
		return g.failf("%q has no Slope", p.f.Name).node
	}
	return g.wrap(grad).Mul(p.f.Slope(g.wrap(out.In[0]), g.wrap(out))).node
}

// An Op is a user's operation on whole arrays.
type Op struct {
	Name string
	// Shape returns the result's shape, or says why the operands' shapes don't fit.
	// If it is nil, the result has the first operand's shape and row axis.
	Shape func(in [][]int) ([]int, error)
	// Rows says that axis 0 of the shape that Shape returns is a row axis.
	Rows bool
	// Forward fills out, which starts as zeros. It must not keep the arrays, nor change the operands.
	Forward func(out *Array, in []*Array) error
	// Backward builds the gradient for each operand, from the gradient for the result.
	// A nil entry means zero. It may use any ops, other users' ops too, but only on the
	// nodes that it is given. If it is nil, Compile refuses a gradient through the op.
	Backward func(grad, out *Node, in []*Node) []*Node
}

// Apply returns the node for the op on one or more operands.
func (o *Op) Apply(in ...*Node) *Node {
	switch {
	case len(in) == 0:
		return New().failf("an op needs an operand")
	case in[0].valid() && (o == nil || o.Forward == nil):
		return in[0].graph.failf("the Op has no Forward")
	}
	return in[0].apply(userOp{o}, in[1:]...)
}

type userOp struct{ o *Op }

func (p userOp) String() string { return p.o.Name }

func (userOp) Foreign() {}

func (p userOp) Shape(in []op.Shape) (_ op.Shape, err error) {
	defer op.Recover(&err)
	if p.o.Shape == nil {
		return in[0], nil
	}
	shapes := make([][]int, len(in))
	for i, s := range in {
		shapes[i] = slices.Clone(s.Dims)
	}
	dims, err := p.o.Shape(shapes)
	if err == nil && p.o.Rows && len(dims) == 0 {
		err = errors.New("a scalar has no row axis")
	}
	return op.Shape{Dims: slices.Clone(dims), Rows: p.o.Rows}, err
}

func (p userOp) Prepare(in []op.Shape, out op.Shape, _ *parallel.Pool) op.Kernel {
	result, operands := &Array{shape: op.Shape{Dims: out.Dims}}, make([]*Array, len(in))
	for i, s := range in {
		operands[i] = &Array{shape: op.Shape{Dims: s.Dims}}
	}
	return func(dst []float64, in [][]float64) (err error) {
		defer op.Recover(&err)
		clear(dst)
		result.data = dst
		for i, data := range in {
			operands[i].data = data
		}
		return p.o.Forward(result, operands)
	}
}

func (p userOp) Grad(i int, out, grad *op.Node) *op.Node {
	g := ruleGraph(out)
	if p.o.Backward == nil {
		return g.failf("%q has no Backward", p.o.Name).node
	}
	in := make([]*Node, len(out.In))
	for j, operand := range out.In {
		in[j] = g.wrap(operand)
	}
	grads := p.o.Backward(g.wrap(grad), g.wrap(out), in)
	want := out.In[i].Shape
	switch {
	case len(grads) != len(in):
		return g.failf("Backward of %q gave %d gradients for %d operands", p.o.Name, len(grads), len(in)).node
	case grads[i] == nil:
		return g.builder.Scalar(0).BroadcastTo(want)
	}
	if _, err := g.unwrap(grads[i : i+1]); err != nil {
		return g.failf("Backward of %q: %w", p.o.Name, err).node
	}
	if got := grads[i].node.Shape; !slices.Equal(got.Dims, want.Dims) {
		return g.failf("Backward of %q gave shape %v for operand %d, which has shape %v", p.o.Name, got, i, want).node
	}
	return grads[i].node
}

// ruleGraph lets a user's derivative rule build on the graph that is being differentiated.
func ruleGraph(n *op.Node) *Graph { return &Graph{builder: n.Builder()} }
