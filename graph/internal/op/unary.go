package op

import (
	"fmt"
	"math"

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
	Atan
	Sinh
	Cosh
	Erf
	Erfc
	NormalLogCDF
	Lgamma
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
	Sin:          {"Sin", kernel.Sin},
	Cos:          {"Cos", kernel.Cos},
	Atan:         {"Atan", oneByOne(math.Atan)},
	Sinh:         {"Sinh", oneByOne(math.Sinh)},
	Cosh:         {"Cosh", oneByOne(math.Cosh)},
	Erf:          {"Erf", kernel.Erf},
	Erfc:         {"Erfc", oneByOne(math.Erfc)},
	NormalLogCDF: {"NormalLogCDF", oneByOne(normalLogCDF)},
	Lgamma:       {"Lgamma", kernel.Lgamma},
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
	case Atan:
		return grad.Div(x.Mul(x).Affine(1, 1))
	case Sinh:
		return grad.Mul(x.Apply(Cosh))
	case Cosh:
		return grad.Mul(x.Apply(Sinh))
	case Erf:
		return grad.Mul(x.Mul(x).Scale(-1).Apply(Exp)).Scale(2 / math.SqrtPi)
	case Erfc:
		return grad.Mul(x.Mul(x).Scale(-1).Apply(Exp)).Scale(-2 / math.SqrtPi)
	case NormalLogCDF:
		return grad.Mul(x.Apply(millsTail{}))
	case Lgamma:
		return grad.Mul(x.Apply(Polygamma{}))
	}
	return y.builder.Fail(fmt.Errorf("%v has no derivative rule", u))
}
