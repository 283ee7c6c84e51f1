package kernel

import "math"

// Sin sets dst to sin(a).
func Sin(dst, a []float64) { sinKernel.run(dst, a, a) }

// Cos sets dst to cos(a).
func Cos(dst, a []float64) { cosKernel.run(dst, a, a) }

// Erf sets dst to erf(a).
func Erf(dst, a []float64) {
	need(len(dst), a)
	erf(dst, a)
}

// Lgamma sets dst to log |Γ(a)|. For a < −2, where it has two roots between each pair
// of poles, its error is a few ulps of the larger of 1, itself and log Γ(1 − a).
func Lgamma(dst, a []float64) { lgammaKernel.run(dst, a, a) }

// Pow sets dst to aᵇ, with the special cases of [math.Pow].
func Pow(dst, a, b []float64) { powKernel.run(dst, a, b) }

// PowConst is Pow with one exponent for all elements.
func PowConst(dst, a []float64, exponent float64) {
	need(len(dst), a)
	var exponents [partialBatch]float64
	fill(exponents[:min(len(dst), partialBatch)], exponent)
	for i := 0; i < len(dst); i += partialBatch {
		Pow(dst[i:min(i+partialBatch, len(dst))], a[i:], exponents[:])
	}
}

// A partialKernel is one whose assembly gives NaN for rare arguments, which only its twin
// can handle. It is a number because calls through a function value would allocate.
type partialKernel int

const (
	sinKernel partialKernel = iota
	cosKernel
	lgammaKernel
	powKernel
)

const partialBatch = 2 * Lanes

// run keeps each batch of results apart until it is complete, since dst may be an operand.
func (k partialKernel) run(dst, a, b []float64) {
	need(len(dst), a)
	need(len(dst), b)
	var stage [partialBatch]float64
	for len(dst) > 0 {
		n := min(len(dst), partialBatch)
		results := stage[:n]
		k.vectors(results, a, b)
		if !AllFinite(results) {
			for i, y := range results {
				if math.IsNaN(y) {
					results[i] = k.scalar(a[i], b[i])
				}
			}
		}
		copy(dst, results)
		dst, a, b = dst[n:], a[n:], b[n:]
	}
}

func (k partialKernel) vectors(dst, a, b []float64) {
	switch k {
	case sinKernel:
		sin(dst, a)
	case cosKernel:
		cos(dst, a)
	case lgammaKernel:
		lgamma(dst, a)
	case powKernel:
		pow(dst, a, b)
	}
}

func (k partialKernel) scalar(a, b float64) float64 {
	switch k {
	case sinKernel:
		return sinOf(a)
	case cosKernel:
		return shiftedSine(a, 1)
	case lgammaKernel:
		return lgammaOf(a)
	default:
		return powOf(a, b)
	}
}

func erfGo(dst, a []float64) {
	for i, x := range a[:len(dst)] {
		dst[i] = math.Erf(x)
	}
}
