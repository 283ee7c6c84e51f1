package graph

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// A stockOp is one of Gorgonia's ops. Their types and fields are unexported, and the
// version is pinned, so they are read by reflection.
type stockOp struct{ reflect.Value }

func (s stockOp) int(field string) int   { return int(s.FieldByName(field).Int()) }
func (s stockOp) bool(field string) bool { return s.FieldByName(field).Bool() }

func (s stockOp) ints(field string) []int {
	var values []int
	for _, v := range s.FieldByName(field).Seq2() {
		values = append(values, int(v.Int()))
	}
	return values
}

// stockNode returns what stands for one Gorgonia node, given its operands.
func (g *Graph) stockNode(expr *gorgonia.Node, in []*Node) (*Node, error) {
	if expr.Op() == nil {
		return g.stockLeaf(expr)
	}
	s := stockOp{reflect.Indirect(reflect.ValueOf(expr.Op()))}
	kind := s.Type().Name()
	switch {
	case op.IsOurs(expr.Op()):
		return nil, errors.New("it belongs to another Graph")
	case kind == "constantScalar" || kind == "constantTensor":
		return g.stockLeaf(expr)
	case len(expr.DerivOf()) > 0:
		return nil, errors.New("it is a gradient by Gorgonia's stock rules, some of which are wrong; convert the cost, and Compile it")
	case s.Type().PkgPath() != "gorgonia.org/gorgonia" || kind == "im2colOp" || kind == "col2imOp":
		return applyForeign(expr, in)
	}
	switch kind {
	case "elemUnaryOp":
		return stockUnaries[expr.Op().String()](in[0]), nil
	case "elemBinOp":
		symbol, _, _ := strings.Cut(expr.Op().String(), " ")
		return stockBinary(symbol, expr.Shape(), in), nil
	case "minBetween", "maxBetween":
		return stockBinary(kind, expr.Shape(), in), nil
	case "linAlgBinOp":
		return s.product(expr.Op().String(), in[0], in[1]), nil
	case "tensordotOp":
		return tensordot(in[0], in[1], s.ints("aAxes"), s.ints("bAxes")), nil
	case "sumOp":
		return in[0].Sum(s.ints("along")...), nil
	case "maxOp":
		return in[0].Max(s.ints("along")...), nil
	case "softmaxOp":
		return s.softmax(in[0])
	case "sizeOp":
		return in[0].Length(s.int("axis")), nil
	case "repeatOp":
		return repeat(in[0], s.int("along"), expr.Shape()), nil
	case "reshapeOp":
		return in[0], nil
	case "transposeOp":
		return in[0].Transpose(s.ints("pattern")...), nil
	case "concatOp":
		return Concat(s.int("axis"), shareRows(in)...), nil
	case "sliceOp":
		return s.slice(in[0]), nil
	case "byIndicesOp":
		return gatherAlong(in[0], s.int("axis"), in[1].Reshape(-1)), nil
	case "randomOp", "dropoutOp":
		return nil, errors.New("it draws from a generator that the clock seeds; draw the numbers yourself, and give them as data")
	}
	return nil, fmt.Errorf("the op %s is not supported; build it from other ops, or as an Op", kind)
}

var stockUnaries = map[string]func(*Node) *Node{
	"abs": (*Node).Abs, "sin": (*Node).Sin, "cos": (*Node).Cos, "exp": (*Node).Exp, "ln": (*Node).Log,
	"neg": (*Node).Neg, "square": (*Node).Square, "sqrt": (*Node).Sqrt, "inv": (*Node).Reciprocal,
	"tanh": (*Node).Tanh, "sigmoid": (*Node).Sigmoid, "log1p": (*Node).Log1p, "expm1": (*Node).Expm1,
	"softplus": (*Node).Softplus,
	"sign":     func(x *Node) *Node { return x.apply(op.Sign) },
	"floor":    func(x *Node) *Node { return x.apply(op.Floor) },
	"ceil":     func(x *Node) *Node { return x.Neg().apply(op.Floor).Neg() },
	"log2":     func(x *Node) *Node { return x.Log().Scale(math.Log2E) },
	"invSqrt":  func(x *Node) *Node { return x.Pow(-0.5) },
	"cube":     func(x *Node) *Node { return x.Pow(3) },
}

var stockBinaries = map[string]func(a, b *Node) *Node{
	"+": (*Node).Add, "-": (*Node).Sub, "⊙": (*Node).Mul, "÷": (*Node).Div, "<": (*Node).Less, ">": (*Node).Greater,
	"minBetween": (*Node).Minimum, "maxBetween": (*Node).Maximum,
	"<=": func(a, b *Node) *Node { return ordered(a, b).Sub(a.Greater(b)) },
	">=": func(a, b *Node) *Node { return ordered(a, b).Sub(a.Less(b)) },
	"!=": func(a, b *Node) *Node { return equal(a, b).Neg().AddConst(1) },
	"==": equal,
	"^": func(a, b *Node) *Node {
		if source := b.node.Source; source != nil && source.Kind == op.Constant && len(source.Values) == 1 {
			return a.Pow(source.Values[0])
		}
		return a.PowNode(b)
	},
}

// ordered returns 1 where neither is NaN, and 0 elsewhere.
func ordered(a, b *Node) *Node {
	number := func(x *Node) *Node { return x.Less(x.graph.Scalar(1)).Maximum(x.Greater(x.graph.Scalar(0))) }
	return number(a).Mul(number(b))
}

func equal(a, b *Node) *Node { return ordered(a, b).Sub(a.Less(b)).Sub(a.Greater(b)) }

// stockBinary follows Gorgonia, for which (n), (n, 1) and (1, n) are one shape.
func stockBinary(symbol string, dims []int, in []*Node) *Node {
	for i, n := range in {
		if n.rank() > 0 {
			in[i] = n.withDims(dims)
		}
	}
	if slices.ContainsFunc(in, func(n *Node) bool { return !n.valid() }) {
		return in[0].graph.Fail(in[0].graph.Err())
	}
	for i, n := range in {
		if narrow := unrepeated(n); narrow != nil && in[1-i].HasRows() {
			in[i] = narrow
			return stockBinaries[symbol](in[0], in[1])
		}
	}
	in = shareRows(in)
	return stockBinaries[symbol](in[0], in[1])
}

// unrepeated returns the one row that n repeats, as Gorgonia does a bias, or else nil.
// Left to broadcast, that row suits data of any length.
func unrepeated(n *Node) *Node {
	if _, ok := n.node.Prim.(op.Broadcast); !ok || n.HasRows() || n.node.In[0].Shape.Dims[0] != 1 {
		return nil
	}
	return n.graph.wrap(n.node.In[0])
}

// shareRows gives all the arrays a row axis if one has it, since Gorgonia has no such tag.
func shareRows(in []*Node) []*Node {
	if slices.ContainsFunc(in, (*Node).HasRows) {
		for i, n := range in {
			if len(n.Shape()) > 0 {
				in[i] = n.AsRows()
			}
		}
	}
	return in
}

func (s stockOp) product(formula string, a, b *Node) *Node {
	if s.bool("transA") {
		a = a.T()
	}
	if s.bool("transB") {
		b = b.T()
	}
	switch {
	case strings.Contains(formula, "⊗"):
		return a.Reshape(-1, 1).MatMul(b.Reshape(1, -1))
	case strings.Contains(formula, "⋅"):
		return a.Reshape(-1).MatMul(b.Reshape(-1))
	case a.rank() > 2:
		both := shareRows([]*Node{a, b})
		return both[0].MatMul(both[1])
	}
	return a.MatMul(b)
}

func tensordot(a, b *Node, axesA, axesB []int) *Node {
	// flatten makes a matrix whose columns run over the summed axes.
	flatten := func(x *Node, summed []int) *Node {
		var order []int
		kept := 1
		for axis, d := range x.Shape() {
			if !slices.Contains(summed, axis) {
				order, kept = append(order, axis), kept*d
			}
		}
		return x.Transpose(append(order, summed...)...).Reshape(kept, -1)
	}
	return flatten(a, axesA).MatMul(flatten(b, axesB).T())
}

func (s stockOp) softmax(x *Node) (*Node, error) {
	if s.bool("isLog") {
		return nil, errors.New("it is a log-softmax, and Gorgonia's Log turns a SoftMax node itself into one, " +
			"so what was meant is lost; convert the logits, and use Node.LogSoftmax")
	}
	axis := s.int("axis")
	if axis == -1 && tensor.Shape(x.Shape()).IsColVec() {
		axis = 0
	}
	return x.Softmax(axis), nil
}

// repeat repeats each element along an axis, to fill dims.
func repeat(x *Node, axis int, dims []int) *Node {
	outer, length := op.Product(dims[:axis]), 1
	if axis < x.rank() {
		length = x.Shape()[axis]
	}
	if length == 1 && x.rank() == len(dims) && (axis > 0 || !x.HasRows()) { // a plain broadcast, which keeps the rows
		return x.apply(op.Broadcast{To: x.node.Shape.With(axis, dims[axis])})
	}
	from := op.Shape{Dims: []int{outer * length, 1, op.Product(dims[axis+1:])}}
	return x.apply(op.Reshape{To: from}).apply(op.Broadcast{To: from.With(1, dims[axis]/length)})
}

func (s stockOp) slice(x *Node) *Node {
	bounds, ok := s.FieldByName("Slice").Interface().(tensor.Slice)
	if !ok {
		return x
	}
	axis := s.int("along")
	end := min(bounds.End(), x.Shape()[axis])
	if bounds.Step() <= 1 {
		return x.Slice(axis, bounds.Start(), end)
	}
	var positions []int
	for i := bounds.Start(); i < end; i += bounds.Step() {
		positions = append(positions, i)
	}
	return gatherAlong(x, axis, x.graph.Const(Ints(positions)))
}

func gatherAlong(x *Node, axis int, indices *Node) *Node {
	order := make([]int, x.rank())
	for i := range order {
		order[i] = i
	}
	order[0], order[axis] = axis, 0
	return x.Transpose(order...).Gather(indices).Transpose(order...)
}
