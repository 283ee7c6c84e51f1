package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
)

type gemmCase struct {
	transA, transB bool
	m, n, k        int
	alpha, beta    float64
	padding        int  // between rows
	ahead          int  // elements to prefetch
	byPanels       bool // whatever the size
}

// storedMatrix returns a random matrix as Gemm takes it, and a reader of its elements.
func storedMatrix(t *testing.T, rng *rand.Rand, trans bool, rows, cols, padding int) (a []float64, stride int, at func(i, j int) float64) {
	if trans {
		a, stride, at := storedMatrix(t, rng, false, cols, rows, padding)
		return a, stride, func(i, j int) float64 { return at(j, i) }
	}
	stride = cols + padding
	a, _ = guarded(t, integerMatrix(rng, rows, cols, stride))
	return a, stride, func(i, j int) float64 { return a[i*stride+j] }
}

func (g gemmCase) check(t *testing.T, rng *rand.Rand) {
	t.Helper()
	a, lda, aAt := storedMatrix(t, rng, g.transA, g.m, g.k, g.padding)
	b, ldb, bAt := storedMatrix(t, rng, g.transB, g.k, g.n, g.padding)
	ldc := g.n + g.padding
	want := integers(rng, extent(g.m, g.n, ldc))
	c, checkGuards := guarded(t, want)
	for i := range g.m {
		for j := range g.n {
			var total float64
			for l := range g.k {
				total += aAt(i, l) * bAt(l, j)
			}
			want[i*ldc+j] = g.alpha*total + g.beta*want[i*ldc+j]
			if g.beta == 0 {
				c[i*ldc+j] = math.NaN()
			}
		}
	}
	if g.byPanels {
		p := gemmProblem{m: g.m, n: g.n, k: g.k, alpha: g.alpha, beta: g.beta, a: a, b: b, c: c, aDown: lda, aAcross: 1, ldb: ldb, ldc: ldc, transB: g.transB}
		if g.transA {
			p.aDown, p.aAcross = 1, lda
		}
		p.byPanels()
	} else {
		GemmAhead(g.transA, g.transB, g.m, g.n, g.k, g.alpha, a, lda, b, ldb, g.beta, c, ldc, make([]float64, g.ahead))
	}
	checkGuards()
	if i := firstDifference(c, want); i >= 0 {
		t.Fatalf("%+v: C[%d,%d] is %v, want %v", g, i/ldc, i%ldc, c[i], want[i])
	}
}

// checkGemmForms checks one size in all four forms, with random scalars and strides.
func checkGemmForms(t *testing.T, rng *rand.Rand, m, n, k int) {
	t.Helper()
	for form := range 4 {
		gemmCase{
			transA: form&1 != 0, transB: form&2 != 0, m: m, n: n, k: k,
			alpha:   []float64{1, -1, 0.5}[rng.IntN(3)],
			beta:    []float64{0, 1, -2}[rng.IntN(3)],
			padding: rng.IntN(2) * rng.IntN(10),
			ahead:   rng.IntN(2) * n * k,
		}.check(t, rng)
	}
}

func TestGemmTileEdges(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		rng := newRand()
		for m := range 14 {
			for n := range 70 {
				if testing.Short() && (m+n)%5 != 0 {
					continue
				}
				checkGemmForms(t, rng, m, n, rng.IntN(minDotDepth))
				checkGemmForms(t, rng, m, n, minDotDepth+rng.IntN(17))
			}
		}
	})
}

func TestGemmBlockEdges(t *testing.T) {
	sizes := [][3]int{
		{7, 64, 121}, {3, 200, 11}, {121, 7, 64}, {7, 121, 64},
		{5, 9, 2*maxDotDepth + 3},
		{blockHeight + 1, blockWidth + 3, 5},
		{packHeight, 2*blockWidth + 1, blockDepth + 1},
		{2*packHeight + 1, blockWidth + 1, blockDepth + 2},
	}
	atEachLevel(t, func(t *testing.T) {
		rng := newRand()
		for _, size := range sizes {
			checkGemmForms(t, rng, size[0], size[1], size[2])
		}
	})
}

func TestGemmOfAColumn(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		rng := newRand()
		for _, size := range [][2]int{{1, 1}, {3, 2}, {17, minDotDepth}, {2*blockWidth + 3, blockDepth + 1}, {5, 2*maxDotDepth + 3}} {
			for form := range 4 {
				gemmCase{transA: form&1 != 0, transB: form&2 != 0, m: size[0], n: 1, k: size[1], alpha: 0.5, beta: -2}.check(t, rng)
			}
		}
	})
}

// These sizes are too small for Gemm to choose panels, but have each kind of edge.
func TestGemmByPanels(t *testing.T) {
	sizes := [][3]int{
		{1, 1, 1}, {tileHeight, 64, 4}, {5, 70, 3}, {13, 7, 9},
		{packedHeight + 7, 67, 6}, {7, packedWidth + 33, 5}, {13, 65, packedDepth + 3}, {6, 64, packedDepth},
	}
	atEachLevel(t, func(t *testing.T) {
		rng := newRand()
		for _, size := range sizes {
			for form := range 4 {
				gemmCase{
					transA: form&1 != 0, transB: form&2 != 0, m: size[0], n: size[1], k: size[2],
					alpha: -0.5, beta: float64(rng.IntN(3)), padding: 3 * rng.IntN(2), byPanels: true,
				}.check(t, rng)
			}
		}
	})
}

func TestLargeGemm(t *testing.T) {
	const m, n, k = 101, 203, 211
	if !suitsPanels(true, m, n, k) {
		t.Fatal("the product is not large")
	}
	rng := newRand()
	checkGemmForms(t, rng, m, n, k)
	a, b, c := normals(rng, m*k), normals(rng, k*n), make([]float64, m*n)
	multiply := func() { Gemm(true, false, m, n, k, 1, a, m, b, n, 0, c, n) }
	if allocations := testing.AllocsPerRun(1, multiply); allocations != 0 {
		t.Errorf("it allocates %v times", allocations)
	}
	var callers sync.WaitGroup
	for scale := range 3 {
		callers.Go(func() {
			scaled, got, want := make([]float64, k*n), make([]float64, m*n), make([]float64, m*n)
			Affine(scaled, b, float64(scale), 0)
			Affine(want, c, float64(scale), 0)
			if Gemm(true, false, m, n, k, 1, a, m, scaled, n, 0, got, n); firstDifference(got, want) >= 0 {
				t.Error("products that run at once disturb each other")
			}
		})
	}
	callers.Wait()
}

// A NaN in A spoils its row of C, and an infinity in B its column, and no more.
func TestGemmConfinesNonFiniteValues(t *testing.T) {
	const side = 19
	atEachLevel(t, func(t *testing.T) {
		for form := range 4 {
			a, b := slices.Repeat([]float64{1}, side*side), slices.Repeat([]float64{1}, side*side)
			a[0], b[len(b)-1] = math.NaN(), math.Inf(1)
			c := make([]float64, side*side)
			Gemm(form&1 != 0, form&2 != 0, side, side, side, 1, a, side, b, side, 0, c, side)
			for i, got := range c {
				if want := pick(i < side, math.NaN(), pick(i%side == side-1, math.Inf(1), side)); ulps(got, want) != 0 {
					t.Fatalf("form %d: C[%d,%d] is %v, want %v", form, i/side, i%side, got, want)
				}
			}
		}
	})
}

func TestTranspose(t *testing.T) {
	sizes := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 24, 64, 65, 81, 133}
	atEachLevel(t, func(t *testing.T) {
		rng := newRand()
		for _, rows := range sizes {
			for _, cols := range sizes {
				for _, padding := range []int{0, 3} {
					src, lds, at := storedMatrix(t, rng, false, rows, cols, padding)
					ldd := rows + padding
					want := integers(rng, extent(cols, rows, ldd))
					dst, checkGuards := guarded(t, want)
					for i := range rows * cols {
						want[i%cols*ldd+i/cols] = at(i/cols, i%cols)
					}
					Transpose(dst, ldd, src, lds, rows, cols)
					checkGuards()
					if i := firstDifference(dst, want); i >= 0 {
						t.Fatalf("%d×%d, padding %d: element %d is %v, want %v", rows, cols, padding, i, dst[i], want[i])
					}
				}
			}
		}
	})
}

func TestBlocksOfAProductGetItsBits(t *testing.T) {
	const m, n, k = 37, 77, 301
	atEachLevel(t, func(t *testing.T) {
		rng := newRand()
		a, b, want := normals(rng, m*k), normals(rng, k*n), nans(m*n)
		for form := range 4 {
			transA, transB := form&1 != 0, form&2 != 0
			block := func(c []float64, i, j, height, width int) {
				left, lda, right, ldb := a[i*k:], k, b[j:], n
				if transA {
					left, lda = a[i:], m
				}
				if transB {
					right, ldb = b[j*k:], k
				}
				GemmBlock(transA, transB, min(height, m-i), min(width, n-j), k, left, lda, right, ldb, c[i*n+j:], n)
			}
			block(want, 0, 0, m, n)
			checkOutput(t, nans(m*n), want, func(c []float64) {
				for i := 0; i < m; i += 10 {
					for j := 0; j < n; j += 23 {
						block(c, i, j, 10, 23)
					}
				}
			})
		}
	})
}
