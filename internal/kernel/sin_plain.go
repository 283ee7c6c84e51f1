package kernel

import (
	"math"
	"math/bits"
)

// math.Sin and math.Cos would not do as twins: near their roots they lose most of their digits.

func sinGo(dst, a []float64) {
	for i, x := range a[:len(dst)] {
		dst[i] = sinOf(x)
	}
}

func cosGo(dst, a []float64) {
	for i, x := range a[:len(dst)] {
		dst[i] = shiftedSine(x, 1)
	}
}

func sinOf(x float64) float64 { return shiftedSine(x, 2*(math.Float64bits(x)>>63)) }

// shiftedSine returns sin(|x| + quarterTurns·π/2), by Taylor series about the nearest multiple of π/2.
func shiftedSine(x float64, quarterTurns uint64) float64 {
	// The first three parts of π/2 have 33 bits, so that their multiples up to 2²⁰ are exact.
	const p0, p1, p2 = 0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69
	var quadrant uint64
	var r float64
	switch x = math.Abs(x); {
	case x < 1<<20:
		n := x*(2/math.Pi) + roundingShift
		quadrant = math.Float64bits(n)
		n -= roundingShift
		r = x - n*p0 - n*p1 - n*p2 - n*(math.Pi/2-p0-p1-p2)
	case x <= math.MaxFloat64:
		quadrant, r = reduceLarge(x)
	default:
		return math.NaN()
	}
	quadrant += quarterTurns
	var y float64
	if z := r * r; quadrant&1 == 0 {
		y = r + r*z*(-1.0/6+z*(1.0/120+z*(-1.0/5040+z*(1.0/362880+z*(-1.0/39916800+z*(1.0/6227020800+z*(-1.0/1307674368000+z*(1.0/355687428096000))))))))
	} else {
		y = 1 + z*(-1.0/2+z*(1.0/24+z*(-1.0/720+z*(1.0/40320+z*(-1.0/3628800+z*(1.0/479001600+z*(-1.0/87178291200+z*(1.0/20922789888000))))))))
	}
	return math.Float64frombits(math.Float64bits(y) ^ quadrant>>1<<63)
}

// twoOverPi holds the binary digits of 2/π. The point follows the first word.
var twoOverPi = [...]uint64{
	0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
	0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
	0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
	0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
}

// reduceLarge splits a finite x ≥ 1 into quadrant·π/2 + r, modulo 2π, by Payne and Hanek's
// method: it multiplies by only those digits of 2/π that do not give whole turns.
func reduceLarge(x float64) (quadrant uint64, r float64) {
	mantissa := math.Float64bits(x)&(1<<52-1) | 1<<52
	exponent := int(math.Float64bits(x)>>52) - 1075
	first := uint(exponent + 62) // the digit that is worth two quadrants
	digits := func(i uint) uint64 {
		word, shift := first/64+i, first%64
		return twoOverPi[word]<<shift | twoOverPi[word+1]>>(64-shift)
	}
	carried, _ := bits.Mul64(mantissa, digits(2))
	high, low := bits.Mul64(mantissa, digits(1))
	low, carry := bits.Add64(low, carried, 0)
	high += mantissa*digits(0) + carry

	// Two bits are the quadrant, and the rest a signed fraction of one.
	quadrant = (high + 1<<61) >> 62
	high, low = high<<2|low>>62, low<<2
	scale := math.Pi / 2 * 0x1p-64
	if int64(high) < 0 {
		high, low, scale = ^high, ^low, -scale
	}
	zeros := bits.LeadingZeros64(high)
	return quadrant, math.Ldexp(float64(high<<zeros|low>>(64-zeros))*scale, -zeros)
}
