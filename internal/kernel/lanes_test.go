package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// A layout is an Operand without its data.
type layout struct {
	step           int
	scalar, absent bool
}

var (
	vectorLayouts  = []layout{{step: Lanes}, {step: 0}, {step: 2*Lanes + 1}}
	presentLayouts = slices.Concat(vectorLayouts, []layout{{step: 0, scalar: true}, {step: 1, scalar: true}, {step: 3, scalar: true}})
	allLayouts     = slices.Concat(presentLayouts, []layout{{absent: true}})
)

func (l layout) operand(t *testing.T, rng *rand.Rand, n int) Operand {
	if l.absent {
		return Operand{}
	}
	width := Lanes
	if l.scalar {
		width = 1
	}
	data, _ := guarded(t, integerMatrix(rng, n, width, l.step))
	return Operand{Data: data, Step: l.step, Scalar: l.scalar}
}

func element(o Operand, r, lane int, ifAbsent float64) float64 {
	switch {
	case o.Data == nil:
		return ifAbsent
	case o.Scalar:
		return o.Data[r*o.Step]
	default:
		return o.Data[r*o.Step+lane]
	}
}

// eachFactorPair runs test on several numbers of rows, with every layout of b.
func eachFactorPair(t *testing.T, aLayouts []layout, test func(t *testing.T, rng *rand.Rand, n int, a, b Operand)) {
	atEachLevel(t, func(t *testing.T) {
		rng := newRand()
		for _, n := range []int{0, 1, 2, 7} {
			for _, a := range aLayouts {
				for _, b := range allLayouts {
					test(t, rng, n, a.operand(t, rng, n), b.operand(t, rng, n))
					if t.Failed() {
						t.Fatalf("with %d rows, a %+v and b %+v", n, a, b)
					}
				}
			}
		}
	})
}

// checkOutput runs a kernel on a guarded copy of before.
func checkOutput(t *testing.T, before, want []float64, run func(dst []float64)) {
	t.Helper()
	dst, checkGuards := guarded(t, before)
	run(dst)
	checkGuards()
	if i := firstDifference(dst, want); i >= 0 {
		t.Errorf("element %d is %v, want %v", i, dst[i], want[i])
	}
}

func TestRows(t *testing.T) {
	eachFactorPair(t, presentLayouts, func(t *testing.T, rng *rand.Rand, n int, a, b Operand) {
		for _, l := range allLayouts {
			c := l.operand(t, rng, n)
			want := make([]float64, n*Lanes)
			for i := range want {
				r, lane := i/Lanes, i%Lanes
				want[i] = testAlpha*element(a, r, lane, 1)*element(b, r, lane, 1) + testBeta*element(c, r, lane, 0)
			}
			checkOutput(t, nans(len(want)), want, func(dst []float64) { Rows(dst, n, a, b, c, testAlpha, testBeta) })
			for alias := range 3 {
				if in := [3]Operand{a, b, c}; in[alias].Step == Lanes {
					checkOutput(t, in[alias].Data, want, func(dst []float64) {
						in[alias].Data = dst
						Rows(dst, n, in[0], in[1], in[2], testAlpha, testBeta)
					})
				}
			}
		}
	})
}

func TestRowsDot(t *testing.T) {
	eachFactorPair(t, vectorLayouts, func(t *testing.T, rng *rand.Rand, n int, a, b Operand) {
		for _, scalars := range [][2]float64{{1, 0}, {1, 1}, {testAlpha, 0}, {testAlpha, testBeta}} {
			alpha, beta := scalars[0], scalars[1]
			before, want := integers(rng, Lanes), make([]float64, Lanes)
			for lane := range want {
				want[lane] = beta * before[lane]
				for r := range n {
					want[lane] += alpha * element(a, r, lane, 1) * element(b, r, lane, 1)
				}
			}
			if beta == 0 {
				before = nans(Lanes)
			}
			checkOutput(t, before, want, func(dst []float64) { RowsDot(dst, n, a, b, alpha, beta) })
		}
	})
}

func TestLaneDots(t *testing.T) {
	eachFactorPair(t, vectorLayouts, func(t *testing.T, rng *rand.Rand, n int, a, b Operand) {
		before := integers(rng, n)
		want := slices.Clone(before)
		for r := range want {
			for lane := range Lanes {
				want[r] += testAlpha * element(a, r, lane, 1) * element(b, r, lane, 1)
			}
		}
		checkOutput(t, before, want, func(dst []float64) { LaneDots(dst, n, a, b, testAlpha) })
	})
}

// Each kernel computes p − p, for a product p that must be rounded the same way twice.
func TestProductsAreRoundedBeforeTheyAreAdded(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		rng := newRand()
		for range 20 {
			x, y, alpha := rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()
			row := func(v float64) []float64 { return slices.Repeat([]float64{v}, Lanes) }
			p, zeros := float64(alpha*(x*y)), row(0)
			run := func(kernel func(dst []float64)) { checkOutput(t, nans(Lanes), zeros, kernel) }
			run(func(dst []float64) { Affine(dst, row(x*y), alpha, -p) })
			run(func(dst []float64) { Linear(dst, row(x*y), row(x*y), alpha, -alpha) })
			run(func(dst []float64) { Product(dst, row(x), row(y), alpha, -p) })
			run(func(dst []float64) { ProductAdd(dst, row(x), row(y), row(x*y), alpha, -alpha) })
			for kinds := range 8 {
				operand := func(v float64, bit int) Operand { return Operand{Data: row(v), Scalar: kinds>>bit&1 == 1} }
				run(func(dst []float64) { Rows(dst, 1, operand(x, 0), operand(y, 1), operand(x*y, 2), alpha, -alpha) })
				opposite := Operand{Data: slices.Concat(row(y), row(-y)), Step: Lanes, Scalar: kinds&1 == 1}
				run(func(dst []float64) { RowsDot(dst, 2, Operand{Data: row(x)}, opposite, 1, 0) })
			}
			a, b := make([]float64, 2*Lanes), make([]float64, 2*Lanes)
			a[0], a[Lanes], b[0], b[Lanes] = x, x, y, -y
			if got := Dot(a, b); got != 0 {
				t.Errorf("xy − xy is %v as an inner product", got)
			}
		}
	})
}
