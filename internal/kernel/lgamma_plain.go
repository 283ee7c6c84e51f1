package kernel

import "math"

func lgammaGo(dst, a []float64) {
	for i, x := range a[:len(dst)] {
		dst[i] = lgammaOf(x)
	}
}

// lgammaOf is the assembly's formula, and the reflection formula for negative x.
// math.Lgamma, which is off by hundreds of ulps near 1.2, gives only the special cases.
func lgammaOf(x float64) float64 {
	const halfLogTwoPi = 0.91893853320467274178032973640561764
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0) || x <= 0 && x == math.Floor(x):
		y, _ := math.Lgamma(x)
		return y
	case x == 1 || x == 2:
		return 0
	case x >= 6:
		return (x-0.5)*(math.Log(x)-1) + (halfLogTwoPi - 0.5 + polynomial(1/(x*x), stirlingSeries)/x)
	case x >= 0.5:
		return (x - 1) * (x - 2) / lgammaDivisor(x)
	case math.Abs(x) < smallestNormal:
		return 54*math.Ln2 - math.Log(math.Abs(x)*0x1p54) // on amd64, math.Log misreads denormals
	case x >= -0.5:
		return x*(x-1)/lgammaDivisor(x+1) - math.Log(math.Abs(x))
	default:
		return math.Log(math.Pi/math.Abs(x*sinOf(math.Pi*(x-math.Round(x))))) - lgammaOf(-x)
	}
}

// lgammaDivisor returns (x − 1)(x − 2)/log Γ(x), for ½ ≤ x ≤ 6.
func lgammaDivisor(x float64) float64 {
	return 1.25 + (x/2 + polynomial(x, lgammaAbove)/polynomial(x, lgammaBelow))
}

func polynomial(x float64, coefficients []float64) (sum float64) {
	for i := len(coefficients) - 1; i >= 0; i-- {
		sum = sum*x + coefficients[i]
	}
	return sum
}
