// Package lu factorises general square matrices as P A = L U, with partial pivoting, and
// solves with the factors. Matrices are row-major, and nothing allocates.
package lu

import (
	"math"

	"github.com/seawhip/seawhip/internal/cholesky"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
)

// panel is the number of columns that are eliminated before the matrix kernel updates the rest.
const panel = 32

// Factors holds L, then Uᵀ, and then the row that each row was swapped with, in 2n + 1 rows of n elements.
type Factors struct {
	lower, upperT dense.Matrix
	swaps         []float64
}

// View returns (2n + 1)·n elements as the factors of a matrix of order n.
func View(data []float64, n int) Factors {
	return Factors{dense.View(data[:n*n], n, n), dense.View(data[n*n:2*n*n], n, n), data[2*n*n:][:n]}
}

// Factorize overwrites the factors with those of a. It reports false if a is singular: if
// some pivot is no larger than the rounding error of the sum that gave it.
func (f Factors) Factorize(a []float64) bool {
	n, w := f.lower.Rows, f.lower
	copy(w.Data, a)
	for first := 0; first < n; first += panel {
		end := min(first+panel, n)
		if !f.eliminate(first, end) {
			return false
		}
		if rest := n - end; rest > 0 {
			for j := first; j < end; j++ {
				for i := j + 1; i < end; i++ {
					subtract(w.Row(i)[end:], w.Row(i)[j], w.Row(j)[end:])
				}
			}
			kernel.Gemm(false, false, rest, rest, end-first, -1, w.Data[end*n+first:], n, w.Data[first*n+end:], n, 1, w.Data[end*n+end:], n)
		}
	}
	clear(f.upperT.Data)
	for i := range n {
		for j := i; j < n; j++ {
			f.upperT.Row(j)[i], w.Row(i)[j] = w.Row(i)[j], 0
		}
		w.Row(i)[i] = 1
	}
	return true
}

// eliminate factorises the columns from first to end, in place.
func (f Factors) eliminate(first, end int) bool {
	const epsilon = 0x1p-52
	n, w := f.lower.Rows, f.lower
	for j := first; j < end; j++ {
		best := j
		for i := j + 1; i < n; i++ {
			if math.Abs(w.Row(i)[j]) > math.Abs(w.Row(best)[j]) {
				best = i
			}
		}
		f.swaps[j] = float64(best)
		swap(w.Row(j), w.Row(best))
		pivot, terms := w.Row(j), 0.0
		for k, l := range pivot[:j] {
			terms += math.Abs(l * w.Row(k)[j])
		}
		if math.Abs(pivot[j]) <= float64(n)*epsilon*terms {
			return false
		}
		for i := j + 1; i < n; i++ {
			row := w.Row(i)
			row[j] /= pivot[j]
			subtract(row[j+1:end], row[j], pivot[j+1:end])
		}
	}
	return true
}

// Solve replaces B with A⁻¹ B.
func (f Factors) Solve(b dense.Matrix) {
	for i := range f.swaps {
		f.swapRows(b, i)
	}
	cholesky.Forward(f.lower, b)
	cholesky.Backward(f.upperT, b)
}

// SolveTransposed replaces B with A⁻ᵀ B.
func (f Factors) SolveTransposed(b dense.Matrix) {
	cholesky.Forward(f.upperT, b)
	cholesky.Backward(f.lower, b)
	for i := len(f.swaps) - 1; i >= 0; i-- {
		f.swapRows(b, i)
	}
}

// swapRows does nothing for factors that are all NaN, which then give NaN.
func (f Factors) swapRows(b dense.Matrix, i int) {
	if other := f.swaps[i]; other > float64(i) {
		swap(b.Row(i), b.Row(int(other)))
	}
}

func swap(a, b []float64) {
	for i := range a {
		a[i], b[i] = b[i], a[i]
	}
}

func subtract(dst []float64, scale float64, a []float64) {
	for i, v := range a {
		dst[i] -= scale * v
	}
}
