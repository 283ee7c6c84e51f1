package dist

import (
	"math"

	"github.com/seawhip/seawhip/graph"
)

// eitherTail returns the wanted tail from the outer one, which is the upper where isUpper is 1.
func eitherTail(outer, isUpper *graph.Node, upper bool) *graph.Node {
	if upper {
		return isUpper.Where(outer, logComplement(outer))
	}
	return isUpper.Where(logComplement(outer), outer)
}

// symmetric returns the tail function of a family with a location and a scale as its last two
// arguments, given the log probability above a standardised z ≥ 0.
func symmetric(above func(z *graph.Node, args []*graph.Node) *graph.Node) func(*graph.Node, []*graph.Node, bool) *graph.Node {
	return func(x *graph.Node, args []*graph.Node, upper bool) *graph.Node {
		z := x.Sub(args[len(args)-2]).Div(args[len(args)-1])
		isUpper := z.Greater(x.Graph().Scalar(0))
		return eitherTail(above(isUpper.Where(z, z.Neg()), args), isUpper, upper)
	}
}

// hazardTail returns a tail from the logarithm of the cumulative hazard.
func hazardTail(logHazard *graph.Node, upper bool) *graph.Node {
	if upper {
		return logHazard.Exp().Neg()
	}
	return branch(logHazard, -40,
		func(x *graph.Node) *graph.Node { return x },
		func(x *graph.Node) *graph.Node { return logComplement(x.Minimum(x.Graph().Scalar(700)).Exp().Neg()) })
}

// logIntegral returns log ∫₀^∞ exp(fall(t)) dt, for a concave function that falls from 0, by about
// 1 within a width. That function sees t along a new last axis.
//
// The incomplete gamma and beta functions are such integrals. As sums by a fixed rule (Takahasi and
// Mori's double exponential), they can be differentiated by their shape parameters too.
func logIntegral(width *graph.Node, fall func(t *graph.Node) *graph.Node) *graph.Node {
	const first, step, points = -3.5, 1.0 / 16, 128
	nodes, weights := make([]float64, points), make([]float64, points)
	for i := range nodes {
		u := first + step*float64(i)
		nodes[i] = math.Exp(u - math.Exp(-u))
		weights[i] = step * nodes[i] * (1 + math.Exp(-u))
	}
	g := width.Graph()
	width = width.StopGradient()
	heights := fall(width.ExpandDims(-1).Mul(g.Const(graph.Vector(nodes)))).Exp()
	return heights.Mul(g.Const(graph.Vector(weights))).Sum(-1).Mul(width).Log()
}

// gammaTail integrates the density of log x, outwards from its mode. The rate is 1.
func gammaTail(x, shape *graph.Node, upper bool) *graph.Node {
	g := x.Graph()
	isUpper := x.Greater(shape)
	side, width := isUpper.Scale(2).AddConst(-1), x.Sub(shape).Abs().Add(x.Sqrt()).Reciprocal()
	// Upwards the fall is exponential. Downwards, for a small shape, it ends up gentler than it starts.
	width = isUpper.Where(width.Log1p().Minimum(g.Scalar(7)), shape.Less(g.Scalar(1)).Where(shape.Reciprocal(), width))
	rest := logIntegral(width, func(t *graph.Node) *graph.Node {
		t = t.Mul(side.ExpandDims(-1)).Minimum(g.Scalar(300))
		return t.Mul(shape.ExpandDims(-1)).Sub(t.Expm1().Mul(x.ExpandDims(-1)))
	})
	return eitherTail(x.Log().Mul(shape).Sub(x).Sub(shape.Lgamma()).Add(rest), isUpper, upper)
}

// logBetaBelow integrates the density of the log odds, downwards from a point below its mode.
func logBetaBelow(odds, a, b *graph.Node) *graph.Node {
	logX, logY, total := odds.LogSigmoid(), odds.Neg().LogSigmoid(), a.Add(b)
	x, y := logX.Exp(), logY.Exp()
	width := a.Sub(total.Mul(x)).Abs().Add(total.Mul(x).Mul(y).Sqrt()).Reciprocal()
	width = a.Less(a.Graph().Scalar(1)).Where(a.Reciprocal(), width)
	rest := logIntegral(width, func(t *graph.Node) *graph.Node {
		shrink := t.Neg().Expm1().Mul(x.ExpandDims(-1)).Log1p()
		return t.Mul(a.ExpandDims(-1)).Add(shrink.Mul(total.ExpandDims(-1))).Neg()
	})
	return logX.Mul(a).Add(logY.Mul(b)).Sub(logBeta(a, b)).Add(rest)
}

func betaTail(x, a, b *graph.Node, upper bool) *graph.Node {
	odds, isUpper := x.Log().Sub(x.Neg().Log1p()), x.Greater(a.Div(a.Add(b)))
	return eitherTail(logBetaBelow(isUpper.Where(odds.Neg(), odds), isUpper.Where(b, a), isUpper.Where(a, b)), isUpper, upper)
}

// logStudentAbove integrates the density of u = asinh(z/√ν), which goes as cosh(u)^−ν.
func logStudentAbove(z, nu *graph.Node) *graph.Node {
	g, w := z.Graph(), z.Div(nu.Sqrt())
	logCosh := log1pSquare(w).Scale(0.5)
	tanh := w.Mul(logCosh.Neg().Exp())
	width := nu.Mul(tanh).Add(nu.Sqrt().Minimum(nu)).Reciprocal().Scale(2)
	rest := logIntegral(width, func(t *graph.Node) *graph.Node {
		// cosh(u + t) / cosh u = eᵗ (1 + (1 − tanh u)(e⁻²ᵗ − 1)/2)
		bend := t.Scale(-2).Expm1().Scale(0.5).Mul(complement(tanh).ExpandDims(-1)).Log1p()
		return t.Add(bend).Mul(nu.ExpandDims(-1)).Neg()
	})
	atZero := logRising(nu.Scale(0.5), g.Scalar(0.5)).Add(nu.Log().Scale(0.5)).AddConst(-logSqrt2Pi)
	return atZero.Sub(logCosh.Mul(nu)).Add(rest)
}
