package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// A layout is an Operand without its data.
type layout struct {
	rows, extra    int // its step is so many rows, and so many elements more
	scalar, absent bool
}

var (
	vectorLayouts  = []layout{{rows: 1}, {}, {rows: 2, extra: 1}}
	presentLayouts = slices.Concat(vectorLayouts, []layout{{scalar: true}, {extra: 1, scalar: true}, {extra: 3, scalar: true}})
	allLayouts     = slices.Concat(presentLayouts, []layout{{absent: true}})
)

func (l layout) operand(t *testing.T, rng *rand.Rand, n, length int) *Operand {
	if l.absent {
		return nil
	}
	width, step := length, l.rows*length+l.extra
	if l.scalar {
		width = 1
	}
	data, _ := guarded(t, integerMatrix(rng, n, width, step))
	return &Operand{Data: data, Step: step, Scalar: l.scalar}
}

func element(o *Operand, r, lane int) float64 {
	switch {
	case o == nil:
		return 1
	case o.Scalar:
		return o.Data[r*o.Step]
	default:
		return o.Data[r*o.Step+lane]
	}
}

// eachFactorPair runs test on several numbers and lengths of rows, with every layout of b.
func eachFactorPair(t *testing.T, aLayouts []layout, test func(t *testing.T, rng *rand.Rand, n, length int, a, b *Operand)) {
	atEachLevel(t, func(t *testing.T) {
		rng := newRand()
		for _, size := range [][2]int{{0, Lanes}, {1, Lanes}, {2, Lanes}, {7, Lanes}, {3, 1}, {2, 7}, {5, 32}, {3, 43}, {2, 109}} {
			n, length := size[0], size[1]
			for _, a := range aLayouts {
				for _, b := range allLayouts {
					test(t, rng, n, length, a.operand(t, rng, n, length), b.operand(t, rng, n, length))
					if t.Failed() {
						t.Fatalf("with %d rows of %d, a %+v and b %+v", n, length, a, b)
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
	eachFactorPair(t, presentLayouts, func(t *testing.T, rng *rand.Rand, n, length int, a, b *Operand) {
		for _, l := range allLayouts {
			c := l.operand(t, rng, n, length)
			for _, scalars := range [][2]float64{{testAlpha, testBeta}, {1, -1}, {-1, 1}, {1, testBeta}, {1, 1}} {
				alpha, beta, want := scalars[0], scalars[1], make([]float64, n*length)
				for i := range want {
					r, lane := i/length, i%length
					want[i] = alpha*element(a, r, lane)*element(b, r, lane) + beta*element(c, r, lane)
				}
				checkOutput(t, nans(len(want)), want, func(dst []float64) { Rows(dst, n, length, a, b, c, alpha, beta) })
				for alias := range 3 {
					if in := [3]*Operand{a, b, c}; in[alias] != nil && !in[alias].Scalar && in[alias].Step == length {
						checkOutput(t, in[alias].Data, want, func(dst []float64) {
							in[alias] = &Operand{Data: dst, Step: length}
							Rows(dst, n, length, in[0], in[1], in[2], alpha, beta)
						})
					}
				}
			}
		}
	})
}

func TestRowsDot(t *testing.T) {
	eachFactorPair(t, vectorLayouts, func(t *testing.T, rng *rand.Rand, n, length int, a, b *Operand) {
		for _, scalars := range [][2]float64{{1, 0}, {1, 1}, {testAlpha, 0}, {testAlpha, testBeta}} {
			alpha, beta := scalars[0], scalars[1]
			before, want := integers(rng, length), make([]float64, length)
			for lane := range want {
				want[lane] = beta * before[lane]
				for r := range n {
					want[lane] += alpha * element(a, r, lane) * element(b, r, lane)
				}
			}
			if beta == 0 {
				before = nans(length)
			}
			checkOutput(t, before, want, func(dst []float64) { RowsDot(dst, n, length, a, b, alpha, beta) })
		}
	})
}

func TestLaneDots(t *testing.T) {
	eachFactorPair(t, vectorLayouts, func(t *testing.T, rng *rand.Rand, n, length int, a, b *Operand) {
		before := integers(rng, n)
		want := slices.Clone(before)
		for r := range want {
			for lane := range length {
				want[r] += testAlpha * element(a, r, lane) * element(b, r, lane)
			}
		}
		checkOutput(t, before, want, func(dst []float64) { LaneDots(dst, n, length, a, b, testAlpha) })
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
				operand := func(v float64, bit int) *Operand { return &Operand{Data: row(v), Scalar: kinds>>bit&1 == 1} }
				run(func(dst []float64) { Rows(dst, 1, Lanes, operand(x, 0), operand(y, 1), operand(x*y, 2), alpha, -alpha) })
				run(func(dst []float64) { Rows(dst, 1, Lanes, operand(x, 0), operand(y, 1), operand(x*y, 2), 1, -1) })
				opposite := &Operand{Data: slices.Concat(row(y), row(-y)), Step: Lanes, Scalar: kinds&1 == 1}
				run(func(dst []float64) { RowsDot(dst, 2, Lanes, &Operand{Data: row(x)}, opposite, 1, 0) })
			}
			a, b := make([]float64, 2*Lanes), make([]float64, 2*Lanes)
			a[0], a[Lanes], b[0], b[Lanes] = x, x, y, -y
			if got := Dot(a, b); got != 0 {
				t.Errorf("xy − xy is %v as an inner product", got)
			}
		}
	})
}
