package op

import (
	"fmt"
	"math"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/parallel"
)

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
func (p Power) Map(dst []float64, in [][]float64) { kernel.PowConst(dst, in[0], p.Exponent) }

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

// maxExponentOrder is the highest derivative of a [Raise] by its exponent.
const maxExponentOrder = 7

// Raise is xʸ for two operands, or one of its partial derivatives. Each is one primitive,
// since at x = 0 its factors may be zero and infinite while it has a limit.
type Raise struct {
	broadcasts
	byBase, byExponent int // the orders of the derivative
}

func (Raise) String() string { return "Pow" }

// Map implements [Elementwise].
func (p Raise) Map(dst []float64, in [][]float64) {
	var powers, logs [kernel.Lanes]float64
	for first := 0; first < len(dst); first += kernel.Lanes {
		n, x, y := min(kernel.Lanes, len(dst)-first), in[0][first:], in[1][first:]
		kernel.Affine(powers[:n], y, 1, -float64(p.byBase))
		kernel.Pow(powers[:n], x, powers[:n])
		if p.byExponent > 0 {
			kernel.Log(logs[:n], x)
		}
		for i := range n {
			dst[first+i] = p.at(x[i], y[i], powers[i], logs[i])
		}
	}
}

// at takes Leibniz's rule for the derivatives of P(y)·xʸ⁻ᵐ by y, where P = y (y−1) … (y−m+1), given that power and log x.
func (p Raise) at(x, y, power, log float64) float64 {
	if math.IsNaN(x) || math.IsNaN(y) { // the power would hide them in 1ʸ and x⁰
		return math.NaN()
	}
	falling := [maxExponentOrder + 1]float64{1} // P and its derivatives
	for k := range p.byBase {
		for j := p.byExponent; j > 0; j-- {
			falling[j] = falling[j]*(y-float64(k)) + float64(j)*falling[j-1]
		}
		falling[0] *= y - float64(k)
	}
	factor := falling[0]
	if p.byExponent > 0 {
		binomial := 1.0
		for j := 1; j <= p.byExponent; j++ {
			binomial *= float64(p.byExponent-j+1) / float64(j)
			if factor != 0 {
				factor *= log
			}
			factor += binomial * falling[j]
		}
	}
	if factor == 0 || power == 0 && !math.IsNaN(factor) || x == 0 && y == 0 && p.byBase == 0 && p.byExponent > 0 {
		return 0
	}
	return factor * power
}

// Prepare implements [Primitive].
func (p Raise) Prepare(in []Shape, out Shape, pool *parallel.Pool) Kernel {
	return PrepareMap(p, in, out, pool)
}

// Grad implements [Primitive].
func (p Raise) Grad(i int, out, grad *Node) *Node {
	if i == 0 {
		p.byBase++
	} else if p.byExponent++; p.byExponent > maxExponentOrder {
		return out.builder.Fail(fmt.Errorf("a power has only %d derivatives by its exponent", maxExponentOrder))
	}
	return grad.Mul(out.builder.Apply(p, out.In...)).SumTo(out.In[i].Shape)
}
