package cholesky

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/parallel"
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

var alone *Team

func view(a *mat.Dense) dense.Matrix { return dense.Of(a, 0) }

func TestMatchesGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{1, 2, 7, 8, 9, 16, 17, 33, 65, 150, 290, 489} {
		if n > 300 && testing.Short() {
			continue
		}
		team := NewTeam(parallel.NewPool(3), n)
		check := func(what string, got, want mat.Matrix) {
			if !mat.EqualApprox(got, want, 1e-10) {
				t.Errorf("order %d: the %s differs", n, what)
			}
		}
		a := positiveDefinite(rng, n)
		var oracle mat.Cholesky
		l := random(rng, n, n)
		l.Copy(a)
		if !oracle.Factorize(a) || !team.Factorize(view(l)) {
			t.Fatalf("order %d: no factor", n)
		}
		check("factor", l, oracle.RawU().T())

		var want mat.Dense
		if err := want.Inverse(a); err != nil {
			t.Fatal(err)
		}
		inverse := random(rng, n, n)
		team.Inverse(view(inverse), view(l))
		check("inverse", inverse, &want)

		for _, k := range []int{1, 3, 21, 233} {
			var solution mat.Dense
			b := random(rng, n, k)
			solution.Mul(&want, b)
			team.Forward(view(l), view(b))
			team.Backward(view(l), view(b))
			check("solution", b, &solution)
		}

		// The sum of the elements of W ∘ L Lᵀ has gradient 2 W L in L, and W in A.
		var g mat.Dense
		w := positiveDefinite(rng, n)
		g.Mul(w, l)
		g.Scale(2, &g)
		team.Pullback(view(inverse), view(l), view(&g))
		check("gradient", inverse, w)
	}
}

func TestTeamGivesTheSameBitsOnAnyThreads(t *testing.T) {
	const n = 467
	rng := rand.New(rand.NewPCG(1, 1))
	a, g := view(random(rng, n, n)).Clone(), view(random(rng, n, n))
	a.Symmetrize(0.5)
	a.AddDiagonal(n)
	results := func(threads int) []float64 {
		team, l, gradient := NewTeam(parallel.NewPool(threads), n), a.Clone(), dense.New(n, n)
		if !team.Factorize(l) {
			t.Fatal("no factor")
		}
		team.Pullback(gradient, l, g)
		return append(l.Data, gradient.Data...)
	}
	if !slices.Equal(results(1), results(4)) {
		t.Error("four threads give other bits than one")
	}
}

// The strips fall differently at each order.
func TestTeamAgreesWithWorkingAlone(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for n := 441; n < 1100 && !testing.Short(); n += 53 {
		a, g := view(random(rng, n, n)).Clone(), view(random(rng, n, n))
		a.Symmetrize(0.5)
		a.AddDiagonal(float64(n))
		results := func(team *Team) []float64 {
			l, gradient := a.Clone(), dense.New(n, n)
			team.Factorize(l)
			team.Pullback(gradient, l, g)
			return append(l.Data, gradient.Data...)
		}
		if !floats.EqualApprox(results(NewTeam(nil, n)), results(alone), 1e-12) {
			t.Errorf("order %d: the results differ", n)
		}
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
				alone.Inverse(view(inverse), view(l))
			}
		})
	}
}

func TestCovarianceMendsRoundingAlone(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, n := range []int{3, 40} {
		var singular, product mat.Dense
		thin := random(rng, n, 2)
		thin.SetRow(1, []float64{0, 0})
		singular.Mul(thin, thin.T())
		l := mat.NewDense(n, n, nil)
		ok := Covariance(view(l), view(&singular))
		if product.Mul(l, l.T()); !ok || !mat.EqualApprox(&product, &singular, 1e-9) {
			t.Errorf("order %d: a matrix of rank 2 has the factor %v", n, l)
		}
		for _, fault := range []float64{-1e-3, math.NaN()} {
			broken := mat.DenseCopyOf(&singular)
			if broken.Set(n-1, n-1, singular.At(n-1, n-1)*(1+fault)); n > 3 && Covariance(view(l), view(broken)) {
				t.Errorf("order %d: a variance that is off by %v passes", n, fault)
			}
		}
	}
}

func TestVectorsMatchGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	a, b, l := positiveDefinite(rng, 9), random(rng, 2, 9), dense.New(9, 9)
	var want mat.Dense
	if err := want.Solve(a, b.T()); err != nil || !Covariance(l, view(mat.DenseCopyOf(a))) {
		t.Fatal("no factor", err)
	}
	if SolveRows(l, view(b)); !mat.EqualApprox(b.T(), &want, 1e-10) || math.Abs(LogDet(l)-math.Log(mat.Det(a))) > 1e-10 {
		t.Errorf("got the solution %v and the log determinant %v", b, LogDet(l))
	}
}

// A smooth kernel with little noise is as ill-conditioned as a Gaussian process gets. The gradient
// of Σ log Lᵢᵢ is A⁻¹/2, so both ways to it must invert A about as well as gonum does.
func TestIllConditionedInverse(t *testing.T) {
	const n = 200
	a, g := mat.NewSymDense(n, nil), dense.New(n, n)
	for i := range n {
		for j := range i + 1 {
			a.SetSym(i, j, math.Exp(-float64((i-j)*(i-j))/800))
		}
		a.SetSym(i, i, 1+1e-8)
	}
	l := view(mat.DenseCopyOf(a))
	var oracle mat.Cholesky
	var want mat.SymDense
	if !Factorize(l) || !oracle.Factorize(a) || oracle.InverseTo(&want) != nil {
		t.Fatal("no factor")
	}
	for i := range n {
		g.Row(i)[i] = 2 / l.At(i, i)
	}
	inverse, gradient := dense.New(n, n), dense.New(n, n)
	alone.Inverse(inverse, l)
	alone.Pullback(gradient, l, g)
	for name, got := range map[string]dense.Matrix{"inverse": inverse, "gradient": gradient} {
		var difference mat.Dense
		difference.Sub(got.Gonum(), &want)
		relative := mat.Norm(&difference, 2) / mat.Norm(&want, 2)
		if t.Logf("%s: %.1e", name, relative); !(relative < 1e-6) {
			t.Errorf("the %s is off by %g", name, relative)
		}
	}
	if allocations := testing.AllocsPerRun(1, func() { alone.Pullback(gradient, l, g) }); allocations != 0 {
		t.Errorf("Pullback allocates %v times", allocations)
	}
}

func BenchmarkLarge(b *testing.B) {
	const n = 1000
	rng := rand.New(rand.NewPCG(1, 1))
	a, g := view(random(rng, n, n)).Clone(), view(random(rng, n, n)).Clone()
	a.Symmetrize(0.5)
	a.AddDiagonal(n)
	l, dst := a.Clone(), dense.New(n, n)
	Factorize(l)
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"Factorize", func() { dst.CopyFrom(a); Factorize(dst) }},
		{"Pullback", func() { alone.Pullback(dst, l, g) }},
		{"Inverse", func() { alone.Inverse(dst, l) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.run()
			}
		})
	}
}
