package kernel

import "math"

// need panics unless a has n elements. Slicing would check only its capacity.
func need(n int, a []float64) {
	if len(a) < n {
		panic("kernel: operand is too short")
	}
}

// Adding negativeZero changes nothing, where adding zero would turn −0 into +0.
var negativeZero = math.Copysign(0, -1)

func shift(beta float64) float64 {
	if beta == 0 {
		return negativeZero
	}
	return beta
}

// Fill sets every element of dst to v.
func Fill(dst []float64, v float64) {
	fill(dst, v)
}

// Affine sets dst to αa + β.
func Affine(dst, a []float64, alpha, beta float64) {
	need(len(dst), a)
	affine(dst, a, alpha, shift(beta))
}

// Linear sets dst to αa + βb.
func Linear(dst, a, b []float64, alpha, beta float64) {
	need(len(dst), a)
	need(len(dst), b)
	linear(dst, a, b, alpha, beta)
}

// Add sets dst to a + b.
func Add(dst, a, b []float64) {
	need(len(dst), a)
	need(len(dst), b)
	add(dst, a, b)
}

// Sub sets dst to a − b.
func Sub(dst, a, b []float64) {
	need(len(dst), a)
	need(len(dst), b)
	sub(dst, a, b)
}

// Mul sets dst to ab.
func Mul(dst, a, b []float64) {
	need(len(dst), a)
	need(len(dst), b)
	mul(dst, a, b)
}

// Div sets dst to a/b.
func Div(dst, a, b []float64) {
	need(len(dst), a)
	need(len(dst), b)
	div(dst, a, b)
}

// Max sets dst to the larger of a and b, or NaN if either is NaN.
func Max(dst, a, b []float64) {
	need(len(dst), a)
	need(len(dst), b)
	maximum(dst, a, b)
}

// Min sets dst to the smaller of a and b, or NaN if either is NaN.
func Min(dst, a, b []float64) {
	need(len(dst), a)
	need(len(dst), b)
	minimum(dst, a, b)
}

// Less sets dst to 1 where a < b, and to 0 elsewhere.
func Less(dst, a, b []float64) {
	need(len(dst), a)
	need(len(dst), b)
	less(dst, a, b)
}

// Product sets dst to α(ab) + β.
func Product(dst, a, b []float64, alpha, beta float64) {
	need(len(dst), a)
	need(len(dst), b)
	product(dst, a, b, alpha, shift(beta))
}

// ProductAdd sets dst to α(ab) + βc.
func ProductAdd(dst, a, b, c []float64, alpha, beta float64) {
	need(len(dst), a)
	need(len(dst), b)
	need(len(dst), c)
	productAdd(dst, a, b, c, alpha, beta)
}

// Where sets dst to a where cond ≠ 0, and to b elsewhere.
func Where(dst, cond, a, b []float64) {
	need(len(dst), cond)
	need(len(dst), a)
	need(len(dst), b)
	where(dst, cond, a, b)
}

// Abs sets dst to |a|.
func Abs(dst, a []float64) {
	need(len(dst), a)
	abs(dst, a)
}

// Sign sets dst to −1 where a < 0, to 1 where a > 0, and to a where that is zero or NaN.
func Sign(dst, a []float64) {
	need(len(dst), a)
	sign(dst, a)
}

// Sqrt sets dst to √a.
func Sqrt(dst, a []float64) {
	need(len(dst), a)
	sqrt(dst, a)
}

// Exp sets dst to exp(a).
func Exp(dst, a []float64) {
	need(len(dst), a)
	exp(dst, a)
}

// Expm1 sets dst to exp(a) − 1.
func Expm1(dst, a []float64) {
	need(len(dst), a)
	expm1(dst, a)
}

// Log sets dst to log(a).
func Log(dst, a []float64) {
	need(len(dst), a)
	log(dst, a)
}

// Log1p sets dst to log(1 + a).
func Log1p(dst, a []float64) {
	need(len(dst), a)
	log1p(dst, a)
}

// Tanh sets dst to tanh(a).
func Tanh(dst, a []float64) {
	need(len(dst), a)
	tanh(dst, a)
}

// Sigmoid sets dst to 1/(1 + exp(−a)).
func Sigmoid(dst, a []float64) {
	need(len(dst), a)
	sigmoid(dst, a)
}

// Softplus sets dst to log(1 + exp(a)).
func Softplus(dst, a []float64) {
	need(len(dst), a)
	softplus(dst, a)
}

// Sum returns the sum of a's elements.
func Sum(a []float64) float64 {
	return sum(a)
}

// Dot returns the inner product of a with the first len(a) elements of b.
func Dot(a, b []float64) float64 {
	need(len(a), b)
	return dot(a, b)
}

// AllFinite reports whether a is free of NaN and ±Inf.
func AllFinite(a []float64) bool {
	return sumOfZeroed(a) == 0
}
