package kernel

import "math"

const (
	oneBits = 0x3ff << 52

	// Adding roundingShift rounds to an integer, left in the sum's low bits.
	roundingShift = 3 << 51

	// ln2High has few enough bits for its multiples to be exact.
	ln2High = 2977044471.0 / (1 << 32)
	ln2Low  = math.Ln2 - ln2High

	expSteps = 256 // table entries per octave

	// Within ±expRange, exp and its reciprocal are normal numbers.
	expRange = 700

	tanhSteps = 32 // table entries per unit
	tanhRange = 32 // well past where tanh rounds to ±1
)

// expTable[j] is 2^(j/expSteps − ½) − 1. Leaving out the one keeps the
// relative accuracy of expm1 and tanh near zero.
var expTable = func() (table [expSteps]float64) {
	for j := range table {
		steps := float64(j-expSteps/2) / expSteps
		high := math.Expm1(steps * ln2High)
		table[j] = high + (1+high)*steps*ln2Low
	}
	return table
}()

// reduceExp splits x, within ±expRange, so that exp(x) = scale·(1+step)·exp(r),
// where scale is a power of two and |r| ≤ ln 2/(2·expSteps). It is apart from
// expm1Reduced so that both are small enough to be inlined.
func reduceExp(x float64) (scale, step, r float64) {
	const shift = roundingShift + 1023*expSteps + expSteps/2
	n := x*(expSteps/math.Ln2) + shift
	bits := math.Float64bits(n)
	n -= shift
	return math.Float64frombits(bits / expSteps << 52), expTable[bits%expSteps], x - n*(ln2High/expSteps) - n*(ln2Low/expSteps)
}

// expm1Reduced returns (1+step)·exp(r) − 1 for the results of reduceExp.
func expm1Reduced(step, r float64) float64 {
	r2 := r * r
	return step + (1+step)*(r+r2*((1.0/2+r*(1.0/6))+r2*(1.0/24+r*(1.0/120))))
}

// expFar is exp for any x. On amd64, math.Exp overflows early.
func expFar(x float64) float64 {
	if x > expRange {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

// ExpOf returns exp(x) in as short a chain of operations as it can, for a loop that waits on it.
func ExpOf(x float64) float64 {
	if x > -expRange && x < expRange {
		scale, step, r := reduceExp(x)
		near, r2 := scale*(1+step), r*r
		return near + near*((r+r2*(1.0/2+r*(1.0/6)))+(r2*r2)*(1.0/24))
	}
	return expFar(x)
}

func expGo(dst, a []float64) {
	for i, x := range a[:len(dst)] {
		if x > -expRange && x < expRange {
			scale, step, r := reduceExp(x)
			dst[i] = scale * (1 + expm1Reduced(step, r))
		} else {
			dst[i] = expFar(x)
		}
	}
}

func expm1Go(dst, a []float64) {
	for i, x := range a[:len(dst)] {
		switch {
		case x == 0:
			dst[i] = x
		case x > -expRange && x < expRange:
			scale, step, r := reduceExp(x)
			dst[i] = scale*expm1Reduced(step, r) + (scale - 1)
		default:
			dst[i] = expFar(x) - 1
		}
	}
}

// tanhTable holds tanh(j/tanhSteps) at index j modulo its length, for j of
// either sign.
var tanhTable = func() (table [2 * tanhRange * tanhSteps]float64) {
	for j := range len(table) / 2 {
		table[j] = math.Tanh(float64(j) / tanhSteps)
		table[(len(table)-j)%len(table)] = -table[j] // −0 at zero, which keeps the sign of any zero
	}
	return table
}()

// tanhGo uses tanh(u + r) = (tanh u + tanh r)/(1 + tanh u·tanh r), with u from
// the table and a Taylor series in r.
func tanhGo(dst, a []float64) {
	const shift = roundingShift / tanhSteps
	for i, x := range a[:len(dst)] {
		if x*x > (tanhRange-1)*(tanhRange-1) {
			dst[i] = math.Copysign(1, x)
			continue
		}
		u := x + shift
		coarse := tanhTable[math.Float64bits(u)%uint64(len(tanhTable))]
		r := x - (u - shift)
		r2 := r * r
		fine := r * (1 + r2*(-1.0/3+r2*(2.0/15-r2*(17.0/315))))
		dst[i] = (coarse + fine) / (1 + coarse*fine)
	}
}

func sigmoidGo(dst, a []float64) {
	for i, x := range a[:len(dst)] {
		switch {
		case x > -expRange && x < expRange:
			scale, step, r := reduceExp(-x)
			dst[i] = 1 / (scale*expm1Reduced(step, r) + (scale + 1))
		case x > 0:
			dst[i] = 1
		default:
			dst[i] = expFar(x)
		}
	}
}
