package op

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/seawhip/seawhip/internal/parallel"
)

// Polygamma is a derivative of the digamma function ψ, which has the order 0.
type Polygamma struct {
	broadcasts
	Order int
}

func (p Polygamma) String() string {
	if p.Order == 0 {
		return "Digamma"
	}
	return fmt.Sprintf("Polygamma(%d)", p.Order)
}

// Map implements [Elementwise]: above order 0, ψ⁽ⁿ⁾(x) = (−1)ⁿ⁺¹ n! ζ(n+1, x).
func (p Polygamma) Map(dst []float64, in [][]float64) {
	s := float64(p.Order + 1)
	sign := float64(2*(p.Order%2) - 1)
	factor := sign * math.Gamma(s)
	for i, x := range in[0][:len(dst)] {
		switch fraction := x - math.Floor(x); {
		case p.Order == 0:
			dst[i] = digamma(x)
		case x > 0:
			dst[i] = factor * zeta(s, x)
		case fraction > 0: // the sum over all the integers, less that over the negative ones
			dst[i] = factor * (zeta(s, fraction) + sign*(zeta(s, math.Ceil(x)-x)-zeta(s, 1-x)))
		case x == 0 || fraction == 0 && sign > 0:
			dst[i] = factor * math.Inf(1)
		default:
			dst[i] = math.NaN()
		}
	}
}

// Prepare implements [Primitive].
func (p Polygamma) Prepare(in []Shape, out Shape, pool *parallel.Pool) Kernel {
	return PrepareMap(p, in, out, pool)
}

// Grad implements [Primitive].
func (p Polygamma) Grad(_ int, out, grad *Node) *Node {
	return grad.Mul(out.In[0].Apply(Polygamma{Order: p.Order + 1}))
}

// zeta is Hurwitz's function for x > 0. Far out, gonum's sum would underflow.
func zeta(s, x float64) float64 {
	if x > 1e5 {
		return math.Pow(x, 1-s) * (1/(s-1) + (0.5+s/(12*x))/x)
	}
	return mathext.Zeta(s, x)
}

// digamma steps up by ψ(x) = ψ(x+1) − 1/x to where gonum's series is exact to rounding.
func digamma(x float64) float64 {
	if x < 0 {
		offset := x - math.Round(x)
		if offset == 0 { // a pole, with another sign on each side
			return math.NaN()
		}
		return digamma(1-x) - math.Pi/math.Tan(math.Pi*offset)
	}
	steps := 0.0
	for ; x < 30; x++ {
		steps += 1 / x
	}
	return mathext.Digamma(x) - steps
}
