package op

import (
	"math"

	"github.com/seawhip/seawhip/internal/parallel"
)

const sqrt2Pi = math.Sqrt2 * math.SqrtPi

func normalLogCDF(z float64) float64 {
	switch {
	case z > 0:
		return math.Log1p(-math.Erfc(z/math.Sqrt2) / 2)
	case z > -20:
		return math.Log(math.Erfc(-z/math.Sqrt2) / 2)
	}
	return -z/2*z - math.Log(sqrt2Pi*millsTail{}.at(z))
}

// A millsTail is a tail of Laplace's continued fraction for the slope of log Φ:
//
//	r₀ = φ(z)/Φ(z) = r₁ − z        rₖ = k / (rₖ₊₁ − z)
//
// Their derivatives are r₀′ = −r₀ r₁ and rₖ′ = rₖ (rₖ₊₁ − rₖ). The textbook's −r₀ (z + r₀)
// would lose its digits in the lower tail.
type millsTail struct {
	broadcasts
	depth int
}

func (millsTail) String() string { return "MillsRatio" }

// Map implements [Elementwise].
func (p millsTail) Map(dst []float64, in [][]float64) {
	for i := range dst {
		dst[i] = p.at(in[0][i])
	}
}

func (p millsTail) at(z float64) float64 {
	if z < -8 || z < -2 && p.depth > 0 {
		r := 0.0
		// Cut off after n terms, the fraction is out by about exp(−2 |z| √n).
		for k := 2*p.depth + 20 + int(600/(z*z)); k >= max(p.depth, 1); k-- {
			r = float64(k) / (r - z)
		}
		if p.depth == 0 {
			r -= z
		}
		return r
	}
	z = min(z, 40) // from there on r₀ is 0, and so is every derivative
	r := math.Exp(-z*z/2) / (sqrt2Pi / 2 * math.Erfc(-z/math.Sqrt2))
	if p.depth > 0 {
		r += z
	}
	for k := 1; k < p.depth; k++ {
		r = float64(k)/r + z
	}
	return r
}

// Prepare implements [Primitive].
func (p millsTail) Prepare(in []Shape, out Shape, pool *parallel.Pool) Kernel {
	return PrepareMap(p, in, out, pool)
}

// Grad implements [Primitive].
func (p millsTail) Grad(_ int, r, grad *Node) *Node {
	next := r.In[0].Apply(millsTail{depth: p.depth + 1})
	if p.depth == 0 {
		return grad.Mul(r.Mul(next)).Scale(-1)
	}
	return grad.Mul(r.Mul(next.Sub(r)))
}
