package infer

import (
	"math"
	"slices"

	"github.com/seawhip/seawhip/graph"
)

// A Loss says how much a large residual counts. Each robust one is tuned to keep 95% of the
// efficiency of least squares when the errors are normal.
type Loss int

// The losses, by what they do to a residual of many times the scale.
const (
	Squared Loss = iota // its pull grows with it
	Huber               // its pull is constant, from 1.345 scales on
	Cauchy              // its pull fades
	Tukey               // it has no pull, from 4.685 scales on
)

// A rho is a loss with its width in the residuals' units. Near zero it is half the square.
type rho struct {
	loss  Loss
	width float64
}

func (l Loss) at(scale float64) rho {
	return rho{l, scale * [...]float64{Squared: 1, Huber: 1.345, Cauchy: 2.385, Tukey: 4.685}[l]}
}

// of returns the loss of a residual, its slope over the residual, and its second derivative.
func (p rho) of(r float64) (value, weight, curvature float64) {
	u, area := r/p.width*(r/p.width), p.width*p.width
	switch {
	case p.loss == Huber && u > 1:
		return p.width*math.Abs(r) - area/2, p.width / math.Abs(r), 0
	case p.loss == Cauchy:
		return area / 2 * math.Log1p(u), 1 / (1 + u), (1 - u) / (1 + u) / (1 + u)
	case p.loss == Tukey:
		u = min(u, 1)
		return area / 6 * u * (3 + u*(u-3)), (1 - u) * (1 - u), (1 - u) * (1 - 5*u)
	}
	return r * r / 2, 1, 1
}

func (p rho) sum(residuals []float64) (sum float64) {
	for _, r := range residuals {
		value, _, _ := p.of(r)
		sum += value
	}
	return sum
}

// node builds the sum.
func (p rho) node(r *graph.Node) *graph.Node {
	z, area := r.Scale(1/p.width), p.width*p.width
	switch p.loss {
	case Huber:
		inner := z.Clip(-1, 1)
		return z.Sub(inner.Scale(0.5)).Mul(inner).Sum().Scale(area)
	case Cauchy:
		return z.Square().Log1p().Sum().Scale(area / 2)
	case Tukey:
		u := z.Clip(-1, 1).Square()
		return u.AddConst(-3).Mul(u).AddConst(3).Mul(u).Sum().Scale(area / 6)
	}
	return r.Square().Sum().Scale(0.5)
}

// dispersion returns the factor that turns (JᵀJ)⁻¹ into a covariance, and the loss's mean second
// derivative. For squares they are RSS/(n − rank) and 1; in general, as in Huber (1981), section 7.6.
func (p rho) dispersion(residuals []float64, rank int) (factor, curvature float64) {
	var pulls, squares float64
	n := float64(len(residuals))
	for _, r := range residuals {
		_, weight, c := p.of(r)
		pulls, curvature, squares = pulls+weight*r*weight*r, curvature+c, squares+c*c
	}
	curvature, squares = curvature/n, squares/n
	correction := (1 + float64(rank)/n*(squares/(curvature*curvature)-1)) / curvature
	return correction * correction * pulls / (n - float64(rank)), curvature
}

// robustScale is the median size of the residuals, over that of a standard normal draw.
func robustScale(residuals []float64) float64 {
	sizes := make([]float64, len(residuals))
	for i, r := range residuals {
		sizes[i] = math.Abs(r)
	}
	slices.Sort(sizes)
	return (sizes[(len(sizes)-1)/2] + sizes[len(sizes)/2]) / 2 / 0.6744897501960817
}
