package cholesky

import (
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
)

// Inverse writes A⁻¹, given its factor.
func (t *Team) Inverse(dst, l dense.Matrix) {
	if l.Rows <= wholeBlock {
		invertLower(dst, l)
		Backward(l, dst)
		return
	}
	// A⁻¹ is the gradient of log det A = 2 Σ log Lᵢᵢ, and that way takes half the operations.
	for i := range l.Rows {
		clear(dst.Row(i))
		dst.Row(i)[i] = 2 / l.At(i, i)
	}
	t.reverse(dst, l)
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
