package op

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
)

// A Unary is a function of one element.
type Unary int

// The unary functions.
const (
	Exp Unary = iota
	Expm1
	Log
	Log1p
	Tanh
	Sigmoid
	Softplus
	Sqrt
	Abs
	Sin
	Cos
	Erf
	Lgamma
	Digamma
	Sign
	Floor
	StopGradient
)

var unaries = [...]struct {
	name string
	eval func(dst, x []float64)
}{
	Exp:          {"Exp", kernel.Exp},
	Expm1:        {"Expm1", kernel.Expm1},
	Log:          {"Log", kernel.Log},
	Log1p:        {"Log1p", kernel.Log1p},
	Tanh:         {"Tanh", kernel.Tanh},
	Sigmoid:      {"Sigmoid", kernel.Sigmoid},
	Softplus:     {"Softplus", kernel.Softplus},
	Sqrt:         {"Sqrt", kernel.Sqrt},
	Abs:          {"Abs", kernel.Abs},
	Sin:          {"Sin", oneByOne(math.Sin)},
	Cos:          {"Cos", oneByOne(math.Cos)},
	Erf:          {"Erf", oneByOne(math.Erf)},
	Lgamma:       {"Lgamma", oneByOne(lgamma)},
	Digamma:      {"Digamma", oneByOne(digamma)},
	Sign:         {"Sign", kernel.Sign},
	Floor:        {"Floor", oneByOne(math.Floor)},
	StopGradient: {"StopGradient", func(dst, x []float64) { copy(dst, x) }},
}

func oneByOne(f func(float64) float64) func(dst, x []float64) {
	return func(dst, x []float64) {
		for i := range dst {
			dst[i] = f(x[i])
		}
	}
}

func lgamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

// digamma steps up by ψ(x) = ψ(x+1) − 1/x to where gonum's series is exact to rounding.
func digamma(x float64) float64 {
	if x < 0 {
		return digamma(1-x) - math.Pi/math.Tan(math.Pi*x)
	}
	steps := 0.0
	for ; x < 30; x++ {
		steps += 1 / x
	}
	return mathext.Digamma(x) - steps
}

func (u Unary) String() string { return unaries[u].name }

// Shape implements [Primitive].
func (Unary) Shape(in []Shape) (Shape, error) { return in[0], nil }

// Map implements [Elementwise].
func (u Unary) Map(dst []float64, in [][]float64) { unaries[u].eval(dst, in[0]) }

// Prepare implements [Primitive].
func (u Unary) Prepare(in []Shape, out Shape, pool *parallel.Pool) Kernel {
	return PrepareMap(u, in, out, pool)
}

// Differentiable implements [Partial].
func (u Unary) Differentiable(int) bool { return u != Sign && u != Floor && u != StopGradient }

// Grad implements [Primitive].
func (u Unary) Grad(_ int, y, grad *Node) *Node {
	x := y.In[0]
	switch u {
	case Exp:
		return grad.Mul(y)
	case Expm1:
		return grad.Mul(x.Apply(Exp))
	case Log:
		return grad.Div(x)
	case Log1p:
		return grad.Div(x.Affine(1, 1))
	case Tanh:
		return grad.Mul(y.Mul(y).Affine(-1, 1))
	case Sigmoid:
		return grad.Mul(y.Sub(y.Mul(y)))
	case Softplus:
		return grad.Mul(x.Apply(Sigmoid))
	case Sqrt:
		return grad.Div(y).Scale(0.5)
	case Abs:
		return grad.Mul(x.Apply(Sign))
	case Sin:
		return grad.Mul(x.Apply(Cos))
	case Cos:
		return grad.Mul(x.Apply(Sin)).Scale(-1)
	case Erf:
		return grad.Mul(x.Mul(x).Scale(-1).Apply(Exp)).Scale(2 / math.SqrtPi)
	case Lgamma:
		return grad.Mul(x.Apply(Digamma))
	}
	return y.builder.Fail(fmt.Errorf("%v has no derivative rule", u))
}

// Power raises each element to a constant exponent.
type Power struct {
	broadcasts
	Exponent float64
}

// Pow returns n to a constant power, by products and roots where they serve.
func (n *Node) Pow(exponent float64) *Node {
	switch exponent {
	case 1:
		return n
	case 0.5:
		return n.Apply(Sqrt)
	case 2, 4:
		return n.Mul(n).Pow(exponent / 2)
	case 3:
		return n.Mul(n).Mul(n)
	case -0.5, -1, -2:
		return n.builder.Scalar(1).Div(n.Pow(-exponent))
	}
	return n.Apply(Power{Exponent: exponent})
}

func (p Power) String() string { return fmt.Sprintf("Pow(%g)", p.Exponent) }

// Map implements [Elementwise].
func (p Power) Map(dst []float64, in [][]float64) {
	for i := range dst {
		dst[i] = math.Pow(in[0][i], p.Exponent)
	}
}

// Prepare implements [Primitive].
func (p Power) Prepare(in []Shape, out Shape, pool *parallel.Pool) Kernel {
	return PrepareMap(p, in, out, pool)
}

// Differentiable implements [Partial].
func (p Power) Differentiable(int) bool { return p.Exponent != 0 }

// Grad implements [Primitive].
func (p Power) Grad(_ int, out, grad *Node) *Node {
	return grad.Mul(out.In[0].Pow(p.Exponent - 1)).Scale(p.Exponent)
}
