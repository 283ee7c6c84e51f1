package dist

import (
	"math"

	"github.com/seawhip/seawhip/graph"
)

// Normal is the Gaussian distribution with a mean and a standard deviation.
func Normal[M, S Value](mean M, sd S) Distribution {
	return Distribution{
		name: "Normal", args: []argument{arg("the mean", anyNumber, mean), arg("the sd", positive, sd)},
		density: normalDensity, tail: normalTail,
	}
}

func normalDensity(x *graph.Node, args []*graph.Node) *graph.Node {
	mean, sd := args[0], args[1]
	return x.Sub(mean).Div(sd).Square().Scale(-0.5).Sub(sd.Log().AddConst(logSqrt2Pi))
}

func normalTail(x *graph.Node, args []*graph.Node, upper bool) *graph.Node {
	z := x.Sub(args[0]).Div(args[1])
	if upper {
		z = z.Neg()
	}
	return z.NormalLogCDF()
}

// LogNormal is the distribution of x > 0 whose logarithm has a normal one, with that mean and sd.
func LogNormal[M, S Value](logMean M, logSD S) Distribution {
	return Distribution{
		name: "LogNormal", args: []argument{arg("the mean", anyNumber, logMean), arg("the sd", positive, logSD)}, support: positive,
		density: func(x *graph.Node, args []*graph.Node) *graph.Node { return normalDensity(x.Log(), args).Sub(x.Log()) },
		tail: func(x *graph.Node, args []*graph.Node, upper bool) *graph.Node {
			return normalTail(x.Log(), args, upper)
		},
	}
}

// StudentT is Student's distribution with nu degrees of freedom, shifted and scaled.
// It tends smoothly to the normal as nu grows.
func StudentT[N, L, S Value](nu N, location L, scale S) Distribution {
	return Distribution{
		name: "StudentT",
		args: []argument{arg("nu", positive, nu), arg("the location", anyNumber, location), arg("the scale", positive, scale)},
		density: func(x *graph.Node, args []*graph.Node) *graph.Node {
			nu, location, scale := args[0], args[1], args[2]
			peak := logRising(nu.Scale(0.5), x.Graph().Scalar(0.5)).Sub(scale.Log()).AddConst(-logSqrt2Pi)
			return peak.Sub(log1pSquare(x.Sub(location).Div(scale.Mul(nu.Sqrt()))).Mul(nu.AddConst(1).Scale(0.5)))
		},
		tail: symmetric(func(z *graph.Node, args []*graph.Node) *graph.Node { return logStudentAbove(z, args[0]) }),
	}
}

// Cauchy is Student's distribution with one degree of freedom.
func Cauchy[L, S Value](location L, scale S) Distribution {
	return Distribution{
		name: "Cauchy", args: []argument{arg("the location", anyNumber, location), arg("the scale", positive, scale)},
		density: func(x *graph.Node, args []*graph.Node) *graph.Node {
			location, scale := args[0], args[1]
			return scale.Scale(math.Pi).Log().Neg().Sub(log1pSquare(x.Sub(location).Div(scale)))
		},
		tail: symmetric(func(z *graph.Node, _ []*graph.Node) *graph.Node {
			return z.Graph().Scalar(1).Atan2(z).Scale(1 / math.Pi).Log()
		}),
	}
}

// Laplace is the double exponential distribution, exp(−|x − location| / scale) / (2 scale).
func Laplace[L, S Value](location L, scale S) Distribution {
	return Distribution{
		name: "Laplace", args: []argument{arg("the location", anyNumber, location), arg("the scale", positive, scale)},
		density: func(x *graph.Node, args []*graph.Node) *graph.Node {
			location, scale := args[0], args[1]
			return scale.Scale(2).Log().Neg().Sub(x.Sub(location).Abs().Div(scale))
		},
		tail: symmetric(func(z *graph.Node, _ []*graph.Node) *graph.Node { return z.Neg().AddConst(-math.Ln2) }),
	}
}

// Exponential is the distribution of x ≥ 0 with the mean 1/rate.
func Exponential[R Value](rate R) Distribution {
	return Distribution{
		name: "Exponential", args: []argument{arg("the rate", positive, rate)}, support: notNegative,
		density: func(x *graph.Node, args []*graph.Node) *graph.Node { return args[0].Log().Sub(x.Mul(args[0])) },
		tail: func(x *graph.Node, args []*graph.Node, upper bool) *graph.Node {
			return hazardTail(x.Log().Add(args[0].Log()), upper)
		},
	}
}

// Gamma is the distribution of x > 0 with the mean shape/rate.
func Gamma[S, R Value](shape S, rate R) Distribution {
	return Distribution{
		name: "Gamma", args: []argument{arg("the shape", positive, shape), arg("the rate", positive, rate)}, support: positive,
		density: func(x *graph.Node, args []*graph.Node) *graph.Node {
			shape, rate := args[0], args[1]
			return shape.Mul(rate.Log()).Sub(shape.Lgamma()).Add(shape.AddConst(-1).Mul(x.Log())).Sub(rate.Mul(x))
		},
		tail: func(x *graph.Node, args []*graph.Node, upper bool) *graph.Node {
			return gammaTail(x.Mul(args[1]), args[0], upper)
		},
	}
}

// Beta is the distribution of 0 < x < 1 with the mean a/(a + b).
func Beta[A, B Value](a A, b B) Distribution {
	return Distribution{
		name: "Beta", args: []argument{arg("a", positive, a), arg("b", positive, b)}, support: openUnit,
		density: func(x *graph.Node, args []*graph.Node) *graph.Node {
			a, b := args[0], args[1]
			return a.AddConst(-1).Mul(x.Log()).Add(b.AddConst(-1).Mul(x.Neg().Log1p())).Sub(logBeta(a, b))
		},
		tail: func(x *graph.Node, args []*graph.Node, upper bool) *graph.Node {
			return betaTail(x, args[0], args[1], upper)
		},
	}
}

// Weibull is the distribution of x > 0 that survives with the probability exp(−(x/scale)^shape).
func Weibull[K, S Value](shape K, scale S) Distribution {
	logHazard := func(x *graph.Node, args []*graph.Node) *graph.Node { return x.Log().Sub(args[1].Log()).Mul(args[0]) }
	return Distribution{
		name: "Weibull", args: []argument{arg("the shape", positive, shape), arg("the scale", positive, scale)}, support: positive,
		density: func(x *graph.Node, args []*graph.Node) *graph.Node {
			h := logHazard(x, args)
			return args[0].Log().Sub(x.Log()).Add(h).Sub(h.Exp())
		},
		tail: func(x *graph.Node, args []*graph.Node, upper bool) *graph.Node {
			return hazardTail(logHazard(x, args), upper)
		},
	}
}
