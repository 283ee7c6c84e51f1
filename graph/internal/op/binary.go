package op

import (
	"math"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
)

// A Binary is a function of two elements that [Arithmetic] does not cover.
type Binary int

// The binary functions. At a tie, the operands of Maximum and Minimum share the gradient.
// AtLeast is Maximum, but for its second operand, a bound, which takes all of a tie.
const (
	Div Binary = iota
	Maximum
	Minimum
	AtLeast
	Less
	Atan2
)

var binaries = [...]struct {
	name string
	eval func(dst, a, b []float64)
}{
	Div:     {"Div", kernel.Div},
	Maximum: {"Maximum", kernel.Max},
	Minimum: {"Minimum", kernel.Min},
	AtLeast: {"AtLeast", func(dst, x, bound []float64) { kernel.Max(dst, bound, x) }},
	Less:    {"Less", kernel.Less},
	Atan2:   {"Atan2", atan2},
}

func atan2(dst, y, x []float64) {
	for i := range dst {
		dst[i] = math.Atan2(y[i], x[i])
	}
}

// Div returns n / m.
func (n *Node) Div(m *Node) *Node { return n.Apply(Div, m) }

func (p Binary) String() string { return binaries[p].name }

// Shape implements [Primitive].
func (Binary) Shape(in []Shape) (Shape, error) { return Joint(in...) }

// Map implements [Elementwise].
func (p Binary) Map(dst []float64, in [][]float64) { binaries[p].eval(dst, in[0], in[1]) }

// Prepare implements [Primitive].
func (p Binary) Prepare(in []Shape, out Shape, pool *parallel.Pool) Kernel {
	return PrepareMap(p, in, out, pool)
}

// Differentiable implements [Partial].
func (p Binary) Differentiable(int) bool { return p != Less }

// Grad implements [Primitive].
func (p Binary) Grad(i int, out, grad *Node) *Node {
	a, b := out.In[0], out.In[1]
	switch {
	case p == AtLeast:
		grad = gate(b.Apply(Less, a), grad, i == 0)
	case p == Maximum || p == Minimum:
		wins, loses := out.In[1-i].Apply(Less, out.In[i]), out.In[i].Apply(Less, out.In[1-i])
		if p == Minimum {
			wins, loses = loses, wins
		}
		grad = gate(loses, grad, false).Mul(wins.Affine(0.5, 0.5))
	case p == Atan2:
		unit := a.Apply(Abs).Apply(Maximum, b.Apply(Abs)).Apply(StopGradient) // in which no square overflows
		y, x := a.Div(unit), b.Div(unit)
		grad = grad.Mul([]*Node{x, y.Scale(-1)}[i].Div(x.Mul(x).Add(y.Mul(y))).Div(unit))
	case i == 0:
		grad = grad.Div(b)
	default:
		grad = grad.Div(b).Mul(out).Scale(-1)
	}
	return grad.SumTo(out.In[i].Shape)
}

// gate keeps grad where the truth of the condition is as wanted, and is zero elsewhere.
func gate(condition, grad *Node, wanted bool) *Node {
	zero := grad.builder.Scalar(0)
	if wanted {
		return condition.Apply(Where{}, grad, zero)
	}
	return condition.Apply(Where{}, zero, grad)
}

// Where takes its second operand where the first is not zero, and its third elsewhere.
type Where struct{ broadcasts }

func (Where) String() string { return "Where" }

// Map implements [Elementwise].
func (Where) Map(dst []float64, in [][]float64) { kernel.Where(dst, in[0], in[1], in[2]) }

// Prepare implements [Primitive].
func (p Where) Prepare(in []Shape, out Shape, pool *parallel.Pool) Kernel {
	return PrepareMap(p, in, out, pool)
}

// Differentiable implements [Partial].
func (Where) Differentiable(i int) bool { return i > 0 }

// Grad implements [Primitive].
func (Where) Grad(i int, out, grad *Node) *Node {
	return gate(out.In[0], grad, i == 1).SumTo(out.In[i].Shape)
}
