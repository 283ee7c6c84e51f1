package cholesky

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/dense"
)

// random returns a view into a wider matrix, so that strides are tested too.
func random(rng *rand.Rand, rows, cols int) *mat.Dense {
	data := make([]float64, rows*(cols+3))
	for i := range data {
		data[i] = rng.NormFloat64()
	}
	var view mat.Dense
	view.SetRawMatrix(mat.NewDense(rows, cols+3, data).Slice(0, rows, 0, cols).(*mat.Dense).RawMatrix())
	return &view
}

func positiveDefinite(rng *rand.Rand, n int) *mat.SymDense {
	var a mat.SymDense
	a.SymOuterK(1/float64(n), random(rng, n, 2*n+3))
	return &a
}

func view(a *mat.Dense) dense.Matrix { return dense.Of(a, 0) }

func TestMatchesGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{1, 2, 7, 8, 9, 16, 17, 33, 150} {
		check := func(what string, got, want mat.Matrix) {
			if !mat.EqualApprox(got, want, 1e-10) {
				t.Errorf("order %d: the %s differs", n, what)
			}
		}
		a := positiveDefinite(rng, n)
		var oracle mat.Cholesky
		l := random(rng, n, n)
		l.Copy(a)
		if !oracle.Factorize(a) || !Factorize(view(l)) {
			t.Fatalf("order %d: no factor", n)
		}
		check("factor", l, oracle.RawU().T())

		var want mat.Dense
		if err := want.Inverse(a); err != nil {
			t.Fatal(err)
		}
		inverse := random(rng, n, n)
		Inverse(view(inverse), view(l))
		check("inverse", inverse, &want)

		for _, k := range []int{1, 3, 21} {
			var solution mat.Dense
			b := random(rng, n, k)
			solution.Mul(&want, b)
			Forward(view(l), view(b))
			Backward(view(l), view(b))
			check("solution", b, &solution)
		}

		// The sum of the elements of W ∘ L Lᵀ has gradient 2 W L in L, and W in A.
		var g mat.Dense
		w := positiveDefinite(rng, n)
		g.Mul(w, l)
		g.Scale(2, &g)
		Pullback(view(inverse), view(l), view(&g))
		check("gradient", inverse, w)
	}
}

func TestNotPositiveDefinite(t *testing.T) {
	for _, bad := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		for _, i := range []int{0, 20, 39} {
			a := mat.DenseCopyOf(positiveDefinite(rand.New(rand.NewPCG(1, 1)), 40))
			a.Set(i, i, bad)
			if Factorize(view(a)) {
				t.Errorf("%v at (%d, %[2]d) is accepted", bad, i)
			}
		}
	}
}

func BenchmarkFactorizeAndInvert(b *testing.B) {
	for _, n := range []int{4, 50, 500} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			a := mat.DenseCopyOf(positiveDefinite(rand.New(rand.NewPCG(1, 1)), n))
			l, inverse := mat.NewDense(n, n, nil), mat.NewDense(n, n, nil)
			for b.Loop() {
				l.Copy(a)
				Factorize(view(l))
				Inverse(view(inverse), view(l))
			}
		})
	}
}
