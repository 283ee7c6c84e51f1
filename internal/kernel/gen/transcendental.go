package main

import "math"

const (
	mantissaBits   = 52
	exponentBias   = 1023
	smallestNormal = 0x1p-1022

	// Adding roundingShift rounds to an integer, left in the sum's low bits.
	roundingShift = 3 << 51

	// ln2High has few enough bits for its multiples to be exact.
	ln2High = 2977044471.0 / (1 << 32)
	ln2Low  = math.Ln2 - ln2High

	// Beyond these, exp is zero and infinite.
	expUnderflow = -750
	expOverflow  = 710
	// Beyond ±saturation, exp(−|x|) vanishes beside one.
	saturation = 40
)

// nearestInteger returns n, the integer nearest to factor·x, and a value whose
// low bits are n + bias.
func nearestInteger(g group, x vec, factor float64, bias int) (n, biased vec) {
	shift := g.constant(float64(roundingShift + bias))
	biased = g.addMul(shift, x, g.constant(factor))
	return g.sub(biased, shift), biased
}

// reduce splits x into n·ln 2 + r, with |r| ≤ ½ ln 2, and overwrites it.
// The low bits of biased are n + bias.
func reduce(g group, x vec, bias int) (r, biased vec) {
	n, biased := nearestInteger(g, x, math.Log2E, bias)
	return g.subMul(g.subMul(x, n, g.constant(ln2High)), n, g.constant(ln2Low)), biased
}

// powerOfTwo returns the number whose exponent field is the low bits of biased.
func powerOfTwo(g group, biased vec) vec { return g.shiftLeft(biased, mantissaBits) }

// pade returns the [6/6] Padé approximant exp(c·r) ≈ (even + odd)/(even − odd),
// whose error is 2e-19 for |c·r| ≤ ½ ln 2. It has half the terms of a polynomial,
// and its division is the one that tanh and sigmoid need anyway.
func pade(g group, r vec, c float64) (even, odd vec) {
	term := func(power, coefficient float64) float64 { return coefficient * math.Pow(c, power) }
	square := g.mul(r, r)
	odd = g.mul(g.polynomial(square, term(1, 1.0/2), term(3, 1.0/66), term(5, 1.0/15840)), r)
	even = g.polynomial(square, 1, term(2, 5.0/44), term(4, 1.0/792), term(6, 1.0/665280))
	return even, odd
}

// expm1Reduced returns exp(r) − 1, for |r| ≤ ½ ln 2, and may overwrite r.
// NEON's divisions are too slow to beat a polynomial.
func expm1Reduced(g group, r vec) vec {
	if g.isa == neon {
		return g.addMul(r, g.polynomial(r, expSeries...), g.mul(r, r))
	}
	even, odd := pade(g, r, 1)
	denominator := g.sub(even, odd)
	return g.div(g.add(odd, odd), denominator)
}

func expOutside(g group, x vec) vec { return g.subInts(g.constant(700), g.abs(x)) }

// expNormal is exp where the result is a normal number.
func expNormal(g group, x vec) vec {
	r, biased := reduce(g, x, exponentBias)
	growth := expm1Reduced(g, r)
	scale := powerOfTwo(g, biased)
	return g.addMul(scale, growth, scale)
}

// exp applies 2ⁿ in two halves, so that it overflows and underflows correctly.
func exp(g group, x vec) vec {
	r, biased := reduce(g, g.atMost(expOverflow, g.atLeast(expUnderflow, x)), 2*exponentBias)
	growth := expm1Reduced(g, r)
	first := powerOfTwo(g, g.shiftRight(biased, 1))
	second := g.subInts(powerOfTwo(g, biased), first)
	return g.mul(g.mulAdd(growth, first, first), second)
}

// expm1 computes half its result first, since 2ⁿ may overflow when that does not.
func expm1(g group, x vec) vec {
	r, biased := reduce(g, g.atMost(expOverflow, g.atLeast(-saturation, x)), exponentBias-1)
	growth := expm1Reduced(g, r)
	halfScale := powerOfTwo(g, biased)
	half := g.mulAdd(growth, halfScale, g.sub(halfScale, g.constant(0.5)))
	return keepTiny(g, x, g.add(half, half))
}

// keepTiny returns x where x² vanishes beside it, and y elsewhere. That keeps
// denormals and the sign of zero.
func keepTiny(g group, x, y vec) vec {
	return g.choose(g.abs(x), lessThan, g.constant(0x1p-54), x, y)
}

// tanh is (e − 1)/(e + 1), for e = exp(2|x|) = 2ⁿ(even + odd)/(even − odd).
// With h = ½(2ⁿ − 1)(even + odd) that is (h + odd)/(h + even), which does not
// cancel near zero. The error of one rounded ln 2 fades as e grows.
func tanh(g group, x vec) vec {
	x = g.operand(x)
	magnitude := g.atMost(saturation/2, g.abs(x))
	n, biased := nearestInteger(g, magnitude, 2*math.Log2E, exponentBias-1)
	r := g.subMul(magnitude, n, g.constant(math.Ln2/2))
	weight := g.sub(powerOfTwo(g, biased), g.constant(0.5))
	even, odd := pade(g, r, 2)
	both := g.add(even, odd)
	return g.withSign(g.div(g.addMul(odd, weight, both), g.addMul(even, weight, both)), x)
}

// sigmoid is e/(e + 1), for e = exp(x). Numerator and denominator are scaled up
// by 2^headroom, so that only the quotient can underflow.
func sigmoid(g group, x vec) vec {
	const headroom = 100
	r, biased := reduce(g, g.atMost(saturation, g.atLeast(expUnderflow, x)), exponentBias+headroom)
	even, odd := pade(g, r, 1)
	difference := g.sub(even, odd)
	numerator := g.mul(g.add(even, odd), powerOfTwo(g, biased))
	return g.div(numerator, g.mulAdd(difference, g.constant(1<<headroom), numerator))
}

// octave returns k, for 2ᵏ√½ ≤ x < 2ᵏ√2 and a positive normal x, and a number whose exponent is k.
func octave(g group, x vec) (k, offset vec) {
	offset = g.addInts(x, g.bits(math.Float64bits(1)-math.Float64bits(math.Sqrt2/2))) // carries into the exponent from √2 on
	return g.sub(g.or(g.shiftRight(offset, mantissaBits), g.constant(roundingShift)), g.constant(roundingShift+exponentBias)), offset
}

// splitOctave writes a positive normal x as 2ᵏ(1 + f), with √½ ≤ 1 + f < √2.
func splitOctave(g group, x vec) (k, f vec) {
	k, offset := octave(g, x)
	return k, g.sub(g.addInts(g.and(offset, g.bits(1<<mantissaBits-1)), g.constant(math.Sqrt2/2)), g.constant(1))
}

// logNormal returns log(x), for a positive normal x.
func logNormal(g group, x vec) vec {
	k, f := splitOctave(g, x)
	return logSplit(g, k, f)
}

// logSplit returns log(2ᵏ(1 + f)), and overwrites f. With s = f/(2 + f),
// log(1 + f) = 2 atanh s = f − s·(f − s²·(2/3 + 2s²/5 + …)).
func logSplit(g group, k, f vec) vec {
	s := g.div(f, g.add(f, g.constant(2)))
	square := g.mul(s, s)
	deficit := g.mulSubFrom(g.polynomial(square, logSeries...), square, f)
	return g.addMul(g.addMul(g.subMul(f, s, deficit), k, g.constant(ln2Low)), k, g.constant(ln2High))
}

// logSpecials returns log(x) where x is not positive and finite, and y elsewhere.
func logSpecials(g group, x, y vec) vec {
	y = g.choose(x, lessThan, g.constant(math.Inf(1)), y, x)
	y = g.choose(x, lessThan, g.constant(0), g.constant(math.NaN()), y)
	return g.choose(x, equal, g.constant(0), g.constant(math.Inf(-1)), y)
}

func logOutside(g group, x vec) vec { return g.outside(x, smallestNormal, math.MaxFloat64) }

func logarithm(g group, x vec) vec {
	const lift = 54 // binary places that make any denormal normal
	least := g.constant(smallestNormal)
	y := logNormal(g, g.choose(x, lessThan, least, g.mul(x, g.constant(1<<lift)), x))
	return logSpecials(g, x, g.choose(x, lessThan, least, g.sub(y, g.constant(lift*math.Ln2)), y))
}

// log1pNormal returns log(1 + x), for a normal 1 + x below 2¹⁰²². It takes f straight from x,
// as 2⁻ᵏx + (2⁻ᵏ − 1), so that the rounding of 1 + x loses nothing.
func log1pNormal(g group, x vec) vec {
	x = g.operand(x)
	k, offset := octave(g, g.add(x, g.constant(1)))
	scale := g.subInts(g.bits(2*exponentBias<<mantissaBits), g.and(offset, g.constant(math.Inf(1))))
	return keepTiny(g, x, logSplit(g, k, g.addMul(g.sub(scale, g.constant(1)), scale, x)))
}

const log1pLimit = 0x1p1000

func log1p(g group, x vec) vec {
	y := g.choose(x, lessThan, g.constant(log1pLimit), log1pNormal(g, x), logNormal(g, x))
	return logSpecials(g, g.add(x, g.constant(1)), y)
}

func log1pOutside(g group, x vec) vec {
	return g.outside(g.add(x, g.constant(1)), smallestNormal, log1pLimit/2)
}

// softplus is max(x, 0) + log(1 + e), for e = exp(−|x|), which cannot overflow. From √2 on, 1 + e is 2(1 + (e − 1)/2).
func softplus(g group, x vec) vec {
	e := exp(g, g.or(x, g.bits(signBit)))
	k := g.choose(e, greaterThan, g.constant(math.Sqrt2-1), g.constant(1), g.constant(0))
	f := g.addMul(e, k, g.polynomial(e, -0.5, -0.5))
	return g.add(logSplit(g, k, f), g.atLeast(0, x))
}
