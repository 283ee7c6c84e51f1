// Package cholesky factorises dense positive definite matrices, and solves with the
// factor. Each routine halves its matrix until it is small, so that nearly all the
// work falls to the matrix kernel. Matrices are row-major, and nothing allocates.
package cholesky

import (
	"math"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
)

// small is the order at which plain loops take over.
const small = 8

// quarters cuts a square matrix that is larger than small.
func quarters(a dense.Matrix) (a11, a12, a21, a22 dense.Matrix) {
	h := (a.Rows/2 + small - 1) / small * small
	rest := a.Rows - h
	return a.Block(0, 0, h, h), a.Block(0, h, h, rest), a.Block(h, 0, rest, h), a.Block(h, h, rest, rest)
}

// subtractProduct subtracts left · right, or leftᵀ · right, from a.
func subtractProduct(a dense.Matrix, transposed bool, left, right dense.Matrix) {
	kernel.Gemm(transposed, false, a.Rows, a.Cols, right.Rows, -1, left.Data, left.Stride, right.Data, right.Stride, 1, a.Data, a.Stride)
}

// Factorize replaces a symmetric matrix with the lower triangle L for which A = L Lᵀ,
// and reports whether it was positive definite.
func Factorize(a dense.Matrix) bool {
	if a.Rows <= 2*small {
		return factorizeSmall(a)
	}
	a11, a12, a21, a22 := quarters(a)
	if !Factorize(a11) {
		return false
	}
	Forward(a11, a12)
	subtractProduct(a22, true, a12, a12)
	kernel.Transpose(a21.Data, a.Stride, a12.Data, a.Stride, a12.Rows, a12.Cols)
	for i := range a12.Rows {
		clear(a12.Row(i))
	}
	return Factorize(a22)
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

// Inverse writes A⁻¹, given its factor.
func Inverse(dst, l dense.Matrix) {
	invertLower(dst, l)
	Backward(l, dst)
}

func invertLower(dst, l dense.Matrix) {
	if l.Rows <= small {
		for i := range dst.Rows {
			clear(dst.Row(i))
			dst.Row(i)[i] = 1
		}
		Forward(l, dst)
		return
	}
	l11, _, l21, l22 := quarters(l)
	x11, x12, x21, x22 := quarters(dst)
	invertLower(x11, l11)
	invertLower(x22, l22)
	for i := range x12.Rows {
		clear(x12.Row(i))
	}
	kernel.Gemm(false, false, x21.Rows, x21.Cols, x11.Rows, -1, l21.Data, l.Stride, x11.Data, dst.Stride, 0, x21.Data, dst.Stride)
	Forward(l22, x21)
}

// Pullback writes the gradient with respect to A, given the gradient G with respect to
// its factor: the symmetric part of L⁻ᵀ Φ(Lᵀ G) L⁻¹, where Φ keeps the lower triangle
// and halves its diagonal.
func Pullback(dst, l, g dense.Matrix) {
	n := l.Rows
	kernel.Gemm(true, false, n, n, n, 1, l.Data, l.Stride, g.Data, g.Stride, 0, dst.Data, dst.Stride)
	for i := range n {
		dst.Row(i)[i] /= 2
		clear(dst.Row(i)[i+1:])
	}
	Backward(l, dst)
	for i := range n {
		row := dst.Row(i)
		for j := range i {
			row[j], dst.Data[j*dst.Stride+i] = dst.Data[j*dst.Stride+i], row[j]
		}
	}
	Backward(l, dst)
	dst.Symmetrize(0.5)
}
