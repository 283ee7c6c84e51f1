package kernel

import (
	"math"
	"slices"
	"testing"
)

var functionCases = []elementwiseCase{
	unaryCase("Sqrt", Sqrt, math.Sqrt, 0),
	unaryCase("Exp", Exp, wantExp, 4),
	unaryCase("Expm1", Expm1, wantExpm1, 5),
	unaryCase("Log", Log, wantLog, 3),
	unaryCase("ExpOf", oneByOne(ExpOf), wantExp, 4),
	unaryCase("Log1p", Log1p, math.Log1p, 3),
	unaryCase("Tanh", Tanh, math.Tanh, 5),
	unaryCase("Sigmoid", Sigmoid, func(x float64) float64 { return wantExp(min(x, 0)) / (1 + wantExp(-math.Abs(x))) }, 5),
	unaryCase("Softplus", Softplus, func(x float64) float64 { return max(x, 0) + math.Log1p(wantExp(-math.Abs(x))) }, 5),
}

func oneByOne(f func(float64) float64) func(dst, a []float64) {
	return func(dst, a []float64) {
		for i := range dst {
			dst[i] = f(a[i])
		}
	}
}

// wantExp avoids the top of math.Exp's range, where on amd64 it overflows early.
func wantExp(x float64) float64 {
	if x > 709 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

func wantExpm1(x float64) float64 { return pick(x > 709, wantExp(x), math.Expm1(x)) }

// wantLog keeps denormals from math.Log, which on amd64 misreads them.
func wantLog(x float64) float64 {
	if fraction, exponent := math.Frexp(x); exponent < -1000 {
		return math.Log(fraction) + float64(exponent)*math.Ln2
	}
	return math.Log(x)
}

// functionArguments covers every binade, the ranges where the functions bend,
// overflow and underflow, and the special values.
func functionArguments() []float64 {
	x := []float64{0, 1, math.SmallestNonzeroFloat64, 0x1p-1022, math.MaxFloat64, math.Inf(1), math.NaN(), 709.782712893384, 709.7827128933841}
	rng := newRand()
	for exponent := -1074; exponent < 1024; exponent++ {
		x = append(x, math.Ldexp(1, exponent), math.Ldexp(1+rng.Float64(), exponent))
	}
	samples := 20000
	if testing.Short() {
		samples = 500
	}
	for range samples {
		u := rng.Float64()
		x = append(x, u/50, 2*u, 45*u, 760*u, 700+50*u, 1+math.Ldexp(u-0.5, -rng.IntN(53)))
	}
	for _, positive := range x {
		x = append(x, -positive)
	}
	return x
}

func TestFunctionAccuracy(t *testing.T) {
	x := functionArguments()
	eachCase(t, slices.Concat(functionCases, specialCases), func(t *testing.T, c elementwiseCase) {
		got, worst := c.check(t, [3][]float64{x, x, x})
		t.Logf("largest difference from the oracle: %.0f ulps", worst)
		for i, y := range got {
			if want := c.want(x[i], x[i], 0); want == 0 && math.Signbit(y) != math.Signbit(want) {
				t.Fatalf("at %v: got %v, want %v", x[i], y, want)
			}
		}
	})
}

// Derivatives such as 1 − tanh² rely on the bounds.
func TestTanhAndSigmoidStayInRange(t *testing.T) {
	x := functionArguments()
	atEachLevel(t, func(t *testing.T) {
		tanhs, sigmoids := make([]float64, len(x)), make([]float64, len(x))
		Tanh(tanhs, x)
		Sigmoid(sigmoids, x)
		for i := range x {
			if math.Abs(tanhs[i]) > 1 || sigmoids[i] < 0 || sigmoids[i] > 1 {
				t.Fatalf("at %v: tanh is %v and sigmoid is %v", x[i], tanhs[i], sigmoids[i])
			}
		}
	})
}

// Some kernels take a shorter way through a group of ordinary arguments.
func TestNeighboursChangeNoBit(t *testing.T) {
	x := functionArguments()
	atEachLevel(t, func(t *testing.T) {
		for name, f := range map[string]func(dst, a []float64){"Exp": Exp, "Log": Log, "Log1p": Log1p} {
			alone, besideNaN := make([]float64, 1), make([]float64, 2)
			for _, v := range x {
				f(alone, []float64{v})
				f(besideNaN, []float64{v, math.NaN()})
				same := slices.Repeat([]float64{v}, Lanes)
				if f(same, same); firstDifference([]float64{alone[0], besideNaN[0]}, same[:2]) >= 0 {
					t.Fatalf("%s(%v) is %v alone, %v beside NaN and %v in a full group", name, v, alone[0], besideNaN[0], same[0])
				}
			}
		}
	})
}
