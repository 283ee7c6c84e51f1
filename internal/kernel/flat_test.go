package kernel

import (
	"math"
	"slices"
	"testing"
)

// Powers of two keep the linear kernels' products exact.
const testAlpha, testBeta = -2, 0.5

// An elementwiseCase is a kernel and the scalar function that it must match.
type elementwiseCase struct {
	name      string
	operands  int
	run       func(dst, a, b, c []float64)
	want      func(a, b, c float64) float64
	tolerance float64 // in ulps, including the error of want
}

func unaryCase(name string, run func(dst, a []float64), want func(float64) float64, tolerance float64) elementwiseCase {
	return elementwiseCase{name, 1, func(dst, a, _, _ []float64) { run(dst, a) }, func(a, _, _ float64) float64 { return want(a) }, tolerance}
}

func binaryCase(name string, run func(dst, a, b []float64), want func(a, b float64) float64) elementwiseCase {
	return elementwiseCase{name, 2, func(dst, a, b, _ []float64) { run(dst, a, b) }, func(a, b, _ float64) float64 { return want(a, b) }, 0}
}

func pick(condition bool, yes, no float64) float64 {
	if condition {
		return yes
	}
	return no
}

var arithmeticCases = []elementwiseCase{
	{"Fill", 0, func(dst, _, _, _ []float64) { Fill(dst, 3) }, func(_, _, _ float64) float64 { return 3 }, 0},
	unaryCase("Affine", func(dst, a []float64) { Affine(dst, a, testAlpha, testBeta) }, func(a float64) float64 { return testAlpha*a + testBeta }, 0),
	binaryCase("Linear", func(dst, a, b []float64) { Linear(dst, a, b, testAlpha, testBeta) }, func(a, b float64) float64 { return testAlpha*a + testBeta*b }),
	binaryCase("Add", Add, func(a, b float64) float64 { return a + b }),
	binaryCase("Sub", Sub, func(a, b float64) float64 { return a - b }),
	binaryCase("Mul", Mul, func(a, b float64) float64 { return a * b }),
	binaryCase("Div", Div, func(a, b float64) float64 { return a / b }),
	binaryCase("Max", Max, func(a, b float64) float64 { return max(a, b) }),
	binaryCase("Min", Min, func(a, b float64) float64 { return min(a, b) }),
	binaryCase("Less", Less, func(a, b float64) float64 { return pick(a < b, 1, 0) }),
	binaryCase("Product", func(dst, a, b []float64) { Product(dst, a, b, testAlpha, testBeta) }, func(a, b float64) float64 { return testAlpha*a*b + testBeta }),
	{"ProductAdd", 3, func(dst, a, b, c []float64) { ProductAdd(dst, a, b, c, testAlpha, testBeta) }, func(a, b, c float64) float64 { return testAlpha*a*b + testBeta*c }, 0},
	{"Where", 3, Where, func(cond, a, b float64) float64 { return pick(cond != 0, a, b) }, 0},
	unaryCase("Abs", Abs, math.Abs, 0),
	unaryCase("Sign", Sign, func(a float64) float64 { return pick(a > 0, 1, pick(a < 0, -1, a)) }, 0),
}

var elementwiseCases = slices.Concat(arithmeticCases, functionCases, specialCases)

func eachCase(t *testing.T, cases []elementwiseCase, test func(*testing.T, elementwiseCase)) {
	atEachLevel(t, func(t *testing.T) {
		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) { test(t, c) })
		}
	})
}

// check runs the kernel, and returns its results and their largest error.
func (c elementwiseCase) check(t *testing.T, in [3][]float64) (got []float64, worst float64) {
	t.Helper()
	got = make([]float64, len(in[0]))
	c.run(got, in[0], in[1], in[2])
	for i := range got {
		args := []float64{in[0][i], in[1][i], in[2][i]}
		want := c.want(args[0], args[1], args[2])
		if worst = max(worst, ulps(got[i], want)); worst > c.tolerance {
			t.Fatalf("at %v: got %v, want %v (%.1f ulps)", args[:c.operands], got[i], want, worst)
		}
	}
	return got, worst
}

func TestArithmeticOnSpecialValues(t *testing.T) {
	values := []float64{0, math.Copysign(0, -1), 1, -3, 0x1p-1060, -0x1p-1060, 0x1p500, -0x1p500, math.Inf(1), math.Inf(-1), math.NaN()}
	var in [3][]float64
	for _, a := range values {
		for _, b := range values {
			for _, c := range values {
				in[0], in[1], in[2] = append(in[0], a), append(in[1], b), append(in[2], c)
			}
		}
	}
	eachCase(t, arithmeticCases, func(t *testing.T, c elementwiseCase) { c.check(t, in) })
}

func TestArithmeticOnIntegers(t *testing.T) {
	rng := newRand()
	in := [3][]float64{integers(rng, 999), integers(rng, 999), integers(rng, 999)}
	eachCase(t, arithmeticCases, func(t *testing.T, c elementwiseCase) { c.check(t, in) })
}

// Any stretch of the operands must give the same bits as the whole, in place too.
func TestElementwiseLengthsAndAliasing(t *testing.T) {
	const longest, shifts = 75, 5
	rng := newRand()
	whole := [3][]float64{normals(rng, longest+shifts), normals(rng, longest+shifts), normals(rng, longest+shifts)}
	eachCase(t, elementwiseCases, func(t *testing.T, c elementwiseCase) {
		want := make([]float64, longest+shifts)
		c.run(want, whole[0], whole[1], whole[2])
		for n := range longest {
			start := n % shifts
			for alias := -1; alias < c.operands; alias++ {
				in := [3][]float64{whole[0][start:], whole[1][start:], whole[2][start:]}
				dst, checkGuards := guarded(t, nans(n))
				if alias >= 0 {
					copy(dst, in[alias])
					in[alias] = dst
				}
				c.run(dst, in[0], in[1], in[2])
				checkGuards()
				if i := firstDifference(dst, want[start:start+n]); i >= 0 {
					t.Fatalf("length %d, dst is operand %d: element %d is %v, want %v", n, alias, i, dst[i], want[start+i])
				}
			}
		}
	})
}

func TestSumAndDot(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		rng := newRand()
		for n := range 150 {
			a, _ := guarded(t, integers(rng, n))
			b, _ := guarded(t, integers(rng, n))
			var wantSum, wantDot float64
			for i := range a {
				wantSum += a[i]
				wantDot += a[i] * b[i]
			}
			if gotSum, gotDot := Sum(a), Dot(a, b); gotSum != wantSum || gotDot != wantDot {
				t.Fatalf("length %d: Sum = %v, Dot = %v, want %v and %v", n, gotSum, gotDot, wantSum, wantDot)
			}
		}
	})
}

func TestAllFinite(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		for n := range 80 {
			a, _ := guarded(t, slices.Repeat([]float64{math.MaxFloat64}, n))
			if !AllFinite(a) {
				t.Fatalf("length %d: finite numbers were refused", n)
			}
			for i := range a {
				for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
					if a[i] = bad; AllFinite(a) {
						t.Fatalf("length %d: %v at %d was missed", n, bad, i)
					}
				}
				a[i] = -math.SmallestNonzeroFloat64
			}
		}
	})
}
