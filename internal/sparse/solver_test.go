package sparse

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/parallel"
)

func checkClose(t *testing.T, what string, got, want []float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= 1e-10*(1+math.Abs(want[i]))) {
			t.Fatalf("%s[%d] = %v, want %v", what, i, got[i], want[i])
		}
	}
}

// dirty returns a destination whose old contents would spoil any result that read them.
func dirty(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

func checkAgainstDense(t *testing.T, rng *rand.Rand, g testGraph, p *Pattern, counts ...int) {
	t.Helper()
	a, n := g.values(rng), g.n
	dense := g.dense(a)
	var cholesky mat.Cholesky
	var inverse mat.SymDense
	if !cholesky.Factorize(dense) || cholesky.InverseTo(&inverse) != nil {
		t.Fatal("the test matrix is not positive definite")
	}
	s, factor := NewSolver(p, parallel.NewPool(2)), dirty(p.FactorLen())
	s.Factorize(factor, a)
	checkClose(t, "log-determinant", []float64{LogDet(factor)}, []float64{cholesky.LogDet()})

	got, want := Values{dirty(n), dirty(len(g.pairs))}, g.selected(&inverse)
	s.SelectedInverse(got, factor)
	checkClose(t, "inverse's diagonal", got.Diagonal, want.Diagonal)
	checkClose(t, "inverse's pairs", got.OffDiagonal, want.OffDiagonal)

	for _, m := range counts {
		x, y := normals(rng, m*n), normals(rng, m*n)
		var product, outer, both mat.Dense
		dst := dirty(m * n)
		s.Solve(dst, factor, x)
		product.Mul(mat.NewDense(m, n, x), &inverse)
		checkClose(t, fmt.Sprint("solution of ", m), dst, product.RawMatrix().Data)

		s.MulVec(dst, a, x)
		product.Mul(mat.NewDense(m, n, x), dense)
		checkClose(t, fmt.Sprint("product of ", m), dst, product.RawMatrix().Data)

		outer.Mul(mat.NewDense(m, n, x).T(), mat.NewDense(m, n, y))
		both.Add(&outer, outer.T())
		s.OuterDiagonal(got.Diagonal, x, y)
		s.OuterOffDiagonal(got.OffDiagonal, x, y)
		checkClose(t, "outer diagonal", got.Diagonal, g.selected(&outer).Diagonal)
		checkClose(t, "outer pairs", got.OffDiagonal, g.selected(&both).OffDiagonal)
		checkClose(t, "dot", []float64{s.Dot(x, y)}, []float64{floats.Dot(x, y)})
	}

	s.OuterDiagonal(got.Diagonal, nil, nil)
	s.OuterOffDiagonal(got.OffDiagonal, nil, nil)
	checkClose(t, "outer of no vectors", slices.Concat(got.Diagonal, got.OffDiagonal), make([]float64, n+len(g.pairs)))

	identity := mat.DenseCopyOf(mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)))
	root := mat.NewDense(n, n, dirty(n*n))
	s.Correlate(root.RawMatrix().Data, factor, identity.RawMatrix().Data)
	var covariance mat.Dense
	covariance.Mul(root.T(), root)
	checkClose(t, "covariance", covariance.RawMatrix().Data, mat.DenseCopyOf(&inverse).RawMatrix().Data)
}

func TestMatchesDense(t *testing.T) {
	rng := seeded(1)
	for _, c := range []struct {
		name string
		band bool
		testGraph
	}{
		{"one node", true, testGraph{n: 1}},
		{"no pairs", true, testGraph{n: 30}},
		{"lag 1", true, chains([]int{1}, 24)},
		{"lags 1 and 2", true, chains([]int{1, 2}, 1, 2, 3, 50, 1, 70)},
		{"lag 2", true, chains([]int{2}, 31, 8)},
		{"lags 1 and 3", true, chains([]int{1, 3}, 40, 2, 9)},
		{"widest band", true, chains([]int{1, 5, maxBandwidth}, 60, 5, 20)},
		{"lags 1 and 24", false, chains([]int{1, 24}, 150)},
		{"shuffled chain", false, chains([]int{1}, 120).shuffled(rng)},
		{"grid", false, grid(17, axes)},
		{"patch", false, patch()},
		{"nearest", false, nearest(rng, 250, 6)},
		{"hubs", false, grid(12, axes).withHub().withHub()},
		{"groups", false, chains([]int{1}, 100, 160).withGroups(rng, 2)},
		{"star", false, testGraph{n: 150}.withHub()},
		{"components", false, union(grid(6, axes), testGraph{n: 9}, randomGraph(rng, 40, 90), patch()).shuffled(rng)},
		{"tall panels", false, randomGraph(rng, 300, 2500)},
		{"nearly full", false, randomGraph(rng, 150, 30000)},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := c.pattern(t)
			if (p.band != nil) != c.band {
				t.Errorf("took the wrong path: %v", p)
			}
			checkAgainstDense(t, rng, c.testGraph, p, 1, 3, lanes+1, 2*min(c.n, 100)+150)
		})
	}
}

func TestRandomGraphsMatchDense(t *testing.T) {
	for seed := range uint64(200) {
		rng := seeded(seed)
		n := 1 + rng.IntN(50)
		g := randomGraph(rng, n, rng.IntN(1+n<<rng.IntN(4))).shuffled(rng)
		p, err := unplanned(g.n, g.pairs)
		if err != nil {
			t.Fatal(err)
		}
		if p.general, err = newSupernodal(p, MaxEntries); err != nil {
			t.Fatal(err)
		}
		checkAgainstDense(t, rng, g, p, 1, 1+rng.IntN(40))
	}
}

// An evaluation is all that the gradient of a Gaussian's cost asks of a solver.
type evaluation struct {
	*Solver
	a, inverse, outer            Values
	factor, x, product, solution []float64
}

func newEvaluation(t testing.TB, g testGraph, vectors, threads int) *evaluation {
	rng, p := seeded(2), g.pattern(t)
	return &evaluation{
		Solver: NewSolver(p, parallel.NewPool(threads)),
		a:      g.values(rng), inverse: g.zeros(), outer: g.zeros(),
		factor: dirty(p.FactorLen()), x: normals(rng, vectors*g.n),
		product: dirty(vectors * g.n), solution: dirty(vectors * g.n),
	}
}

func (e *evaluation) evaluate() {
	e.Factorize(e.factor, e.a)
	e.MulVec(e.product, e.a, e.x)
	e.Solve(e.solution, e.factor, e.product)
	e.SelectedInverse(e.inverse, e.factor)
	e.OuterDiagonal(e.outer.Diagonal, e.solution, e.solution)
	e.OuterOffDiagonal(e.outer.OffDiagonal, e.solution, e.solution)
}

func (e *evaluation) results() []float64 {
	return slices.Concat(e.factor, e.product, e.solution, e.inverse.Diagonal, e.inverse.OffDiagonal, e.outer.Diagonal, e.outer.OffDiagonal)
}

// Large graphs are cut into many tasks, and are checked by identities.
func TestLargeGraphs(t *testing.T) {
	lengths := slices.Repeat([]int{700, 1, 1300}, 8)
	for name, c := range map[string]struct {
		testGraph
		vectors int
	}{
		"narrow band":   {chains([]int{1, 2}, lengths...), 2},
		"wide band":     {chains([]int{1, 7}, lengths...), 1},
		"grid":          {grid(90, axes), 1},
		"components":    {union(slices.Repeat([]testGraph{grid(20, axes), {n: 3}}, 12)...), lanes + 2},
		"short vectors": {patch(), 700},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEvaluation(t, c.testGraph, c.vectors, 1)
			e.evaluate()
			checkClose(t, "A⁻¹ A x", e.solution, e.x)

			ones := make([]float64, c.n)
			floats.MulTo(ones, e.a.Diagonal, e.inverse.Diagonal)
			for k, p := range c.pairs {
				ones[p[0]] += e.a.OffDiagonal[k] * e.inverse.OffDiagonal[k]
				ones[p[1]] += e.a.OffDiagonal[k] * e.inverse.OffDiagonal[k]
			}
			checkClose(t, "diagonal of A A⁻¹", ones, slices.Repeat([]float64{1}, c.n))

			form := floats.Dot(e.outer.Diagonal, e.a.Diagonal) + floats.Dot(e.outer.OffDiagonal, e.a.OffDiagonal)
			checkClose(t, "xᵀ A x", []float64{form}, []float64{e.Dot(e.x, e.product)})

			threaded := newEvaluation(t, c.testGraph, c.vectors, 3)
			threaded.evaluate()
			if !slices.Equal(threaded.results(), e.results()) {
				t.Error("three threads give other bits than one")
			}
			if n := testing.AllocsPerRun(2, e.evaluate); n > 0 {
				t.Errorf("an evaluation allocates %v times", n)
			}

			logDet := LogDet(e.factor)
			floats.Scale(math.E, e.a.Diagonal)
			floats.Scale(math.E, e.a.OffDiagonal)
			e.Factorize(e.factor, e.a)
			checkClose(t, "log |e A|", []float64{LogDet(e.factor)}, []float64{logDet + float64(c.n)})
		})
	}
}

// A grid's Laplacian has the known eigenvalues λᵢ + λⱼ, where λᵢ = 4 sin²(πi / 2·side),
// and the constant vector for its null space. A small shift leaves it nearly singular.
func TestNearlySingular(t *testing.T) {
	const side, shift = 60, 0x1p-30
	g := grid(side, axes)
	e := newEvaluation(t, g, 1, 1)
	e.a = Values{slices.Repeat([]float64{shift}, g.n), slices.Repeat([]float64{-1}, len(g.pairs))}
	for _, p := range g.pairs {
		e.a.Diagonal[p[0]]++
		e.a.Diagonal[p[1]]++
	}
	e.evaluate()
	eigenvalue := func(i int) float64 { return 4 * math.Pow(math.Sin(math.Pi*float64(i)/(2*side)), 2) }
	var logDet, trace float64
	for k := range g.n {
		lambda := shift + eigenvalue(k/side) + eigenvalue(k%side)
		logDet, trace = logDet+math.Log(lambda), trace+1/lambda
	}
	// The condition number is 1e10, which leaves six digits.
	if d := LogDet(e.factor) - logDet; !(math.Abs(d) < 1e-6) {
		t.Errorf("the log-determinant is off by %v", d)
	}
	if ratio := floats.Sum(e.inverse.Diagonal) / trace; !(math.Abs(ratio-1) < 1e-6) {
		t.Errorf("the inverse's trace is %v times the truth", ratio)
	}
	again := dirty(g.n)
	e.MulVec(again, e.a, e.solution)
	checkClose(t, "A A⁻¹ b", again, e.product)
}

func TestNotPositiveDefiniteGivesNaN(t *testing.T) {
	for _, g := range []testGraph{{n: 9}, chains([]int{1}, 9, 9), chains([]int{1, 4}, 20), grid(12, axes)} {
		for _, bad := range []float64{-1, 0, math.NaN(), math.Inf(1)} {
			e := newEvaluation(t, g, 1, 1)
			// Two negative pivots must not cancel in the determinant.
			good := slices.Clone(e.a.Diagonal)
			e.a.Diagonal[2], e.a.Diagonal[7] = bad, bad
			e.evaluate()
			e.Correlate(e.product, e.factor, e.x)
			for _, v := range slices.Concat([]float64{LogDet(e.factor)}, e.solution, e.product, e.inverse.Diagonal) {
				if !math.IsNaN(v) {
					t.Fatalf("%v with %v on the diagonal gives %v", e.Pattern, bad, v)
				}
			}
			e.a.Diagonal = good
			e.evaluate()
			checkClose(t, "the next solution", e.solution, e.x)
		}
	}
}

func BenchmarkEvaluation(b *testing.B) {
	var ragged []int
	for q := range 200 {
		ragged = append(ragged, 100+9*(q%100))
	}
	for _, c := range []struct {
		name    string
		graph   func() testGraph
		vectors int
	}{
		{"bike", func() testGraph { return chains([]int{1}, 24) }, 528},
		{"patch", patch, 2000},
		{"ragged", func() testGraph { return chains([]int{1, 2}, ragged...) }, 1},
		{"lag12", func() testGraph { return chains([]int{1, 12}, ragged...) }, 1},
		{"lag13", func() testGraph { return chains([]int{1, 13}, ragged...) }, 1},
		{"nearest", func() testGraph { return nearest(seeded(1), 2000, 8) }, 1},
		{"grid256", func() testGraph { return grid(256, axes) }, 1},
		{"grid512", func() testGraph { return grid(512, axes) }, 1},
	} {
		b.Run(c.name, func(b *testing.B) {
			e := newEvaluation(b, c.graph(), c.vectors, 0)
			e.evaluate()
			b.ReportAllocs()
			for b.Loop() {
				e.evaluate()
			}
			b.ReportMetric(float64(e.FactorLen()), "entries")
		})
	}
}
