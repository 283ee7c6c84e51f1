package kernel

import "math"

func powGo(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = powOf(a[i], b[i])
	}
}

// powOf is exp(y·log x), with both carried to extra bits. math.Pow, which
// multiplies repeatedly and so loses about |y| ulps, gives only the special cases.
func powOf(x, y float64) float64 {
	magnitude := math.Abs(x)
	if !(magnitude > 0 && magnitude <= math.MaxFloat64 && math.Abs(y) <= math.MaxFloat64) {
		return math.Pow(x, y)
	}
	sign := 1.0
	if x < 0 {
		if y != math.Trunc(y) {
			return math.NaN()
		}
		if y/2 != math.Trunc(y/2) {
			sign = -1
		}
	}
	logHigh, logLow := logExtended(magnitude)
	high, low := exactProduct(y, logHigh)
	switch {
	case high > 710:
		return sign * math.Inf(1)
	case high < -746:
		return sign * 0
	}
	return sign * expExtended(high, low+y*logLow)
}

// exactSum needs |a| ≥ |b|, or a = 0.
func exactSum(a, b float64) (high, low float64) {
	high = a + b
	return high, a - high + b
}

func exactProduct(a, b float64) (high, low float64) {
	high = float64(a * b)
	return high, math.FMA(a, b, -high)
}

// logExtended returns log(x) to 62 bits. With x = 2ᵏ·m and s = (m − 1)/(m + 1),
// log m = 2s + 2s³/3 + 2s⁵/5 + …, whose first two terms need the extra bits.
func logExtended(x float64) (high, low float64) {
	const twoThirdsHigh = 0x1.5555555555555p-1
	m, exponent := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, exponent = 2*m, exponent-1
	}
	k, f := float64(exponent), m-1
	divisor, divisorLow := exactSum(2, f)
	s := f / divisor
	sLow := (math.FMA(-s, divisor, f) - s*divisorLow) / divisor

	z, zLow := exactProduct(s, s)
	cube, cubeLow := exactProduct(z, s)
	second, secondLow := exactProduct(cube, twoThirdsHigh)
	z2 := z * z
	series := (2.0/5 + z*(2.0/7)) + z2*((2.0/9+z*(2.0/11))+z2*((2.0/13+z*(2.0/15))+z2*((2.0/17+z*(2.0/19))+z2*(2.0/21+z*(2.0/23)+z2*(2.0/25)))))
	low = 2*sLow*(1+z+z2) + secondLow + (cubeLow+zLow*s)*twoThirdsHigh + cube*(2.0/3-twoThirdsHigh+z*series) + k*ln2Low

	high, lost := exactSum(k*ln2High, 2*s)
	high, alsoLost := exactSum(high, second)
	return exactSum(high, low+lost+alsoLost)
}

// expExtended returns exp(high + low). Only its last addition rounds by much,
// so that a power which a float64 can hold comes out exactly.
func expExtended(high, low float64) float64 {
	n := float64(high*math.Log2E+roundingShift) - roundingShift
	r, rLow := exactSum(high-n*ln2High, low-n*ln2Low)
	z := r * r
	series := 1.0/2 + r*(1.0/6+r*(1.0/24+r*(1.0/120))) + z*z*((1.0/720+r*(1.0/5040))+z*((1.0/40320+r*(1.0/362880))+
		z*((1.0/3628800+r*(1.0/39916800))+z*(1.0/479001600+r*(1.0/6227020800)))))
	sum, lost := exactSum(1, r)
	return math.Ldexp(sum+(lost+rLow*sum+z*series), int(n))
}
