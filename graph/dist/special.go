package dist

import (
	"math"

	"github.com/seawhip/seawhip/graph"
)

var logSqrt2Pi = math.Log(2*math.Pi) / 2

// complement returns 1 − x.
func complement(x *graph.Node) *graph.Node { return x.Neg().AddConst(1) }

// branch is low(x) below a threshold, and high(x) from there on. Each function sees only
// values on its own side, so that the one not taken cannot spoil a derivative.
func branch(x *graph.Node, threshold float64, low, high func(*graph.Node) *graph.Node) *graph.Node {
	at := x.Graph().Scalar(threshold)
	below := x.Less(at)
	return below.Where(low(below.Where(x, at)), high(below.Where(at, x)))
}

// logComplement returns log(1 − p) from log p (Mächler 2012).
func logComplement(logP *graph.Node) *graph.Node {
	return branch(logP, -math.Ln2,
		func(x *graph.Node) *graph.Node { return x.Exp().Neg().Log1p() },
		func(x *graph.Node) *graph.Node { return x.Expm1().Neg().Log() })
}

// log1pSquare returns log(1 + z²), even where z² overflows.
func log1pSquare(z *graph.Node) *graph.Node {
	unit := z.StopGradient().Abs().Scale(1e-50).Maximum(z.Graph().Scalar(1))
	return z.Div(unit).Square().Log1p().Add(unit.Log().Scale(2))
}

// logRising returns log(Γ(a+k) / (Γ(a) aᵏ)), which tends to 0 as a grows. There the gamma
// functions would cancel, and Stirling's series takes their place.
func logRising(a, k *graph.Node) *graph.Node {
	remainder := func(x *graph.Node) *graph.Node {
		r := x.Reciprocal()
		return r.Square().Scale(-1.0 / 360).AddConst(1.0 / 12).Mul(r)
	}
	return branch(a, 500,
		func(a *graph.Node) *graph.Node { return a.Add(k).Lgamma().Sub(a.Lgamma()).Sub(k.Mul(a.Log())) },
		func(a *graph.Node) *graph.Node {
			return a.Add(k).AddConst(-0.5).Mul(k.Div(a).Log1p()).Sub(k).Add(remainder(a.Add(k)).Sub(remainder(a)))
		})
}

func logBeta(a, b *graph.Node) *graph.Node { return a.Lgamma().Add(b.Lgamma()).Sub(a.Add(b).Lgamma()) }

func logFactorial(k *graph.Node) *graph.Node { return k.AddConst(1).Lgamma() }

// weigh returns k·x, which is 0 where k is, even if x is infinite.
func weigh(k, x *graph.Node) *graph.Node { return k.Where(x, k.Graph().Scalar(0)).Mul(k) }
