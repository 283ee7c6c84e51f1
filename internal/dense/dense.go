// Package dense has row-major views of matrices, and their products. Filters, paths and factorisations
// multiply small matrices millions of times, which the kernels do several times faster than gonum.
package dense

import (
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/kernel"
)

// A Matrix is a view of Rows rows of Cols elements, Stride apart. Either may be 0.
type Matrix struct {
	Data               []float64
	Rows, Cols, Stride int
}

// New returns a matrix of zeros.
func New(rows, cols int) Matrix { return View(make([]float64, rows*cols), rows, cols) }

// Identity returns the identity matrix.
func Identity(n int) Matrix {
	a := New(n, n)
	a.AddDiagonal(1)
	return a
}

// View returns contiguous elements as a matrix.
func View(data []float64, rows, cols int) Matrix { return Matrix{data, rows, cols, cols} }

// Of shares the storage of d. A nil d has the given rows and no columns.
func Of(d *mat.Dense, rows int) Matrix {
	if d == nil {
		return Matrix{Rows: rows}
	}
	raw := d.RawMatrix()
	return Matrix{raw.Data, raw.Rows, raw.Cols, raw.Stride}
}

// Gonum shares the storage of a matrix that has no gaps between its rows. It is nil for an empty one.
func (a Matrix) Gonum() *mat.Dense {
	if a.Rows == 0 || a.Cols == 0 {
		return nil
	}
	return mat.NewDense(a.Rows, a.Cols, a.Data[:a.Rows*a.Cols])
}

// Row returns row i, in place.
func (a Matrix) Row(i int) []float64 { return a.Data[i*a.Stride : i*a.Stride+a.Cols] }

// At returns one element.
func (a Matrix) At(i, j int) float64 { return a.Data[i*a.Stride+j] }

// Block is the view of rows × cols elements whose first is (i, j).
func (a Matrix) Block(i, j, rows, cols int) Matrix {
	if rows == 0 || cols == 0 {
		return Matrix{Rows: rows, Cols: cols}
	}
	return Matrix{a.Data[i*a.Stride+j:], rows, cols, a.Stride}
}

// Span is the view of the rows from ≤ i < to.
func (a Matrix) Span(from, to int) Matrix { return a.Block(from, 0, to-from, a.Cols) }

// CopyFrom overwrites a with b.
func (a Matrix) CopyFrom(b Matrix) {
	for i := range a.Rows {
		copy(a.Row(i), b.Row(i))
	}
}

// Clone returns a contiguous copy.
func (a Matrix) Clone() Matrix {
	c := New(a.Rows, a.Cols)
	c.CopyFrom(a)
	return c
}

// AddDiagonal adds v to the diagonal.
func (a Matrix) AddDiagonal(v float64) {
	for i := range a.Rows {
		a.Row(i)[i] += v
	}
}

// Symmetrize replaces a square matrix with scale · (A + Aᵀ).
func (a Matrix) Symmetrize(scale float64) {
	for i := range a.Rows {
		row := a.Row(i)
		for j, v := range row[:i+1] {
			row[j] = scale*v + scale*a.Data[j*a.Stride+i]
			a.Data[j*a.Stride+i] = row[j]
		}
	}
}

// Mul sets a to x y + beta a.
func (a Matrix) Mul(x, y Matrix, beta float64) { a.gemm(false, false, x, y, x.Cols, beta) }

// MulT sets a to x yᵀ + beta a.
func (a Matrix) MulT(x, y Matrix, beta float64) { a.gemm(false, true, x, y, x.Cols, beta) }

// TMul sets a to xᵀ y + beta a.
func (a Matrix) TMul(x, y Matrix, beta float64) { a.gemm(true, false, x, y, x.Rows, beta) }

func (a Matrix) gemm(transX, transY bool, x, y Matrix, inner int, beta float64) {
	if a.Rows > 0 && a.Cols > 0 {
		kernel.Gemm(transX, transY, a.Rows, a.Cols, inner, 1, x.Data, x.Stride, y.Data, y.Stride, beta, a.Data, a.Stride)
	}
}

// Apply sets dst to a x.
func (a Matrix) Apply(dst, x []float64) {
	for i := range a.Rows {
		dst[i] = kernel.Dot(a.Row(i), x)
	}
}

// Dot is the inner product over the length of a. It is inlined, which pays for short vectors.
func Dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// AddScaled adds alpha x to the start of dst.
func AddScaled(dst []float64, alpha float64, x []float64) {
	dst = dst[:len(x)]
	for i, v := range x {
		dst[i] += alpha * v
	}
}
