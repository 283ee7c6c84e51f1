package main

import "math"

// The kernels here and in power.go give NaN for arguments that are rare and need
// other methods. The package then computes those elements with the plain twin.

// π/2 in three parts, whose multiples a fused multiply-add takes away without cancellation.
const (
	halfPiHigh   = 0x1.921fb54442d18p0
	halfPiMiddle = 0x1.1a62633145c07p-54
	halfPiLow    = math.Pi/2 - halfPiHigh - halfPiMiddle
)

func sin(g group, x vec) vec { return g.xor(shiftedSine(g, x, 0), g.and(x, g.bits(signBit))) }
func cos(g group, x vec) vec { return shiftedSine(g, x, 1) }

// shiftedSine returns sin(|x| + quarterTurns·π/2), for |x| < 2³².
func shiftedSine(g group, x vec, quarterTurns int) vec {
	r := g.abs(x)
	r = g.choose(r, lessThan, g.constant(0x1p32), r, g.constant(math.NaN()))
	n, quadrant := nearestInteger(g, r, 2/math.Pi, quarterTurns)
	for _, part := range []float64{halfPiHigh, halfPiMiddle, halfPiLow} {
		r = g.subMul(r, n, g.constant(part))
	}
	z := g.mul(r, r)
	sine := g.mulAdd(g.mul(g.polynomial(z, sinSeries...), z), r, r)
	cosine := g.mulAdd(g.polynomial(z, cosSeries...), z, g.constant(1))
	negativeIfOdd := g.or(g.shiftLeft(quadrant, 63), g.constant(1))
	y := g.choose(negativeIfOdd, lessThan, g.constant(0), cosine, sine)
	return g.xor(y, g.and(g.shiftLeft(quadrant, 62), g.bits(signBit)))
}

// erf is a series below one, and 1 − exp(log erfc) above. From 6 on it rounds to one.
func erf(g group, x vec) vec {
	magnitude := g.atMost(6, g.abs(x))
	r, biased := reduce(g, g.polynomial(g.sub(magnitude, g.constant(1)), logErfcSeries...), exponentBias)
	growth := expm1Reduced(g, r)
	scale := powerOfTwo(g, biased)
	far := g.mulSubFrom(growth, scale, g.sub(g.constant(1), scale))
	near := g.mulAdd(g.polynomial(g.mul(magnitude, magnitude), erfSeries...), magnitude, magnitude)
	return g.withSign(g.choose(magnitude, lessThan, g.constant(1), near, far), x)
}

// lgamma serves a positive normal x. From 6 on it is Stirling's series. Below, its roots at 1 and 2 are
// factors, which keeps the relative accuracy near them, and below ½ it is log Γ(x + 1) − log x.
func lgamma(g group, x vec) vec {
	x = g.operand(x)
	below := func(limit float64, yes, no vec) vec { return g.choose(x, lessThan, g.constant(limit), yes, no) }
	u := below(0.5, g.add(x, g.constant(1)), x)
	denominator := g.polynomial(u, lgammaBelow...)
	divisor := g.addMul(g.polynomial(u, lgammaAbove...), denominator, g.polynomial(u, 1.25, 0.5))
	roots := g.mul(below(0.5, x, g.sub(x, g.constant(2))), g.sub(x, g.constant(1)))
	// One division gives the ratio below 6, and 1/x above.
	quotient := g.div(below(6, g.mul(roots, denominator), g.constant(1)), below(6, divisor, x))

	logX := logNormal(g, x)
	near := g.sub(quotient, below(0.5, logX, g.bits(signBit))) // taking away −0 makes a root +0
	remainder := g.mulAdd(g.polynomial(g.mul(quotient, quotient), stirlingSeries...), quotient, g.constant(halfLogTwoPi-0.5))
	far := g.addMul(remainder, g.sub(x, g.constant(0.5)), g.sub(logX, g.constant(1)))
	return below(smallestNormal, g.constant(math.NaN()), below(6, near, far))
}

const halfLogTwoPi = 0.91893853320467274178032973640561764
