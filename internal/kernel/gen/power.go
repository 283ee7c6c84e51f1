package main

import "math"

// An extended is the unevaluated sum of a value and a much smaller one.
type extended struct{ high, low vec }

// exactSum needs |a| ≥ |b|, or a = 0.
func exactSum(g group, a, b vec) extended {
	sum := g.add(a, b)
	return extended{sum, g.add(g.sub(a, sum), b)}
}

// productExcess returns the rounded product, and by how much it exceeds the true one.
func productExcess(g group, a, b vec) (product, excess vec) {
	product = g.mul(a, b)
	return product, g.subMul(g.copy(product), a, b)
}

// logExtended returns log(x) to 62 bits, for a positive normal x. With x = 2ᵏ(1 + f) and
// t = f/(1 + f/2), log(1 + f) = t + t³/12 + t⁵/80 + …, whose first two terms need the extra bits.
func logExtended(g group, x vec) extended {
	const twelfthHigh = 0x1.5555555555555p-4
	k, f := splitOctave(g, x)
	divisor := exactSum(g, g.constant(1), g.mul(f, g.constant(0.5)))
	inverse := g.div(g.constant(1), divisor.high)
	t := g.mul(f, inverse)
	tLow := g.mul(g.subMul(g.subMul(f, t, divisor.high), t, divisor.low), inverse)

	square, squareExcess := productExcess(g, t, t)
	low := g.mul(g.polynomial(square, 1, 1.0/4, 1.0/16), tLow)
	cube, cubeExcess := productExcess(g, square, t)
	low = g.subMul(low, g.addMul(cubeExcess, squareExcess, t), g.constant(twelfthHigh))
	low = g.addMul(low, cube, g.mulAdd(g.polynomial(square, atanhSeries...), square, g.constant(1.0/12-twelfthHigh)))
	second, secondExcess := productExcess(g, cube, g.constant(twelfthHigh))
	low = g.addMul(g.sub(low, secondExcess), k, g.constant(ln2Low))

	sum := exactSum(g, g.mul(k, g.constant(ln2High)), t)
	low = g.add(low, sum.low)
	sum = exactSum(g, sum.high, second)
	return exactSum(g, sum.high, g.add(low, sum.low))
}

// expExtended returns exp(x), for |x| < 708. Only its last addition rounds
// by much, so that a power which a float64 can hold comes out exactly.
func expExtended(g group, x extended) vec {
	high := g.choose(g.abs(x.high), lessThan, g.constant(708), x.high, g.constant(math.NaN()))
	n, biased := nearestInteger(g, high, math.Log2E, exponentBias)
	r := exactSum(g, g.subMul(high, n, g.constant(ln2High)), g.subMul(x.low, n, g.constant(ln2Low)))
	sum := exactSum(g, g.constant(1), r.high)
	rest := g.addMul(g.addMul(sum.low, r.low, sum.high), g.polynomial(r.high, expSeries...), g.mul(r.high, r.high))
	return g.mul(g.add(sum.high, rest), powerOfTwo(g, biased))
}

// pow serves where x and xʸ are normal numbers, and where x is zero and y positive.
func pow(g group, x, y vec) vec {
	zero, nan := g.constant(0), g.constant(math.NaN())
	logarithm := logExtended(g, g.abs(x))
	exponent, excess := productExcess(g, logarithm.high, y)
	low := g.addMul(g.sub(g.mul(logarithm.low, y), excess), x, zero) // NaN unless x is finite
	power := expExtended(g, extended{exponent, low})
	power = g.choose(g.abs(x), lessThan, g.constant(smallestNormal),
		g.choose(x, equal, zero, g.choose(y, greaterThan, zero, zero, nan), nan), power)

	// A negative x needs a whole y, whose last bit gives the sign.
	whole, biased := nearestInteger(g, g.atMost(0x1p50, g.abs(y)), 1, 0)
	sign := g.and(x, g.bits(signBit))
	power = g.xor(power, g.and(g.shiftLeft(biased, 63), sign))
	return g.choose(whole, equal, g.abs(y), power, g.choose(g.or(sign, g.constant(1)), lessThan, zero, nan, power))
}
