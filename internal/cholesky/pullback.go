package cholesky

import (
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
)

// Pullback writes the gradient with respect to A, given the gradient G with respect to
// its factor: the symmetric part of L⁻ᵀ Φ(Lᵀ G) L⁻¹, where Φ keeps the lower triangle
// and halves its diagonal.
func (t *Team) Pullback(dst, l, g dense.Matrix) {
	if n := l.Rows; n <= 2*small {
		kernel.Gemm(true, false, n, n, n, 1, l.Data, l.Stride, g.Data, g.Stride, 0, dst.Data, dst.Stride)
		solveBothSides(dst, l)
		return
	}
	for i := range g.Rows {
		copy(dst.Row(i), g.Row(i)[:i+1])
	}
	t.reverse(dst, l)
}

// reverse replaces G, in the lower triangle of s, with the symmetric gradient S. It runs the steps of
// Factorize backwards, which takes 2n³/3 operations where the formula takes 4n³:
//
//	S₂₂ = Pullback(L₂₂, G₂₂),  S₁₂ = L₁₁⁻ᵀ (G₂₁ᵀ/2 − L₂₁ᵀ S₂₂),  S₁₁ = Pullback(L₁₁, G₁₁ − 2 S₁₂ L₂₁).
func (t *Team) reverse(s, l dense.Matrix) {
	if l.Rows <= 2*small {
		for i := range l.Rows { // the lower triangle of Lᵀ G
			row := s.Row(i)[:i+1]
			kernel.Affine(row, row, l.At(i, i), 0)
			for k := i + 1; k < l.Rows; k++ {
				dense.AddScaled(row, l.At(k, i), s.Row(k)[:i+1])
			}
		}
		solveBothSides(s, l)
		return
	}
	l11, _, l21, l22 := quarters(l)
	s11, s12, s21, s22 := quarters(s)
	t.reverse(s22, l22)
	t.reversePanel(s12, s21, s22, l11, l21)
	t.subtractTwice(s11, s12, l21)
	t.reverse(s11, l11)
}

// reversePanel replaces G₂₁ with S₂₁, and writes S₁₂.
func reversePanel(s12, s21, s22, l11, l21 dense.Matrix) {
	transpose(s12, s21)
	kernel.Gemm(true, false, s12.Rows, s12.Cols, s22.Rows, -1, l21.Data, l21.Stride, s22.Data, s22.Stride, 0.5, s12.Data, s12.Stride)
	Backward(l11, s12)
	transpose(s21, s12)
}

// subtractTwice subtracts 2·x·y from the lower triangle of a, and spoils the upper one.
func subtractTwice(a, x, y dense.Matrix) {
	if a.Rows <= wholeBlock {
		subtractTwiceWhole(a, x, y)
		return
	}
	a11, _, a21, a22 := quarters(a)
	x1, x2 := x.Span(0, a11.Rows), x.Span(a11.Rows, x.Rows)
	y1, y2 := columns(y, 0, a11.Cols), columns(y, a11.Cols, y.Cols)
	subtractTwice(a11, x1, y1)
	subtractTwiceWhole(a21, x2, y1)
	subtractTwice(a22, x2, y2)
}

func subtractTwiceWhole(a, x, y dense.Matrix) {
	kernel.Gemm(false, false, a.Rows, a.Cols, x.Cols, -2, x.Data, x.Stride, y.Data, y.Stride, 1, a.Data, a.Stride)
}

// solveBothSides replaces X with the symmetric part of L⁻ᵀ Φ(X) L⁻¹.
func solveBothSides(dst, l dense.Matrix) {
	n := l.Rows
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
