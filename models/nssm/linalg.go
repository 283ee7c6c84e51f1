package nssm

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/kernel"
)

const log2Pi = 1.8378770664093453

// A matrix is a row-major view. Filters and paths multiply small matrices millions of times, which the
// kernels do several times faster than gonum.
type matrix struct {
	rows, cols, stride int
	data               []float64
}

func newMatrix(rows, cols int) matrix { return matrixOf(make([]float64, rows*cols), rows, cols) }

func matrixOf(data []float64, rows, cols int) matrix { return matrix{rows, cols, cols, data} }

// viewOf shares the storage of d. A nil d has the given rows and no columns.
func viewOf(d *mat.Dense, rows int) matrix {
	if d == nil {
		return matrix{rows: rows}
	}
	raw := d.RawMatrix()
	return matrix{raw.Rows, raw.Cols, raw.Stride, raw.Data}
}

// dense shares the storage of a matrix that has no gaps between its rows. It is nil for an empty one.
func (a matrix) dense() *mat.Dense {
	if a.rows == 0 || a.cols == 0 {
		return nil
	}
	return mat.NewDense(a.rows, a.cols, a.data[:a.rows*a.cols])
}

func (a matrix) row(i int) []float64 { return a.data[i*a.stride : i*a.stride+a.cols] }

func (a matrix) at(i, j int) float64 { return a.data[i*a.stride+j] }

// block is the view of rows × cols entries whose first is (i, j).
func (a matrix) block(i, j, rows, cols int) matrix {
	if rows == 0 || cols == 0 {
		return matrix{rows: rows, cols: cols}
	}
	return matrix{rows, cols, a.stride, a.data[i*a.stride+j:]}
}

// span is the view of the rows from ≤ i < to.
func (a matrix) span(from, to int) matrix { return a.block(from, 0, to-from, a.cols) }

func (a matrix) copyFrom(b matrix) {
	for i := range a.rows {
		copy(a.row(i), b.row(i))
	}
}

func (a matrix) clone() matrix {
	c := newMatrix(a.rows, a.cols)
	c.copyFrom(a)
	return c
}

func (a matrix) addDiagonal(v float64) {
	for i := range a.rows {
		a.row(i)[i] += v
	}
}

// mul sets a to x y + beta a.
func (a matrix) mul(x, y matrix, beta float64) { a.gemm(false, false, x, y, x.cols, beta) }

// mulT sets a to x yᵀ + beta a.
func (a matrix) mulT(x, y matrix, beta float64) { a.gemm(false, true, x, y, x.cols, beta) }

// tMul sets a to xᵀ y + beta a.
func (a matrix) tMul(x, y matrix, beta float64) { a.gemm(true, false, x, y, x.rows, beta) }

func (a matrix) gemm(transX, transY bool, x, y matrix, inner int, beta float64) {
	if a.rows > 0 && a.cols > 0 {
		kernel.Gemm(transX, transY, a.rows, a.cols, inner, 1, x.data, x.stride, y.data, y.stride, beta, a.data, a.stride)
	}
}

// apply sets dst to a x.
func (a matrix) apply(dst, x []float64) {
	for i := range a.rows {
		dst[i] = kernel.Dot(a.row(i), x)
	}
}

// factor overwrites a symmetric positive semi-definite matrix with its lower Cholesky factor, and returns the
// log determinant. A pivot lost to rounding is put at the rounding level, so that a direction known
// exactly stays known.
func (a matrix) factor() (logDet float64) {
	for i := range a.rows {
		row := a.row(i)
		pivot := row[i]
		least := 1e-14*math.Abs(pivot) + 1e-200
		for j := range i {
			above := a.row(j)
			row[j] = (row[j] - dot(above[:j], row)) / above[j]
			pivot -= row[j] * row[j]
		}
		row[i] = math.Sqrt(max(pivot, least))
		logDet += 2 * math.Log(row[i])
		clear(row[i+1:])
	}
	return logDet
}

// forward overwrites x with a⁻¹ x, for a lower triangular a.
func (a matrix) forward(x []float64) {
	for i := range a.rows {
		row := a.row(i)
		x[i] = (x[i] - dot(row[:i], x)) / row[i]
	}
}

// backward overwrites x with a⁻ᵀ x, for a lower triangular a.
func (a matrix) backward(x []float64) {
	for i := a.rows - 1; i >= 0; i-- {
		row := a.row(i)
		x[i] /= row[i]
		addScaled(x, -x[i], row[:i])
	}
}

// solveRows overwrites each row x of b with (a aᵀ)⁻¹ x, for a lower triangular a.
func (a matrix) solveRows(b matrix) {
	for i := range b.rows {
		a.forward(b.row(i))
		a.backward(b.row(i))
	}
}

// dot is the inner product over the length of a. It is inlined, which pays for short vectors.
func dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// addScaled adds alpha x to the start of dst.
func addScaled(dst []float64, alpha float64, x []float64) {
	dst = dst[:len(x)]
	for i, v := range x {
		dst[i] += alpha * v
	}
}

func square(v float64) float64 { return v * v }

// A regression gathers the normal equations of a linear fit, a block of rows at a time.
type regression struct {
	gram    matrix // of the rows [features; targets]
	pending matrix
	waiting int
	count   int
	width   int // features
}

func newRegression(features, targets int) *regression {
	n := features + targets
	return &regression{gram: newMatrix(n, n), pending: newMatrix(128, n), width: features}
}

// next returns the features and targets of a new row, for the caller to fill.
func (r *regression) next() (features, targets []float64) {
	if r.waiting == r.pending.rows {
		r.moments()
	}
	row := r.pending.row(r.waiting)
	r.waiting++
	r.count++
	return row[:r.width], row[r.width:]
}

// moments returns the sums of products of [features; targets].
func (r *regression) moments() matrix {
	if r.waiting > 0 {
		rows := r.pending.span(0, r.waiting)
		r.gram.tMul(rows, rows, 1)
		r.waiting = 0
	}
	return r.gram
}

// solve returns the ridge weights, targets × features, and each target's mean squared residual.
func (r *regression) solve(penalty func(feature int) float64) (weights matrix, residual []float64) {
	gram, n := r.moments(), r.width
	factor := gram.block(0, 0, n, n).clone()
	for j := range n {
		factor.row(j)[j] += penalty(j)
	}
	factor.factor()
	cross := gram.block(n, 0, gram.rows-n, n)
	weights = cross.clone()
	factor.solveRows(weights)
	residual = make([]float64, weights.rows)
	for k := range residual {
		sum := gram.at(n+k, n+k) - dot(weights.row(k), cross.row(k))
		for j, w := range weights.row(k) {
			sum -= penalty(j) * w * w
		}
		residual[k] = max(sum, 0) / float64(max(r.count, 1))
	}
	return weights, residual
}
