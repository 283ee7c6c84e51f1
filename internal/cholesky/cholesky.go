// Package cholesky factorises dense positive definite matrices, and solves with the
// factor. Each routine halves its matrix until it is small, so that nearly all the
// work falls to the matrix kernel. Matrices are row-major, and nothing here allocates.
package cholesky

import (
	"math"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
)

const (
	// small is the order at which plain loops take over.
	small = 8

	// Up to the order wholeBlock, computing one triangle of a product is no faster than computing both.
	wholeBlock = 64
)

// quarters cuts a square matrix that is larger than small.
func quarters(a dense.Matrix) (a11, a12, a21, a22 dense.Matrix) {
	h := (a.Rows/2 + small - 1) / small * small
	rest := a.Rows - h
	return a.Block(0, 0, h, h), a.Block(0, h, h, rest), a.Block(h, 0, rest, h), a.Block(h, h, rest, rest)
}

func transpose(dst, src dense.Matrix) {
	kernel.Transpose(dst.Data, dst.Stride, src.Data, src.Stride, src.Rows, src.Cols)
}

// subtractProduct subtracts left · right, or leftᵀ · right, from a.
func subtractProduct(a dense.Matrix, transposed bool, left, right dense.Matrix) {
	kernel.Gemm(transposed, false, a.Rows, a.Cols, right.Rows, -1, left.Data, left.Stride, right.Data, right.Stride, 1, a.Data, a.Stride)
}

// subtractGram subtracts xᵀx from as much of a as Factorize reads: the blocks on the diagonal and above it.
func subtractGram(a, x dense.Matrix) {
	if a.Rows <= wholeBlock {
		subtractProduct(a, true, x, x)
		return
	}
	a11, a12, _, a22 := quarters(a)
	x1, x2 := x.Block(0, 0, x.Rows, a11.Cols), x.Block(0, a11.Cols, x.Rows, a22.Cols)
	subtractGram(a11, x1)
	subtractProduct(a12, true, x1, x2)
	subtractGram(a22, x2)
}

// Factorize replaces a symmetric matrix with the lower triangle L for which A = L Lᵀ,
// and reports whether it was positive definite.
func Factorize(a dense.Matrix) bool { return (*Team)(nil).Factorize(a) }

// Factorize is the package's [Factorize].
func (t *Team) Factorize(a dense.Matrix) bool {
	if a.Rows <= 2*small {
		return factorizeSmall(a)
	}
	a11, a12, a21, a22 := quarters(a)
	if !t.Factorize(a11) {
		return false
	}
	t.solvePanel(a12, a21, a11)
	t.subtractGram(a22, a12)
	for i := range a12.Rows {
		clear(a12.Row(i))
	}
	return t.Factorize(a22)
}

// solvePanel replaces A₁₂ with L₂₁ᵀ, and writes L₂₁.
func solvePanel(a12, l21, l11 dense.Matrix) {
	Forward(l11, a12)
	transpose(l21, a12)
}

func factorizeSmall(a dense.Matrix) bool {
	for j := range a.Rows {
		pivot := a.Row(j)
		square := pivot[j]
		for _, v := range pivot[:j] {
			square -= v * v
		}
		if !(square > 0) || math.IsInf(square, 1) {
			return false
		}
		pivot[j] = math.Sqrt(square)
		clear(pivot[j+1:])
		for i := j + 1; i < a.Rows; i++ {
			row := a.Row(i)
			row[j] = (row[j] - dense.Dot(pivot[:j], row)) / pivot[j]
		}
	}
	return true
}

// Forward replaces B with L⁻¹ B.
func Forward(l, b dense.Matrix) {
	if l.Rows <= small {
		for i := range l.Rows {
			eliminate(b, i, l.Row(i), 1, 0, i)
		}
		return
	}
	l11, _, l21, l22 := quarters(l)
	b1, b2 := b.Span(0, l11.Rows), b.Span(l11.Rows, b.Rows)
	Forward(l11, b1)
	subtractProduct(b2, false, l21, b1)
	Forward(l22, b2)
}

// Backward replaces B with L⁻ᵀ B.
func Backward(l, b dense.Matrix) {
	if l.Rows <= small {
		for i := l.Rows - 1; i >= 0; i-- {
			eliminate(b, i, l.Data[i:], l.Stride, i+1, l.Rows)
		}
		return
	}
	l11, _, l21, l22 := quarters(l)
	b1, b2 := b.Span(0, l11.Rows), b.Span(l11.Rows, b.Rows)
	Backward(l22, b2)
	subtractProduct(b1, true, l21, b2)
	Backward(l11, b1)
}

// eliminate solves for row i, given the solved rows from lo to hi, and coefficients that lie step apart.
func eliminate(a dense.Matrix, i int, coefficients []float64, step, lo, hi int) {
	row, scale := a.Row(i), 1/coefficients[i*step]
	if len(row) >= small {
		for j := lo; j < hi; j++ {
			kernel.Linear(row, row, a.Row(j), 1, -coefficients[j*step])
		}
		kernel.Affine(row, row, scale, 0)
		return
	}
	for k, v := range row {
		for j := lo; j < hi; j++ {
			v -= coefficients[j*step] * a.Data[j*a.Stride+k]
		}
		row[k] = scale * v
	}
}
